"""A tool is one annotated function. The same definition serves Loom's agents, MCP hosts and `loom tool`."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from loom.agent.session import Session
from loom.core.errors import UsageError
from loom.vault.names import is_note
from loom.vault.vault import Vault

Result = dict[str, Any]


class Arguments(BaseModel):
    """The base of every argument shape. A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", str_max_length=1_000_000)


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Result]
    name: str
    read_only: bool
    destructive: bool
    open_world: bool  # it reaches the web

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def _arguments(self) -> type[Arguments]:
        _session, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in parameters
        }
        return create_model(self.name, __base__=Arguments, **fields)

    @property
    def schema(self) -> dict[str, Any]:
        return self._arguments.model_json_schema()

    def call(self, session: Session, arguments: Mapping[str, Any]) -> Result:
        redact = session.vault.redact
        try:  # masked on the way in too, since a secret that is then escaped or cut short would not be recognised
            checked = self._arguments.model_validate(redact.deep(dict(arguments)))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:5])
            takes = ", ".join(self._arguments.model_fields) or "no arguments"
            raise UsageError(f"Bad arguments for {self.name} ({faults}). It takes {takes}.") from None
        result: Result = redact.deep(self.function(session, **dict(checked)))
        session.caller.read.update(path for path in _strings_in(result) if _names_a_note(session.vault, path))
        return result


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


def _names_a_note(vault: Vault, text: str) -> bool:
    is_knowledge = is_note(text) and not os.path.isabs(text) and not vault.layout.is_bookkeeping(text)
    return is_knowledge and os.path.isfile(vault.root / text)


def tool(
    *, name: str = "", read_only: bool = False, destructive: bool = False, open_world: bool = False
) -> Callable[[Callable[..., Result]], Tool]:
    """Declare a tool. Its docstring is what a model reads, and its first parameter is the `Session`."""
    return lambda function: Tool(function, name or function.__name__, read_only, destructive, open_world)
