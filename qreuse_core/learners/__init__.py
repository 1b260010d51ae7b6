"""The learners, by the type of their spec."""

from qreuse_core.learners import bernstein, epsilon_greedy, hoeffding, psrl, ucbvi
from qreuse_core.learners.base import Learner
from qreuse_core.specs import algorithms

LEARNERS: dict[type[algorithms.Algorithm], type[Learner]] = {
    algorithms.UcbH: hoeffding.UcbHLearner,
    algorithms.MaxOptimal: hoeffding.MaxOptimalLearner,
    algorithms.UcbB: bernstein.UcbBLearner,
    algorithms.EpsilonGreedy: epsilon_greedy.EpsilonGreedyLearner,
    algorithms.Ucbvi: ucbvi.UcbviLearner,
    algorithms.Psrl: psrl.PsrlLearner,
}
