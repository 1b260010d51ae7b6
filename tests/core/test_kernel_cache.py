import ast
import multiprocessing
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from numba.core.caching import IndexDataCacheFile

import qreuse_core
from qreuse_core.jit import compiler
from qreuse_core.jit.cache import compiled_source_digest, prepare_cache

PACKAGE = Path(qreuse_core.__file__).parent
DECORATORS, METHODS = {"kernel", "inline", "unrolled"}, {"plan", "observe", "at_visit"}


def file_of(module):
    path = PACKAGE.parent / module.replace(".", "/")
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def statements(path):
    return ast.parse(path.read_text()).body


def compiled_functions(path):
    for node in statements(path):
        if isinstance(node, ast.FunctionDef):
            if DECORATORS & set(map(ast.unparse, node.decorator_list)):
                yield node
        elif isinstance(node, ast.ClassDef) and "NamedTuple" in map(ast.unparse, node.bases):
            yield from (each for each in node.body if getattr(each, "name", None) in METHODS)


def names_in(*nodes):
    return {each.id for node in nodes for each in ast.walk(node) if isinstance(each, ast.Name)}


def origins(path, name):
    """The files that a global name's value comes from."""
    for node in statements(path):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("qreuse_core"):
            for alias in (each for each in node.names if (each.asname or each.name) == name):
                module = file_of(f"{node.module}.{alias.name}")
                source = module if module.exists() else file_of(node.module)
                yield from (source, *origins(source, alias.name))
        elif isinstance(node, ast.Assign) and name in names_in(*node.targets):
            for other in names_in(node.value):
                yield from origins(path, other)


def files_of_kernels():
    return {
        file
        for path in PACKAGE.rglob("*.py")
        for function in compiled_functions(path)
        for name in names_in(*function.body)
        for file in (path, *origins(path, name))
    }


def changes_the_key(path, folder):
    copy = folder / path.relative_to(PACKAGE)
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, copy)
    before = compiled_source_digest(folder)
    copy.write_text(path.read_text() + "EDITED = 1\n")
    after = compiled_source_digest(folder)
    copy.unlink()
    return after != before


def test_an_edit_to_any_code_or_constant_of_a_kernel_changes_the_key(tmp_path):
    used = files_of_kernels()
    # One lends only a constant, and the other has only a method.
    assert {PACKAGE / "learners/tables.py", PACKAGE / "learners/epsilon_greedy.py"} < used
    assert [path for path in used if not changes_the_key(path, tmp_path)] == []


def test_an_edit_elsewhere_does_not(tmp_path):
    layers = "specs", "analysis", "files", "experiment", "transfer", "library"
    others = [path for layer in layers for path in (PACKAGE / layer).rglob("*.py")]
    assert [path for path in others if changes_the_key(path, tmp_path)] == []


def test_only_our_caches_that_have_gone_unused_are_removed(tmp_path):
    for name in "aaaa", "bbbb", "cccc", "mine":
        (tmp_path / name).mkdir()
    for name in "aaaa", "cccc", "mine":
        os.utime(tmp_path / name, (0, 0))
    assert prepare_cache(tmp_path, "cccc") == tmp_path / "cccc"
    assert {folder.name for folder in tmp_path.iterdir()} == {"bbbb", "cccc", "mine"}


def first(values):
    return values[0]


@pytest.fixture
def cached_in(tmp_path, monkeypatch):
    for module in "compiler", "cache":
        monkeypatch.setattr(f"qreuse_core.jit.{module}.cache_folder", lambda: tmp_path)
    return tmp_path


def test_processes_that_start_at_once_compile_each_variant_once_and_lose_none(cached_in):
    context, save_index = multiprocessing.get_context("fork"), IndexDataCacheFile._save_index
    variants = np.array([3]), np.array([0.5])
    ready, saving = context.Barrier(4), context.Barrier(2)

    def call(values):
        # The two variants are saved together, after each has chosen its file.
        IndexDataCacheFile._save_index = lambda *given: (saving.wait(60), save_index(*given))
        compiled = compiler.kernel(first)
        ready.wait(60)
        compiled(values)
        os._exit(10 + compiled.stats.cache_misses.total())

    processes = [context.Process(target=call, args=[each]) for each in variants * 2]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert sorted(process.exitcode for process in processes) == [10, 10, 11, 11]
    again = compiler.kernel(first)
    assert [again(values) for values in variants] == [3, 0.5]
    assert (again.stats.cache_hits.total(), again.stats.cache_misses.total()) == (2, 0)


def test_a_process_that_never_ends_its_turn_holds_nobody_up_for_good(cached_in, monkeypatch):
    monkeypatch.setattr(compiler, "_PATIENCE_SECONDS", 0.1)
    compiler.kernel(first)(np.array([3]))
    [folder] = cached_in.iterdir()
    with FileLock(folder / "lock"), ThreadPoolExecutor() as other:
        assert other.submit(compiler.kernel(first), np.array([4])).result(60) == 4
