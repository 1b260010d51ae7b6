"""Answering a question that stores nothing, in this process, which spares a service's start."""

from collections.abc import Callable
from contextvars import copy_context
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from qreuse_core.analysis.reports import Evaluation, Solution
from qreuse_core.assessment.evaluating import evaluation
from qreuse_core.experiment.resolving import Resolver
from qreuse_core.experiment.tasks import Guard, guarded_outline
from qreuse_core.files.requests import table_request
from qreuse_core.jit import interpreting
from qreuse_core.library import solving
from qreuse_core.mdps.model import Outline
from qreuse_core.specs.assessment import EvaluationSpec
from qreuse_core.specs.errors import parse, under

Answer = TypeVar("Answer")
# Python makes a few passes over so many terms in less time than numba takes to load.
_FEW_BACKUPS = 50_000


class LocalClient(NamedTuple):
    """Its methods are the client's. The guard holds an MDP to a service's sizes."""

    guard: Guard

    def evaluate(self, mdp: object, table: object, **options: Any) -> Evaluation:
        asked = parse(EvaluationSpec, table_request(mdp, table, **options))
        with under("mdp"):
            task = Resolver(self.guard).mdps(asked.mdp, drawn=False)[0].outline
        return _soonest(task, lambda: evaluation(asked, self.guard))

    def solve(self, document: object) -> Solution:
        spec = solving.resolved(document)
        return _soonest(guarded_outline(spec, self.guard), lambda: solving.solution(spec))

    def plot_mdp(self, document: object, file: Path, **options: Any) -> None:
        from qreuse_core.figures.canvas import image

        image_format: Any = file.suffix.removeprefix(".").lower()
        file.write_bytes(image(solving.plot_mdp(document, **options), image_format))


def _soonest(task: Outline, work: Callable[[], Answer]) -> Answer:
    """A continuing task and a log take hundreds of passes."""
    is_brief = task.backups <= _FEW_BACKUPS and not (task.continuing or task.estimated)
    (context := copy_context()).run(interpreting.set, is_brief)
    return context.run(work)
