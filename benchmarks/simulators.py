"""What judging a table in a simulator costs, against a user's own loop on MountainCar."""

import os
import random
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import qreuse_core
from benchmarks import ratios
from benchmarks.studies import own_loop
from qreuse_core.simulators.judging import Judge, Way
from qreuse_core.specs.simulation import Judging

_CAR, _EPISODES = own_loop.car(), 1_000


def measure() -> None:
    steps()
    memory()
    whole()


def steps() -> None:
    """Both learn from zeros, so nearly every episode has 200 steps. Each step costs 1."""
    judge, zeros = (
        Judge(_CAR.make, own_loop.swinging(), Judging(state=_CAR.state, workers=1)),
        Way(weight=0),
    )

    def a_step(returns: Callable[[], list[float]]) -> float:
        began = time.process_time()
        return -1 / sum(returns()) * (time.process_time() - began)

    ours = partial(a_step, lambda: judge.runs([(zeros, "0", 100, 0)])[0].learning)
    plain = partial(a_step, lambda: _plain_run(100))
    ratios.compare("a step, against a plain loop's", ours, plain, 1.25)


def whole() -> None:
    """Run it on a machine that is otherwise idle."""
    run = _seconds(partial(_plain_run, _EPISODES))[1]
    assess = partial(qreuse_core.assess, _CAR.make, own_loop.swinging(), state=_CAR.state)
    two, cpu = _seconds(partial(assess, episodes=_EPISODES, workers=2))
    print(f"a default assessment: {cpu / run:.1f} plain runs of {run:.2f} s, target 80", flush=True)
    one = _seconds(partial(assess, episodes=_EPISODES, workers=1))[0]
    print(f"two cores: {one / two:.2f} times as fast, target 1.7; {one:.0f} and {two:.0f} s")


class _Scattered:
    """Each step leads to a state that was never met."""

    n_actions = 4

    def reset(self) -> int:
        return 0

    def step(self, action: int) -> tuple[int, float, bool]:
        return random.getrandbits(60), random.random(), False


def memory() -> None:
    judge = Judge(_Scattered, {0: [0.0] * 4}, Judging(horizon=100, workers=1))
    for states in 10**5, 10**6:
        tracemalloc.start()
        judge.runs([(Way(), "0", states // 100, 1)])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"a run that meets {states:,} states: {peak / states:.0f} bytes each", flush=True)


def _plain_run(episodes: int) -> list[float]:
    return own_loop.play(_CAR, 0 * own_loop.swinging(), episodes, own_loop.ALPHA, own_loop.EPSILON)


def _seconds(work: Callable[[], object]) -> tuple[float, float]:
    """By the clock, and of the CPU in this process and its children."""
    before = os.times()
    work()
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[:4]) - sum(before[:4])
