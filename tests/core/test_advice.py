"""A slip of the keyboard is answered with what to write instead, and can be found in the text."""

import json
import re

import pytest

from qreuse_core import SpecError
from qreuse_core.files.documents import read_json
from qreuse_core.files.places import places_of
from qreuse_core.files.yaml import read_yaml
from tests.core.helpers import UCB_H, experiment, fault_of, planned

YAML = """name: Wall
mdp:
  kind: chain
  horizon: 3
algorithms:
  - kind: ucb_h
    c: 0.01
    reuse:
      source: {kind: optimal}
      freeze: true
  - kind: q_learning
  - {kind: psrl, label: "Third", prior: 0.5}
episodes: 200
seeds: [1, 2]
"""
ALGORITHMS = YAML[YAML.index("algorithms") : YAML.index("episodes")]


def refusal(text):
    with pytest.raises(SpecError) as raised:
        planned(read_yaml(text.encode()))
    return raised.value


@pytest.mark.parametrize(
    ("right", "slipped", "pointer", "advice"),
    [
        ("[1, 2]", "1, 2, 3", "/seeds", "[1, 2, 3] or `auto`, not the text '1, 2, 3'"),
        ("  kind: chain\n  horizon: 3", "  horizon: 3\nkind: chain", "/kind", "inside `mdp`"),
        ("      freeze", "    freeze", "/algorithms/0/freeze", "inside `reuse`"),
        ("  horizon: 3", "  horizon: 3\n  seeds: 5", "/mdp/seeds", "beside `mdp`"),
        (ALGORITHMS, "algorithms: [ucb_h]\n", "/algorithms/0", '{"kind": "ucb_h"}'),
        (ALGORITHMS, "algorithms:\n  kind: ucb_h\n", "/algorithms", "dash"),
        ("200", '"200"', "/episodes", "not the text '200'"),
        ("[1, 2]", "{from: 1}", "/seeds", "not an object"),
        ("[1, 2]", "[1, -2]", "/seeds/1", "greater than"),
        ("200", "10,000", "/episodes", "a whole number"),
        ("0.01", "0,01", "/algorithms/0/c", "such as 0.1"),
        ("chain", "“chain”", "/mdp/kind", "`river_swim`"),
        ("  kind: chain\n", "", "/mdp/kind", "`river_swim`"),
        ("true", "yes", "/algorithms/0/reuse/freeze", "`true` or `false`"),
        ("freeze", "frozen", "/algorithms/0/reuse/frozen", "did you mean freeze?"),
        ("freeze", "colour", "/algorithms/0/reuse/colour", "state_map, action_map"),
        ("c: ", "C: ", "/algorithms/0/C", "did you mean c?"),
        ("q_learning", "q_learning\n    initial: high", "/algorithms/1/initial", "`optimistic`"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_in_a_field(right, slipped, pointer, advice):
    faults = refusal(YAML.replace(right, slipped, 1)).faults
    [detail] = [fault.detail for fault in faults if fault.pointer == pointer]
    assert advice in detail


@pytest.mark.parametrize("field", ["mdp", "algorithms", "episodes"])
def test_the_example_of_a_required_field_runs(field):
    spec = experiment()
    del spec[field]
    fault = fault_of(spec)
    assert fault.pointer == f"/{field}"
    assert planned(spec | {field: json.loads(fault.detail.partition("such as ")[2])}).arms


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"sweep": {"algorithms.0.c": ["1e-3"]}}, "not the text '1e-3'"),
        ({"sweep": {"algorithms.0.C": [1]}}, "did you mean c?"),
        (
            {"algorithms": [{"kind": "psrl"}, UCB_H], "sweep": {"algorithms.*.C": [1]}},
            "did you mean c?",
        ),
        ({"sweep": {"C": [1]}}, "algorithms.*.c"),
        ({"sweep": {"states": [3]}}, "such as mdp.horizon"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_slip_in_a_sweep(change, advice):
    assert advice in str(fault_of(experiment() | change))


@pytest.mark.parametrize(
    ("right", "slipped", "advice"),
    [
        ("mdp:\n  kind: chain\n  horizon", "mdp:\nkind: chain\nhorizon", "indent its fields"),
        ("- kind: q_learning", "  kind: q_learning", "put a dash"),
        ("- kind: q_learning", "kind: q_learning", "dashes"),
        ("prior: 0.5", "<<: {prior: 1}, prior: 2, prior: 3", "twice"),
        ("Wall", "#1", "in quotes"),
        ("Wall", "Wall: second try", "in quotes"),
        ("episodes: 200", "episodes:200", "colons"),
        ("prior: 0.5", "prior:0.5", "a colon and a space"),
        ("  horizon", "\thorizon", "indentation"),
        ("0.5}", "0.5", "brackets"),
        ('"Third"', '"Third', "quotes"),
        ("0.5", "0,5", "point"),
        ("[1, 2]", "[1, 0,5]", "point"),
        ("seeds: [1, 2]", "tags: [a\n  b]", "its own dash or comma"),
        ("[1, 2]", "[1,000]", "without a comma"),
    ],
)
def test_a_slip_of_syntax_names_its_line(right, slipped, advice):
    line = YAML[: YAML.index(right)].count("\n") + 1
    for ending in "\n", "\r\n":
        message = str(refusal(YAML.replace(right, slipped).replace("\n", ending)))
        assert re.search(rf"line {line}\b", message)
        assert advice in message


def test_a_slip_in_json_is_quoted_with_its_place():
    with pytest.raises(SpecError, match=r"line 2, column 7: .* at '\.1}'"):
        read_json(b'{\n "c": .1}')


# In these texts, ‸ stands at the place.
@pytest.mark.parametrize(
    ("marked", "pointer"),
    [
        ("mdp:\n  kind: chain\n  ‸horizon: 0", "/mdp/horizon"),
        ("name: x\n‸mdp: {kind: chain}", "/mdp/horizon"),
        ("# A comment.\n‸name: x", "/mdp"),
        ("sweep:\n  - mdp.states: [3,\n      ‸0]", "/sweep/0/mdp.states/1"),
        ("a: &shared {‸c: -1}\nb: *shared", "/b/c"),
        ('{\n\t"seeds": 1,\n\t‸"seeds": 2\n}', "/seeds"),
        ('{"name": "\\" }", ‸"a/b~": 1}', "/a~1b~0"),
    ],
)
def test_a_pointer_leads_to_its_place(marked, pointer):
    lines = marked.partition("‸")[0].split("\n")
    assert places_of([pointer], marked.replace("‸", "")) == [(len(lines), len(lines[-1]) + 1)]
