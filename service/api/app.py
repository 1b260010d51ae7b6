"""Putting the API together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline

from service.api import metrics, openapi, problems
from service.api.context import Context, authenticate, refuse_unknown_parameters
from service.api.heavy import Processes, WorkPool
from service.api.origins import SameOriginOnly
from service.api.root_path import UnderRootPath
from service.api.routes import (
    dashboard,
    editor,
    experiments,
    figures,
    kinds,
    mdps,
    operations,
    results,
    submissions,
)


def create_app(context: Context, processes: Processes, *, loopback: bool) -> FastAPI:
    app = FastAPIOffline(
        title="qreuse",
        version=version("qreuse"),
        description=openapi.DESCRIPTION,
        openapi_tags=openapi.TAGS,
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    app.state.pool = WorkPool(processes, context.limits.heavy_bytes)
    app.state.registry = metrics.make_registry(context.database)

    # Routes are tried in order, and one page asks for dozens of these files.
    app.mount("/dashboard", dashboard.Assets(), name="dashboard")
    for resource in submissions, experiments, results, figures, mdps, kinds, editor:
        app.include_router(
            resource.router,
            prefix="/v1",
            dependencies=[Depends(authenticate), Depends(refuse_unknown_parameters)],
            responses=openapi.problems(401, 403, 422, 503),
        )
    app.include_router(operations.router)
    app.include_router(dashboard.router)

    problems.add_handlers(app)
    openapi.complete_document(app)
    if not context.needs_token:
        app.add_middleware(SameOriginOnly, loopback=loopback)
    app.add_middleware(metrics.TimeRequests, registry=app.state.registry)
    if root_path := context.settings.root_path:
        app.add_middleware(UnderRootPath, root=root_path)
    return app
