"""On both stacks, the client gives what the library gives for the same question."""

import json

import numpy as np
import pytest
from pyarrow.parquet import read_metadata

import qreuse_core
from qreuse_core.figures.canvas import image
from qreuse_core.library.verifying import verify
from service.client import Client, ConflictError, InvalidRequestError
from tests.api.helpers import CHAIN, ENDLESS, id_of, submitted, unique

GRID = {"kind": "gridworld", "horizon": 5, "slip": 0.1, "layout": ["S.#", "..G"]}
REUSE = {"source": {"kind": "optimal", "mdp": {"kind": "perturbed", "transitions": 0.2}}}
SPEC = {
    "mdp": GRID,
    "algorithms": [
        {"kind": "ucb_h", "tune": {"c": [0.001, 0.1]}},
        {"kind": "ucb_h", "c": 0.01, "reuse": REUSE},
    ],
    "sweep": {"algorithms.1.reuse.margin": [0, 0.5]},
    "rewards": "bernoulli",
    "episodes": 200,
    "seeds": 4,
    "tuning_seeds": 2,
    "keep_q": True,
}


@pytest.fixture(scope="module")
def client(service):
    with Client(service.url) as client:
        yield client


@pytest.fixture(scope="module")
def study(client):
    return client.run(SPEC)


@pytest.fixture(scope="module")
def library():
    return qreuse_core.run(SPEC)


def test_a_bundle_loads_with_equal_arrays_and_statistics_and_verifies(
    client, study, library, tmp_path
):
    client.save(study, tmp_path / "study.zip")
    loaded = qreuse_core.load(tmp_path / "study.zip")
    assert loaded.summary() == library.summary() == client.summary(study)
    assert loaded.comparison() == library.comparison() == client.comparison(study)
    for arm in range(4):
        for array in "regret", "q", "visits":
            assert getattr(loaded, array)(arm).tobytes() == getattr(library, array)(arm).tobytes()
    assert verify(tmp_path / "study.zip").startswith("Verified")


def test_an_unfinished_experiment_has_no_bundle(client, service, tmp_path):
    with submitted(service, ENDLESS) as path, pytest.raises(ConflictError, match="has ended"):
        client.save(id_of(path), tmp_path / "early.zip")


def test_tables_maps_and_frames(client, study, library):
    for form in "latex", "markdown", "csv":
        assert client.tabulate(study, form, baseline_arm=1) == library.tabulate(
            form, baseline_arm=1
        )
    for view in "policy", "visits", "regret":
        assert client.map_values(study, 3, view) == library.map_values(3, view)
    assert client.visits(study, 1).tobytes() == library.visits(1).tobytes()
    assert client.to_pandas(study).equals(library.to_pandas())
    assert client.solve(GRID) == qreuse_core.solve(GRID)


def test_figures_are_the_same_files(client, study, library, tmp_path):
    file, options = tmp_path / "figure.png", {"x": "algorithms.1.reuse.margin", "width": 3.25}
    client.plot(study, file, metric="total", **options)
    assert file.read_bytes() == image(library.plot(metric="total", **options), "png")
    client.map(study, file, 1, "regret")
    assert file.read_bytes() == image(library.map(1, "regret"), "png")
    client.plot_mdp(GRID, file, step=1)
    assert file.read_bytes() == image(qreuse_core.plot_mdp(GRID, step=1), "png")


def test_parquet_carries_the_spec_and_the_versions(client, study, tmp_path):
    client.export(study, tmp_path / "episodes.parquet")
    metadata = read_metadata(tmp_path / "episodes.parquet").metadata
    assert qreuse_core.ExperimentSpec(**json.loads(metadata[b"qreuse.spec"])) == client.spec(study)
    assert json.loads(metadata[b"qreuse.versions"])["engine"] == study.engine_version


def test_an_assessment(client, tmp_path):
    table = np.array([[0.5, 0.8], [0.5, 0.9], [0.5, 1]])
    options = {"episodes": 30, "seeds": 8, "tuning_seeds": 6, "alpha": 0.2}
    experiment = client.wait(client.assess(CHAIN, table, **options))
    results = qreuse_core.assess(CHAIN, table, **options)
    assert client.comparison(experiment) == results.comparison()
    assert client.advice(experiment) == results.advice()
    for save in "save_start", "save_table":
        getattr(client, save)(experiment, tmp_path / "served.npy")
        getattr(results, save)(tmp_path / "own.npy")
        assert (tmp_path / "served.npy").read_bytes() == (tmp_path / "own.npy").read_bytes()
    with pytest.raises(InvalidRequestError, match=r"/source.*transposed"):
        client.assess(CHAIN, table.T, **options)


def test_a_rerun_reuses_the_stored_runs_even_once_their_experiment_is_gone(client):
    spec = SPEC | {"episodes": 31}
    first = client.run(spec, fresh=True)
    more = client.wait(client.rerun(first, seeds=6))
    client.delete(first)
    # Three distinct arms have two new seeds each.
    assert more.progress.runs_total - more.progress.runs_reused == 6
    assert client.summary(more) == qreuse_core.run(spec | {"seeds": 6}).summary()


def test_searching_ignores_letter_case_and_takes_no_pattern(client):
    word = unique()
    named = client.run(SPEC | {"name": f"Été {word} 100%"})
    assert [each.id for each in client.experiments(q=f"éTÉ {word.upper()}")] == [named.id]
    assert list(client.experiments(q=f"{word}.100")) == []
