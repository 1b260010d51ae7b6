"""Solving an MDP, and importing an MDP or a table from a file."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Unpack

from fastapi import APIRouter, Query, Response

from qreuse_core.analysis.reports import Solution
from qreuse_core.experiment.tasks import guarded_outline
from qreuse_core.figures.options import FrameOptions, Step
from qreuse_core.files.tables import read_table
from qreuse_core.files.transitions import Transitions, read_transitions
from qreuse_core.library.solving import drawing, resolved, solution
from qreuse_core.specs.assessment import PolicySource
from qreuse_core.specs.base import LARGEST_INTEGER
from qreuse_core.specs.logs import Logged
from qreuse_core.specs.mdps import Sparse
from qreuse_core.specs.sources import TableSource
from service.api.context import Service
from service.api.heavy import Body, Download, heavy
from service.api.openapi import file_body, json_body, problems
from service.api.routes.figures import FIGURE, Format, as_image

router = APIRouter(tags=["mdps"], responses=problems(413))

_CHAIN = {"kind": "chain", "states": 3, "horizon": 3}
_LAKE = {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 20}
_MDP = json_body("MdpSpec", {"chain": {"value": _CHAIN}, "lake": {"value": _LAKE}})
_TRANSITIONS = "state,action,next_state,probability,reward\n0,0,0,1,0\n0,1,1,1,0\n1,0,1,1,1\n"
_TABLE = "0.2,0.9\n0.4,1.0\n"


@router.post("/mdps/solve", openapi_extra=_MDP)
@heavy
def solve_mdp(service: Service, body: Body) -> Solution:
    """An MDP's optimal values."""
    spec = resolved(body.json())
    outline = guarded_outline(spec, service.limits.guard)
    numbers = outline.cells + (outline.layers + (not outline.continuing)) * outline.states
    service.limits.guard("answer_numbers", numbers)
    return solution(spec)


@router.post("/mdps/plot", response_class=Response, responses=FIGURE, openapi_extra=_MDP)
@heavy
def plot_mdp(
    service: Service,
    body: Body,
    format: Format = "png",
    step: Step = 0,
    **frame: Unpack[FrameOptions],
) -> Response:
    """An MDP with its optimal values and actions: on its grid, or as states by actions."""
    spec = resolved(body.json())
    guarded_outline(spec, service.limits.guard)
    return as_image(drawing(spec, step, frame), format)


@router.post("/mdps/import", response_model=Sparse | Logged, openapi_extra=file_body(_TRANSITIONS))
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


@router.post(
    "/tables/import", response_model=TableSource | PolicySource, openapi_extra=file_body(_TABLE)
)
@heavy
def import_table(service: Service, body: Body) -> object:
    """Turn a saved Q table into a `table` source, or a saved policy into a `policy` one.

    The body is CSV (bare numbers, or with a header and an index column), NumPy's `.npy` or
    `.npz`, or JSON (lists, or an object by state). Its media type is not read. A pickle is
    refused. The `form` in the answer lets what is saved for the table look the same.
    """
    return read_table(body.read(), most_cells=service.limits.answer_numbers)


def _encoded(read: Transitions, horizon: int | None) -> Iterator[bytes]:
    return map(str.encode, read.json(horizon))
