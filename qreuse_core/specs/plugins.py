"""The specs from which those of users' own kinds derive."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar

from qreuse_core.specs.algorithms import Algorithm, Optimistic
from qreuse_core.specs.base import Spec
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.reuse import Reuse, Rule, without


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


_TABLE_ONLY = without("freeze", "cap", "visits", why="a plugin decides how to use `task.reused`")


class PluginLearner(Algorithm, Plugin):
    off_policy: ClassVar[bool]

    reuse: Annotated[Reuse | None, _TABLE_ONLY] = None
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
