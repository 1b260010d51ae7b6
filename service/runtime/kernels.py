"""Compiling kernels before an experiment needs them."""

import os

import qreuse_core


def compile_usual(niceness: int = 0) -> None:
    """The solver and the usual learners. Those that are cached are only loaded."""
    os.nice(niceness)
    usual = [{"kind": "q_learning"}, {"kind": "ucb_h"}]
    mdp = {"kind": "chain", "horizon": 2}
    qreuse_core.run({"mdp": mdp, "algorithms": usual, "episodes": 1, "seeds": 1})
