"""Checks of a request and its reply against a service's published spec.

Each gives a list of what is wrong, which is empty where the specs are absent.
"""

import json
import re
from functools import cache

from jsonschema import Draft202012Validator

from tests.support.sandbox import SHARED_DATA

SPECS = SHARED_DATA.parent / "reference" / "specs"
_TELEGRAM_TYPES = {"Integer": "integer", "Float": "number", "String": "string", "Boolean": "boolean"}


@cache
def load(name):
    file = SPECS / name
    return json.loads(file.read_bytes(), object_hook=_with_null) if file.exists() else None


def openapi_violations(name, request, reply, *, prefix="", body=None):
    """`name` is the spec's file. `prefix` is the part of the path that it leaves out; `body` stands in for a form.

    A reply whose status the spec does not describe passes, since few specs list their errors.
    """
    if not (spec := load(name)):
        return []
    method = request.method.lower()
    template, in_path = _route(spec, method, request.path.removeprefix(prefix))
    if not template:
        return [f"{request.method} {request.path} is not in the spec"]
    place = ("paths", template, method)
    found = _parameter_violations(name, place, {"path": in_path, "query": request.query})
    if body is None and request.body and "json" in request.headers.get("Content-Type", ""):
        body = request.json()
    if body is not None:
        found += _body_violations(name, (*place, "requestBody"), body, "request")
    elif _at(spec, (*place, "requestBody")).get("required"):
        found.append("the request has no JSON body")
    replies = _at(spec, (*place, "responses"))
    status = next((key for key in (str(reply.status), f"{reply.status // 100}XX") if key in replies), None)
    if status and not isinstance(reply.body, bytes):
        found += _body_violations(name, (*place, "responses", status), reply.body, "reply")
    return [f"{request.method} {template}: {problem}" for problem in found]


def telegram_violations(method, arguments, reply):
    if not (spec := load("telegram.json")):
        return []
    if method not in spec["methods"]:
        return [f"{method} is not in the spec"]
    takes, gives, explains = _telegram_validators(method)
    found = _problems(takes, arguments, "request")
    if reply.body["ok"]:
        found += _problems(gives, reply.body["result"], "reply")
    else:
        found += _problems(explains, reply.body.get("parameters", {}), "reply")
    return [f"{method}: {problem}" for problem in found]


def _with_null(schema):
    """OpenAPI 3.0's `nullable`, which JSON Schema does not know."""
    if schema.get("nullable") is True and isinstance(schema.get("type"), str):
        return schema | {"type": [schema["type"], "null"]}
    return schema


def _route(spec, method, path):
    for template in sorted(spec["paths"], key=lambda template: template.count("{")):
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template)
        if method in spec["paths"][template] and (found := re.fullmatch(pattern, path)):
            return template, found.groupdict()
    return None, {}


def _parameter_violations(name, place, given):
    spec, found, known = load(name), [], set()
    for owner in (place[:-1], place):
        for number, parameter in enumerate(_at(spec, owner).get("parameters", [])):
            key, values = parameter["name"], given.get(parameter["in"])
            known.add(key)
            if values and key in values:
                validator = _validator(name, (*owner, "parameters", number, "schema"))
                if not validator.is_valid(values[key]):
                    found += _problems(validator, _typed(values[key]), key)
            elif values is not None and parameter.get("required"):
                found.append(f"{key} is missing")
    return found + [f"{key} is not a parameter" for key in given["query"].keys() - known]


def _typed(text):
    try:
        return json.loads(text)
    except ValueError:
        return text


def _body_violations(name, place, body, label):
    spec = load(name)
    if reference := _at(spec, place).get("$ref"):
        place = tuple(reference.split("/")[1:])
    place = (*place, "content", "application/json", "schema")
    return _problems(_validator(name, place), body, label)


def _at(spec, place):
    for key in place:
        spec = spec[key] if isinstance(key, int) else spec.get(key, {})
    return spec


@cache
def _validator(name, place):
    spec = load(name)
    return Draft202012Validator({"components": spec["components"], **_at(spec, place)})


def _problems(validator, value, label):
    return [f"{label} {error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


@cache
def _telegram_validators(method):
    spec = load("telegram.json")

    def of_type(name):
        if name.startswith("Array of "):
            return {"type": "array", "items": of_type(name.removeprefix("Array of "))}
        if name in spec["types"]:
            return {"$ref": f"#/$defs/{name}"}
        return {"type": _TELEGRAM_TYPES.get(name, "object")}

    def of_types(names):
        return of_type(names[0]) if len(names) == 1 else {"anyOf": [of_type(name) for name in names]}

    def of_fields(entry):
        fields = entry.get("fields", [])
        return {
            "type": "object",
            "properties": {field["name"]: of_types(field["types"]) for field in fields},
            "required": [field["name"] for field in fields if field["required"]],
            "additionalProperties": False,
        }

    types, entry = {name: of_fields(entry) for name, entry in spec["types"].items()}, spec["methods"][method]
    schemas = of_fields(entry), of_types(entry["returns"]), of_type("ResponseParameters")
    return [Draft202012Validator({"$defs": types, **schema}) for schema in schemas]
