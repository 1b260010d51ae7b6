"""Exports, read back as their users would, and plots."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import qreuse_core
from tests.api.helpers import STUDY, TINY, id_of

COLUMNS = ["arm", "label", "seed", "episode", "regret"]
TABLES = ["csv", "parquet"]


def download(stack, path, **query):
    answer = stack.http.get(path, params=query)
    assert answer.status_code == 200, answer.text
    return answer


def frame(stack, path, file_format, **query):
    file = io.BytesIO(download(stack, f"{path}/export", format=file_format, **query).content)
    return pd.read_csv(file) if file_format == "csv" else pd.read_parquet(file)


def arrays(stack, path, **query):
    content = download(stack, f"{path}/export", format="npz", **query).content
    return dict(np.load(io.BytesIO(content)))


def svg_texts(content):
    """Matplotlib draws text as paths, each after a comment that holds it."""
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    root = ElementTree.fromstring(content, parser)
    return [comment.text.strip() for comment in root.iter(ElementTree.Comment)]


@pytest.mark.parametrize("file_format", TABLES)
def test_a_table_holds_the_librarys_values(service, study, library, file_format):
    table = frame(service, study, file_format)
    assert list(table) == [*COLUMNS, "mdp.states"]
    assert len(table) == 4 * 4 * 1203
    for arm in library.arms:
        rows = table[table.arm == arm.index]
        assert rows.regret.to_numpy().tobytes() == library.regret(arm.index).tobytes()
        assert rows.seed.tolist() == np.repeat(STUDY["seeds"], 1203).tolist()
        assert rows.episode.tolist() == [*range(1, 1204)] * 4
        assert {*rows.label, *rows["mdp.states"]} == {arm.label, arm.params["mdp.states"]}


def test_npz_holds_the_librarys_arrays(service, study, library):
    saved = arrays(service, study)
    assert len(saved) == 8
    for arm in range(4):
        np.testing.assert_array_equal(saved[f"arm_{arm}"], library.regret(arm), strict=True)
        assert saved[f"seeds_{arm}"].tolist() == STUDY["seeds"]
    assert set(arrays(service, study, arm=2)) == {"arm_2", "seeds_2"}


@pytest.mark.parametrize(("episodes", "seeds"), [(2**18 + 3, 2), (2, 1003)])
def test_an_export_of_several_blocks(one_service, episodes, seeds):
    spec = TINY | {"mdp": STUDY["mdp"], "episodes": episodes, "seeds": seeds}
    spec |= {"algorithms": [{"kind": "epsilon_greedy", "epsilon": 0.9}], "regret": "sampled"}
    path, expected = one_service.run(spec), qreuse_core.run(spec).regret(0)
    np.testing.assert_array_equal(arrays(one_service, path)["arm_0"], expected, strict=True)
    for file_format in TABLES:
        table = frame(one_service, path, file_format)
        assert len(table) == expected.size
        np.testing.assert_array_equal(table.regret, expected[table.seed, table.episode - 1])
        assert not table.duplicated(["seed", "episode"]).any()


@pytest.mark.parametrize("file_format", TABLES)
def test_swept_columns_of_every_type(service, file_format):
    reuse = {"source": {"kind": "optimal"}}
    plain = {
        "mdp.states": [3, 4],
        "algorithms.0.c": [1, 0.1 + 0.2],
        "algorithms.1.freeze": [True, False],
        "algorithms.0.tie_break": ["first", "random"],
        "algorithms.0.iota": [None, 2.5],
        "algorithms.1.iota": [None, None],
    }
    as_json = {"mdp.start": [1, [0.5, 0.5, 0, 0]], "algorithms.0.reuse": [None, reuse]}
    algorithms = [{"kind": "ucb_h"}, {"kind": "max_optimal"}]
    path = service.run(TINY | {"algorithms": algorithms, "sweep": [plain | as_json]})
    table = frame(service, path, file_format, arm=[0, 2]).drop_duplicates("arm")
    assert list(table) == [*COLUMNS, *plain, *as_json]
    found = {name: [None if pd.isna(v) else v for v in table[name]] for name in table}
    assert {name: found[name] for name in plain} == plain
    assert {name: [v and json.loads(v) for v in found[name]] for name in as_json} == as_json
    assert [table[name].dtype.kind for name in list(plain)[:3]] == ["i", "f", "b"]


def test_labels_stay_text(one_service):
    formulas, others = ["=1+1", "+1", "-1", "@A1", "\t=1"], ['a,"b"\nc', "é = 1"]
    path = one_service.run(TINY | {"sweep": {"algorithms.0.label": formulas + others}})
    for file_format, mark in ("csv", "'"), ("parquet", ""):
        table = frame(one_service, path, file_format)
        for column in "label", "algorithms.0.label":
            assert list(table[column].unique()) == [mark + text for text in formulas] + others


def test_files_of_an_experiment_with_no_runs(idle):
    path = idle.submit(STUDY)
    for file_format in TABLES:
        table = frame(idle, path, file_format)
        assert (list(table), len(table)) == ([*COLUMNS, "mdp.states"], 0)
    assert arrays(idle, path)["arm_3"].shape == (0, 1203)
    assert "Episode" in svg_texts(download(idle, f"{path}/plot", format="svg").content)


def test_an_export_is_csv_by_default_and_names_its_file(service, study):
    headers = download(service, f"{study}/export").headers
    assert headers["Content-Type"] == "text/csv; charset=utf-8"
    assert headers["Content-Disposition"] == f'attachment; filename="{id_of(study)}.csv"'


@pytest.mark.parametrize(
    ("query", "media_type", "signature"),
    [
        ({}, "image/png", b"\x89PNG"),
        ({"format": "svg"}, "image/svg+xml", b"<?xml"),
        ({"format": "pdf"}, "application/pdf", b"%PDF"),
    ],
)
def test_a_plot_in_each_format(one_service, query, media_type, signature):
    path = one_service.run(TINY | {"name": r"$\frac$ <script> -- _"})
    answer = download(one_service, f"{path}/plot", **query)
    assert answer.headers["Content-Type"] == media_type
    assert answer.content.startswith(signature)


def test_a_plot_leaves_out_only_the_arms_not_asked_for(one_service):
    path = one_service.run(TINY | {"sweep": {"algorithms.0.c": list(range(40))}})
    texts = svg_texts(download(one_service, f"{path}/plot", format="svg").content)
    assert [text for text in texts if "c = " in text] == [f"UCB-H, c = {c}" for c in range(40)]

    query = {"format": "svg", "arm": [39, 30], "metric": "cumulative", "level": 0.9}
    texts = svg_texts(download(one_service, f"{path}/plot", **query).content)
    assert {text for text in texts if "UCB" in text} == {"UCB-H, c = 39", "UCB-H, c = 30"}
    assert "Cumulative regret (mean, 90% interval)" in " ".join(texts)
