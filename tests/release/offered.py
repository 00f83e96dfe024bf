"""What Loom offers, as facts that are read from its own definitions. A fact is a name and what it takes or gives."""

import argparse
import dataclasses
import inspect
import re
import tomllib
import typing

import loom
from loom.agent import tool as catalogue
from loom.core.settings.fields import Settings, all_fields
from loom.doors.commands import EVERYWHERE, Parser, tree
from tests.release.snapshot import REQUIRED
from tests.support.sandbox import CHECKOUT
from tests.support.switches import SWITCHES


def commands():
    facts = {"loom": set()} | dict(_declared_arguments("loom", tree()))
    for command in tree().actions.values():
        facts |= _declared(command)
    return facts


def _declared(command):
    """An action that is spelt as a flag counts as a flag of its command, which takes the action's first argument."""
    facts = {command.name: set()}
    for word, action in command.actions.items():
        if word.startswith("--"):
            own = dict(_declared_arguments(command.name, action, but=("-h", *EVERYWHERE)))
            first = own.pop(f"{command.name} > <1>", {"flag"})
            facts |= {name: takes - {REQUIRED} for name, takes in {f"{command.name} > {word}": first, **own}.items()}
        else:
            facts |= _declared(action)
    if command.op and not command.default:
        facts |= _declared_arguments(command.name, command, but=("-h", *EVERYWHERE))
    return facts


def _declared_arguments(typed, command, but=()):
    parser, position = Parser(command), 0
    numbers = {each.name for each in parser.parameters if {int, float} & set(each.kinds)}
    texts = {each.name for each in parser.parameters if str in each.kinds}
    for argument in parser._actions:
        position += not argument.option_strings
        takes = _argument(argument)
        if argument.dest in numbers:
            takes = takes | {"number"} if argument.dest in texts else takes - {"string"} | {"number"}
        for flag in argument.option_strings or [f"<{position}>"]:
            if flag not in but:
                yield f"{typed} > {flag}", takes


def _argument(argument):
    shown = re.fullmatch(r"\{(.*)\}", str(argument.metavar))  # as in `loom jobs {add,list}`
    choices = argument.choices or (shown[1].split(",") if shown else ())
    kind = "flag" if argument.nargs == 0 else "string"
    takes = _one_of(choices) or {kind}
    if argument.nargs in ("*", "+") or isinstance(argument, argparse._AppendAction):
        takes.add("many")
    return takes | _required_if(argument.required and argument.nargs not in ("*", "?"))


def scripts():
    return {name: set() for name in tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["scripts"]}


def settings():
    return {field.variable: _setting(field) for field in all_fields().values()}


def _setting(field):
    choices = (
        inspect.getclosurevars(field.parse).nonlocals.get("choices", ()) if inspect.isfunction(field.parse) else ()
    )
    return (_one_of(choices) or {type(field.parse(field.default)).__name__}) | ({"secret"} if field.secret else set())


def python():
    from loom.doors.api import OpenVault

    facts = {f"loom.{name}": set() for name in loom.__all__}
    functions = {f"loom.{name}": getattr(loom, name) for name in loom.__all__}
    functions |= {f"vault.{name}": each for name, each in vars(OpenVault).items() if not name.startswith("_")}
    for name, function in functions.items():
        if inspect.isfunction(function):
            facts |= _signature(name, function)
    return facts | {f"vault.{name}": set() for name in ("__enter__", "__exit__") if hasattr(OpenVault, name)}


def _signature(name, function):
    signature = inspect.signature(function)
    facts = {name: set()}
    for place, each in enumerate((each for each in signature.parameters.values() if each.name != "self"), 1):
        position = set() if each.kind is each.KEYWORD_ONLY else {f"<{place}>"}
        facts[f"{name} > {each.name}"] = _named(each.annotation) | position | _required_if(each.default is each.empty)
    return facts | dict(_attributes(f"{name} > returns", signature.return_annotation))


def _attributes(name, kind):
    if typing.get_origin(kind) in (list, tuple):
        yield from _attributes(f"{name}[]", typing.get_args(kind)[0])
    elif hasattr(kind, "_fields") or dataclasses.is_dataclass(kind):
        for field, inner in typing.get_type_hints(kind).items():
            yield from _attributes(f"{name}.{field}", inner)
    else:
        yield name, _named(kind)


def _named(kind):
    if typing.get_origin(kind) is typing.Literal:
        return _one_of(typing.get_args(kind))
    return set(inspect.formatannotation(kind).replace("'", "").replace(", ", ",").split(" | "))


def tools():

    facts = {}
    for name, tool in catalogue.for_hosts(Settings(dict.fromkeys(SWITCHES, "1"))).items():
        schema = tool.schema
        facts |= {name: set(), **dict(_fields(f"{name} > ", schema, schema))}
    return facts


def powers():
    """Each word has an opposite, so a tool can no more gain a reach or a hint than lose one."""

    every, facts = Settings(dict.fromkeys(SWITCHES, "1")), {}
    hosts, skills = catalogue.for_hosts(every), catalogue.for_skills(every)
    with_switch = {f"={each}": catalogue.for_hosts(Settings({each: "1"})) for each in SWITCHES}
    always = catalogue.for_hosts(Settings({}))
    for name, tool in hosts.items():
        facts[name] = {"always"} if name in always else {each for each, on in with_switch.items() if name in on}
        facts[f"{name} > hosts"] = _hints(tool)
        facts[f"{name} > skills"] = _hints(skills[name]) if name in skills else {"withheld"}
    return facts


def _hints(tool):
    return {hint if getattr(tool, hint) else f"not_{hint}" for hint in ("read_only", "destructive", "open_world")}


def roles():
    from loom.work.steps import all_workers

    return {role: set() for role in all_workers()}


def routes():
    from loom.doors.web.app import make_app

    document, facts = make_app(None, print).openapi(), {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            facts[route] = set()
            for each in operation.get("parameters", ()):
                facts |= _typed(f"{route} > {each['in']} {each['name']}", each["schema"], document, each["required"])
            body = operation.get("requestBody", {})
            for each in body.get("content", {}).values():
                facts |= _typed(f"{route} > body", each["schema"], document, body.get("required"))
    return facts


def _typed(name, schema, document, required=False):
    takes, inner = _required_if(required), {}
    for each in _alternatives(schema, document):
        takes |= _one_of(each.get("enum", ())) or {each.get("type", "any")}
        inner |= _fields(f"{name}.", each, document)
        if "items" in each:
            inner |= _typed(f"{name}[]", each["items"], document)
    return {name: takes, **inner}


def _fields(prefix, schema, document):
    for name, inner in schema.get("properties", {}).items():
        yield from _typed(prefix + name, inner, document, name in schema.get("required", ())).items()


def _alternatives(schema, document):
    if "$ref" in schema:
        parts, schema = schema["$ref"].split("/")[1:], document
        for part in parts:
            schema = schema[part]
    return [leaf for each in schema.get("anyOf", ()) for leaf in _alternatives(each, document)] or [schema]


def _one_of(choices):
    return {f"={each}" for each in choices}


def _required_if(condition):
    return {REQUIRED} if condition else set()


PARTS = (commands, scripts, settings, python, tools, powers, roles, routes)
