"""Solving the MDP that a user gives."""

from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from pydantic import TypeAdapter

from qreuse_core.analysis.options import among, checked
from qreuse_core.analysis.reports import Solution
from qreuse_core.experiment.tasks import written_out
from qreuse_core.figures.options import FrameOptions, Step
from qreuse_core.files.requests import MdpOptions, mdp_document
from qreuse_core.mdps import solver
from qreuse_core.mdps.building import build
from qreuse_core.specs.errors import parse
from qreuse_core.specs.mdps import BaseMdp, MdpSpec

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ALL_ALIKE = (
    "Every policy earns the same, so every regret is 0: no choice that can be met from the start "
    "changes the return. Check `start`, `horizon` and the rewards."
)

_MDP: TypeAdapter[BaseMdp] = TypeAdapter(MdpSpec)


class _PlotOptions(MdpOptions, FrameOptions, total=False):
    pass


def solve(mdp: object, **options: Unpack[MdpOptions]) -> Solution:
    """The optimal values of an MDP: a spec, a file, or a Gymnasium id."""
    return solution(resolved(mdp_document(mdp, **options)))


@checked
def plot_mdp(
    mdp: object, ax: "Axes | None" = None, *, step: Step = 0, **options: Unpack[_PlotOptions]
) -> Any:
    """Draw an MDP's V* and optimal actions. Returns the new figure, or `ax`."""
    figure = drawing(resolved(mdp_document(mdp, **among(MdpOptions, options))), step, options, ax)
    return ax or figure


def resolved(document: object) -> BaseMdp:
    """With what a plugin stands for written out. It reads no file."""
    return written_out(parse(_MDP, document))


def solution(spec: BaseMdp) -> Solution:
    solved = solver.solve(build(spec))
    outline, gaps = solved.mdp.outline, solved.gaps[solved.gaps > 0]
    if not solved.choices_matter:
        outline = outline.noting(ALL_ALIKE)
    q, v = (outline.sign * values + 0.0 for values in (solved.q, solved.v))
    available, start = solved.mdp.available, solved.mdp.start[: outline.own_states]
    start_value, gain = outline.sign * solved.start_value + 0.0, solved.gain
    # The lists of a large MDP take as much memory as its transitions, so those go first.
    del solved
    q = np.where(available, q, None)  # type: ignore[call-overload]
    return Solution.model_construct(
        states=outline.states,
        actions=outline.actions,
        horizon=outline.horizon,
        discount=outline.discount,
        continuing=outline.continuing,
        costs=outline.costs,
        start=start.tolist(),
        start_value=start_value,
        gain=gain and outline.sign * gain,
        v=(v[0] if outline.continuing else v).tolist(),
        q=(q[0] if outline.continuing else q).tolist(),
        min_gap=float(gaps.min()) if gaps.size else None,
        notes=list(outline.notes),
        state_names=list(outline.state_names) or None,
        action_names=list(outline.action_names) or None,
    )


def drawing(spec: BaseMdp, step: int, frame: FrameOptions, ax: "Axes | None" = None) -> Any:
    from qreuse_core.figures.arm_tables import check_step
    from qreuse_core.figures.maps import draw_solution

    mdp = build(spec)
    check_step(step, mdp.outline)
    return draw_solution(solver.solve(mdp), step, frame, ax)
