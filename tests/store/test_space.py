"""Deleting makes a SQLite file smaller."""

import shutil

import pytest

from service.store import lifecycle, schema, space, tables
from tests.fixtures.kept import RELEASES
from tests.store.helpers import Queue, spec_of


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
@pytest.mark.parametrize("released", [False, True])
def test_the_space_of_a_deleted_experiment_is_given_back(empty, tmp_path, monkeypatch, released):
    def size():
        return sum(file.stat().st_size for file in tmp_path.glob("qreuse.sqlite*"))

    if released:
        shutil.copy(RELEASES / "1f38a2f/qreuse.sqlite", tmp_path)
        # As if the file were too large to be converted during the upgrade.
        monkeypatch.setattr(space, "_QUICKLY_COPIED_PAGES", 0)
    schema.upgrade(empty)
    queue = Queue(empty)
    queue.drain()
    kept = queue.rows(tables.runs)
    garnet = {"kind": "garnet", "states": 5, "actions": 2, "branching": 2, "horizon": 3}
    noisy = spec_of(mdp=garnet, algorithms=[{"kind": "ucb_h"}], episodes=1000, seeds=2000)
    public_id = queue.submit_spec(noisy)
    queue.drain()
    full = size()
    queue.do(lifecycle.hide, queue.find(public_id).pk)
    queue.purge()
    while space.give_back_some(empty):
        pass
    assert size() < full / 3
    assert queue.rows(tables.runs) == kept
