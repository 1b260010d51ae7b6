"""All that is asked of numba. There is no fast-math, so vectorising a loop changes no result."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial, wraps
from typing import Any

import numba
import numba.core.event
import numba.extending

from qreuse_core.jit import vectors  # noqa: F401 (importing it tells numba of lanes)
from qreuse_core.jit.cache import cache_folder, saving_lock

AnyFunction = Callable[..., Any]

_numba: Any = numba
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_INLINED = _OPTIONS | {"forceinline": True}

_one_thread = threading.RLock()


class _Compilation(numba.core.event.Listener):
    """Numba tells it of a real compilation, and not of a load from the cache."""

    def __init__(self, compiled: Any, until_saved: ExitStack) -> None:
        self._compiled, self._until_saved = compiled, until_saved

    def on_start(self, event: Any) -> None:
        pass

    def on_end(self, event: Any) -> None:
        if event.data["dispatcher"] is self._compiled:
            self._until_saved.enter_context(saving_lock())


def _compile_and_save(compiled: Any, signature: Any) -> Any:
    """Numba numbers a kernel's variants as it saves them, so two processes could take one file.

    The lock is taken only when compiling has ended, so that none waits while another compiles.
    """
    with _one_thread, ExitStack() as until_saved:
        listener = _Compilation(compiled, until_saved)
        with _numba.core.event.install_listener("numba:compile", listener):
            return type(compiled).compile(compiled, signature)


def kernel(function: AnyFunction) -> Any:
    compiled = _numba.njit(function, **_OPTIONS, no_cfunc_wrapper=True)
    if _numba.extending.is_jitted(compiled) and os.access(cache_folder(), os.W_OK):
        users_folder, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, str(cache_folder())
        try:
            compiled.enable_caching()
        finally:
            _numba.config.CACHE_DIR = users_folder
        compiled.compile = partial(_compile_and_save, compiled)
    return compiled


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
