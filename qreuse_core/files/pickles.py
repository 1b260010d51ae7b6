"""Opening a pickle of plain data and arrays, without running anything that it names."""

import io
import math
import pickle
import re
from collections import defaultdict
from pickletools import genops, markobject
from typing import Any

import numpy as np

from qreuse_core.specs.errors import invalid

_CONTAINERS = dict, list, tuple, np.ndarray
_MOST_GROWTH, _FREE_BYTES = 100, 10**7


def unpickle(data: bytes) -> object:
    try:
        _check_growth(data)
        loaded = _Unpickler(io.BytesIO(data), encoding="latin1").load()
        _check_classes(loaded, set())
    except Exception as error:
        raise invalid(f"this pickle cannot be read: {str(error)[:300]}") from None
    return loaded


def _check_growth(data: bytes) -> None:
    """A pickle may refer to one part many times, so add up what each of its steps would handle."""
    stacks, memo, room = [list[int]()], dict[object, int](), _FREE_BYTES + _MOST_GROWTH * len(data)
    for step, argument, _ in genops(data):
        if step.name == "MARK":
            stacks.append([])
        elif step.name.endswith(("PUT", "MEMOIZE")):
            memo[len(memo) if argument is None else argument] = stacks[-1][-1]
            # The unpickler makes room for every lower number.
            room -= _MOST_GROWTH * max(0, (argument or 0) - len(memo))
        elif step.name.endswith(("GET", "DUP")):
            stacks[-1].append(stacks[-1][-1] if argument is None else memo[argument])
        else:
            taken = stacks.pop() if markobject in step.stack_before else []
            unmarked = [*step.stack_before, markobject].index(markobject)
            taken += [stacks[-1].pop() for _ in range(unmarked)]
            room -= sum(taken[:-1] if step.name.startswith(("APPEND", "SETITEM")) else taken)
            own = len(argument) if isinstance(argument, str | bytes | bytearray) else 1
            stacks[-1] += [own + sum(taken)] * len(step.stack_after)
        if room < 0:
            raise ValueError("it would unpack to far more than its size")


def _check_classes(value: Any, seen: set[int]) -> None:
    if not isinstance(value, (*_CONTAINERS, np.generic, float, int, str, bytes, type(None))):
        name = getattr(value, "__name__", type(value).__name__)
        raise ValueError(f"it holds {name!r}; save only arrays, numbers, text, lists and dicts")
    if isinstance(value, _CONTAINERS) and id(value) not in seen:
        seen.add(id(value))
        if isinstance(value, np.ndarray):
            value = value.flat if value.dtype.hasobject else ()
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_classes(part, seen)


class _Inert:
    """Stands for anything else that a pickle names. As a `defaultdict`'s factory, it is dropped."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    __setstate__ = __call__ = __setitem__ = extend = __init__


class _Dtype:
    """NumPy's own would believe a state that says that numbers are pointers."""

    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biufUSO][1-9]\d{0,3}", code):
            raise ValueError(f"it holds an array of {code!r}, not of real numbers")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray[Any, Any]):
    """It starts empty, and takes no shape that its data does not fill."""

    def __setstate__(self, state: Any, /) -> None:
        _, shape, kind, is_fortran, content = state
        if len(content) != math.prod(shape) * (kind.dtype.hasobject or kind.dtype.itemsize):
            raise ValueError("an array's shape does not fit its data")
        super().__setstate__((1, shape, kind.dtype, is_fortran, content))


def _from_buffer(content: Any, kind: _Dtype, shape: Any, order: str, axes: Any = None) -> Any:
    raw = content.encode("latin1") if isinstance(content, str) else memoryview(content).tobytes()
    array = np.frombuffer(raw, kind.dtype).reshape(shape, order="F" if order == "F" else "C")
    return array.transpose(axes) if axes else array


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # Each is a new function, so a pickle that sets its attributes changes nothing of ours.
        allowed = {
            "numpy.dtype": lambda *arguments: _Dtype(*arguments),
            "numpy._reconstruct": lambda *_: _Array(0),
            "numpy._frombuffer": lambda *arguments: _from_buffer(*arguments),
            "numpy.scalar": lambda kind, content: _from_buffer(content, kind, (), "C")[()],
            "collections.defaultdict": lambda *_: defaultdict(),
            "_codecs.encode": lambda text, _: str.encode(text, "latin1"),
        }
        found = allowed.get(re.sub(r"\Anumpy\._?core\.\w+", "numpy", module) + f".{name}")
        return found or type(f"{module}.{name}"[:200], (_Inert,), {})
