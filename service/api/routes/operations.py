"""Routes for load balancers and monitors. They need no token."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from service.api.context import Service
from service.api.openapi import files, problems
from service.errors import UnavailableError
from service.models import Health, Readiness
from service.store import workers

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def get_health() -> Health:
    """Answers as long as the process lives."""
    return Health(status="ok")


@router.get("/readyz", responses=problems(503))
def get_readiness(service: Service) -> Readiness:
    """Succeeds if the database and the broker answer, and results can be stored."""
    fleet = service.database.ask(workers.fleet)
    service.database.require_room()
    if stuck := fleet.unable_to_store:
        detail = f"{stuck} worker(s) cannot store results; the database's disk may be full"
        raise UnavailableError("database_unavailable", detail)
    service.broker.check()
    return Readiness(database=True, broker=True, workers=fleet.workers)


@router.get("/metrics", response_class=Response, responses=files("The metrics.", "text/plain"))
def get_metrics(request: Request) -> Response:
    """The queue, the workers and this process's requests, for Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)
