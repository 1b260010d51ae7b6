"""The formats of files: writing one whole, and naming one that we do not read."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from qreuse_core.specs.errors import SpecError, invalid

Learned = Literal["table", "policy"]
TableFile = Literal["npy", "csv", "json", "pkl"]

_SAMPLED_BYTES = 10_000
_SIGNATURES = {
    rb"\A\x80[\x02-\x05]": "a pickle",
    rb"\APK\x03\x04": "a zip archive, such as .xlsx or .npz",
    rb"\A\x93NUMPY": "a NumPy array",
    rb"\AMATLAB \d": "a MATLAB file",
    rb"\A\x89HDF": "an HDF5 file",
    rb"\APAR1": "a Parquet file",
    rb"\A\x1f\x8b": "a gzip archive",
    rb"^(?:discount|values) *:|^T *: *\S+ *:": "a model in Cassandra's format",
    rb"^(?:mdp|dtmc|pomdp|endmodule)\s*$|\A(?:# Trans.*\n)?\d+ \d+ \d+\r?\n\d+ \d+ \d+ [\d.]": (
        "a PRISM model"
    ),
    rb"^@type: ": "a Storm model",
    rb"^domain \w+ *\{|^\(define ": "a planning domain in RDDL or PDDL",
}


@contextmanager
def naming_other_formats(data: bytes, readable: str) -> Iterator[None]:
    """The first fault of a file in another format would only puzzle its owner."""
    try:
        yield
    except SpecError:
        for signature, name in _SIGNATURES.items():
            if re.search(signature, data[:_SAMPLED_BYTES], re.MULTILINE):
                raise invalid(f"this looks like {name}; convert it to {readable}") from None
        raise


def inert(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if re.match(r"'*\s*[-=+@]", text) else text


@contextmanager
def whole_file(file: Path) -> Iterator[BinaryIO]:
    partial = file.with_name(f".{file.name}.partial")
    try:
        with partial.open("wb") as opened:
            yield opened
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
