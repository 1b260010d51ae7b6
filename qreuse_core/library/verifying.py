"""Simulating a bundle's spec again, and holding every number in the bundle against the result."""

import math
from os import PathLike
from typing import Any

import numpy as np

from qreuse_core.analysis.comparison import compare
from qreuse_core.analysis.options import LEVEL, THRESHOLD
from qreuse_core.analysis.records import ENGINE_VERSION, ArmRuns, Run
from qreuse_core.analysis.summary import summarise
from qreuse_core.analysis.wording import counted
from qreuse_core.experiment.planning import plan
from qreuse_core.experiment.plans import ArmPlan, Plan
from qreuse_core.experiment.runner import ArmResults, Runner
from qreuse_core.experiment.tasks import Guard, allow_all
from qreuse_core.exports.bundle import BundledArm, array_name, described
from qreuse_core.library.reading import MOST_BYTES, BundleError, OpenBundle, naming, opened
from qreuse_core.specs.errors import parse
from qreuse_core.specs.experiment import ExperimentSpec

TOLERANCE = 1e-9
"""Relative to a figure's size; in an array, to the run's greatest value."""
_LIST = list, tuple


class MismatchError(Exception):
    """A bundle disagrees with what its spec gives. The message says where."""


def verify(
    path: str | PathLike[str],
    *,
    workers: int = 1,
    progress: bool = False,
    most_bytes: int = MOST_BYTES,
    guard: Guard = allow_all,
) -> str:
    """Says what agrees. Raises `MismatchError` where something does not, or `BundleError`."""
    with opened(path, most_bytes) as bundle:
        if (made := bundle.manifest.versions).engine != ENGINE_VERSION:
            raise BundleError(
                f"engine {made.engine} ran this, and engine {ENGINE_VERSION} gives other runs for "
                f"the same seeds; verify it with qreuse {made.qreuse:.40}, which wrote it. "
                "`qreuse_core.load` still opens it"
            )
        with naming("spec.json"):
            spec = parse(ExperimentSpec, bundle.document("spec.json"))
            planned = plan(spec, guard)
        _agree("manifest.json, notes", bundle.manifest.notes, planned.notes)
        _check_extent(bundle, planned)
        with Runner(planned, workers=workers, progress=progress) as runner:
            arms = [_verified(bundle, runner, arm) for arm in planned.arms]
        status = bundle.manifest.status
        for name, report in (
            ("summary.json", summarise(status, arms, LEVEL, THRESHOLD)),
            ("comparison.json", compare(status, arms, LEVEL)),
        ):
            _agree(name, bundle.document(name), report.model_dump(mode="json"))
    runs = sum(len(arm.records) + sum(len(c.records) for c in arm.candidates) for arm in arms)
    sentences = [
        f"Verified: {counted(runs, 'run')} of {counted(len(arms), 'arm')}, simulated again, agree "
        f"with the bundle in every episode, statistic and sentence, to within a relative "
        f"{TOLERANCE:g}.",
        f"The experiment {'failed' if status == 'failed' else 'was cancelled'}, so the bundle "
        "holds only some of the spec's runs." * (status != "succeeded"),
        "The figure and the versions were not checked.",
    ]
    return " ".join(filter(None, sentences))


def _check_extent(bundle: OpenBundle, planned: Plan) -> None:
    """Before anything is simulated. Only an experiment that was stopped may lack runs."""
    _agree("runs.json, the number of arms", len(bundle.arms), len(planned.arms))
    is_whole = bundle.manifest.status == "succeeded"
    for bundled, arm in zip(bundle.arms, planned.arms, strict=True):
        place = f"runs.json, arm {arm.arm.index}"
        _agree(f"{place}, episodes", bundled.episodes, arm.episodes)
        candidates = len(arm.candidates) * arm.facts.tuned
        _agree(f"{place}, the number of candidates", len(bundled.candidates), candidates)
        held = [record.seed for record in bundled.records]
        present = set(planned.design.seeds if is_whole else held)
        _agree(f"{place}, seeds", held, [seed for seed in planned.design.seeds if seed in present])
        if held and arm.facts.tuned:
            _agree(f"{place}, whether a candidate was chosen", bundled.chosen is not None, True)


def _verified(bundle: OpenBundle, runner: Runner, arm: ArmPlan) -> ArmRuns:
    """The bundle's runs of this arm, once they are known to be right."""
    index, bundled = arm.arm.index, bundle.arms[arm.arm.index]
    theirs, ours = bundle.results(index), _again(runner, arm, bundled)
    for their_run, our_run in zip(theirs.runs, ours.runs, strict=True):
        _arrays_agree(index, their_run, our_run)
    _agree(f"runs.json, arm {index}", described(bundled), described(ours.for_statistics()))
    return theirs._replace(facts=arm.facts).for_statistics()


def _again(runner: Runner, arm: ArmPlan, bundled: BundledArm) -> ArmResults:
    """Of an experiment that was stopped, only the runs and the choice that it got to."""
    ours, candidates = runner.arm(arm, [record.seed for record in bundled.records]), []
    for held, made in zip(bundled.candidates, ours.candidates, strict=True):
        seeds = {record.seed for record in held.records}
        candidates.append(
            made._replace(records=[each for each in made.records if each.seed in seeds])
        )
    is_chosen = bundled.chosen is not None
    return ours if is_chosen else ours._replace(candidates=candidates, chosen=None)


def _arrays_agree(arm: int, theirs: Run, ours: Run) -> None:
    for series in "regret", "q", "visits":
        place = f"{array_name(series, arm)}, seed {ours.record.seed}"
        held, made = getattr(theirs, series), getattr(ours, series)
        _agree(f"{place}, shape", getattr(held, "shape", None), getattr(made, "shape", None))
        if made is None:
            continue
        close = np.isclose(
            held, made, rtol=0, atol=TOLERANCE * np.nanmax(np.abs(made)), equal_nan=True
        )
        if not close.all():
            at = np.unravel_index(close.argmin(), close.shape)
            where = f"episode {at[0] + 1}" if series == "regret" else f"cell {list(map(int, at))}"
            raise _mismatch(f"{place}, {where}", held[at].item(), made[at].item())


def _agree(place: str, theirs: Any, ours: Any, path: str = "") -> None:
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours | theirs:
            _agree(place, theirs.get(key, ...), ours.get(key, ...), f"{path}/{key}")
    elif isinstance(ours, _LIST) and isinstance(theirs, _LIST) and len(ours) == len(theirs):
        for number, (held, made) in enumerate(zip(theirs, ours, strict=True)):
            _agree(place, held, made, f"{path}/{number}")
    elif theirs != ours:
        are_floats = isinstance(ours, float) and isinstance(theirs, float)
        if not (are_floats and math.isclose(theirs, ours, rel_tol=TOLERANCE)):
            raise _mismatch(f"{place}, at {path}" if path else place, theirs, ours)


def _mismatch(place: str, held: object, made: object) -> MismatchError:
    theirs, ours = ("nothing" if each is ... else f"{each!r:.300}" for each in (held, made))
    return MismatchError(f"{place:.300}: the bundle has {theirs}, but its spec gives {ours}")
