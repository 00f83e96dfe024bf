"""What a route takes, read from the OpenAPI document, so that an error can say what to send."""

from fastapi import Request
from starlette.routing import compile_path

from loom.core.errors import UsageError
from loom.web.guard import PLUGIN_PATHS
from loom.web.replies import Json


def operations_at(request: Request) -> dict[str, Json]:
    """By method."""
    paths: dict[str, dict[str, Json]] = request.app.openapi()["paths"]
    return next((each for path, each in paths.items() if compile_path(path)[0].match(request.scope["path"])), {})


def require_known_query(request: Request) -> None:
    """Or `?dry=1` on a route that has no dry run would do the real thing."""
    if request.query_params and request.scope["path"] not in PLUGIN_PATHS:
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
    return [each["name"] + "?" * (not each["required"]) for each in in_query]


def _shape(schema: Json, schemas: Json) -> str:
    """Such as `{question, history?: [{question, answer}]}`. A plain value has none."""
    schema = schema.get("anyOf", [schema])[0]
    schema = schemas.get(schema.get("$ref", "").rpartition("/")[2], schema)
    if "items" in schema:
        return f"[{_shape(schema['items'], schemas) or '…'}]"
    fields = [
        ": ".join(filter(None, [name + "?" * (name not in schema.get("required", ())), _shape(field, schemas)]))
        for name, field in schema.get("properties", {}).items()
    ]
    return f"{{{', '.join(fields)}}}" if fields else ""
