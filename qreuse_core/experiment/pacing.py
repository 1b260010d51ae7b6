"""How a run is cut into chunks, and its policies into passes. No result depends on either."""

import math

from qreuse_core.engine.run import Pacing
from qreuse_core.mdps.model import Outline

# A chunk's log stays in the processor's cache, and a run can be stopped soon.
_CHUNK_SECONDS = 0.2
_CHUNK_STEPS = 2**17
_PASS_SECONDS = 1.0

_MOST_LANES = 128
_LANES_A_CACHE_LINE = 8
_MOST_LANE_VALUES = 2**22


def pacing_of(outline: Outline, episodes: int, episode_seconds: float, *, exact: bool) -> Pacing:
    chunk, lanes = min(episodes, int(_CHUNK_SECONDS / episode_seconds)), 0
    if exact:
        lanes = _lanes(outline, episodes)
        passes = max(1, int(_CHUNK_SECONDS / pass_seconds(outline, lanes)))
        chunk = min(chunk, _CHUNK_STEPS // outline.horizon, lanes * passes)
    return Pacing(max(1, chunk), lanes)


def _lanes(outline: Outline, episodes: int) -> int:
    """As many as the run can fill, while a pass stays short and small."""
    lanes = _LANES_A_CACHE_LINE
    while lanes < min(episodes, _MOST_LANES) and pass_seconds(outline, 2 * lanes) < _PASS_SECONDS:
        lanes *= 2
    while lanes > 1 and lanes * outline.states > _MOST_LANE_VALUES:
        lanes //= 2
    return lanes


def pass_seconds(outline: Outline, lanes: int) -> float:
    """Each transition reads its successor's lanes, which take whole cache lines."""
    lines = math.ceil(lanes / _LANES_A_CACHE_LINE)
    # Scattered successors miss the processor's caches, more often the more states there are.
    a_line = 0.3 + outline.scattered * min(12, 0.9 + 5e-5 * outline.states)
    return (5 * outline.cells + (1 + lines * a_line) * outline.backups) * 1e-9
