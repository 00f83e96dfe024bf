"""Read an operation's parameters from its signature. Those before the `*` are typed in order, and the rest are flags.

This imports neither `inspect` nor pydantic, since every command pays for it.
"""

import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

REQUIRED: Any = object()
TYPEABLE = (str, int, float, bool, Path)


class Arg:
    """What an annotation cannot say of a parameter, as in `limit: Annotated[int, Arg("how many", least=1)]`."""

    def __init__(
        self,
        about: str = "",
        *,
        shown_as: str = "",  # its placeholder in the help
        flag: str = "",  # if that is not its name
        least: float | None = None,  # for a text or a list, these two limit the length
        most: float | None = None,
        most_for_tools: int | None = None,  # lowers the default too, since a model's context is small
        terminal_only: bool = False,
        not_typed: bool = False,  # only for tools and HTTP
        in_query: bool = False,  # a route takes it in the query, though it takes the rest in a body
        http_name: str = "",  # its name in a route's body, if that is another
    ) -> None:
        self.about, self.shown_as, self.flag = about, shown_as, flag
        self.least, self.most, self.most_for_tools = least, most, most_for_tools
        self.terminal_only, self.not_typed = terminal_only, not_typed
        self.in_query, self.http_name = in_query, http_name

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import Field

        if {int, float} & set(_members(source)):
            return handler.generate_schema(Annotated[source, Field(ge=self.least, le=self.most)])
        shortest, longest = (None if each is None else int(each) for each in (self.least, self.most))
        return handler.generate_schema(Annotated[source, Field(min_length=shortest, max_length=longest)])

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return {**handler(schema), "description": self.about} if self.about else handler(schema)


class Day(Arg):
    """A day, for `when.forms` to read. An empty one is refused, since it is likely a shell variable that is not set."""


class Text(Arg):
    """A person's own words. In a shell, `-` stands for what is piped in."""


class Words(Text):
    """Text that needs no quotes: it takes all the words that the other parameters leave, or else what is piped in."""


class Upload:
    """A file that comes with a request over HTTP."""

    def __init__(self, name: str, data: bytes) -> None:
        self.name, self.data = name, data


class Parameter:
    def __init__(self, name: str, annotation: Any, default: Any, *, is_flag: bool) -> None:
        self.name, self.annotation, self.default, self.is_flag = name, annotation, default, is_flag
        notes = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
        self.arg = next((each for each in notes if isinstance(each, Arg)), Arg())
        members = _members(annotation)
        lists = [each for each in members if get_origin(each) in (list, Sequence)]
        self.is_list = bool(lists)
        self.kinds = _members(get_args(lists[0])[0]) if lists else members
        self.choices = [choice for each in self.kinds if get_origin(each) is Literal for choice in get_args(each)]

    @property
    def is_required(self) -> bool:
        return self.default is REQUIRED

    @property
    def is_words(self) -> bool:
        return isinstance(self.arg, Words)

    @property
    def can_be_typed(self) -> bool:
        return not self.arg.not_typed and all(each in TYPEABLE or get_origin(each) is Literal for each in self.kinds)

    @property
    def flag(self) -> str:
        return self.arg.flag or f"--{self.name.replace('_', '-')}"

    @property
    def placeholder(self) -> str:
        if isinstance(self.arg, Day):
            return self.arg.shown_as or "DATE"
        return self.arg.shown_as or ("N" if self.kinds == [int] else self.name.upper())

    def parse(self, typed: str) -> Any:
        """Turn what was typed into a value. A `ValueError` says what to use instead."""
        if isinstance(self.arg, Day) and not typed.strip():
            raise ValueError("give a day, such as 2027-06-12")
        for choice in self.choices:
            if choice.lower() == typed.lower():
                return choice
        if str in self.kinds:
            if self.arg.most is not None and not self.is_list and len(typed) > self.arg.most:
                raise ValueError(f"use {self.arg.most:,.0f} characters at most")
            return typed
        if Path in self.kinds:
            return Path(typed).expanduser()
        if bool in self.kinds:
            return typed.lower() in ("true", "yes")
        if self.choices:
            raise ValueError(f"use one of: {', '.join(filter(None, self.choices))}")
        return self._number(typed)

    def _number(self, typed: str) -> float:
        least, most, is_whole = self.arg.least, self.arg.most, float not in self.kinds
        try:
            number = min(int(typed), sys.maxsize) if is_whole else float(typed)
        except ValueError:
            number = math.nan
        if math.isfinite(number) and (least is None or number >= least) and (most is None or number <= most):
            return number
        bounds = [f" {word} {bound:,}" for word, bound in (("from", least), ("up to", most)) if bound is not None]
        raise ValueError(f"use a {'whole number' if is_whole else 'number'}{''.join(bounds)}")


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """List a function's parameters, but for the first, which is the request."""
    code, given = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    ordered = names[: code.co_argcount]
    defaults = dict(zip(ordered[len(ordered) - len(given) :], given, strict=True)) | (function.__kwdefaults__ or {})
    return [
        Parameter(name, function.__annotations__[name], defaults.get(name, REQUIRED), is_flag=name not in ordered)
        for name in names[1:]
    ]


def _members(annotation: Any) -> list[Any]:
    """Take a union apart, leaving out None."""
    if get_origin(annotation) is Annotated:
        return _members(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [member for each in get_args(annotation) for member in _members(each)]
    return [] if annotation is NoneType else [annotation]
