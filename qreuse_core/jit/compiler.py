"""All that is asked of numba. There is no fast-math, so vectorising a loop changes no result."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

import numba
import numba.core.event
import numba.extending
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from qreuse_core.jit.cache import cache_folder, note_compiling

AnyFunction = Callable[..., Any]

_numba: Any = numba
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_INLINED = _OPTIONS | {"forceinline": True}


class _NoteCompiling(numba.core.event.Listener):
    """Numba tells it of a real compilation, and not of a load from the cache."""

    def on_start(self, event: Any) -> None:
        note_compiling()

    def on_end(self, event: Any) -> None:
        pass


_numba.core.event.register("numba:compile", _NoteCompiling())


class _CheckedFiles:
    """Numba numbers a kernel's variants without a lock, so two processes may take one file.

    Its index would then lead to the other's code. So each file also says whose it is.
    """

    def __init__(self, files: Any) -> None:
        self._files, self.flush = files, files.flush

    def save(self, key: object, code: object) -> None:
        self._files.save(key, (key, code))

    def load(self, key: object) -> object:
        saved_key, code = self._files.load(key) or (None, None)
        return code if saved_key == key else None


def kernel(function: AnyFunction) -> Any:
    compiled = _numba.njit(function, **_OPTIONS, no_cfunc_wrapper=True)
    if _numba.extending.is_jitted(compiled) and os.access(cache_folder(), os.W_OK):
        users_folder, _numba.config.CACHE_DIR = _numba.config.CACHE_DIR, str(cache_folder())
        try:
            compiled.enable_caching()
        finally:
            _numba.config.CACHE_DIR = users_folder
        compiled._cache._cache_file = _CheckedFiles(compiled._cache._cache_file)
    return compiled


def inline(function: AnyFunction) -> Any:
    return _numba.njit(function, **_INLINED, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def specialised(compiled: Any, arguments: tuple[object, ...]) -> Any:
    """A kernel's machine code for the types of these arguments, which it does not check again."""
    if not _numba.extending.is_jitted(compiled):
        return compiled
    return compiled.compile(tuple(map(_numba.typeof, arguments)))


class _LinkedOnly(JITCodeLibrary):
    """Code that runs only where it is inlined, so it is not optimised or assembled on its own.

    Otherwise each round of an unrolled loop would compile all the kernels that it calls again.
    """

    def _optimize_final_module(self) -> None:
        # Callers link the copy. The original's functions are marked as needing no machine code.
        self._shared_module = self._final_module.clone()
        pairs = zip(self._shared_module.functions, self._final_module.functions, strict=True)
        for copy, original in pairs:
            if not original.is_declaration:
                copy.linkage, original.linkage = Linkage.linkonce_odr, Linkage.available_externally


class _RoundCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *others: Any) -> None:
        library = _LinkedOnly(target.codegen(), "round")  # type: ignore[no-untyped-call]
        super().__init__(typing, target, library, *others)  # type: ignore[no-untyped-call]


def unroll(call: AnyFunction, function: AnyFunction) -> None:
    def nothing(*arguments: Any) -> int:
        return 0

    options = _INLINED | {"pipeline_class": _RoundCompiler}
    overload = _numba.extending.overload(call, jit_options=options, strict=False)
    overload(wraps(function)(lambda items, *_: function if len(items) else nothing))


def add_method(prototype: AnyFunction) -> None:
    name = prototype.__name__

    @wraps(prototype)
    def method_of(instance: Any, *arguments: Any) -> Any:
        return getattr(instance.instance_class, name, None)

    overload = _numba.extending.overload_method
    overload(_numba.types.BaseNamedTuple, name, jit_options=_INLINED, strict=False)(method_of)
