"""The linear equations of a Markov chain, solved at a cost that follows its shape.

Where states mix well, iteration is quick and elimination would fill the memory. Where they mix
slowly, they have few neighbours and are cheap to eliminate. A chain may have parts of both sorts,
so whenever iteration stalls, the cheapest states are eliminated and it is tried on the others.
What is small or narrow is factorised.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array, diags_array, eye_array

from qreuse_core.jit import kernel
from qreuse_core.mdps.model import Flags, Floats, Integers

_FEW_STATES = 500
_ROUNDING = 1e-15
# For each try: the entries that eliminating one state may add, and the iterations in which the
# error must then fall tenfold.
_TRIES = (0, 30), (16, 60), (128, 150), (1024, 500)
# A round halves a corridor.
_ROUNDS_A_TRY = 16
# A state that is hardly ever left is kept for the end, where rows can be exchanged.
_LEAST_PIVOT = 1e-8


def solve_linear(matrix: csr_array, right: Floats) -> Floats:
    """The x for which `matrix` x = `right`, to rounding."""
    if not right.any():
        return np.zeros(len(right))
    eliminated, solution = [], None
    for most_fill, iterations in _TRIES:
        for _ in range(_ROUNDS_A_TRY if most_fill else 0):
            if len(right) <= _FEW_STATES or not (gone := _cheapest(matrix, most_fill)).any():
                break
            # x[gone] = constant - weights x[kept], which goes into the other equations.
            pivots, kept = matrix.diagonal()[gone], matrix[~gone]
            weights = diags_array(1 / pivots) @ matrix[gone][:, ~gone]
            constant, entering = right[gone] / pivots, kept[:, gone]
            matrix, right = kept[:, ~gone] - entering @ weights, right[~gone] - entering @ constant
            eliminated.append((gone, constant, weights))
        if len(right) <= _FEW_STATES:
            break
        if (solution := _iterated(matrix, right, iterations)) is not None or _is_narrow(matrix):
            break
    if solution is None:
        solution = _factorised(matrix, right)
    for gone, constant, weights in reversed(eliminated):
        known, solution = solution, np.empty(len(gone))
        solution[~gone], solution[gone] = known, constant - weights @ known
    return solution


def _iterated(matrix: csr_array, right: Floats, iterations: int) -> Floats | None:
    """By BiCGSTAB, begun anew from the true residual for as long as that falls; else None."""
    diagonal = np.abs(matrix.diagonal()).clip(min=_ROUNDING)
    total, sizes = max(abs(matrix.sum()), _ROUNDING), abs(matrix)

    def roughly(residual: Floats) -> Floats:
        """What all states have in common would be the slowest to converge."""
        return np.asarray(residual / diagonal + residual.sum() / total)

    solution, residual, before = np.zeros(len(right)), right, np.inf
    with np.errstate(all="ignore"):
        while (error := np.abs(residual).max()) < before / 10:
            if error <= _ROUNDING * (sizes @ np.abs(solution)).max():
                return solution
            step, before = _bicgstab(matrix, residual / error, roughly, iterations), error
            solution = solution + error * step
            residual = right - matrix @ solution
    return solution if error <= 10 * _ROUNDING * (sizes @ np.abs(solution)).max() < np.inf else None


def _bicgstab(
    matrix: csr_array, right: Floats, roughly: Callable[[Floats], Floats], iterations: int
) -> Floats:
    """Van der Vorst's method. SciPy's waits on BLAS threads, for minutes on a busy machine."""
    dot = partial(np.einsum, "i,i")
    # From 0, it would break down on a right side with few entries.
    solution = roughly(right)
    shadow = residual = direction = right - matrix @ solution
    rho = dot(shadow, residual)
    for _ in range(iterations):
        if not dot(residual, residual) > 1e-18:
            break
        moved = matrix @ (step := roughly(direction))
        alpha = rho / dot(shadow, moved)
        solution, residual = solution + alpha * step, residual - alpha * moved
        smoothed = matrix @ (step := roughly(residual))
        omega = np.nan_to_num(dot(smoothed, residual) / dot(smoothed, smoothed))
        solution, residual = solution + omega * step, residual - omega * smoothed
        before, rho = rho, dot(shadow, residual)
        direction = residual + rho / before * alpha / omega * (direction - omega * moved)
    return solution


def _is_narrow(matrix: csr_array) -> bool:
    """Whether the states line up with links as short as a grid's, so that factors stay sparse."""
    places = sparse.csgraph.reverse_cuthill_mckee(matrix).argsort()
    origins, successors = matrix.nonzero()
    return bool(np.abs(places[origins] - places[successors]).max() <= 3 * np.sqrt(len(places)))


def _factorised(matrix: csr_array, right: Floats) -> Floats:
    """A dense row would fill the factors, so such a matrix is factorised as its transpose."""
    is_turned = np.diff(matrix.indptr).max() > np.bincount(matrix.indices, minlength=1).max()
    columns = (matrix.T if is_turned else matrix).tocsc()
    try:
        factors = sparse.linalg.splu(columns)
    except RuntimeError:  # It is singular in floating point, as some states take for ever to leave.
        factors = sparse.linalg.splu((columns + _ROUNDING * eye_array(len(right))).tocsc())
    return np.asarray(factors.solve(right, "T" if is_turned else "N"), dtype=np.float64)  # type: ignore[call-overload]


def _cheapest(matrix: csr_array, most_fill: int) -> Flags:
    """States to eliminate at once, so no two are linked. One with a dense row is never cheap."""
    states = matrix.shape[0]
    fill = (np.diff(matrix.indptr) - 1) * (np.bincount(matrix.indices, minlength=states) - 1)
    cheap = np.flatnonzero((fill <= most_fill) & (matrix.diagonal() > _LEAST_PIVOT))
    chosen, barred = np.zeros((2, states), dtype=np.bool_)
    order = cheap[fill[cheap].argsort(kind="stable")]
    # One is always left, so that there are equations to solve.
    _choose_unlinked(matrix.indptr, matrix.indices, order[: states - 1], chosen, barred)
    return np.asarray(chosen)


@kernel
def _choose_unlinked(rows: Any, links: Any, order: Integers, chosen: Flags, barred: Flags) -> None:
    for state in order:
        successors = links[rows[state] : rows[state + 1]]
        for successor in successors:
            barred[state] |= chosen[successor]
        chosen[state] = not barred[state]
        for successor in successors:
            barred[successor] |= chosen[state]
