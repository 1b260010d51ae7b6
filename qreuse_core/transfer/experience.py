"""Reusing a model: another MDP as what a planner has already seen."""

import numpy as np
from scipy.sparse import csr_array

from qreuse_core.engine.learner import PastExperience
from qreuse_core.mdps.model import Mdp, Outline


def past_experience(source: Mdp, samples: int, target: Outline) -> PastExperience:
    dynamics, pairs = source.dynamics, target.states * target.actions
    entries = dynamics.probabilities, dynamics.successors, dynamics.offsets
    matrix = csr_array(entries, shape=(len(dynamics.offsets) - 1, target.states), copy=True)
    # Where rewards are drawn, several outcomes may share a successor.
    matrix.sum_duplicates()
    steps = [matrix[first : first + pairs] for first in range(0, matrix.shape[0], pairs)]
    rewards = (source.rewards.reshape(-1, pairs) - target.scale.low) / target.scale.span
    return PastExperience(samples, steps, np.clip(rewards, 0, 1) * source.available.ravel())
