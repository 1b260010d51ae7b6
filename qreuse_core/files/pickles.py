"""Opening a pickle of plain data and arrays, without running anything that it names."""

import io
import math
import pickle
import pickletools
import re
from typing import Any, Self

import numpy as np

from qreuse_core.specs.errors import invalid

_NUMPY = re.compile(r"\Anumpy\._?core\.\w+")
_IN_PLACE = {"APPEND", "APPENDS", "SETITEM", "SETITEMS", "ADDITEMS", "BUILD"}
_MOST_GROWTH, _FREE_BYTES = 100, 10**7


def unpickle(data: bytes) -> object:
    try:
        _check_growth(data)
        loaded = _Unpickler(io.BytesIO(data), encoding="latin1").load()
    except Exception as error:
        raise invalid(
            f"this pickle cannot be read: {str(error)[:200] or 'it is damaged'}"
        ) from None
    waiting, seen = [loaded], set()
    while waiting:
        if id(each := waiting.pop()) in seen or isinstance(each, float | int | str | np.generic):
            continue
        seen.add(id(each))
        if isinstance(each, np.ndarray):
            waiting += each.flat if each.dtype.hasobject else ()
        elif isinstance(each, dict | list | tuple):
            waiting += [*each, *each.values()] if isinstance(each, dict) else each
        elif not isinstance(each, bytes | None):
            raise invalid(
                f"this pickle holds a {getattr(each, 'name', type(each).__name__)}, and only "
                "arrays, numbers, text, tuples, lists and dicts are read; save the table alone"
            )
    return loaded


def _check_growth(data: bytes) -> None:
    """A pickle may refer to one part many times, so add up what each of its steps would handle."""
    stacks: list[list[int]] = [[]]
    memo: dict[object, int] = {}
    room = _FREE_BYTES + _MOST_GROWTH * len(data)
    for step, argument, _ in pickletools.genops(data):
        if step.name == "MARK":
            stacks.append([])
        elif step.name.endswith(("PUT", "MEMOIZE")):
            memo[len(memo) if argument is None else argument] = stacks[-1][-1]
            # The unpickler makes room for every lower number.
            room -= _MOST_GROWTH * max(0, (argument or 0) - len(memo))
        elif step.name.endswith(("GET", "DUP")):
            stacks[-1].append(stacks[-1][-1] if argument is None else memo[argument])
        else:
            before = step.stack_before
            taken = stacks.pop() if pickletools.markobject in before else []
            count = (
                before.index(pickletools.markobject) if pickletools.markobject in before else None
            )
            taken += [stacks[-1].pop() for _ in before[:count]]
            room -= sum(taken[:-1] if step.name in _IN_PLACE else taken)
            own = len(argument) if isinstance(argument, str | bytes | bytearray) else 1
            stacks[-1] += [own + sum(taken)] * len(step.stack_after)
        if room < 0:
            raise ValueError("it would unpack to far more than its size")


class _Inert:
    """Stands for anything else that a pickle names. As a `defaultdict`'s factory, it is dropped."""

    def __new__(cls, *_: object, **__: object) -> Self:
        return super().__new__(cls)

    def __setstate__(self, *_: object) -> None:
        pass

    __call__ = __setitem__ = extend = __setstate__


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


def _from_buffer(content: Any, kind: _Dtype, shape: Any, order: Any = "C", axes: Any = None) -> Any:
    content = (
        content.encode("latin1") if isinstance(content, str) else memoryview(content).tobytes()
    )
    array = np.frombuffer(content, kind.dtype).reshape(shape, order="F" if order == "F" else "C")
    return array.transpose(axes) if axes else array


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "numpy.dtype": lambda *arguments: _Dtype(*arguments),
            "numpy._reconstruct": lambda *_: _Array(0),
            "numpy._frombuffer": lambda *arguments: _from_buffer(*arguments),
            "numpy.scalar": lambda kind, content: _from_buffer(content, kind, ()).item(),
            "collections.defaultdict": lambda *_: {},
            "_codecs.encode": lambda text, _: str.encode(text, "latin1"),
        }
        found = allowed.get(f"{_NUMPY.sub('numpy', module)}.{name}")
        return found or type("_Inert", (_Inert,), {"name": repr(f"{module}.{name}"[:200])})
