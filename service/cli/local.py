"""Answering a question that stores nothing, in this process, which spares a service's start."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from qreuse_core.analysis.reports import Evaluation, Solution
from qreuse_core.assessment.evaluating import evaluation
from qreuse_core.experiment.limits import Guard, guarded_outline
from qreuse_core.files.requests import table_request
from qreuse_core.library import solving
from qreuse_core.specs.errors import parse
from qreuse_core.specs.evaluation import EvaluationSpec


class LocalClient:
    """Its methods are the client's. The guard holds an MDP to a service's sizes."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    def evaluate(self, mdp: object, table: object, **options: Any) -> Evaluation:
        request = table_request(mdp, table, **options)
        return evaluation(parse(TypeAdapter(EvaluationSpec), request), self._guard)

    def solve(self, document: object) -> Solution:
        spec = solving.resolved(document)
        guarded_outline(spec, self._guard)
        return solving.solution(spec)

    def plot_mdp(self, document: object, file: Path, **options: Any) -> None:
        from qreuse_core.figures.canvas import image

        image_format: Any = file.suffix.removeprefix(".").lower()
        file.write_bytes(image(solving.plot_mdp(document, **options), image_format))
