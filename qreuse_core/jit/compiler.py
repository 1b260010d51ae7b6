"""All that is asked of numba. There is no fast-math, so vectorising a loop changes no result."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial, wraps
from typing import Any

import numba
import numba.extending
from filelock import FileLock

from qreuse_core.jit import vectors  # noqa: F401 (importing it tells numba of lanes)
from qreuse_core.jit.cache import cache_folder, variant_folder

AnyFunction = Callable[..., Any]

_numba: Any = numba
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_INLINED = _OPTIONS | {"forceinline": True}
# A turn that cannot be had in this time is skipped, since its holder may have been suspended.
_PATIENCE_SECONDS = 30

_one_thread = threading.RLock()


def kernel(function: AnyFunction) -> Any:
    compiled = _numba.njit(function, **_OPTIONS, no_cfunc_wrapper=True)
    if _numba.extending.is_jitted(compiled) and os.access(cache_folder(), os.W_OK):
        compiled.compile = partial(_load_or_compile, compiled)
    return compiled


def _load_or_compile(compiled: Any, signature: Any) -> Any:
    """Processes take turns at a variant, so that the first compiles it and the others load it.

    Each variant has a folder of its own, since numba numbers those in one folder without a lock.
    """
    folder = variant_folder(compiled.__name__, str(signature))
    with _one_thread, ExitStack() as turn:
        with suppress(OSError):
            turn.enter_context(FileLock(folder / "lock", timeout=_PATIENCE_SECONDS))
        users_folder, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, str(folder)
        try:
            compiled.enable_caching()
        finally:
            _numba.config.CACHE_DIR = users_folder
        return type(compiled).compile(compiled, signature)


def inline(function: AnyFunction) -> Any:
    return _numba.njit(function, **_INLINED, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def unroll(call: AnyFunction, function: AnyFunction) -> None:
    def of_empty(*arguments: Any) -> int:
        return 0

    overload = _numba.extending.overload(call, jit_options=_INLINED, strict=False)
    overload(wraps(function)(lambda items, *_: function if len(items) else of_empty))


def add_method(prototype: AnyFunction) -> None:
    name = prototype.__name__

    @wraps(prototype)
    def method_of(instance: Any, *arguments: Any) -> Any:
        return getattr(instance.instance_class, name, None)

    overload = _numba.extending.overload_method
    overload(_numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(method_of)
