"""Reading a Q table or a policy, from a file's bytes or from whatever holds it in Python."""

import io
import math
import re
import zipfile
import zlib
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import Annotated, Any

import numpy as np
from numpy.lib import format as npy
from pydantic import Field, TypeAdapter

from qreuse_core.files.documents import is_json, read_json
from qreuse_core.files.formats import naming_other_formats
from qreuse_core.files.pickles import unpickle
from qreuse_core.files.sheets import shown
from qreuse_core.files.tables.delimited import read_delimited
from qreuse_core.files.tables.keys import plain
from qreuse_core.files.tables.nested import of_actions, read_nested
from qreuse_core.files.tables.table import Table, check_size
from qreuse_core.specs.base import LARGEST_NUMBER, Spec
from qreuse_core.specs.errors import SpecError, invalid, parse
from qreuse_core.specs.evaluation import PolicySource
from qreuse_core.specs.sources import Form, TableSource

__all__ = ["Table", "load_table", "read_table", "table_of"]

_READABLE = "CSV, JSON or .npy, such as `numpy.save(file, q)` writes for an array of numbers"
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([dl]p\d|[}\]]q\0|c[\w.]+\n\w+\n(?:p\d|q\0|\()")
_SOURCE: TypeAdapter[TableSource | PolicySource] = TypeAdapter(
    Annotated[TableSource | PolicySource, Field(discriminator="kind")]
)
# Room for the header of a .npy file, and for a number of any type.
_HEADER_BYTES, _NUMBER_BYTES = 2**16, 16
# A pickle may give many states the same row, or each a row with actions of its own.
_CELLS_OF_A_SMALL_PICKLE = 10**7


def load_table(table: object) -> Table:
    """From a path, an array, lists, a dict, a DataFrame or a source. Raises `SpecError`."""
    if isinstance(table, str | PathLike):
        try:
            return read_table(Path(table).read_bytes(), pickles=True)
        except (OSError, SpecError) as error:
            raise invalid(f"{table}: {getattr(error, 'strerror', error)}") from None
    return _of_document(table.model_dump() if isinstance(table, Spec) else table, None)


def read_table(data: bytes, *, most_cells: int | None = None, pickles: bool = False) -> Table:
    """Raises `SpecError`. A service sets the limit, and opens no pickle."""
    if data.startswith(b"PK\x03\x04"):
        data = _only_array(data, most_cells)
    if data.startswith(npy.MAGIC_PREFIX):
        if isinstance(content := _read_npy(data), np.ndarray):
            return _of_document(content, most_cells)
        data = content
    if not _PICKLE.match(data):
        with naming_other_formats(data, _READABLE):
            if is_json(data):
                return _of_document(read_json(data), most_cells)
            return _checked(read_delimited(data, most_cells))
    if not pickles:
        raise invalid(
            "this file holds a pickle, which a service never opens; give it to the library or the "
            "commands, or convert it with `qreuse import --table`"
        )
    most_cells = _CELLS_OF_A_SMALL_PICKLE + 10 * len(data)
    return _of_document(unpickle(data), most_cells).reformed(pickled=True)


def table_of(source: TableSource | PolicySource) -> Table:
    """The table that a spec holds. Its keys are those of its file, or else its names."""
    names = {"states": source.state_names or [], "actions": source.action_names or []}
    form = getattr(source, "form", None) or Form().model_copy(update=names)
    if isinstance(source, PolicySource) and source.actions:
        policy = of_actions(source.actions, None)
        return replace(policy, form=form).reformed(actions=policy.actions)
    field = "q" if isinstance(source, TableSource) else "probabilities"
    try:
        q = np.array(getattr(source, field), dtype=np.float64)
    except ValueError:
        raise invalid("give the lists at each depth equal lengths", field) from None
    for axis, count in zip(names, q.shape[-2:], strict=True):
        if {len(names[axis]), len(getattr(form, axis))} - {0, count}:
            raise invalid(f"give {count} names, one for each {axis[:-1]}", f"{axis[:-1]}_names")
    q[np.abs(q) >= LARGEST_NUMBER] *= np.inf
    return Table(q, form, getattr(source, "costs", None), is_policy=field != "q")


def _of_document(document: Any, most_cells: int | None) -> Table:
    if hasattr(document, "to_csv"):
        # A DataFrame is read as its CSV would be, but for columns that are tuples.
        names = {"header": [str(plain(each)) for each in getattr(document, "columns", ["value"])]}
        return read_table(document.to_csv(**names).encode())
    if hasattr(document, "__array__"):
        document = np.asarray(document)
        document = document.tolist() if document.dtype.hasobject or not document.ndim else document
    is_source = isinstance(document, dict) and isinstance(document.get("kind"), str)
    if is_source and any(isinstance(value, list) for value in document.values()):
        table = table_of(parse(_SOURCE, document))
        check_size(table.q.size, most_cells)
        return table.reformed(layout=table.form.layout or "source")
    return _checked(read_nested(document, most_cells))


def _checked(table: Table) -> Table:
    if table.q.ndim < 2 or not table.q.size:
        raise invalid(f"the shape is {list(table.q.shape)}; give a value for each state and action")
    return table


def _only_array(data: bytes, most_cells: int | None) -> bytes:
    """The `.npy` file in an `.npz` one."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if len(names) == 1:
            member = archive.getinfo(f"{names[0]}.npy")
            check_size((member.file_size - _HEADER_BYTES) // _NUMBER_BYTES, most_cells)
            return archive.read(member)
    except SpecError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise invalid(f"this zip archive is damaged or locked; give {_READABLE}") from None
    if not names:
        raise invalid(f"this looks like a zip archive, such as .xlsx; convert it to {_READABLE}")
    held = f"this .npz file holds {len(names)} arrays ({', '.join(map(shown, names[:5]))})"
    raise invalid(f"{held}; save the table alone, with `numpy.save(file, q)`")


def _read_npy(data: bytes) -> Any:
    """Its array, or the pickle in it. `numpy.load` would allocate whatever the header announces."""
    file = io.BytesIO(data)
    try:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise invalid("the header of this .npy file is damaged; save it again") from None
    if dtype.hasobject:
        return file.read()
    if dtype.kind not in "fiu":
        raise invalid(f"the array holds {dtype.name}, not real numbers")
    if min(shape, default=1) < 1:
        raise invalid(f"the array is empty: its shape is {list(shape)}")
    if math.prod(shape) * dtype.itemsize > len(data) - file.tell():
        raise invalid("this .npy file is cut short; save or copy it again")
    return np.load(io.BytesIO(data), allow_pickle=False)
