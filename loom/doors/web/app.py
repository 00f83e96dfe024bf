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
from loom.core.errors import UsageError
from loom.core.result import Json
from loom.doors.web.errors import Error, RedactedResponse, error_reply
from loom.doors.web.guard import Guard, plugin_paths
from loom.doors.web.routes import all_routes
from loom.vault.vault import Vault

PAGE = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def make_app(
    open_vault: Callable[[], Vault], warn: Callable[[str], None], on_queued: Callable[[], None] = lambda: None
) -> FastAPI:
    """Make the app. `open_vault` is called for each request. `on_queued` hears that there may be a task to work off."""
    app = FastAPI(
        title="Loom",
        version=loom.__version__,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both viewers load scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=RedactedResponse,
        # The bearer is for the document; the gate does the checking.
        dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(require_known_query)],
        responses={"4XX": {"model": Error}, "5XX": {"model": Error}},
        exception_handlers={HTTPException: _as_error, RequestValidationError: _as_error},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.on_queued = on_queued
    app.add_middleware(Guard, open_vault=open_vault, warn=warn)
    app.include_router(all_routes(), prefix="/api")
    files = {f"/{file.relative_to(PAGE)}": file for file in PAGE.rglob("*") if file.suffix in TYPES}
    app.router.routes.extend(_route_to(*each) for each in {"/": PAGE / "index.html", **files}.items())
    app.openapi()  # now, since FastAPI fails if two threads make it at once, as a page's first requests would
    return app


def _route_to(path: str, file: Path) -> Route:
    """Give one of the page's files a route of its own, so no request's path is ever looked up on disk."""
    return Route(path, lambda request: FileResponse(file, media_type=TYPES[file.suffix]))


async def _as_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = "; ".join(f"{'.'.join(map(str, each['loc']))[:80]}: {each['msg']}" for each in error.errors()[:5])
        error = UsageError(f"Bad request ({faults}). {what_it_takes(request)}")
    reply = error_reply(error)
    if reply.status_code == 405 and (methods := operations_at(request)):  # the router names only the first route's
        reply.headers["Allow"] = ", ".join(sorted(methods)).upper()
    return reply


def operations_at(request: Request) -> dict[str, Json]:
    """Look up what the OpenAPI document says of a path, by method."""
    paths: dict[str, dict[str, Json]] = request.app.openapi()["paths"]
    return next((each for path, each in paths.items() if compile_path(path)[0].match(request.scope["path"])), {})


def require_known_query(request: Request) -> None:
    """Refuse an unknown name in the query, or `?dry=1` on a route that has no dry run would do the real thing."""
    if request.query_params and request.scope["path"] not in plugin_paths():
        known = [name.removesuffix("?") for name in _query_names(_operation(request))]
        if unknown := [name for name in request.query_params if name not in known]:
            raise UsageError(f"This route has no {unknown[0][:80]!r} in its query. {what_it_takes(request)}")


def what_it_takes(request: Request) -> str:
    operation, schemas = _operation(request), request.app.openapi()["components"]["schemas"]
    parts = [f"in the query: {', '.join(names)}"] if (names := _query_names(operation)) else []
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        parts.append(f"a body with Content-Type {media_type}: {_shape(content['schema'], schemas) or '{…}'}")
    return f"It takes {'; and '.join(parts) or 'no query and no body'}. /api/openapi.json has the details."


def _operation(request: Request) -> Json:
    return operations_at(request).get(request.method.lower(), {})


def _query_names(operation: Json) -> list[str]:
    in_query = (each for each in operation.get("parameters", ()) if each["in"] == "query")
    return [each["name"] if each["required"] else f"{each['name']}?" for each in in_query]


def _shape(schema: Json, schemas: Json) -> str:
    """Sketch a body, such as `{question, history?: [{question, answer}]}`. A plain value has none."""
    schema = schema.get("anyOf", [schema])[0]
    schema = schemas.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if "items" in schema:
        return f"[{_shape(schema['items'], schemas) or '…'}]"
    fields = [
        ": ".join(filter(None, [name if name in schema.get("required", ()) else f"{name}?", _shape(field, schemas)]))
        for name, field in schema.get("properties", {}).items()
    ]
    return f"{{{', '.join(fields)}}}" if fields else ""
