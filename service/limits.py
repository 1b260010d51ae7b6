"""How large a request, an MDP, a run and an experiment may be. The library sets no limit."""

from pydantic import BaseModel, ConfigDict, PositiveInt

from qreuse_core.analysis.options import OptionError
from qreuse_core.specs.errors import invalid

_GIB = 2**30
_LIBRARY = "or use the Python library, which has no limits"
_SMALLER_MDP = f"use a smaller MDP, {_LIBRARY}"
_SMALLER_RUN = f"use fewer episodes or a smaller MDP, {_LIBRARY}"
_SPLIT = f"split the experiment, {_LIBRARY}"
# For each need that is guarded: what it counts, and the way out.
_NEEDS = {
    "answer_numbers": (
        "numbers in the answer",
        "use a smaller MDP; an experiment's summary has the start value",
    ),
    "horizon": ("steps an episode", _SMALLER_MDP),
    "cells": ("cells (H × S × A)", _SMALLER_MDP),
    "transitions": ("non-zero transitions", _SMALLER_MDP),
    "episodes": ("episodes", f"use fewer, {_LIBRARY}"),
    "run_memory_bytes": ("estimated bytes of memory a run", _SMALLER_RUN),
    "run_cpu_seconds": ("estimated CPU seconds a run", _SMALLER_RUN),
    "seeds": ("seeds", _SPLIT),
    "arms": ("arms", _SPLIT),
    "parts": ("learners and sources, over all arms, candidates and tasks", _SPLIT),
    "runs": ("runs", _SPLIT),
    "stored_bytes": ("estimated bytes stored", f"use fewer seeds or episodes, {_SPLIT}"),
    "cpu_seconds": ("estimated CPU seconds", f"use fewer seeds or episodes, {_SPLIT}"),
}


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    body_bytes: PositiveInt = 32 * 2**20
    answer_numbers: PositiveInt = 5 * 10**6
    heavy_bytes: PositiveInt = _GIB // 4
    plot_panels: PositiveInt = 16
    unfinished_experiments: PositiveInt = 100
    request_cpu_seconds: PositiveInt = 30
    request_memory_bytes: PositiveInt = _GIB

    horizon: PositiveInt = 1_000
    cells: PositiveInt = 10**7
    transitions: PositiveInt = 2 * 10**7
    episodes: PositiveInt = 10**7
    run_memory_bytes: PositiveInt = _GIB
    run_cpu_seconds: PositiveInt = 3_600
    seeds: PositiveInt = 10_000
    arms: PositiveInt = 1_000
    parts: PositiveInt = 10_000
    runs: PositiveInt = 100_000
    stored_bytes: PositiveInt = 10 * _GIB
    cpu_seconds: PositiveInt = 24 * 3_600

    def guard(self, need: str, amount: float, *path: str | int, exact: bool = False) -> None:
        """For the core's `plan`. With `exact` regret, sampling it is one more way out."""
        _, way_out = _NEEDS[need]
        if exact and way_out is _SMALLER_RUN:
            way_out = way_out.replace("use", "use sampled regret,", 1)
        if excess := self._excess(need, amount):
            raise invalid(f"{excess}; {way_out}", *path)

    def guard_answer(self, numbers: int, parameter: str, way_out: str) -> None:
        if excess := self._excess("answer_numbers", numbers):
            raise OptionError(parameter, f"{excess}; {way_out}")

    def _excess(self, name: str, value: float) -> str | None:
        """In words, if the value is above the limit of this name."""
        if value > (limit := getattr(self, name)):
            shown = f"{value:,.0f}" if value < 1e18 else "over 10^18"
            return f"{_NEEDS[name][0]}: {shown}, above the limit `{name}` of {limit:,}"
        return None
