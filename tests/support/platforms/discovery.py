"""Checks of a request and its reply against one of Google's discovery documents. None where it is absent."""

import re
from functools import cache

from jsonschema import Draft202012Validator

from tests.support.chat.specs import load


def discovery_violations(name, request, reply, *, prefix):
    if not (spec := load(name)):
        return []
    path = request.path.removeprefix(prefix)
    for method in (method for resource in spec["resources"].values() for method in resource["methods"].values()):
        if method["httpMethod"] == request.method and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", method["path"]), path):
            break
    else:
        return [f"{request.method} {path} is not in the document"]
    known = method.get("parameters", {})
    found = [f"{key}={value}" for key, value in request.query.items() if not _fits(known.get(key), value)]
    bodies = {
        "request": request.json() if request.body else None,
        "response": reply.body if reply.status == 200 else None,
    }
    for side, body in bodies.items():
        if body is not None:
            found += [error.message[:200] for error in _validator(name, method[side]["$ref"]).iter_errors(body)]
    return [f"{method['id']}: {problem}" for problem in found]


def _fits(parameter, value):
    if not parameter:
        return False
    pattern = {"boolean": "true|false", "integer": r"\d+"}.get(parameter["type"], ".+")
    if parameter.get("format") == "date-time":
        pattern = r"[\d-]{10}T[\d:.]+(Z|[+-]\d\d:\d\d)"
    return re.fullmatch(pattern, value) and value in parameter.get("enum", [value])


@cache
def _validator(name, schema):
    schemas = {key: _strict(value) for key, value in load(name)["schemas"].items()}
    return Draft202012Validator({"$defs": schemas, "$ref": f"#/$defs/{schema}"})


def _strict(schema):
    if "$ref" in schema:
        return {"$ref": f"#/$defs/{schema['$ref']}"}
    if "properties" in schema:
        properties = {key: _strict(value) for key, value in schema["properties"].items()}
        return {"type": "object", "properties": properties, "additionalProperties": False}
    inner = {key: _strict(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    return inner if schema["type"] == "any" else inner | {"type": schema["type"]}
