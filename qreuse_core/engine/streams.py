"""A seed's randomness."""

import hashlib
import struct
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from qreuse_core.jit import inline, signed, unsigned
from qreuse_core.mdps.model import TICKS

# SplitMix64 (Steele, Lea and Flood 2014), without its last step, which stirs only the low bits.
_INCREMENT, _FIRST_FACTOR, _SECOND_FACTOR = map(
    unsigned, (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


class Stream(IntEnum):
    """The streams that are read in order, by NumPy's generators."""

    AGENT = 3
    INITIALISATION = 4
    MDP = 6


class Keys(NamedTuple):
    """The streams of the episode loop, which are read by the time of the step.

    So arms on one MDP meet the same luck at each step, however long their earlier episodes were.
    """

    starts: int
    transitions: int
    actions: int
    rewards: int
    learner: int


@inline
def ticks(key: int, time: int) -> int:
    """A stream's uniform number for this time, as a whole number below `TICKS`."""
    # NumPy's functions, unlike its operators, wrap around in silence when kernels are not compiled.
    bits = np.add(unsigned(key), np.multiply(unsigned(time), _INCREMENT))
    bits = np.multiply(bits ^ (bits >> unsigned(30)), _FIRST_FACTOR)
    return signed(np.multiply(bits ^ (bits >> unsigned(27)), _SECOND_FACTOR) >> unsigned(11))


@inline
def uniform(key: int, time: int) -> float:
    return ticks(key, time) / TICKS


class Streams(NamedTuple):
    seed: int
    depth: int = 0
    """How many sources lie between these streams and the run itself."""
    place: tuple[int, ...] = ()
    """Which task of a sequence, member of a hedge, or part of a combined source they serve."""

    def of_source(self) -> "Streams":
        return self._replace(depth=self.depth + 1)

    def of_part(self, number: int) -> "Streams":
        return self._replace(place=(*self.place, number))

    def generator(self, stream: Stream) -> np.random.Generator:
        key = self.depth, *self.place, int(stream)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def loop_keys(self) -> Keys:
        name = struct.pack(f"<{2 + len(self.place)}Q", self.seed, self.depth, *self.place)
        words = struct.unpack("<5Q", hashlib.blake2b(name, digest_size=40).digest())
        # Halved, so that numba takes each of them for a signed integer.
        return Keys._make([word >> 1 for word in words])
