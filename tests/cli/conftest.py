import os

import pytest
from typer.testing import CliRunner

from service.cli import app


@pytest.fixture
def qreuse(one_service, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("QREUSE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("QREUSE_URL", one_service.url)
    monkeypatch.setenv("QREUSE_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("COLUMNS", "200")

    def invoke(*arguments, status=0, stdin=None):
        # An uncaught exception, which would be a traceback, fails the test.
        result = CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
