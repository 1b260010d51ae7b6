"""One run of an arm: its tasks in turn, and the record of what happened."""

import math
from typing import Any, NamedTuple

import numpy as np

from qreuse_core.analysis.advice import score_of
from qreuse_core.analysis.records import Run, RunRecord, binned
from qreuse_core.engine.run import Checkpoint, Played
from qreuse_core.experiment.arms import ArmSpec
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.tasks import MdpCache, RunContext
from qreuse_core.experiment.training import Outcome
from qreuse_core.mdps.model import TIE_TOLERANCE, Floats
from qreuse_core.mdps.solver import policy_regret, policy_value
from qreuse_core.specs.errors import PluginError
from qreuse_core.specs.paths import kinds_in
from qreuse_core.specs.sources import PreviousSource
from qreuse_core.transfer.merging import Merger

_Fields = dict[str, Any]
"""Some of a `RunRecord`."""


class _TaskFigures(NamedTuple):
    """What is kept of each task, whose tables are not."""

    played: Played
    """Without its visits."""
    start_value: float
    random_regret: float
    learns: bool


class PreparedArm:
    """Runs one arm, for any seed. What the seeds share is prepared once."""

    def __init__(self, arm: ArmSpec, *, keep_q: bool = False, cache: MdpCache | None = None):
        self._trainings, _ = Resolver().arm(arm)
        self._keep_q, self._cache, self._afterwards = keep_q, cache or MdpCache(), arm.afterwards
        self._cache.next_arm()
        self._reusing_previous = [
            number
            for number, (_, learner) in enumerate(arm.algorithm.learners())
            if any(isinstance(each, PreviousSource) for _, each in kinds_in(learner))
        ]

    def run(self, seed: int, checkpoint: Checkpoint = lambda: None) -> Run:
        earlier, tasks = {number: Merger() for number in self._reusing_previous}, []
        count_visits = self._keep_q or bool(earlier)
        for training in self._trainings:
            context = RunContext(training.mdp, seed, self._cache, checkpoint)
            outcome = training.run(context, context.streams, earlier, count_visits=count_visits)
            for number, tables in earlier.items():
                tables.add(outcome.known_q(number))
            tasks.append(_figures(outcome))
        return self._recorded(seed, tasks, outcome)

    def first_q(self, seed: int) -> Floats | None:
        """The table that this run starts with, in the form of a kept one."""
        context = RunContext(self._trainings[0].mdp, seed, self._cache)
        return self._trainings[0].start(0, context, context.streams, Merger()).q_for_users()

    def _recorded(self, seed: int, tasks: list[_TaskFigures], last: Outcome) -> Run:
        regrets = [task.played.regret for task in tasks]
        regret = np.concatenate(regrets) if regrets[1:] else regrets[0]
        bins = binned(regret)
        outline = last.solved.mdp.outline
        is_alone, in_sequence = not last.learners[1:], self._trainings[0].mdp.in_sequence
        record = RunRecord(
            seed=seed,
            **_of_regret(regret, bins),
            **_of_tasks(tasks, outline.scale.span, outline.sign),
            **(_of_learner(last) if is_alone else {}),
            bound=last.learners[0].bound if is_alone and not in_sequence else None,
            task_regret=[float(each.sum()) for each in regrets] if in_sequence else None,
        )
        if self._afterwards is not None:
            record = _with_returns(record, last, len(regret), self._afterwards)
        if not self._keep_q:
            return Run(record, bins, regret, None, None)
        q = last.learners[0].q_for_users() if is_alone else None
        return Run(record, bins, regret, q, last.played.visits.reshape(outline.shape))


def _figures(outcome: Outcome) -> _TaskFigures:
    solved, played = outcome.solved, outcome.played._replace(visits=np.empty(0, np.uint32))
    learns = any(each.learns for each in outcome.learners)
    return _TaskFigures(played, solved.start_value, solved.random_regret, learns)


def _of_regret(regret: Floats, bins: Floats) -> _Fields:
    episodes, last_tenth = len(regret), math.ceil(len(regret) / 10)
    last_mistake = episodes - int((regret[::-1] > 0).argmax())
    return {
        "total_regret": float(bins.cumsum()[-1]),
        "first_regret": float(regret[0]),
        "halfway_regret": float(np.add.reduce(regret[: episodes // 2])),
        "final_regret": float(np.add.reduce(regret[-last_tenth:])) / last_tenth,
        "last_mistake": last_mistake if regret[last_mistake - 1] > 0 else 0,
    }


def _of_tasks(tasks: list[_TaskFigures], span: float, sign: int) -> _Fields:
    played, start_values, random_regrets, learns = zip(*tasks, strict=True)
    _, _, rewards, optimisms, turns = zip(*played, strict=True)
    optimism, is_hedge = min(optimisms), turns[0] is not None
    return {
        "min_optimism": None if math.isinf(optimism) else optimism * span,
        "lost_optimism": None if math.isinf(optimism) else optimism < -TIE_TOLERANCE,
        "start_value": sign * math.fsum(start_values) / len(tasks) + 0.0,
        "random_regret": math.fsum(random_regrets) / len(tasks),
        "learns": any(learns),
        "shares": (np.sum(turns, axis=0) / np.sum(turns)).tolist() if is_hedge else None,
        "mean_reward": None if None in rewards else sign * math.fsum(rewards) / len(tasks),
    }


def _of_learner(outcome: Outcome) -> _Fields:
    """What only a learner that plays alone has, on the last task."""
    learner, fields = outcome.learners[0], {}
    if (weights := learner.greedy_policy()) is not None:
        fields["policy_regret"] = policy_regret(outcome.solved, weights)
    return fields | (learner.first_table.figures if learner.first_table else {})


def _with_returns(record: RunRecord, last: Outcome, episodes: int, afterwards: int) -> RunRecord:
    """On a continuing task, a return is what `horizon` steps pay, without any discount."""
    mdp, weights = last.solved.mdp, last.learners[0].greedy_policy()
    sign, horizon = mdp.outline.sign, mdp.outline.horizon
    if weights is None or record.policy_regret is None:
        raise PluginError("the learner has no attribute `q`, so it has no table to use afterwards")
    if record.mean_reward is None:
        learning = record.start_value - sign * record.total_regret / episodes
        final = sign * (last.solved.start_value - record.policy_regret)
    else:
        learning = horizon * record.mean_reward
        final = horizon * sign * policy_value(mdp.under(1.0, continuing=True), weights)
    score = score_of(learning, final, episodes, afterwards)
    return record._replace(learning_return=learning, final_return=final + 0.0, score=score)
