"""How kernels are compiled and cached.

Kernels release the GIL, so threads run them in parallel. They allocate nothing, which lets numba
leave out reference counting; with it, passing a tuple of arrays costs more than a step of learning.
There is no fast-math, so a result does not depend on how a loop was vectorised.
"""

import hashlib
import itertools
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numba.core.event
import numba.extending
import numpy as np
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_numba: Any = numba
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
# Another installed version may share the cache, so its kernels are given a while to be used again.
_UNUSED_CACHE_SECONDS = 7 * 24 * 3600
_CALLS_BEFORE_FIXING = 50

# In a kernel, `int` leaves an unsigned number unsigned, and sums with signed ones become floats.
signed = cast(Callable[[Any], int], np.int64)
# Numba tests a signed index for being negative, which in a hot loop is much of the work.
unsigned = cast(Callable[[Any], int], np.uint64)


def compiled_source_digest(package: Path) -> str:
    """Of the modules that hold compiled code: this one, and those that import it."""
    sources = (path.read_bytes() for path in sorted(package.rglob("*.py")))
    compiled = [source for source in sources if b"from qreuse_core.jit import" in source]
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:16]


def prepare_cache(root: Path, digest: str) -> Path:
    """Make the folder for this source, and remove those that have gone unused.

    Numba's own check would miss a change to a function that a kernel calls in another file.
    """
    folder = root / digest
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
        for other in root.glob("[0-9a-f]" * len(digest)):
            if other.stat().st_mtime < time.time() - _UNUSED_CACHE_SECONDS:
                shutil.rmtree(other)
    return folder


# NUMBA_CACHE_DIR may hold other programs' files, so ours get a folder of their own in it.
_CACHE = prepare_cache(
    Path(_numba.config.CACHE_DIR) / "qreuse"
    if _numba.config.CACHE_DIR
    else user_cache_path("qreuse"),
    compiled_source_digest(Path(__file__).parent),
)


class _NoteCompiling(numba.core.event.Listener):
    """Numba tells it of a real compilation, and not of a load from the cache."""

    def on_start(self, event: Any) -> None:
        with suppress(OSError):
            (_CACHE / "compiling").touch()

    def on_end(self, event: Any) -> None:
        pass


_numba.core.event.register("numba:compile", _NoteCompiling())


def compiled_since(moment: float) -> bool:
    """Whether a process that shares our cache has compiled anything since this time."""
    return any(note.stat().st_mtime >= moment for note in _CACHE.glob("compiling"))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    users_folder, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, str(_CACHE)
    try:
        options = _OPTIONS | {"cache": os.access(_CACHE, os.W_OK), "no_cfunc_wrapper": True}
        return cast(Function, _numba.njit(function, **options))
    finally:
        _numba.config.CACHE_DIR = users_folder


def with_fixed_types(compiled: Function) -> Function:
    """For one caller, whose arguments must have the same types in every call.

    Numba finds the type of every array in every call, which is a fifth of a short run. Going round
    that costs as much as many calls, so it is done only for a caller that has made many.
    """
    target: Any = compiled
    calls = itertools.count(1)

    def call(*arguments: object) -> object:
        nonlocal target
        if next(calls) == _CALLS_BEFORE_FIXING and _numba.extending.is_jitted(target):
            target = target.compile(tuple(map(_numba.typeof, arguments)))
        return target(*arguments)

    return cast(Function, call)


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    options = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, _numba.njit(function, **options))


def unrolled(function: Function) -> Function:
    """Compile a function that handles a tuple's first item, and calls itself for the others.

    For an empty tuple it gives 0. Numba's own loop over a tuple would copy all of it in each round.
    """

    def nothing(*arguments: Any) -> int:
        return 0

    def call(*arguments: Any) -> Any:
        return function(*arguments) if len(arguments[0]) else 0

    options = _OPTIONS | {"forceinline": True}
    overload = _numba.extending.overload(call, jit_options=options, strict=False)
    overload(wraps(function)(lambda items, *_: function if len(items) else nothing))
    return cast(Function, call)


def compile_method(prototype: Callable[..., Any]) -> None:
    """Let kernels call a protocol's method on any `NamedTuple` that has it, which numba does not.

    A kernel is compiled for each type of its arguments, so the call costs nothing at run time.
    Numba tells such types apart by name: give each class a name of its own.
    """
    name, options = prototype.__name__, _OPTIONS | {"forceinline": True}

    @wraps(prototype)
    def method_of(instance: Any, *arguments: Any) -> Any:
        return getattr(instance.instance_class, name, None)

    overload = _numba.extending.overload_method
    overload(_numba.types.BaseNamedTuple, name, jit_options=options, strict=False)(method_of)


@inline
def smaller(one: float, other: float) -> float:
    """One instruction, where `min` spends several on NaN."""
    return one if one < other else other


@inline
def larger(one: float, other: float) -> float:
    return one if one > other else other
