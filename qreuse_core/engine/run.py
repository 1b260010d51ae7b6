"""K episodes on one MDP, a chunk at a time, with each one's regret."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from qreuse_core.engine import hedge
from qreuse_core.engine.environment import Environment, new_environment
from qreuse_core.engine.episodes import Agent, play, watch
from qreuse_core.engine.interpreted import InterpretedAgent
from qreuse_core.engine.learner import ReadyLearner, is_compiled
from qreuse_core.engine.log import empty_log
from qreuse_core.engine.measures import Measures
from qreuse_core.engine.regret import evaluate_log, new_evaluator
from qreuse_core.engine.snapshot import Snapshot, holds_only_numbers
from qreuse_core.engine.streams import Keys, Streams
from qreuse_core.mdps.model import Floats, Indices
from qreuse_core.mdps.solver import SolvedMdp

Checkpoint = Callable[[], None]
"""Called several times a second. It stops the run by raising."""

_Loop = Callable[[Environment, Keys, int, int], int]
"""Plays on from an episode towards a stop, and returns the next. The same one means a full log."""


class Pacing(NamedTuple):
    """No result depends on it."""

    chunk: int
    """The episodes between two checkpoints."""
    lanes: int
    """How many policies share a pass of the evaluator, a power of 2; 0 for sampled regret."""


class Played(NamedTuple):
    regret: Floats
    visits: Indices
    """By cell of the MDP; empty unless asked for."""
    mean_reward: float | None
    """A step, on a continuing task."""
    min_optimism: float
    """The first learner's least Q - Q*, in learner units; infinite where it is not measured."""
    turns: Floats | None
    """In a hedge, how many episodes each learner played."""


class Simulation:
    """Learners on an MDP, with the arrays that they need. Several need the returns of a hedge."""

    def __init__(
        self,
        solved: SolvedMdp,
        learners: Sequence[ReadyLearner],
        returns: hedge.Returns | None,
        episodes: int,
        pacing: Pacing,
        *,
        bernoulli: bool,
        count_visits: bool,
    ) -> None:
        self._solved, self._pacing, self._returns = solved, pacing, returns
        self._environment = new_environment(solved.mdp, bernoulli=bernoulli)
        self._regret = np.empty(episodes)
        self._visits = np.zeros(solved.q.size * count_visits, dtype=np.uint32)
        self._total_reward = np.zeros(int(solved.mdp.outline.continuing))
        self._agents = [self._agent(learner) for learner in learners]
        self._loop = _hedged(self._agents, returns) if returns else _alone(self._agents[0])
        self._evaluators = [
            (new_evaluator(solved, learner.first_weights(), agent.log, pacing.lanes), agent.log)
            for learner, agent in zip(learners, self._agents, strict=True)
            if agent.log.rows.size
        ]

    def play(self, streams: Streams, checkpoint: Checkpoint) -> Played:
        episodes, chunk = len(self._regret), self._pacing.chunk
        environment, keys = self._environment, streams.loop_keys()
        for episode in range(0, episodes, chunk):
            stop = min(episodes, episode + chunk)
            while episode < stop:
                checkpoint()
                before, episode = episode, self._loop(environment, keys, episode, stop)
                for evaluator, log in self._evaluators if episode in (before, stop) else ():
                    evaluate_log(environment.dynamics, evaluator, log, self._regret)
        steps = episodes * environment.dynamics.horizon
        return Played(
            regret=self._regret.copy(),
            visits=self._visits.copy(),
            mean_reward=float(self._total_reward[0]) / steps if environment.continuing else None,
            min_optimism=float(self._agents[0].measures.min_optimism[0]),
            turns=self._returns.played.copy() if self._returns else None,
        )

    def snapshot(self) -> Snapshot | None:
        """Of all that playing changes, if all of it can be put back."""
        state = (
            (self._returns, self._visits, self._total_reward),
            [(agent.learner, agent.measures.min_optimism) for agent in self._agents],
            [(evaluator.weights, evaluator.needs_lane) for evaluator, _ in self._evaluators],
            [(log.episode_count, log.change_count) for _, log in self._evaluators],
        )
        return Snapshot(state) if holds_only_numbers(state) else None

    def _agent(self, ready: ReadyLearner) -> Agent | InterpretedAgent:
        learner, task, optimistic = ready
        # Only a table with steps holds its policy for a whole episode, so that it can be evaluated.
        is_exact = self._pacing.lanes > 0 and task.outline.has_steps
        log = empty_log(task.outline, self._pacing.chunk * is_exact)
        gaps = np.empty(0) if is_exact else self._solved.discounted_gaps
        alike_until = task.outline.horizon if is_exact else self._solved.last_step_like_the_first
        shared = self._regret, gaps, alike_until, self._visits, self._total_reward
        measures = Measures(*shared, optimal=np.empty(0), min_optimism=np.full(1, np.inf))
        if not is_compiled(learner):
            return InterpretedAgent(learner, task, log, measures)
        if optimistic is not None and not self._returns:
            optimal = np.where(optimistic, task.outline.to_learner(self._solved.q), -np.inf).ravel()
            learning = optimistic.ravel()
            margins = learner.policy.q[learning] - optimal[learning]
            measures = Measures(*shared, optimal, margins.min(initial=np.inf, keepdims=True))
        low, span = task.outline.scale
        return Agent(learner, float(low), 1 / span, log, measures)


def _alone(agent: Agent | InterpretedAgent) -> _Loop:
    return partial(play, agent) if isinstance(agent, Agent) else agent.play


def _hedged(agents: Sequence[Agent | InterpretedAgent], returns: hedge.Returns) -> _Loop:
    compiled = tuple(agent for agent in agents if isinstance(agent, Agent))
    if len(compiled) == len(agents):
        return partial(hedge.play_hedged, compiled, returns)
    loops = [_alone(agent) for agent in agents]
    watchers = [partial(watch, each) if isinstance(each, Agent) else each.watch for each in agents]

    def play_one(environment: Environment, keys: Keys, episode: int, stop: int) -> int:
        chosen = hedge.choose(returns)
        if loops[chosen](environment, keys, episode, episode + 1) == episode:
            return episode
        for other in (*watchers[:chosen], *watchers[chosen + 1 :]):
            other(environment, keys, episode)
        hedge.record(returns, chosen, environment)
        return episode + 1

    return play_one
