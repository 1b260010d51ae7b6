"""Marking functions as compiled code. Numba is slow to import, so it loads when the first one runs.

Kernels release the GIL, so threads run them in parallel. They allocate nothing, which lets numba
leave out reference counting; with it, passing a tuple of arrays costs more than a step of learning.
"""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# In a kernel, `int` leaves an unsigned number unsigned, and sums with signed ones become floats.
signed = cast(Callable[[Any], int], np.int64)
# Numba tests a signed index for being negative, which in a hot loop is much of the work.
unsigned = cast(Callable[[Any], int], np.uint64)

interpreting = ContextVar("interpreting", default=False)
"""Whether kernels run as plain Python, which gives the same results."""

_loading = threading.RLock()
# What `compiler` has yet to tell numba about. Each is called with that module.
_extensions: list[Callable[[Any], object]] = []


def _compiler() -> Any:
    from qreuse_core.jit import compiler

    while _extensions:
        # It stays listed meanwhile, so that no other thread compiles without it.
        _extensions[0](compiler)
        del _extensions[0]
    return compiler


class _Compiled:
    """Stands for a function that `compiler` makes on first use, from Python or from a kernel."""

    def __init__(self, function: Callable[..., Any], make: Callable[[Any], Any]) -> None:
        update_wrapper(self, function)
        self._function, self._make, self._made = function, make, None

    def __call__(self, *arguments: object) -> object:
        return (self._function if interpreting.get() else self.made())(*arguments)

    @property
    def _numba_type_(self) -> object:
        return self.made()._numba_type_

    def made(self) -> Any:
        if self._made is None or _extensions:
            with _loading:
                compiler = _compiler()
                self._made = self._made or self._make(compiler)
        return self._made


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    return cast(Function, _Compiled(function, lambda compiler: compiler.kernel(function)))


def inline(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    return cast(Function, _Compiled(function, lambda compiler: compiler.inline(function)))


def unrolled(function: Function) -> Function:
    """Compile a function that handles a tuple's first item, and calls itself for the others.

    For an empty tuple it gives 0. Numba's own loop over a tuple would copy all of it in each round.
    """

    def call(*arguments: Any) -> Any:
        return function(*arguments) if len(arguments[0]) else 0

    _extensions.append(lambda compiler: compiler.unroll(call, function))
    return cast(Function, call)


def compile_method(prototype: Callable[..., Any]) -> None:
    """Let kernels call a protocol's method on any `NamedTuple` that has it, which numba does not.

    A kernel is compiled for each type of its arguments, so the call costs nothing at run time.
    Numba tells such types apart by name: give each class a name of its own.
    """
    _extensions.append(lambda compiler: compiler.add_method(prototype))


def prefetch(array: Any, index: int) -> None:
    """Have the processor fetch an element, without waiting for it. The index need not exist."""


@inline
def smaller(one: float, other: float) -> float:
    """One instruction, where `min` spends several on NaN."""
    return one if one < other else other


@inline
def larger(one: float, other: float) -> float:
    return one if one > other else other
