"""An MDP with random changes: P' = (1 - δ) P + δ D, and r' = r + noise in [-ρ, ρ].

Each row of D is Dirichlet(1) over the states that some action reaches from the row's state, so
walls stay walls.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from qreuse_core.mdps.assembly import Tables, start_weights
from qreuse_core.mdps.building import single, written_outline, written_tables
from qreuse_core.mdps.model import Floats, Integers, Outline
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.mdps import BaseMdp, Perturbed

# Keeps these streams apart from those of a run, or of a random MDP, with the same seed.
_STREAM_KEY = int.from_bytes(b"pert")
_TRANSITIONS, _REWARDS = 0, 1


def outline(spec: Perturbed) -> Outline:
    mdp = _original(spec)
    with under("mdp"):
        original = written_outline(mdp)
    if spec.horizon not in (None, original.horizon):
        raise invalid(f"the horizon is that of `mdp`, {original.horizon}; set it there", "horizon")
    return replace(
        original,
        nonzeros=_most_nonzeros(original) if spec.transitions else original.nonzeros,
        outcomes=None,
        only_expected_rewards=True,
    )


def tables(spec: Perturbed) -> Tables:
    mdp = single(_original(spec))
    original, written = written_outline(mdp), written_tables(mdp)
    start = start_weights(mdp.start, original, written)[: original.own_states]
    changed = written._replace(start=start, outcome_rewards=None)
    if spec.transitions:
        changed = _mixed(changed, original, spec)
    if spec.rewards:
        changed = changed._replace(rewards=_noisy(written, original, spec))
    return changed


def _original(spec: Perturbed) -> BaseMdp:
    if spec.mdp is None:
        raise invalid("give the MDP to perturb; only a source may leave it out", "mdp")
    own = spec.model_dump(include={"discount", "continuing"}, exclude_none=True)
    return spec.mdp.model_copy(update=own) if own else spec.mdp


def _most_nonzeros(original: Outline) -> int:
    """Each action gains the successors of all its state's actions."""
    pairs = original.states * original.actions * _layers(original)
    successors = original.most_successors or original.states
    return min(original.nonzeros * original.actions, pairs * successors)


def _mixed(written: Tables, original: Outline, spec: Perturbed) -> Tables:
    rows, possible = _layers(original) * original.states, written.probabilities > 0
    if written.available is not None:
        possible &= written.available.ravel()[written.pairs % written.available.size]
    pairs, successors = written.pairs[possible], written.successors[possible]
    chances = written.probabilities[possible]
    reach = csr_array(
        (chances, (pairs // original.actions, successors)), shape=(rows, original.states)
    )
    dealt = reach[np.arange(rows).repeat(original.actions)]
    # Exponentials, once normalised, are Dirichlet(1).
    dealt.data = _generator(spec, _TRANSITIONS).standard_exponential(dealt.nnz)
    entries = dealt.tocoo()
    kept = (1 - spec.transitions) * _normalised(chances, pairs)
    added = spec.transitions * _normalised(entries.data, entries.row.astype(np.int64))
    return written._replace(
        pairs=np.concatenate([pairs, entries.row]),
        successors=np.concatenate([successors, entries.col]),
        probabilities=np.concatenate([kept, added]),
    )


def _noisy(written: Tables, original: Outline, spec: Perturbed) -> Floats:
    rewards = written.rewards.reshape(-1, original.states, original.actions)
    noise = _generator(spec, _REWARDS).uniform(-1, 1, rewards.shape)
    if original.absorbing:
        noise[:, -1] = 0
    paid = rewards if written.available is None else rewards[:, written.available]
    noisy: Floats = (rewards + spec.rewards * noise).clip(paid.min(), paid.max())
    return noisy


def _normalised(weights: Floats, pairs: Integers) -> Floats:
    return weights / np.bincount(pairs, weights).astype(np.float64)[pairs]


def _layers(original: Outline) -> int:
    return original.horizon if original.transitions_vary else 1


def _generator(spec: Perturbed, stream: int) -> np.random.Generator:
    """A perturbation of a perturbation is independent of it, even with the same seed."""
    depth, inner = 0, spec.mdp
    while isinstance(inner, Perturbed):
        depth, inner = depth + 1, inner.mdp
    key = _STREAM_KEY, depth, stream
    return np.random.default_rng(np.random.SeedSequence(int(spec.seed), spawn_key=key))
