"""How a caller limits what checking and running an experiment may cost."""

from typing import Protocol

from qreuse_core.mdps.building import outline_of
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.mdps import BaseMdp


class Guard(Protocol):
    """Is told each need before it is incurred, and may refuse it by raising `SpecError`."""

    def __call__(self, need: str, amount: float, *path: str | int) -> None: ...


def allow_all(need: str, amount: float, *path: str | int) -> None:
    pass


def guarded_outline(mdp: BaseMdp, guard: Guard, *, drawn: bool = False) -> Outline:
    outline = outline_of(mdp, drawn=drawn)
    guard("horizon", outline.horizon, "horizon")
    guard("cells", outline.cells)
    guard("transitions", outline.nonzeros)
    return outline
