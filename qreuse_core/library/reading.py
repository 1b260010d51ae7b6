"""Reading a bundle, which may come from anyone.

Members are looked up by our own names and never extracted, no array is unpickled, and the spec is
validated without reading any file that it names. Sizes are checked before they cost memory.
"""

import math
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from qreuse_core.analysis.records import Run, binned
from qreuse_core.analysis.study import KeptTable
from qreuse_core.experiment.runner import ArmResults
from qreuse_core.experiment.stages import median_seed
from qreuse_core.exports.bundle import KEPT_TYPES
from qreuse_core.exports.errors import MOST_BYTES, BundleError
from qreuse_core.exports.manifest import BundledArms, Manifest, array_name, upgraded
from qreuse_core.files.documents import read_json
from qreuse_core.library.results import Results
from qreuse_core.specs.errors import parse
from qreuse_core.specs.stored import FIRST_TUNING_SEEDS, read_stored

Model = TypeVar("Model", bound=BaseModel)

# Parsed JSON takes many times the memory of its text.
_JSON_SHARE = 16
# What `zipfile` and NumPy raise for a file that is damaged, encrypted or of another kind.
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError


def load(path: str | PathLike[str], *, most_bytes: int = MOST_BYTES) -> Results:
    """The results in a bundle, from `Results.save` or a service. Raises `BundleError`."""
    with opened(path, most_bytes) as bundle:
        document, manifest = bundle.document("spec.json"), bundle.manifest
        if manifest.format == 1 and isinstance(document, dict):
            document.setdefault("tuning_seeds", FIRST_TUNING_SEEDS)
        with naming("spec.json"):
            spec = read_stored(document)
        arms = [bundle.results(arm) for arm in range(len(bundle.arms))]
    return Results(spec, manifest.notes, arms, manifest.status, manifest.versions.engine)


@contextmanager
def opened(path: str | PathLike[str], most_bytes: int) -> Iterator["OpenBundle"]:
    with naming("not a bundle of qreuse"):
        archive = zipfile.ZipFile(path)
    with archive:
        yield OpenBundle(archive, most_bytes)


@contextmanager
def naming(place: str) -> Iterator[None]:
    try:
        yield
    except BundleError:
        raise
    except _DAMAGE as error:
        raise BundleError(f"{place}: {str(error)[:1000]}") from None


class OpenBundle:
    def __init__(self, archive: zipfile.ZipFile, most_bytes: int) -> None:
        self._archive, self._most_bytes, members = archive, most_bytes, archive.infolist()
        self._sizes = {member.filename: member.file_size for member in members}
        if len(self._sizes) < len(members):
            raise BundleError("the bundle holds two files of one name")
        # The other methods unpack a whole block at once, however large it turns out to be.
        if {member.compress_type for member in members} - {
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        }:
            raise BundleError("the bundle is compressed by another method than deflate")
        self._check_size("the bundle", sum(self._sizes.values()))
        self.manifest = self._model("manifest.json", Manifest)
        self.arms = self._model("runs.json", BundledArms).arms
        if self.manifest.format < 3:
            self.arms = list(map(upgraded, self.arms, self.document("runs.json")["arms"]))

    def document(self, name: str) -> Any:
        self._check_size(name, self._size(name), _JSON_SHARE)
        with naming(name), self._archive.open(name) as member:
            return read_json(member.read(self._size(name)))

    def results(self, arm: int) -> ArmResults:
        bundled = self.arms[arm]
        count = len(bundled.records)
        regret = self._array(array_name("regret", arm), "<f8", [count], dimensions=[2])
        if regret.shape[1] != bundled.episodes:
            raise BundleError(
                f"{array_name('regret', arm)} should have {bundled.episodes} episodes"
            )
        q, visits = (self._tables(arm, table) for table in KEPT_TYPES)
        runs = list(map(Run, bundled.records, map(binned, regret), regret, q, visits))
        return ArmResults(
            bundled.arm, bundled.facts, bundled.episodes, runs, bundled.candidates, bundled.chosen
        )

    def _tables(self, arm: int, table: KeptTable) -> Sequence[NDArray[Any] | None]:
        """For each run. The file has those of all runs, or of the median one."""
        name, records = array_name(table, arm), self.arms[arm].records
        if name not in self._sizes or not records:
            return [None] * len(records)
        kept = self._array(name, KEPT_TYPES[table], [len(records), 1], dimensions=[3, 4])
        if len(kept) == len(records):
            return list(kept)
        median = median_seed({run.seed: run for run in records})
        return [kept[0] if run.seed == median else None for run in records]

    def _model(self, name: str, model: type[Model]) -> Model:
        with naming(name):
            return parse(model, self.document(name))

    def _array(self, name: str, dtype: str, runs: list[int], dimensions: list[int]) -> NDArray[Any]:
        size = self._size(name)
        with naming(name), self._archive.open(name) as member:
            if np.lib.format.read_magic(member) != (1, 0):
                raise ValueError("it is not in version 1 of NumPy's format")
            shape, _, found = np.lib.format.read_array_header_1_0(member)
            if found != dtype or len(shape) not in dimensions or shape[0] not in runs:
                raise ValueError(
                    f"expected {runs[0]} runs of {dtype}, but found {shape} of {found}"
                )
            # NumPy makes room for whatever the header claims.
            if math.prod(shape) * found.itemsize != size - member.tell():
                raise ValueError("its size does not fit its shape")
            member.seek(0)
            return np.lib.format.read_array(member, allow_pickle=False)

    def _size(self, name: str) -> int:
        if name not in self._sizes:
            raise BundleError(f"not a whole bundle of qreuse: it has no {name}")
        return self._sizes[name]

    def _check_size(self, what: str, size: int, share: int = 1) -> None:
        if size * share > self._most_bytes:
            raise BundleError(
                f"{what} unpacks to {size:,} bytes, above its limit of "
                f"{self._most_bytes // share:,}; if you trust it, raise most_bytes (--most-bytes)"
            )
