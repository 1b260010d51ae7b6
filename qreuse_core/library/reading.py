"""Reading a bundle, which may come from anyone.

Members are looked up by our own names and never extracted, no array is unpickled, and the spec is
validated without reading any file that it names. Sizes are checked before they cost memory.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from qreuse_core.analysis.records import Run, binned
from qreuse_core.analysis.study import KeptTable
from qreuse_core.experiment.runner import ArmResults
from qreuse_core.experiment.stages import median_seed
from qreuse_core.exports.bundle import KEPT_TYPES, BundledArms, Manifest, array_name, upgraded
from qreuse_core.files.documents import read_json
from qreuse_core.library.results import Results
from qreuse_core.specs.errors import parse
from qreuse_core.specs.stored import FIRST_TUNING_SEEDS, read_stored

MOST_BYTES = 2**31
"""The default limit on a bundle, unpacked."""
# Parsed JSON takes many times the memory of its text.
_JSON_SHARE = 16
# What `zipfile` and NumPy raise for a file that is damaged, encrypted or of another kind.
_DAMAGE = BadZipFile, zlib.error, EOFError, ValueError, RuntimeError


class BundleError(ValueError):
    """A file is not a whole bundle, or is too large."""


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
        archive = ZipFile(path)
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
    def __init__(self, archive: ZipFile, most_bytes: int) -> None:
        self._archive, self._most_bytes, members = archive, most_bytes, archive.infolist()
        self._sizes = {member.filename: member.file_size for member in members}
        if len(self._sizes) < len(members):
            raise BundleError("the bundle holds two files of one name")
        # The other methods unpack a whole block at once, however large it turns out to be.
        if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in members):
            raise BundleError("the bundle is compressed by another method than deflate")
        self._check_size("the bundle", sum(self._sizes.values()))
        with naming("manifest.json"):
            self.manifest = parse(Manifest, self.document("manifest.json"))
        with naming("runs.json"):
            self.arms = parse(BundledArms, written := self.document("runs.json")).arms
        if self.manifest.format < 3:
            self.arms = list(map(upgraded, self.arms, written["arms"]))

    def document(self, name: str) -> Any:
        self._check_size(name, self._size(name), _JSON_SHARE)
        with naming(name), self._archive.open(name) as member:
            return read_json(member.read(self._size(name)))

    def results(self, arm: int) -> ArmResults:
        bundled = self.arms[arm]
        name, count = array_name("regret", arm), len(bundled.records)
        regret = self._array(name, "<f8", [count], dimensions=[2])
        if regret.shape[1] != bundled.episodes:
            raise BundleError(f"{name} should have {bundled.episodes} episodes")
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
