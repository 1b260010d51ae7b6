"""The assessment and the evaluation, in the library."""

from typing import Any

from qreuse_core.analysis.reports import Evaluation
from qreuse_core.assessment.evaluating import evaluation
from qreuse_core.assessment.ways import experiment_of, locating
from qreuse_core.files.requests import assessment_document, simulator_request, table_request
from qreuse_core.library.running import run
from qreuse_core.simulators.judging import Judge, Way
from qreuse_core.simulators.loading import is_simulator
from qreuse_core.specs.assessment import Assessment, EvaluationSpec
from qreuse_core.specs.errors import parse
from qreuse_core.specs.simulation import Assessing, Judging


def assess(mdp: object, table: object, *, episodes: int, **options: Any) -> Any:
    """Will this table help on this task? The answer is the results' `advice()`.

    `mdp` is a spec, a file, a Gymnasium id or a simulator. `table` is an array, a dict by state, a
    file or a source. Options are those of `solve` and `run`; the table's `action_names`,
    `state_names` and `costs`; the `learner` or its `alpha`, `gamma` and `epsilon`; a simulator's
    `state`; and an assessment's other fields.
    """
    if is_simulator(mdp, options.get("state")):
        from qreuse_core.library.simulated import SimulatedResults

        asked = simulator_request(Assessing, options | {"episodes": episodes})
        return SimulatedResults(Judge(mdp, table, asked), asked)
    running = {name: options.pop(name) for name in options.keys() & {"workers", "progress"}}
    document = assessment_document(mdp, table, episodes=episodes, **options)
    experiment = experiment_of(parse(Assessment, document))
    with locating():
        return run(experiment, **running)


def evaluate(mdp: object, table: object, **options: Any) -> Evaluation:
    """What a table's greedy policy, or a policy, earns on this task without learning.

    The arguments are as for `assess`, without the learner's. A simulator is played for `episodes`.
    """
    if is_simulator(mdp, options.get("state")):
        asked = simulator_request(Judging, options)
        return Judge(mdp, table, asked).evaluation(Way(), asked.episodes)
    return evaluation(parse(EvaluationSpec, table_request(mdp, table, **options)))
