"""K episodes on one MDP, a chunk at a time, with each one's regret."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from qreuse_core.engine import hedge
from qreuse_core.engine.environment import Environment, new_environment
from qreuse_core.engine.hedge import Ledger
from qreuse_core.engine.learner import Learner, Task, is_compiled
from qreuse_core.engine.log import empty_log
from qreuse_core.engine.measures import Measures
from qreuse_core.engine.players import CompiledPlayer, InterpretedPlayer, Player
from qreuse_core.engine.regret import evaluate_log, new_evaluator
from qreuse_core.engine.snapshot import Snapshot, holds_only_numbers
from qreuse_core.engine.streams import Keys, Streams
from qreuse_core.jit import with_fixed_types
from qreuse_core.mdps.model import Flags, Floats, Indices
from qreuse_core.mdps.solver import SolvedMdp

Checkpoint = Callable[[], None]
"""Called several times a second. It stops the run by raising."""

_Advance = Callable[[Environment, Keys, int, int], int]
"""Plays on from an episode towards a stop, and returns the next. The same one means a full log."""


class Pacing(NamedTuple):
    episodes: int
    chunk: int
    """The episodes between two checkpoints. No result depends on it."""
    lanes: int
    """How many policies share a pass of the evaluator, a power of 2; 0 for sampled regret."""
    bernoulli: bool


class Entry(NamedTuple):
    """A learner that is ready for its first episode."""

    learner: Learner
    task: Task
    optimistic: Flags | None = None
    """[H, S, A]: the cells that it claims to keep above Q*."""

    @property
    def first_of_ties(self) -> bool:
        return is_compiled(self.learner) and self.learner.policy.first_of_ties


class Played(NamedTuple):
    regret: Floats
    visits: Indices
    """By cell of the MDP; empty unless asked for."""
    mean_reward: float | None
    """A step, on a continuing task."""


class Simulation:
    """Learners on an MDP, with the arrays that they need. Several need the ledger of a hedge."""

    def __init__(
        self,
        solved: SolvedMdp,
        entries: Sequence[Entry],
        ledger: Ledger | None,
        pacing: Pacing,
        *,
        count_visits: bool,
    ) -> None:
        self._solved, self._pacing, self.ledger = solved, pacing, ledger
        self._environment = new_environment(solved.mdp, bernoulli=pacing.bernoulli)
        self._regret = np.empty(pacing.episodes)
        self._visits = np.zeros(solved.q.size * count_visits, dtype=np.uint32)
        self._total_reward = np.zeros(int(solved.mdp.outline.continuing))
        self.players = [self._player(entry) for entry in entries]
        self._advance = _advance(self.players, ledger)
        self._evaluate = with_fixed_types(evaluate_log)
        self._evaluators = [
            (new_evaluator(solved, player.first_weights(), player.log, pacing.lanes), player.log)
            for player in self.players
            if player.log.rows.size
        ]

    def play(self, streams: Streams, checkpoint: Checkpoint) -> Played:
        episodes, chunk, *_ = self._pacing
        environment = self._environment
        keys = streams.loop_keys()
        for episode in range(0, episodes, chunk):
            stop = min(episodes, episode + chunk)
            while episode < stop:
                checkpoint()
                before, episode = episode, self._advance(environment, keys, episode, stop)
                for evaluator, log in self._evaluators if episode in (before, stop) else ():
                    self._evaluate(environment.dynamics, evaluator, log, self._regret)
        steps = episodes * environment.dynamics.horizon
        mean_reward = float(self._total_reward[0]) / steps if environment.continuing else None
        return Played(self._regret.copy(), self._visits.copy(), mean_reward)

    def snapshot(self) -> Snapshot | None:
        """Of all that playing changes, if all of it can be put back."""
        state = (
            (self.ledger, self._visits, self._total_reward),
            [
                (player.agent.learner, player.measures.min_optimism)
                if isinstance(player, CompiledPlayer)
                else player
                for player in self.players
            ],
            [(evaluator.weights, evaluator.needs_lane) for evaluator, _ in self._evaluators],
            [(log.episode_count, log.change_count) for _, log in self._evaluators],
        )
        return Snapshot(state) if holds_only_numbers(state) else None

    def _player(self, entry: Entry) -> Player:
        learner, task, optimistic = entry
        # Only a table with steps holds its policy for a whole episode, so that it can be evaluated.
        is_exact = self._pacing.lanes > 0 and not task.outline.continuing
        log = empty_log(task.outline, self._pacing.chunk * is_exact)
        gaps = np.empty(0) if is_exact else self._solved.discounted_gaps
        alike_until = 0 if is_exact else self._solved.last_step_like_the_first
        shared = self._regret, gaps, alike_until, self._visits, self._total_reward
        measures = Measures(*shared, optimal=np.empty(0), min_optimism=np.full(1, np.inf))
        if not is_compiled(learner):
            return InterpretedPlayer(learner, task, log, measures)
        if optimistic is not None:
            optimal = np.where(optimistic, task.outline.to_learner(self._solved.q), -np.inf).ravel()
            learning = optimistic.ravel()
            margins = learner.policy.q[learning] - optimal[learning]
            measures = Measures(*shared, optimal, margins.min(initial=np.inf, keepdims=True))
        return CompiledPlayer(learner, task, log, measures)


def _advance(players: Sequence[Player], ledger: Ledger | None) -> _Advance:
    if ledger is None:
        return players[0].play
    agents = tuple(player.agent for player in players if isinstance(player, CompiledPlayer))
    if len(agents) == len(players):
        return partial(with_fixed_types(hedge.play_hedged), agents, ledger)
    return partial(_hedge_in_python, players, ledger)


def _hedge_in_python(
    players: Sequence[Player],
    ledger: Ledger,
    environment: Environment,
    keys: Keys,
    episode: int,
    stop: int,
) -> int:
    chosen = hedge.choose(ledger)
    if players[chosen].play(environment, keys, episode, episode + 1) == episode:
        return episode
    for other in (*players[:chosen], *players[chosen + 1 :]):
        other.watch(environment, keys, episode)
    hedge.settle(ledger, chosen, environment)
    return episode + 1
