"""An arm and its candidates, checked and priced. These are plain data."""

from typing import NamedTuple

from pydantic import JsonValue

from qreuse_core.analysis.records import ArmFacts
from qreuse_core.analysis.reports import Arm
from qreuse_core.experiment.price import Price


class Candidate(NamedTuple):
    """A priced `ArmSpec`. A run is named by its key and a seed."""

    params: dict[str, JsonValue]
    """The tuned values; empty for an arm that is not tuned."""
    key: str
    reusable: bool
    """Whether another experiment's runs with this key may stand for its own."""
    plugins: dict[str, str]
    """The kinds that a worker needs, each with the version of its code."""
    price: Price


class ArmPlan(NamedTuple):
    arm: Arm
    facts: ArmFacts
    episodes: int
    shape: tuple[int, int, int]
    candidates: list[Candidate]
    """One, unless `facts.tuned`. Then each runs on the tuning seeds, and the winner on `seeds`."""
    run_stored_bytes: int
    """With its tables, if the spec keeps any."""
    tuning_run_stored_bytes: int
    """Of a run that keeps no tables."""

    @property
    def dearest(self) -> Price:
        """Any candidate may win, so this is the price of the arm's runs on `seeds`."""
        return max((each.price for each in self.candidates), key=lambda price: price.run_seconds)
