"""The bundle: a zip with all that a reviewer needs to check an experiment."""

import platform
import zipfile
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field
from pydantic_core import to_json

from qreuse_core.analysis.records import ArmFacts, ArmRuns, CandidateRuns, RunRecord
from qreuse_core.analysis.reports import Arm, Report
from qreuse_core.analysis.study import KeptTable, Study
from qreuse_core.exports.episodes import Episodes, npy, zipped
from qreuse_core.specs.base import Count

KEPT_TYPES: dict[KeptTable, str] = {"q": "<f8", "visits": "<u4"}

_PANELS = 12
_README = b"""An experiment of qreuse.
`qreuse verify FILE` simulates it again and checks its numbers.
In Python, `qreuse_core.load(FILE)` gives its results.

spec.json          What was run.
manifest.json      Versions, status and notes.
summary.json       Each arm's statistics.
comparison.json    The verdicts and the conclusion.
figure.pdf         The regret curves, in up to 12 panels.
runs.json          Each run's seed and totals, those of tuning included.
regret/arm_N.npy   Every episode's regret, [seeds, episodes], with the seeds as in runs.json.
q/, visits/        With keep_q: the final tables, [seeds, steps, states, actions]; a Q table may
                   have no steps. With keep_q: median, only those of the median run.
"""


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


class Bundle:
    """Of an experiment that has ended. The arrays are read only as they are written."""

    def __init__(self, study: Study) -> None:
        from qreuse_core.figures import canvas, plots

        self._study, self._episodes, spec = study, Episodes(study), study.spec_document()
        self._keeps_tables = bool(spec.get("keep_q"))
        made = versions(study.engine_version)
        manifest = {"format": 3, "versions": made, "status": study.status, "notes": study.notes}
        figure = plots.draw(study, {"arms": plots.first_arms(study, _PANELS)})
        arms = b",\n".join(to_json(described(runs)) for runs in study.each())
        self._files = {
            "README.txt": _README,
            "spec.json": _json(spec),
            "manifest.json": _json(Manifest.model_validate(manifest)),
            "summary.json": _json(study.summary()),
            "comparison.json": _json(study.comparison()),
            "figure.pdf": canvas.image(figure, "pdf"),
            "runs.json": b'{"arms": [\n%s\n]}' % arms,
        }

    def stream(self) -> Iterator[bytes]:
        return zipped(self._members(), zipfile.ZIP_DEFLATED)

    def _members(self) -> Iterator[tuple[str, Iterable[bytes]]]:
        study = self._study
        yield from ((name, [content]) for name, content in self._files.items())
        for arm in self._episodes.seeds:
            yield array_name("regret", arm), self._episodes.npy(arm)
            for table, dtype in KEPT_TYPES.items() if self._keeps_tables else ():
                if seeds := study.kept_seeds(arm, table):
                    shape = len(seeds), *study.kept(arm, seeds[0], table).shape
                    parts = (study.kept(arm, seed, table) for seed in seeds)
                    yield array_name(table, arm), npy(shape, dtype, parts)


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


def _json(document: object) -> bytes:
    """Indented, unless it holds tables, which that would make several times as large."""
    compact = to_json(document)
    return compact if len(compact) > 2**20 else to_json(document, indent=2)
