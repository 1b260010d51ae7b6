"""Notes on an MDP that is valid, but perhaps not the one that was meant."""

import numpy as np

from qreuse_core.mdps.model import Floats

ALL_ALIKE = (
    "Every policy earns the same, so every regret is 0: no choice that can be met from the start "
    "changes the return. Check `start`, `horizon` and the rewards."
)


def on_absorbing(state: int) -> str:
    return f"Terminal transitions lead to an added absorbing state, {state}."


def on_sums(sums: Floats) -> tuple[str, ...]:
    """Say so if probabilities were normalised by more than rounding."""
    if count := np.count_nonzero(np.abs(sums - 1) > 1e-12):
        return (f"Probabilities were normalised to sum to 1 for {count} state-action pair(s).",)
    return ()
