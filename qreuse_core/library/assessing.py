"""The assessment, in the library."""

from typing import Any

from pydantic import TypeAdapter

from qreuse_core.files.requests import assessment_document
from qreuse_core.library.results import Results
from qreuse_core.library.running import run
from qreuse_core.specs.assessment import Assessment
from qreuse_core.specs.errors import SpecError, parse

_ASSESSMENT = TypeAdapter(Assessment)


def assess(
    mdp: object,
    table: object,
    *,
    episodes: int,
    workers: int = 1,
    progress: bool = False,
    **options: Any,
) -> Results:
    """Will this table help on this MDP? The answer is the results' `comparison().conclusion`.

    `mdp` is a spec, a file or a Gymnasium id. `table` is an array, a dict by state, a file or a
    source. Options are those of `solve`; the table's `action_names`, `state_names` and `costs`; the
    `learner` or its `alpha`, `gamma` and `epsilon`; and an assessment's other fields.
    """
    document = assessment_document(mdp, table, episodes=episodes, **options)
    experiment = parse(_ASSESSMENT, document).experiment()
    try:
        return run(experiment, workers=workers, progress=progress)
    except SpecError as error:
        raise Assessment.locate(error) from None
