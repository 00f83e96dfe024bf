"""An operation as a tool, for Loom's own agents, MCP hosts and `loom tool`. Its signature gives the schema."""

from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from loom.agent.session import Session
from loom.core import registry
from loom.core.errors import UsageError
from loom.core.feature import Op
from loom.core.parameters import parameters_of
from loom.core.result import Json
from loom.core.settings import Settings
from loom.operation.request import call


class Arguments(BaseModel):
    """The base of every argument shape. A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", str_max_length=1_000_000)


def arguments_of(
    function: Callable[..., Any], name: str, *, for_tool: bool, without: Collection[str] = ()
) -> type[Arguments]:
    """Build the model that checks what a program sends to a function."""
    fields: dict[str, Any] = {}
    for each in parameters_of(function):
        annotation, default = each.annotation, ... if each.is_required else each.default
        if for_tool and (most := each.arg.most_for_tools):
            annotation, default = Annotated[annotation, Field(le=most)], min(each.default or most, most)
        if each.arg.http_name and not for_tool:
            annotation = Annotated[annotation, Field(alias=each.arg.http_name)]
        if not (each.arg.terminal_only or each.name in without):
            fields[each.name] = (annotation, default)
    return create_model(name, __base__=Arguments, **fields)


class Tool:
    """A function that takes a `Session`. One that no feature declares serves only the run that it is given to."""

    def __init__(self, function: Callable[..., Any], op: Op | None = None) -> None:
        self.function, self.op = function, op or Op("", tool=function.__name__)
        self.name, self._run = self.op.tool, function
        self.read_only, self.destructive, self.open_world = self.op.read_only, self.op.destructive, self.op.open_world

    @classmethod
    def of(cls, function: "Callable[..., Any] | Tool") -> "Tool":
        """Make a function's tool, with the name and the hints that are declared for it."""
        if isinstance(function, Tool):
            return function
        place = (function.__module__, function.__name__)
        declared = (op for op in registry.operations() if op.tool and (op.module, op.name) == place)
        return cls(function, next(declared, None))

    def done_by(self, function: Callable[..., Any]) -> "Tool":
        """Let another function take this tool's calls in one run."""
        stand_in = Tool(self.function, self.op)
        stand_in._run = function
        return stand_in

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def _arguments(self) -> type[Arguments]:
        return arguments_of(self.function, self.name, for_tool=True)

    @property
    def schema(self) -> Json:
        return self._arguments.model_json_schema()

    def described(self) -> Json:
        return {key: getattr(self, key) for key in ("name", "description", "read_only", "destructive", "schema")}

    def call(self, session: Session, arguments: Mapping[str, Any]) -> Json:
        session.settings.require(*self.op.switch)
        redact = session.vault.redact
        try:  # masked on the way in too, since a secret that is then escaped or cut short would not be recognised
            checked = self._arguments.model_validate(redact.deep(dict(arguments)))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
            takes = ", ".join(self._arguments.model_fields) or "no arguments"
            raise UsageError(f"Bad arguments for {self.name} ({faults}). It takes {takes}.") from None
        result = call(self._run, session, dict(checked))
        data: Json = redact.deep(result.json() if result else {})
        if session.hosted and (notice := session.models.notice) and notice not in (data.get("notice") or ""):
            data["notice"] = " ".join(filter(None, [data.get("notice"), notice]))
        return data


def for_hosts(settings: Settings) -> dict[str, Tool]:
    """List every tool that is switched on."""
    return {op.tool: Tool(op.load(), op) for op in _switched_on(settings)}


def for_skills(settings: Settings) -> dict[str, Tool]:
    """List the tools that a skill may ask for when the owner runs it by name."""
    return {op.tool: Tool(op.load(), op) for op in _switched_on(settings) if op.for_skills}


def find_tool(settings: Settings, name: str) -> Tool:
    """Find one tool, and import no other."""
    op = next((op for op in registry.operations() if op.tool and op.tool == name), None)
    if not op:
        nearest = get_close_matches(name, [op.tool for op in _switched_on(settings)], 1, 0)[0]
        raise UsageError(f"There is no tool {name!r}. The nearest is {nearest}.")
    if not settings.is_on(*op.switch):
        raise UsageError(f"{name} is switched off. The owner can set LOOM_{op.switch[0].upper()}=1.")
    return Tool(op.load(), op)


def _switched_on(settings: Settings) -> list[Op]:
    return [op for op in registry.operations() if op.tool and settings.is_on(*op.switch)]
