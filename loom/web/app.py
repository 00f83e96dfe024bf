"""The ASGI app: the gate, the routes and the page."""

from collections.abc import Callable
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.routing import Route, compile_path

import loom
from loom.vault.vault import Vault
from loom.web import activity, asking, changes, decisions, documents, insights, schemas, state, tools
from loom.web.gate import Gate
from loom.web.replies import Error, Reply, error_reply

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PARTS = (state, decisions, activity, changes, asking, documents, insights, tools, schemas)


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
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for the document; the gate does the checking
        responses={"4XX": {"model": Error}, "5XX": {"model": Error}},
        exception_handlers={HTTPException: _as_error, RequestValidationError: _as_error},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.on_queued = on_queued
    app.add_middleware(Gate, open_vault=open_vault, warn=warn)
    for part in PARTS:
        app.include_router(part.router, prefix="/api", tags=[part.__name__.rpartition(".")[2]])
    files = {f"/{file.relative_to(PAGE)}": file for file in PAGE.rglob("*") if file.suffix in TYPES}
    app.router.routes.extend(_route_to(*each) for each in {"/": PAGE / "index.html", **files}.items())
    return app


def _route_to(path: str, file: Path) -> Route:
    """Each of the page's files has a route of its own, so no request's path is ever looked up on disk."""
    return Route(path, lambda request: FileResponse(file, media_type=TYPES[file.suffix]))


async def _as_error(request: Request, error: Exception) -> Response:
    reply = error_reply(error)
    if reply.status_code == 405:  # the router names the methods of only the first route that fits
        for template, methods in request.app.openapi()["paths"].items():
            if compile_path(template)[0].match(request.scope["path"]):
                reply.headers["Allow"] = ", ".join(methods).upper()
                break
    return reply
