import os
import shutil

import numpy as np

from qreuse_core.jit import compiler
from qreuse_core.jit.cache import compiled_source_digest, prepare_cache


def test_only_an_edit_to_compiled_code_changes_the_key(tmp_path):
    kernel, statistics = tmp_path / "kernel.py", tmp_path / "statistics.py"
    kernel.write_text("from qreuse_core.jit import kernel\n")
    before = compiled_source_digest(tmp_path)
    statistics.write_text("LEVEL = 0.95\n")
    assert compiled_source_digest(tmp_path) == before
    kernel.write_text("from qreuse_core.jit import inline\n")
    assert compiled_source_digest(tmp_path) != before


def test_only_our_caches_that_have_gone_unused_are_removed(tmp_path):
    for name in "aaaa", "bbbb", "cccc", "mine":
        (tmp_path / name).mkdir()
    for name in "aaaa", "cccc", "mine":
        os.utime(tmp_path / name, (0, 0))
    assert prepare_cache(tmp_path, "cccc") == tmp_path / "cccc"
    assert {folder.name for folder in tmp_path.iterdir()} == {"bbbb", "cccc", "mine"}


def first(values):
    return values[0]


def test_a_file_that_another_variant_took_is_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "cache_folder", lambda: tmp_path)
    whole, real, kernel = np.array([3]), np.array([0.5]), compiler.kernel(first)
    assert (kernel(whole), kernel(real)) == (3, 0.5)
    shutil.copy(*sorted(tmp_path.rglob("*.nbc")))
    again = compiler.kernel(first)
    assert (again(whole), again(real)) == (3, 0.5)
    assert (again.stats.cache_hits.total(), again.stats.cache_misses.total()) == (1, 1)
