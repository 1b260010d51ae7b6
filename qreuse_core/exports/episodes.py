"""Every episode's regret as a file, written a block at a time so that memory stays flat."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from qreuse_core.analysis.study import Study
from qreuse_core.mdps.model import Floats

BLOCK_VALUES = 2**16
_BLOCK_SEEDS = 1_000


class Block(NamedTuple):
    seeds: Sequence[int]
    window: range
    regret: Floats


class Episodes:
    """Of the runs that had finished when it was made."""

    def __init__(self, study: Study, arms: int | Iterable[int] | None = None) -> None:
        self.study = study
        self.seeds = {arm: study.seeds(arm) for arm in study.chosen(arms)}

    def blocks(self, arm: int, values: int = BLOCK_VALUES) -> Iterator[Block]:
        """Several whole runs at a time, or a long run in parts. Each is a short read."""
        seeds, episodes = self.seeds[arm], self.study.episodes[arm]
        step = min(_BLOCK_SEEDS, max(1, values // episodes))
        for at in range(0, len(seeds), step):
            for first in range(0, episodes, values):
                some, window = seeds[at : at + step], range(episodes)[first : first + values]
                yield Block(some, window, self.study.regret(arm, some, window))

    def npz(self) -> Iterator[bytes]:
        sink = Sink()
        with zipfile.ZipFile(sink, "w") as archive:
            for arm, seeds in self.seeds.items():
                with archive.open(f"seeds_{arm}.npy", "w") as member:
                    np.lib.format.write_array(member, np.array(seeds, dtype=np.int64))
                for _ in self.write_regret(archive, f"arm_{arm}.npy", arm):
                    yield sink.drain()
        yield sink.drain()

    def write_regret(self, archive: zipfile.ZipFile, name: str, arm: int) -> Iterator[None]:
        shape = len(self.seeds[arm]), self.study.episodes[arm]
        return write_array(archive, name, shape, "<f8", (each.regret for each in self.blocks(arm)))


def write_array(
    archive: zipfile.ZipFile,
    name: str,
    shape: tuple[int, ...],
    dtype: DTypeLike,
    parts: Iterable[NDArray[Any]],
) -> Iterator[None]:
    """A `.npy` member, from its values in order. It yields after each part."""
    with archive.open(name, "w", force_zip64=True) as member:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(member, header)
        for part in parts:
            member.write(part.astype(dtype, copy=False).tobytes())
            yield


class Sink(io.RawIOBase):
    """A file that cannot seek, and that hands on what was written to it."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(self._pieces[-1])

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)
