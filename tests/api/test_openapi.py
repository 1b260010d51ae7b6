"""The OpenAPI document: complete, true, and good enough to generate a client from."""

import importlib
import io
import json
import subprocess
import sys

import numpy as np
import pytest

from tests.conftest import PAPER

# Generated clients name their functions after these, so they never change.
OPERATIONS = {
    "evaluate": "post /v1/evaluations",
    "get_learned": "get /v1/experiments/{id}/arms/{arm}/learned/{what}",
    "submit_experiment": "post /v1/experiments",
    "list_experiments": "get /v1/experiments",
    "get_experiment": "get /v1/experiments/{id}",
    "delete_experiment": "delete /v1/experiments/{id}",
    "get_spec": "get /v1/experiments/{id}/spec",
    "cancel_experiment": "post /v1/experiments/{id}/cancel",
    "resume_experiment": "post /v1/experiments/{id}/resume",
    "get_summary": "get /v1/experiments/{id}/summary",
    "get_curves": "get /v1/experiments/{id}/curves",
    "get_comparison": "get /v1/experiments/{id}/comparison",
    "get_advice": "get /v1/experiments/{id}/advice",
    "list_runs": "get /v1/experiments/{id}/arms/{arm}/runs",
    "get_run": "get /v1/experiments/{id}/arms/{arm}/runs/{seed}",
    "get_run_q": "get /v1/experiments/{id}/arms/{arm}/runs/{seed}/q",
    "export_experiment": "get /v1/experiments/{id}/export",
    "plot_experiment": "get /v1/experiments/{id}/plot",
    "solve_mdp": "post /v1/mdps/solve",
    "import_mdp": "post /v1/mdps/import",
    "import_table": "post /v1/tables/import",
    "submit_assessment": "post /v1/assessments",
    "get_run_visits": "get /v1/experiments/{id}/arms/{arm}/runs/{seed}/visits",
    "map_arm": "get /v1/experiments/{id}/arms/{arm}/map",
    "tabulate_experiment": "get /v1/experiments/{id}/table",
    "plot_mdp": "post /v1/mdps/plot",
    "list_kinds": "get /v1/kinds",
    "get_identity": "get /v1/me",
    "get_health": "get /healthz",
    "get_readiness": "get /readyz",
    "get_metrics": "get /metrics",
}


@pytest.fixture(scope="module")
def document(one_service):
    return one_service.get("/openapi.json")


@pytest.fixture(scope="module")
def operations(document):
    return {
        operation["operationId"]: operation | {"route": f"{method} {path}"}
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def test_operation_ids_are_stable(operations):
    assert {name: operation["route"] for name, operation in operations.items()} == OPERATIONS


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_is_described_with_its_errors(operations, name):
    operation = operations[name]
    assert operation["description"]
    assert all(parameter["description"] for parameter in operation.get("parameters", []))
    errors = {status: each for status, each in operation["responses"].items() if status >= "400"}
    assert ("404" in errors) == ("{id}" in operation["route"])
    assert ("413" in errors) == ("requestBody" in operation)
    assert ("/v1/" in operation["route"]) == ("security" in operation) == ("401" in errors)
    for status, response in errors.items():
        [(media_type, content)] = response["content"].items()
        assert media_type == "application/problem+json"
        assert content["example"]["status"] == int(status)


def test_every_field_of_a_spec_is_described(document):
    # Only specs forbid other fields.
    schemas = document["components"]["schemas"].items()
    specs = {name: each for name, each in schemas if each.get("additionalProperties") is False}
    assert {"ExperimentSpec", "UcbH", "Transition", "Noise", "TableSource"} <= set(specs)
    for name, spec in specs.items():
        assert spec.get("description"), name
        fields = spec["properties"].items()
        assert [field for field, each in fields if not each.get("description")] == [], name


def test_the_examples_run_as_they_stand(one_service, operations):
    def content(name, media_type="application/json"):
        return operations[name]["requestBody"]["content"][media_type]

    specs = content("submit_experiment")["examples"]
    assert {"paper", "wall_appears"} <= set(specs)
    one_service.run(specs["paper"]["value"])
    for example in specs.values():
        answer = one_service.http.post("/v1/experiments?dry_run=true", json=example["value"])
        assert answer.status_code == 200, answer.text
    for example in content("solve_mdp")["examples"].values():
        assert one_service.http.post("/v1/mdps/solve", json=example["value"]).json()["start_value"]
    horizon = operations["import_mdp"]["parameters"][0]["examples"]["short"]["value"]
    text = content("import_mdp", "text/csv")["example"]
    assert one_service.http.post(f"/v1/mdps/import?horizon={horizon}", content=text).json()["rows"]


def test_a_generated_client_runs_the_papers_experiment(
    one_service, document, tmp_path, monkeypatch
):
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    (tmp_path / "config.yaml").write_text("post_hooks: []")
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--meta=none"]
    command += ["--path=openapi.json", "--config=config.yaml", "--output-path=generated"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    monkeypatch.syspath_prepend(tmp_path)
    api = {
        file.stem: importlib.import_module(f"generated.api.{file.parent.name}.{file.stem}")
        for file in tmp_path.glob("generated/api/*/[!_]*.py")
    }
    models = importlib.import_module("generated.models")
    assert set(api) == set(OPERATIONS)
    schemas = document["components"]["schemas"]
    assert {name for name in schemas if "properties" in schemas[name]} <= set(models.__all__)

    generated = importlib.import_module("generated")
    with generated.Client(one_service.url, httpx_args={"trust_env": False}) as client:

        def call(name, *arguments, **options):
            return api[name].sync_detailed(*arguments, client=client, **options)

        public_id = call("submit_experiment", body=models.ExperimentSpec.from_dict(PAPER)).parsed.id
        one_service.ended(f"/v1/experiments/{public_id}")
        assert call("get_experiment", public_id, wait=60).parsed.status == "succeeded"
        assert call("get_summary", public_id).parsed.arms[2].total_regret.mean == 4
        assert call("get_comparison", public_id).parsed.comparisons[1].verdict == "better"
        assert call("get_spec", public_id).parsed.algorithms[1].freeze is False
        assert call("get_spec", "unknown").parsed.code == "experiment_not_found"
        assert call("plot_experiment", public_id).content.startswith(b"\x89PNG")
        assert "qreuse_workers" in call("get_metrics").parsed

        for q in [[0, 1]] * 3, [[[0, 1]] * 3] * 3:
            asked = {"mdp": PAPER["mdp"], "source": {"kind": "table", "q": q}}
            assert call("evaluate", body=models.EvaluationSpec.from_dict(asked)).parsed.regret == 0

        file = call("export_experiment", public_id, format_=models.ExportExperimentFormat.NPZ)
        assert np.load(file.parsed.payload)["arm_2"].sum() == 4 * 50
        rows = io.BytesIO(b"state,action,next_state,probability\n0,0,0,1\n")
        upload = importlib.import_module("generated.types").File(rows)
        assert call("import_mdp", body=upload, horizon=2).parsed.rows[0].probability == 1
