"""Each field of each kind, at its bounds and with the wrong type: it works, or it is refused."""

from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from pydantic import TypeAdapter

import qreuse_core
from qreuse_core import SpecError
from qreuse_core.assessment.evaluating import evaluation
from qreuse_core.assessment.ways import experiment_of, locating
from qreuse_core.registry import ALGORITHMS
from qreuse_core.specs.assessment import Assessment, EvaluationSpec
from qreuse_core.specs.errors import parse
from service.api.routes.submissions import admit
from service.limits import Limits
from tests.core.helpers import (
    CHAIN,
    EVERY_LEARNER,
    OPTIMAL,
    UCB_H,
    experiment,
    hedge,
    parsed,
    reusing,
)
from tests.core.test_mdps import MDPS

LIMITS = Limits(horizon=100, cells=3000, transitions=3000, episodes=100, seeds=10, cpu_seconds=1)
EVALUATION, ASSESSMENT = TypeAdapter(EvaluationSpec), TypeAdapter(Assessment)
NUMBERS = [-1e15, -1, 0, 5e-324, 0.5, 1, 2, 2**31 - 1, 2**32 - 1, 1e15, 1e16]
OTHERS = [None, True, False, "", "run", "\0", "x" * 201, [], [0], [None], ["x"], [[0]], {}]

TABLE = {"kind": "table", "q": [[0, 1]] * 3}
SOURCES = {
    "optimal": OPTIMAL | {"mdp": CHAIN},
    "table": TABLE,
    "trained": {"kind": "trained", "algorithm": UCB_H, "episodes": 2},
    "combined": {"kind": "combined", "sources": [TABLE, OPTIMAL], "by": "max"},
}
RATES = {"alpha": {"power": 0.8}, "epsilon": {"start": 1, "decay": 0.9}}
LEARNERS = {
    **{each["kind"]: each for each in EVERY_LEARNER},
    "q_learning": {"kind": "q_learning"} | RATES,
    "optimistic_q": {"kind": "optimistic_q"},
    "hedge": hedge(UCB_H, UCB_H),
}


def places(document, path=()):
    """Of every field, and of each list's first item."""
    yield path
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(min(1, len(document))):
            yield from places(document[key], (*path, key))


def assert_every_change_works_or_is_refused(use, document, *within):
    use(document)
    for *path, last in places(reduce(getitem, within, document), within):
        for value in NUMBERS + OTHERS:
            changed = deepcopy(document)
            reduce(getitem, path, changed)[last] = value
            try:
                with suppress(SpecError):
                    use(changed)
            except Exception as error:
                error.add_note(f"with {value!r} at {[*path, last]}")
                raise


def submit(document):
    admit(spec := parsed(document), LIMITS)
    try:
        regret = qreuse_core.run(spec).regret(0)
    except SpecError as error:
        raise AssertionError("it was admitted, and then refused in its run") from error
    assert np.isfinite(regret).all()


def evaluate(document):
    assert np.isfinite(evaluation(parse(EVALUATION, document), LIMITS.guard).regret)


def assess(document):
    spec = experiment_of(parse(ASSESSMENT, document), LIMITS.guard)
    with locating():
        admit(spec, LIMITS)


def in_full(mdp, algorithm=UCB_H):
    return parsed(experiment(mdp, algorithm, episodes=3, seeds=1)).model_dump(mode="json")


def test_these_tests_cover_every_learner():
    assert set(LEARNERS) == {kind.name for kind in ALGORITHMS if "." not in kind.name}


@pytest.mark.parametrize(
    "name", {mdp["kind"]: name for name, mdp in reversed(MDPS.items())}.values()
)
def test_an_mdp(name):
    assert_every_change_works_or_is_refused(submit, in_full(MDPS[name]), "mdp")


@pytest.mark.parametrize("kind", LEARNERS)
def test_a_learner(kind):
    document = in_full(CHAIN | {"discount": 0.9}, LEARNERS[kind])
    assert_every_change_works_or_is_refused(submit, document, "algorithms", 0)


@pytest.mark.parametrize("kind", SOURCES)
def test_a_source(kind):
    document = in_full(CHAIN, reusing(SOURCES[kind]))
    assert_every_change_works_or_is_refused(submit, document, "algorithms", 0, "reuse", "source")


def test_reuse_on_a_sequence():
    changes = {"unknown": [{"step": 0}], "noise": {"epsilon": 1}, "state_map": [0, 1, 2]}
    learner = reusing({"kind": "previous"}, rule={"kind": "scale", "factor": 1}, **changes)
    document = in_full({"kind": "sequence", "tasks": [CHAIN, CHAIN]}, learner) | {"episodes": 4}
    for field in document:
        assert_every_change_works_or_is_refused(submit, document, field)


@pytest.mark.parametrize("source", [TABLE, {"kind": "policy", "actions": [0, 1, 1]}])
def test_an_evaluation(source):
    document = parse(EVALUATION, {"mdp": CHAIN, "source": source}).model_dump(mode="json")
    for field in document:
        assert_every_change_works_or_is_refused(evaluate, document, field)


def test_an_assessment():
    asked = {"mdp": CHAIN, "source": TABLE, "episodes": 3, "seeds": 2, "tuning_seeds": 2}
    untuned = {"learner": {"kind": "q_learning", "alpha": 0.1, "epsilon": 0.1}}
    document = parse(ASSESSMENT, asked).model_dump(mode="json") | untuned
    for field in sorted(document.keys() - {"mdp"}):
        assert_every_change_works_or_is_refused(assess, document, field)
