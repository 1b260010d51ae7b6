"""Pickles give up their plain data, and run nothing."""

import io
import os
import pickle
from collections import OrderedDict, defaultdict
from functools import partial

import numpy as np
import pytest

from qreuse_core import SpecError
from qreuse_core.files.tables import read_table

Q = np.arange(24.0).reshape(2, 3, 4)


def read(data):
    return read_table(data, pickles=True)


class Calling:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize(
    "array", [Q, np.asfortranarray(Q), Q.astype(">f4"), Q.transpose(1, 2, 0), Q.astype(int)]
)
def test_an_array_opens_in_every_protocol(array, protocol):
    assert read(pickle.dumps(array, protocol))["q"] == array.tolist()


def test_numpy_1_named_its_module_otherwise():
    data = pickle.dumps({(np.int64(1), np.True_): Q[0, 0]}, 2)
    assert b"numpy._core" in data
    source = read(data.replace(b"numpy._core", b"numpy.core"))
    assert (source["q"], source["state_names"]) == ([[0, 1, 2, 3]], ["(1, True)"])


@pytest.mark.parametrize("factory", [pytest.fail, list, partial(np.zeros, 2)])
def test_a_factory_is_never_called(factory):
    table = defaultdict(factory, {"x": defaultdict(float, {"go": np.float32(1), "stay": 2})})
    assert read(pickle.dumps(table))["q"] == [[1, 2]]


@pytest.mark.parametrize("protocol", [0, 4])
def test_nothing_runs_and_other_classes_are_refused_by_name(protocol, tmp_path):
    making = Calling(os.mkdir, (str(tmp_path / "made"),))
    np.save(file := io.BytesIO(), {0: making})
    for table in making, {making: [1.0]}, [[making]]:
        with pytest.raises(SpecError, match=r"\.mkdir'"):
            read(pickle.dumps(table, protocol))
    with pytest.raises(SpecError, match=r"\.mkdir'"):
        read(file.getvalue())
    with pytest.raises(SpecError, match=r"collections\.OrderedDict"):
        read(pickle.dumps(OrderedDict(x=[1.0]), protocol))
    assert not list(tmp_path.iterdir())


def array_of(shape, dtype, content):
    function, arguments, _ = Q.__reduce__()
    return Calling(function, arguments, (1, shape, np.dtype(dtype), False, content))


GREEDY = {
    "an array without data": pickle.dumps(Calling(np.ndarray, ((10**5, 10**5),))),
    "a shape beyond its data": pickle.dumps(array_of((10**5, 10**5), float, b"")),
    "objects beyond its list": pickle.dumps(array_of((10**9,), object, [])),
    "one row many times": pickle.dumps([[[0.5] * 2000] * 2000] * 2000),
    "a key that doubles": b"\x80\x04})" + b"2\x86" * 60 + b"K\x01s.",
    "a key without a bottom": b"\x80\x04})" + b"\x85" * 300_000 + b"K\x01s.",
    "a far place in the memo": b"\x80\x04]r\xff\xff\xff\x7f.",
    "bytes that are missing": b"\x80\x05\x96" + (2**36).to_bytes(8, "little") + b".",
}


@pytest.mark.parametrize("trick", GREEDY)
def test_a_small_pickle_claims_no_gigabytes(trick):
    with pytest.raises(SpecError, match=r"this pickle cannot be read|pass the limit"):
        read(GREEDY[trick])
