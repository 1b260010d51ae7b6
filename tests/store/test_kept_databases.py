"""Databases that earlier versions wrote are upgraded, and read back whole."""

import json
import shutil

import psycopg
import pytest

from qreuse_core.records import ENGINE_VERSION
from tests.fixtures.write_database import KEPT, read_back
from tests.queue.rig import Rig


def assert_holds(found, kept):
    """Answers may gain fields, and statistics may round differently; digests are exact."""
    if isinstance(kept, dict):
        for key in kept:
            assert_holds(found[key], kept[key])
    elif isinstance(kept, list):
        for pair in zip(found, kept, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(kept, rel=1e-9) if isinstance(kept, float) else kept)


def test_the_current_schema_has_a_kept_database(database):
    with database.read() as connection:
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    assert (KEPT / revision).is_dir(), "run `python -m tests.fixtures.write_database`"


@pytest.mark.parametrize("folder", sorted(KEPT.glob("*")), ids=lambda folder: folder.name)
def test_a_kept_database_reads_back_whole_and_its_work_goes_on(backend, tmp_path, folder):
    kept = json.loads((folder / ("postgres.json" if backend else "sqlite.json")).read_text())
    with Rig(tmp_path, backend, auth="token") as rig:
        if backend:
            with psycopg.connect(rig.env["QREUSE_DATABASE_URL"]) as connection:
                connection.execute((folder / "postgres.sql").read_text("utf-8"))
        else:
            rig.settings.data_dir.mkdir()
            shutil.copy(folder / "qreuse.sqlite", rig.settings.data_dir)
        rig.serve(workers=1)
        rig.token = kept["token"]
        rig.http.headers["Authorization"] = f"Bearer {rig.token}"

        for path, values in kept["finished"].items():
            assert_holds(read_back(rig, path), values)
        unfinished = kept["unfinished"]
        if unfinished["engine"] == ENGINE_VERSION:
            rig.assert_undisturbed(unfinished["path"], unfinished["spec"])
        else:
            assert rig.ended(unfinished["path"])["error"]["code"] == "engine_changed"
