"""A large MDP in an `.npz` file."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from qreuse_core.mdps.packed import packed_fields
from qreuse_core.specs.errors import invalid


def read_matrix(file: Path) -> dict[str, Any]:
    """The `packed` spec of the arrays `indptr`, `indices`, `data`, and `rewards` or `costs`."""
    try:
        with file.open("rb") as opened, NpzFile(opened, allow_pickle=False) as saved:
            arrays = {name: np.asarray(array) for name, array in saved.items()}
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise invalid("this is no .npz file of numbers; write it with `numpy.savez`") from None
    return packed_fields(**arrays)
