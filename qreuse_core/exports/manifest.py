"""What a bundle says of itself and of its runs."""

import platform
from importlib.metadata import version
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from qreuse_core.analysis.records import ArmFacts, ArmRuns, CandidateRuns, RunRecord
from qreuse_core.analysis.reports import Arm, Report
from qreuse_core.specs.base import Count


class _Part(Report):
    model_config = ConfigDict(allow_inf_nan=False)


class Versions(_Part):
    """The engine's is the one that ran the experiment. The others are those that wrote the file."""

    engine: int
    qreuse: str
    python: str
    numpy: str
    numba: str


class Manifest(_Part):
    format: Literal[1, 2, 3]
    versions: Versions
    status: Literal["succeeded", "failed", "cancelled"]
    notes: list[str]


class BundledArm(_Part):
    arm: Arm
    facts: ArmFacts
    episodes: Count
    records: list[RunRecord]
    candidates: list[CandidateRuns]
    chosen: int | None


class BundledArms(_Part):
    arms: Annotated[list[BundledArm], Field(min_length=1, fail_fast=True)]


def versions(engine: int) -> Versions:
    libraries = {name: version(name) for name in ("qreuse", "numpy", "numba")}
    return Versions(engine=engine, python=platform.python_version(), **libraries)


def described(runs: ArmRuns | BundledArm) -> dict[str, Any]:
    """As JSON, with every field by its name."""
    return {
        "arm": runs.arm.model_dump(),
        "facts": runs.facts.model_dump(),
        "episodes": runs.episodes,
        "records": [record._asdict() for record in runs.records],
        "candidates": [
            {"params": params, "records": [record._asdict() for record in records]}
            for params, records in runs.candidates
        ],
        "chosen": runs.chosen,
    }


def upgraded(arm: BundledArm, written: dict[str, Any]) -> BundledArm:
    """Before format 3, a condition was known by the words in its path, and a control by a flag."""
    words = {"mdp", "episodes", "source", "noise", "unknown", "unknown_random", "cell"}
    facts = {
        "conditions": [path for path in arm.arm.params if words & set(path.split("."))],
        "role": "control" if written["facts"].get("placebo") else None,
    }
    # A bound of 0, from `iota: 0` in engine 1, is one that no theorem promises.
    records = [run._replace(bound=run.bound or None) for run in arm.records]
    return arm.model_copy(update={"facts": arm.facts.model_copy(update=facts), "records": records})


def array_name(series: str, arm: int) -> str:
    return f"{series}/arm_{arm}.npy"
