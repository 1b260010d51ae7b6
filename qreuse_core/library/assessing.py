"""The assessment and the evaluation, in the library."""

from typing import Any

from pydantic import TypeAdapter

from qreuse_core.analysis.reports import Evaluation
from qreuse_core.assessment.evaluating import evaluation
from qreuse_core.assessment.ways import experiment_of, locating
from qreuse_core.files.requests import assessment_document, table_request
from qreuse_core.library.results import Results
from qreuse_core.library.running import run
from qreuse_core.specs.assessment import Assessment
from qreuse_core.specs.errors import parse
from qreuse_core.specs.evaluation import EvaluationSpec

_ASSESSMENT, _EVALUATION = TypeAdapter(Assessment), TypeAdapter(EvaluationSpec)


def assess(
    mdp: object,
    table: object,
    *,
    episodes: int,
    workers: int = 1,
    progress: bool = False,
    **options: Any,
) -> Results:
    """Will this table help on this MDP? The answer is the results' `advice()`.

    `mdp` is a spec, a file or a Gymnasium id. `table` is an array, a dict by state, a file or a
    source. Options are those of `solve`; the table's `action_names`, `state_names` and `costs`; the
    `learner` or its `alpha`, `gamma` and `epsilon`; and an assessment's other fields.
    """
    document = assessment_document(mdp, table, episodes=episodes, **options)
    experiment = experiment_of(parse(_ASSESSMENT, document))
    with locating():
        return run(experiment, workers=workers, progress=progress)


def evaluate(mdp: object, table: object, **options: Any) -> Evaluation:
    """What a table's greedy policy, or a policy, earns on this MDP without learning.

    The arguments are as for `assess`, without those of the learner.
    """
    return evaluation(parse(_EVALUATION, table_request(mdp, table, **options)))
