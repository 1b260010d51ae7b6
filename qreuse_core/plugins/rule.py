"""A plugin's rule for reuse. It makes only the first table, so the learner stays compiled."""

from dataclasses import dataclass

import numpy as np

from qreuse_core.mdps.model import Flags, Floats, Outline
from qreuse_core.plugins.calling import call
from qreuse_core.specs.errors import PluginError
from qreuse_core.specs.plugins import PluginRule


@dataclass(frozen=True)
class RuleTask:
    """All that a rule is told."""

    horizon: int
    states: int
    actions: int
    discount: float
    available: Flags
    """[S, A]: the actions that may be taken."""
    ceiling: Floats
    """Shaped like the table: the best value that the learner allows a cell. It may be infinite."""


def applied(rule: PluginRule, q: Floats, seen: Outline, available: Flags, limits: Floats) -> Floats:
    """The plugin sees a table as users do. `limits` are in the MDP's own units."""
    table, ceiling = (seen.for_users(each) for each in (q, np.broadcast_to(limits, q.shape)))
    states = table.shape[-2]
    task = RuleTask(
        seen.horizon, states, seen.actions, seen.discount, available[:states].copy(), ceiling
    )

    def first_table() -> Floats:
        return np.asarray(rule.code(table, task, **rule.arguments()), dtype=np.float64)

    made = call(rule.kind, "before episode 1", first_table)
    if made.shape != table.shape or np.isinf(made).any():
        found = "with infinite values" if made.shape == table.shape else f"shaped {made.shape}"
        raise PluginError(
            f"{rule.kind} failed: return a table shaped {table.shape}, of finite values or NaN for "
            f"what is unknown; it returned one {found}"
        )
    q[:, :states] = seen.sign * made
    return q
