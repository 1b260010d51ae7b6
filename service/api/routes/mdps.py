"""Solving an MDP, and importing one from a file."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from qreuse_core.analysis.reports import Solution
from qreuse_core.files.transitions import Transitions, read_transitions
from qreuse_core.library.solving import resolved, solution
from qreuse_core.specs.base import LARGEST_INTEGER
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdps import Sparse
from service.api.admission import admit_mdp
from service.api.context import Service
from service.api.heavy import Body, Download, heavy
from service.api.openapi import MDP_EXAMPLES, csv_body, json_body, problems

router = APIRouter(prefix="/mdps", tags=["mdps"], responses=problems(413))


@router.post("/solve", openapi_extra=json_body("MdpSpec", MDP_EXAMPLES))
@heavy
def solve_mdp(service: Service, body: Body) -> Solution:
    """An MDP's optimal values."""
    spec = resolved(body.json())
    outline = admit_mdp(spec, service.limits)
    numbers = outline.cells + (outline.layers + (not outline.continuing)) * outline.states
    way_out = "use a smaller MDP; an experiment's summary has the start value"
    service.limits.enforce("answer_numbers", numbers, "numbers in the answer", way_out)
    return solution(spec)


@router.post("/import", response_model=Sparse | Logged, openapi_extra=csv_body())
@heavy
def import_mdp(
    service: Service,
    body: Body,
    horizon: Annotated[
        int | None,
        Query(
            ge=1,
            le=LARGEST_INTEGER,
            description="Steps an episode.",
            # Swagger UI fills its form from these, and not from the schema's examples.
            openapi_examples={"short": {"summary": "Ten steps", "value": 10}},
        ),
    ] = None,
    first_id: Annotated[
        int | None,
        Query(ge=0, le=1, description="1 if ids count from 1, as in R, Julia and MATLAB."),
    ] = None,
) -> Download:
    """Turn a CSV of transitions, or Gymnasium's `P` as JSON, into an MDP.

    The columns are `state, action, next_state` and optionally `probability`, `reward` or `cost`,
    and `terminal`, or CRAAM's `idstatefrom, idaction, idstateto, probability, reward`. States and
    actions are ids or names. Without probabilities, the file is a log of what happened.
    """
    read = read_transitions(body.read(), first_id=first_id)
    outline = read.outline(horizon or 1)
    service.limits.guard("horizon", outline.horizon, "horizon")
    service.limits.guard("cells", outline.cells)
    service.limits.guard("transitions", outline.nonzeros)
    return Download(partial(_encoded, read, horizon), "application/json")


def _encoded(read: Transitions, horizon: int | None) -> Iterator[bytes]:
    return map(str.encode, read.json(horizon))
