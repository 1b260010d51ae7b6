"""Reading a Q table or a policy from CSV, NumPy's files or JSON. A pickle is never opened."""

import io
import math
import zipfile
import zlib
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from qreuse_core.files.documents import is_json, read_json
from qreuse_core.files.formats import naming_other_formats
from qreuse_core.files.sheets import shown
from qreuse_core.files.tables.delimited import read_delimited
from qreuse_core.files.tables.labelled import Labelled, LabelledPolicy, check_size
from qreuse_core.files.tables.nested import read_nested
from qreuse_core.specs.errors import SpecError, invalid

_READABLE = "CSV, JSON or .npy, such as `numpy.save(file, q)` writes for an array of numbers"
_ZIP_PREFIX = b"PK\x03\x04"
# Room for the header of a .npy file, and for a number of any type.
_HEADER_BYTES, _NUMBER_BYTES = 2**16, 16


def read_table(data: bytes, *, most_cells: int | None = None) -> dict[str, Any]:
    """The `table` or `policy` source in a file. Raises `SpecError`. A service sets the limits."""
    if data.startswith(_ZIP_PREFIX):
        data = _only_array(data, most_cells)
    if data.startswith(npy.MAGIC_PREFIX):
        return _read_npy(data, most_cells).source()
    with naming_other_formats(data, _READABLE):
        if is_json(data):
            return read_nested(read_json(data), most_cells).source()
        return read_delimited(data, most_cells).source()


def _only_array(data: bytes, most_cells: int | None) -> bytes:
    """The `.npy` file in an `.npz` one."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if not names:
            raise invalid(
                f"this looks like a zip archive, such as .xlsx; convert it to {_READABLE}"
            )
        if len(names) > 1:
            held = f"this .npz file holds {len(names)} arrays ({', '.join(map(shown, names[:5]))})"
            raise invalid(f"{held}; save the table alone, with `numpy.save(file, q)`")
        member = archive.getinfo(f"{names[0]}.npy")
        check_size((member.file_size - _HEADER_BYTES) // _NUMBER_BYTES, most_cells)
        return archive.read(member)
    except SpecError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise invalid(f"this zip archive is damaged or locked; give {_READABLE}") from None


def _read_npy(data: bytes, most_cells: int | None) -> Labelled | LabelledPolicy:
    """The header is checked first, since `numpy.load` allocates whatever it announces."""
    file = io.BytesIO(data)
    try:
        first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(file)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise invalid("the header of this .npy file is damaged; save it again") from None
    if dtype.hasobject:
        raise invalid(
            "this .npy file holds a pickle, which is never opened, since it can run code; save an "
            "array of numbers, or for a dict, `json.dump({str(s): list(map(float, q[s])) for s in "
            "q}, file)`"
        )
    if dtype.kind not in "fiu":
        raise invalid(f"the array holds {dtype.name}, not real numbers")
    if min(shape, default=1) < 1:
        raise invalid(f"the array is empty: its shape is {list(shape)}")
    if math.prod(shape) * dtype.itemsize > len(data) - file.tell():
        raise invalid("this .npy file is cut short; save or copy it again")
    check_size(math.prod(shape), most_cells)
    array = np.load(io.BytesIO(data), allow_pickle=False)
    if (array.ndim == 1 and dtype.kind != "f") or (array.ndim == 2 and dtype.kind == "u"):
        return LabelledPolicy(array.astype(object))
    return Labelled(array.astype(np.float64))
