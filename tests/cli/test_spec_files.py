"""Specs as people write and save them."""

import json
from pathlib import Path

import pytest

YAML = """\
name: 2026-01-02
tags: [no, on]
mdp: {kind: chain, horizon: 3}
algorithms:
  - &first {kind: ucb_h, c: 1e-3, label: Départ}
  - {<<: *first, label: "1.10"}
episodes: 1e1
seeds: [010, 1_000]
"""
# Each line stands for ten times as many values as the one before.
ALIASES = "a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))


def stored_spec(qreuse, one_service, name, data):
    Path(name).write_bytes(data)
    experiment = json.loads(qreuse("run", name, "--detach", "--json").stdout)
    return one_service.get(f"/v1/experiments/{experiment['id']}/spec")


def test_yaml_means_what_it_seems_to(qreuse, one_service):
    spec = stored_spec(qreuse, one_service, "spec.yaml", YAML.encode())
    assert (spec["name"], spec["tags"]) == ("2026-01-02", ["no", "on"])
    assert [(each["c"], each["label"]) for each in spec["algorithms"]] == [
        (0.001, "Départ"),
        (0.001, "1.10"),
    ]
    assert (spec["episodes"], spec["seeds"]) == (10, [10, 1000])


def test_files_saved_on_windows_read_the_same(qreuse, one_service):
    spec = stored_spec(qreuse, one_service, "spec.yaml", YAML.encode())
    as_json = json.dumps(spec, indent="\t", ensure_ascii=False)
    for name, text in ("SPEC.YML", YAML), ("SPEC.JSON", as_json), ("spec.txt", as_json):
        data = text.replace("\n", "\r\n").encode("utf-8-sig")
        assert stored_spec(qreuse, one_service, name, data) == spec


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("spec.json", b'{"seeds": 1,\n}', "not valid JSON at line"),
        ("spec.json", b'{"mdp": {"slip": 0, "slip": 1}}', "/mdp/slip: this key appears twice"),
        ("spec.json", b"[]", "a spec is an object"),
        ("spec.yaml", b"", "a spec is an object"),
        ("spec.yaml", YAML.encode("cp1252"), "line 5 is not UTF-8"),
        ("spec.yaml", YAML.encode("utf-16"), "line 1 is not UTF-8"),
        ("spec.yaml", YAML.replace("1e-3", ".nan").encode(), "/algorithms/0/c: "),
        ("spec.yaml", YAML.encode() + b"seeds: 3\n", "line 9, column 1: 'seeds' appears twice"),
        ("spec.yaml", YAML.encode() + b"---\nseeds: 3\n", "line 9"),
        ("spec.yaml", b"mdp:\n\tkind: chain", "line 2"),
        ("spec.yaml", b"name: \0", "not valid YAML"),
        ("spec.yaml", b"1: 2", "every key of a spec is text"),
        ("spec.yaml", b"keep_q: !!bool maybe", "maybe"),
        ("spec.yaml", b"%YAML 1.9\n---\nseeds: 1", "version"),
        ("spec.yaml", b"name: !!binary YQ==", "type binary"),
        ("spec.yaml", b"mdp: &self [*self]", "holds itself"),
        ("spec.yaml", ALIASES.encode(), "more than 1,000,000 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_gets_its_cause(qreuse, name, data, cause):
    Path(name).write_bytes(data)
    assert cause in qreuse("run", name, status=2).stderr


def test_importing_a_table(qreuse):
    printed = qreuse("import", "-", "--table", stdin='{"1": [3, 4], "0": [1, 2]}').stdout
    assert json.loads(printed)["q"] == [[1, 2], [3, 4]]
    assert "--table" in qreuse("import", "-", "--table", "--horizon", 3, status=2).stderr


def test_a_spec_is_stored_with_the_contents_of_its_files(qreuse, one_service):
    Path("mdp.csv").write_text("state,action,next_state,p\n1,1,2,1\n2,2,1,1\n")
    assert "--first-id" in qreuse("import", "mdp.csv", "--horizon", 3, status=2).stderr
    imported = json.loads(qreuse("import", "mdp.csv", "--horizon", 3, "--first-id", 1).stdout)
    text = YAML.replace("kind: chain", "kind: sparse, file: mdp.csv, first_id: 1")
    assert (
        stored_spec(qreuse, one_service, "spec.yaml", text.encode())["mdp"].items()
        >= imported.items()
    )
