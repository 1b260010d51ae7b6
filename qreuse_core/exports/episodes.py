"""Every episode's regret as a file, written a block at a time so that memory stays flat."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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

    def npy(self, arm: int) -> Iterator[bytes]:
        shape = len(self.seeds[arm]), self.study.episodes[arm]
        return npy(shape, "<f8", (each.regret for each in self.blocks(arm)))

    def npz(self) -> Iterator[bytes]:
        members = {}
        for arm, seeds in self.seeds.items():
            members[f"seeds_{arm}.npy"] = npy((len(seeds),), "<i8", [np.array(seeds)])
            members[f"arm_{arm}.npy"] = self.npy(arm)
        return zipped(members.items(), zipfile.ZIP_STORED)


def npy(shape: tuple[int, ...], dtype: str, parts: Iterable[NDArray[Any]]) -> Iterator[bytes]:
    """An array's file, from its values in order."""
    header = io.BytesIO()
    described = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, described)
    yield header.getvalue()
    yield from (part.astype(dtype, copy=False).tobytes() for part in parts)


def zipped(members: Iterable[tuple[str, Iterable[bytes]]], compression: int) -> Iterator[bytes]:
    """Each member is a name, and its content in pieces."""
    sink = Sink()
    with zipfile.ZipFile(sink, "w", compression, compresslevel=1) as archive:
        for name, pieces in members:
            with archive.open(name, "w", force_zip64=name.endswith(".npy")) as member:
                for piece in pieces:
                    member.write(piece)
                    yield sink.drain()
    yield sink.drain()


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
