"""MDPs that come as the arrays of a sparse matrix, at twelve bytes a transition."""

import base64
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import ArrayLike, NDArray

from qreuse_core.mdps.assembly import Tables, scale_of
from qreuse_core.mdps.listing import note_on_sums
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.base import LARGEST_INTEGER, LARGEST_NUMBER
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.mdp_parts import SUM_TOLERANCE
from qreuse_core.specs.packed import Packed

_TYPES = {"indptr": "<u4", "indices": "<u4", "data": "<f8", "rewards": "<f8", "costs": "<f8"}
NEVER = {"rewards": -np.inf, "costs": np.inf}
"""Like NaN, these make an action unavailable."""


def outline(spec: Packed) -> Outline:
    written = tables(spec)
    (states, actions), available = written.rewards.shape, np.asarray(written.available)
    sums = np.bincount(written.pairs, written.probabilities, available.size).astype(np.float64)
    sums[~available.ravel()] = 1
    for row in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)[:1]:
        pair = "state {}, action {}".format(*divmod(row, actions))
        raise invalid(
            f"the probabilities of {pair} sum to {sums[row]:g}; make them sum to 1", "data"
        )
    for state in np.flatnonzero(~available.any(axis=1))[:1]:
        raise invalid(f"state {state} has no available action; let one stay there for nothing")
    return Outline(
        spec.steps,
        states,
        actions,
        nonzeros=len(written.pairs),
        costs=spec.costs is not None,
        scattered=True,
        scale=scale_of(written.rewards[available]),
        notes=note_on_sums(sums),
    )


def tables(spec: Packed) -> Tables:
    paid = "rewards" if spec.costs is None else "costs"
    indptr, indices, data, given = (_unpacked(spec, f) for f in ("indptr", "indices", "data", paid))
    if not given.size or given.size % spec.actions or np.any(np.abs(given) > LARGEST_NUMBER):
        raise invalid(
            f"give {spec.actions} numbers within ±{LARGEST_NUMBER:g} for each state", paid
        )
    lengths = np.subtract(indptr[1:], indptr[:-1], dtype=np.int64)
    if len(lengths) != given.size or indptr[0] or lengths.min() < 0 or indptr[-1] != len(indices):
        raise invalid(f"give {given.size + 1:,} offsets that rise to {len(indices):,}", "indptr")
    if indices.max(initial=0) >= (states := given.size // spec.actions):
        raise invalid(f"give states from 0 to {states - 1}", "indices")
    if len(data) != len(indices) or not np.all((data >= 0) & (data <= 1 + SUM_TOLERANCE)):
        raise invalid(f"give {len(indices):,} probabilities", "data")
    pairs = np.arange(given.size).repeat(lengths)
    available = (np.bincount(pairs, data, given.size) > 0) & ~np.isnan(given)
    rewards = np.where(available, given if spec.costs is None else 0.0 - given, 0.0)
    shape = states, spec.actions
    return Tables(pairs, indices, data, rewards.reshape(shape), available=available.reshape(shape))


def packed_fields(**arrays: ArrayLike) -> dict[str, Any]:
    """Of a spec, from a CSR matrix's three arrays, and `rewards` or `costs` as [S, A]."""
    paid = next(iter(arrays.keys() & NEVER.keys()), "rewards")
    if arrays.keys() != {"indptr", "indices", "data", paid} or np.ndim(arrays[paid]) != 2:
        raise invalid(
            "give a CSR matrix's `indptr`, `indices` and `data`, with a row for each state and "
            "action, and `rewards` or `costs` shaped (S, A)"
        )
    fields: dict[str, Any] = {"kind": "packed", "actions": np.shape(arrays[paid])[1]}
    for name, given in arrays.items():
        array = np.asarray(given)
        is_index = _TYPES[name] == "<u4"
        if array.dtype.kind not in ("iu" if is_index else "iuf"):
            raise invalid(f"give {'whole ' * is_index}numbers, not {array.dtype}", name)
        if is_index and array.size and not 0 <= array.min() <= array.max() <= LARGEST_INTEGER:
            raise invalid(f"give numbers from 0 to {LARGEST_INTEGER}", name)
        array = np.where(array == NEVER[name], np.nan, array) if name in NEVER else array
        fields[name] = base64.b64encode(array.astype(_TYPES[name]).tobytes()).decode()
    return fields


def _unpacked(spec: Packed, field: str) -> NDArray[Any]:
    try:
        return np.frombuffer(base64.b64decode(getattr(spec, field), validate=True), _TYPES[field])
    except ValueError:
        raise invalid(f"give an array of {np.dtype(_TYPES[field]).name} in base64", field) from None


def read_matrix(file: Path) -> dict[str, Any]:
    """The `packed` spec of the arrays `indptr`, `indices`, `data`, and `rewards` or `costs`."""
    try:
        with file.open("rb") as opened, NpzFile(opened, allow_pickle=False) as saved:
            arrays = {name: np.asarray(array) for name, array in saved.items()}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise invalid("this is no .npz file of numbers; write it with `numpy.savez`") from None
    return packed_fields(**arrays)
