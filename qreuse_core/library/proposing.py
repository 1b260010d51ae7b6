"""The six ways for a simulator. An assessment on its model proposes the plan and the settings."""

from typing import Any

import numpy as np

from qreuse_core.analysis.advice import ROLES
from qreuse_core.files.tables.sources import as_lists
from qreuse_core.library.assessing import assess
from qreuse_core.simulators.experience import Experience
from qreuse_core.simulators.exploring import ELSEWHERE
from qreuse_core.simulators.judging import Judge, Way
from qreuse_core.simulators.loading import users_code
from qreuse_core.specs.algorithms import QLearning
from qreuse_core.specs.simulation import Assessing
from qreuse_core.transfer.first_table import mean_state_value

_FEWEST_STEPS, _MOST_STEPS = 50_000, 1_000_000
_MOST_STATES, _MOST_CELLS = 10_000, 10**7
_TUNING: dict[str, Any] = {"seeds": 2, "tuning_seeds": 10, "regret": "sampled"}


def explored(judge: Judge, asked: Assessing) -> Experience:
    """For about as many steps as three runs may take."""
    with users_code():
        simulator = judge.simulator()
        cut = min(filter(None, [asked.horizon, simulator.time_limit]), default=None)
        steps = np.clip(3 * asked.episodes * (cut or 100), _FEWEST_STEPS, _MOST_STEPS)
        most = min(_MOST_STATES, _MOST_CELLS // ((cut or 100) * len(simulator.actions)))
        with simulator.seeded(f"{asked.seed} model"):
            return Experience(simulator, asked.steps or int(steps), cut, most, judge.shown)


def proposed(seen: Experience, judge: Judge, asked: Assessing) -> tuple[list[Way], list[Any]]:
    """The ways in the order of the roles, and their settings as the advice has them."""
    states = list(seen.explorer.numbers)
    table = np.array([judge.row(state) for state in states])
    results = assess(
        seen.model(states, horizon=seen.length, discount=asked.discount, seed=0),
        {"kind": "table", "q": as_lists(table), "state_order": "index"},
        **{name: getattr(asked, name) for name in ("episodes", "afterwards", "ties")},
        **_TUNING | {"workers": judge.workers, "progress": judge.shown, "costs": False},
        learner=asked.learner.model_dump(exclude_unset=True),
    )
    plan = results.q(ROLES.index("plan"))[0, : len(states)]
    known = np.isfinite(plan) & (np.reshape(seen.explorer.tries, (-1, plan.shape[1]))[1:] > 0)
    # An action that was never tried comes last.
    plan[~known] = plan[known].min() - 1
    planned = {states[at]: plan[at].tolist() for at in np.flatnonzero(known.any(axis=1))}
    planned.pop(ELSEWHERE, None)

    ways, settings = [], []
    for way in results.advice().ways:
        own = way.model_dump(include={"alpha", "epsilon", "gamma", "weight", "level"})
        weight, shift = way.weight or float(way.role not in ("scratch", "control")), 0.0
        if way.role == "adjust":
            # The model has only some of the table's states, so m differs. The first table does not.
            shift = own["level"] - weight * mean_state_value(table)
            own["level"] = shift + weight * mean_state_value(judge.sign * judge.table.q)
        level = asked.learner.initial if way.level is None else own["level"]
        tuned = {"alpha": way.alpha, "epsilon": way.epsilon, "initial": level}
        learner = QLearning(**dict(asked.learner) | tuned)
        ways.append(Way(learner, weight, shift, planned if way.role == "plan" else None))
        settings.append(own)
    return ways, settings
