"""The ASGI app: the gate, the routes and the page."""

from collections.abc import Callable
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.routing import Route

import loom
from loom.core.errors import UsageError
from loom.vault.vault import Vault
from loom.web import activity, asking, changes, decisions, documents, schemas, state, tools
from loom.web.guard import Guard
from loom.web.replies import Error, Reply, error_reply
from loom.web.routes import declared_routes
from loom.web.usage import operations_at, require_known_query, what_it_takes

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PARTS = (state, decisions, activity, changes, asking, documents, tools, schemas)


def make_app(
    open_vault: Callable[[], Vault], warn: Callable[[str], None], on_queued: Callable[[], None] = lambda: None
) -> FastAPI:
    """`open_vault` is called for each request. `on_queued` hears that there may be a task to work off."""
    app = FastAPI(
        title="Loom",
        version=loom.__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Reply,
        # The bearer is for the document; the gate does the checking.
        dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(require_known_query)],
        responses={"4XX": {"model": Error}, "5XX": {"model": Error}},
        exception_handlers={HTTPException: _as_error, RequestValidationError: _as_error},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.on_queued = on_queued
    app.add_middleware(Guard, open_vault=open_vault, warn=warn)
    for part in PARTS:
        app.include_router(part.router, prefix="/api", tags=[part.__name__.rpartition(".")[2]])
    app.include_router(declared_routes(), prefix="/api")
    files = {f"/{file.relative_to(PAGE)}": file for file in PAGE.rglob("*") if file.suffix in TYPES}
    app.router.routes.extend(_route_to(*each) for each in {"/": PAGE / "index.html", **files}.items())
    return app


def _route_to(path: str, file: Path) -> Route:
    """Each of the page's files has a route of its own, so no request's path is ever looked up on disk."""
    return Route(path, lambda request: FileResponse(file, media_type=TYPES[file.suffix]))


async def _as_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))[:80]}: {each['msg']}" for each in error.errors()[:5])
        error = UsageError(f"Bad request ({faults}). {what_it_takes(request)}")
    reply = error_reply(error)
    if reply.status_code == 405 and (methods := operations_at(request)):  # the router names only the first route's
        reply.headers["Allow"] = ", ".join(methods).upper()
    return reply
