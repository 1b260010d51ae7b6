"""A slip of the keyboard is answered with what to write instead, and can be found in the text."""

import pytest

from qreuse_core import SpecError
from qreuse_core.files.documents import read_json
from qreuse_core.files.places import places_of
from qreuse_core.files.yaml import read_yaml
from tests.core.helpers import CHAIN, OPTIMAL, UCB_H, experiment, fault_of


def reuse(**fields):
    return {"algorithms": [UCB_H | {"reuse": {"source": OPTIMAL, **fields}}]}


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"episodes": "500"}, "/episodes: give a whole number: write 500 without the quotes"),
        ({"seeds": "30"}, "write 30 without the quotes"),
        ({"episodes": "10,000"}, "without separators"),
        ({"algorithms": [UCB_H | {"c": "0,01"}]}, "with a point"),
        ({"seeds": ["1 2"]}, "put a comma between"),
        ({"mdp": {"kind": "“chain”"}}, "/mdp/kind: replace the curly quotes"),
        ({"mdp": "kind:chain"}, "put a space after the colon"),
        ({"episodes": [5, 10]}, "list them under `sweep`"),
        ({"sweep": {"algorithms.0.c": ["1e-3"]}}, "write 1e-3 without the quotes"),
        ({"keep_q": "True"}, "write true without the quotes"),
        ({"keep_q": "no"}, "write false: a flag"),
        ({"tags": "mine"}, "give a list"),
        ({"Seeds": 3}, "did you mean seeds?"),
        ({"mdp": CHAIN | {"slips": 0.1}}, "did you mean slip?"),
        ({"algorithms": [UCB_H | {"C": 1}]}, "/algorithms/0/C: no such field here; did you mean c"),
        (reuse(frozen=True), "did you mean freeze?"),
        (reuse(unknown=[{"states": 0}]), "did you mean state?"),
        (reuse(colour=1), "remove it or check its spelling"),
        ({"sweep": {"algorithms.0.C": [1]}}, "did you mean c for C?"),
        ({"algorithms": [{"kind": "psrl"}, UCB_H], "sweep": {"algorithms.*.C": [1]}}, "c for C?"),
        ({"sweep": {"C": [1]}}, "did you mean algorithms.*.c?"),
        ({"sweep": {"states": [3]}}, "did you mean mdp.states?"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_slip_in_a_field(change, advice):
    assert advice in str(fault_of(experiment() | change))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('{"c": .1}', "line 1, column 7: put a 0 before the point"),
        ('{"c": -.1}', "put a 0 before the point"),
        ('{"c": 1.}', "put a digit after the point"),
        ('{"c": 01}', "remove the 0"),
        ('{"c": +1}', "remove the +"),
        ('{"freeze": True}', "write true for True"),
        ("{'c': 1}", "straight double quotes"),
        ('{"c": 1,\n}', "remove the comma"),
        ('{"c": 1 // small\n}', "no comments"),
        ('{"kind": chain}', "double quotes"),
        ("name: mine\nepisodes: 5", "looks like YAML"),
    ],
)
def test_a_slip_in_json(text, advice):
    with pytest.raises(SpecError) as refusal:
        read_json(text.encode())
    assert advice in str(refusal.value)


YAML = """name: Wall
mdp:
  kind: chain
  horizon: 3

# The learners.
algorithms:
  - kind: ucb_h
    label: "First"
  - {kind: psrl, label: "Second", prior: 0.01}
episodes: 2000
tags: [a, b]
seeds: 3
"""
JSON = """{
  "name": "Wall",
  "mdp": {"kind": "chain", "horizon": 3},
  "algorithms": [
    {
      "kind": "ucb_h"
    },
    {"kind": "psrl"}
  ],
  "episodes": 2000
}"""


@pytest.mark.parametrize(
    ("text", "right", "slipped", "advice"),
    [
        (YAML, "name: Wall", "name:Wall", "space after the colon"),
        (YAML, "episodes: 2000", "episodes:2000", "space after the colon"),
        (YAML, "kind: psrl", "kind:psrl", "space after the colon"),
        (YAML, "episodes: 2000", "episodes = 2000", "put a colon"),
        (YAML, "  horizon", "\thorizon", "tab"),
        (YAML, "  kind: chain", " kind: chain", "1 space;"),
        (YAML, "  kind: chain", "   kind: chain", "3 spaces"),
        (YAML, "  horizon", " horizon", "1 space;"),
        (YAML, "  horizon", "   horizon", "3 spaces"),
        (YAML, "    label", "   label", "3 spaces"),
        (YAML, "  - {", "   - {", "3 spaces"),
        (YAML, "0.01}", "0.01", "add its }"),
        (YAML, "b]", "b", "add its ]"),
        (YAML, '"First"', '"First', "never closed"),
        (YAML, '"Second"', '"Second', "never closed"),
        (YAML, "psrl,", "psrl", "comma"),
        (YAML, '"Second",', '"Second"', "comma"),
        (YAML, "Wall", "Wall: second try", "in quotes"),
        (YAML, "Wall", "“Wall: second try”", "curly"),
        (YAML, '"First"', '"First”', "curly"),
        (YAML, '"Second"', "“Second, too”", "curly"),
        (YAML, "0.01", "0,01", "with a point"),
        (YAML, "[a, b]", "[0,01]", "with a point"),
        (JSON, '"Wall",', '"Wall"', "comma at the end"),
        (JSON, '"chain",', '"chain"', "comma"),
        (JSON, '"Wall"', '"Wall', "never closed"),
        (JSON, '"name"', "“name”", "straight"),
        (JSON, "3}", "3", "add its }"),
        (JSON, '"psrl"}', '"psrl"', "add its }"),
        (JSON, "    },", "    }", "comma at the end"),
    ],
    ids=lambda value: {YAML: "yaml", JSON: "json"}.get(value, value),
)
def test_a_slip_of_syntax_is_found_on_its_own_line(text, right, slipped, advice):
    line = text[: text.index(right)].count("\n") + 1
    for ending in "\n", "\r\n":
        with pytest.raises(SpecError) as refusal:
            read_yaml(text.replace(right, slipped).replace("\n", ending).encode())
        assert f"{'JSON' if text == JSON else 'YAML'} at line {line}," in str(refusal.value)
        assert advice in str(refusal.value)


def test_of_several_slips_the_first_is_named():
    with pytest.raises(SpecError, match=r"line 3, .* tab"):
        read_yaml(YAML.replace("  ", "\t").encode())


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
