"""Requests that are generated from the OpenAPI document."""

import subprocess
import sys

from tests.api.helpers import STUDY, id_of
from tests.api.test_openapi import OPERATIONS

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
FUZZING = """
# Reads get a real experiment's id; the routes that would change it get made-up ones.
[[operations]]
include-method = "GET"
parameters = { "path.id" = "REAL" }

# Each body's boundaries are over 10,000 requests, so core/test_boundaries.py tries those instead.
[[operations]]
include-operation-id = [
    "submit_experiment", "submit_assessment", "evaluate", "solve_mdp", "plot_mdp",
    "plot_experiment", "map_arm",
]
phases.coverage.enabled = false
# It would combine the examples of all the nested fields. test_openapi.py runs the routes' own.
phases.examples.enabled = false
"""


def test_schemathesis_finds_no_crash_and_no_mismatch(limited, tmp_path):
    real = id_of(limited.run(STUDY | {"episodes": 20, "seeds": 2}))
    (tmp_path / "schemathesis.toml").write_text(FUZZING.replace("REAL", real))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{limited.url}/openapi.json"]
    command += ["--seed=1", "--max-examples=10", "--phases=examples,coverage,fuzzing"]
    command += [f"--checks={','.join(CHECKS)}", "--suppress-health-check=all"]
    command += ["--generation-database=none", "--request-timeout=120"]
    environment = limited.env | {"no_proxy": "127.0.0.1"}
    fuzzed = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
    )
    assert fuzzed.returncode == 0, fuzzed.stdout + fuzzed.stderr
    assert f"Tested: {len(OPERATIONS)}" in fuzzed.stdout
    assert f'{real}/arms/0/runs/0/q HTTP/1.1" 200' in limited.log()
