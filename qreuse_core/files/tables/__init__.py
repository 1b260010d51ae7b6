"""Reading a Q table or a policy, from a file's bytes or from whatever holds it in Python."""

import io
import math
import re
import zipfile
import zlib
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
from qreuse_core.files.tables.delimited import read_delimited
from qreuse_core.files.tables.nested import read_nested
from qreuse_core.files.tables.sources import Source, check_size
from qreuse_core.files.tables.table import Table
from qreuse_core.specs.assessment import PolicySource
from qreuse_core.specs.base import Spec
from qreuse_core.specs.errors import SpecError, invalid, parse
from qreuse_core.specs.sources import TableSource

__all__ = ["Table", "load_table", "read_table", "source_of"]

_READABLE = "CSV, JSON or .npy, such as `numpy.save(file, q)` writes for an array of numbers"
_PICKLE = re.compile(rb"\x80[\x02-\x05]|\([dl]p\d|[}\]]q\0|c[\w.]+\n\w+\n(?:p\d|q\0|\()")
_SOURCE = TypeAdapter[Spec](Annotated[TableSource | PolicySource, Field(discriminator="kind")])
# Room for the header of a .npy file, and for a number of any type.
_HEADER_BYTES, _NUMBER_BYTES = 2**16, 16
# A pickle may give many states one row, or each state actions of its own.
_CELLS_OF_A_SMALL_PICKLE = 10**7


def load_table(table: object) -> Table:
    """From a path, an array, lists, a dict, a DataFrame or a source. Raises `SpecError`."""
    if isinstance(table, str | PathLike):
        try:
            return Table.of(read_table(Path(table).read_bytes(), pickles=True))
        except (OSError, SpecError) as error:
            raise invalid(f"{table}: {getattr(error, 'strerror', error)}") from None
    return Table.of(dict(table) if isinstance(table, Spec) else source_of(table))


def read_table(data: bytes, *, most_cells: int | None = None, pickles: bool = False) -> Source:
    """The source in a file. Raises `SpecError`. A service sets the limit, and opens no pickle."""
    if data.startswith(b"PK\x03\x04"):
        data = _only_array(data, most_cells)
    if data.startswith(npy.MAGIC_PREFIX) and not isinstance(data := _read_npy(data), bytes):
        return source_of(data, most_cells)
    if not _PICKLE.match(data):
        with naming_other_formats(data, _READABLE):
            if is_json(data):
                return source_of(read_json(data), most_cells)
            return read_delimited(data, most_cells)
    if not pickles:
        advice = "give it to the commands or the library, or to `qreuse import --table`"
        raise invalid(f"this file holds a pickle, which a service never opens; {advice}")
    source = source_of(unpickle(data), _CELLS_OF_A_SMALL_PICKLE + 10 * len(data))
    form = source.get("form", {}) | {"pickled": True}
    return source | {"form": form} if source["kind"] == "table" else source


def source_of(table: Any, most_cells: int | None = None) -> Source:
    if hasattr(table, "to_csv") and hasattr(table, "columns"):
        # A DataFrame is read as its CSV is, but with each tuple among its columns in one cell.
        return read_table(table.to_csv(header=list(map(str, table.columns))).encode())
    if hasattr(table, "__array__") and (table := np.asarray(table)).dtype.hasobject:
        table = table.tolist()
    has_kind = isinstance(table, dict) and isinstance(table.get("kind"), str)
    if has_kind and any(isinstance(value, list) for value in table.values()):
        source = parse(_SOURCE, table).model_dump(exclude_none=True)
        check_size(Table.of(source).q.size, most_cells)
        return source
    return read_nested(table, most_cells)


def _only_array(data: bytes, most_cells: int | None) -> bytes:
    """The `.npy` file in an `.npz` one."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        arrays = [each for each in archive.infolist() if each.filename.endswith(".npy")]
        for array in arrays[: len(arrays) == 1]:
            check_size((array.file_size - _HEADER_BYTES) // _NUMBER_BYTES, most_cells)
            return archive.read(array)
    except SpecError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise invalid(f"this zip archive is damaged or locked; give {_READABLE}") from None
    held = f"this .npz file holds {len(arrays)} arrays" if arrays else "this looks like .xlsx"
    raise invalid(f"{held}; save the table alone, as {_READABLE}")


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
    if dtype.kind not in "fiu" or min(shape, default=0) < 1:
        raise invalid(f"the array is {list(shape)} of {dtype.name}, not real numbers by state")
    if math.prod(shape) * dtype.itemsize > len(data) - file.tell():
        raise invalid("this .npy file is cut short; save or copy it again")
    return np.load(io.BytesIO(data), allow_pickle=False)
