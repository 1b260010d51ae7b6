"""The specs from which those of users' own kinds derive."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator

from qreuse_core.specs.algorithms import Algorithm, Optimistic
from qreuse_core.specs.base import Spec
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.reuse import Reuse, Rule


class Plugin(Spec):
    code: ClassVar[Callable[..., Any]]
    code_version: ClassVar[str]
    """The registered version, or else a digest of the file that holds the code."""
    is_versioned: ClassVar[bool]
    """Only then do stored runs stand for new ones, since we cannot see all that the code reads."""
    parameters: ClassVar[tuple[str, ...]]

    kind: str

    def arguments(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.parameters}


def _table_only(reuse: Reuse | None) -> Reuse | None:
    for field in "freeze", "cap", "visits":
        if getattr(reuse, field, None):
            raise ValueError(f"remove `{field}`: a plugin decides what to do with `task.reused`")
    return reuse


class PluginLearner(Algorithm, Plugin):
    off_policy: ClassVar[bool]

    reuse: Annotated[Reuse | None, AfterValidator(_table_only)] = None
    """A table for the learner, as `task.reused`."""

    def why_not_hedged(self) -> str | None:
        if self.off_policy:
            return None
        return (
            f"in a hedge, {self.kind} would see episodes that others played; "
            "if it can learn from those, register it with off_policy=True"
        )


class PluginBonus(Optimistic, Plugin):
    reuse: Reuse | None = None
    """Start from another Q table."""


class PluginMdp(BaseMdp, Plugin):
    name: ClassVar[str]


class PluginRule(Rule, Plugin):
    name: ClassVar[str]
