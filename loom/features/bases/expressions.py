"""Turn an expression into a function of a row. Names are checked first, so a fault shows even if no row reaches it."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from lark import Token, Tree

from loom.core.errors import UsageError
from loom.features.bases import syntax
from loom.features.bases.files import BaseFile, BaseLink
from loom.features.bases.functions import FIELDS, GLOBALS, METHODS
from loom.features.bases.limits import Mismatch, require_room
from loom.features.bases.patterns import BasePattern
from loom.features.bases.scope import BaseScope
from loom.features.bases.syntax import Node
from loom.features.bases.times import BaseDate, BaseDuration
from loom.features.bases.values import (
    BaseValue,
    are_equal,
    as_list,
    as_text,
    combined,
    compared,
    is_truthy,
    size_of,
    type_name,
)

Evaluate = Callable[[BaseScope], BaseValue]
WORDS = {"null": None, "true": True, "false": False}
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
LOOPS = {"filter": ("value", "index"), "map": ("value", "index"), "reduce": ("value", "index", "acc")}
# Before Obsidian 1.9.2 a method was written as a function. Each has its present name, and whether that is negated.
FORMER_FUNCTIONS = {
    "not": ("isTruthy", True),
    "empty": ("isEmpty", False),
    "notEmpty": ("isEmpty", True),
    "contains": ("contains", False),
    "containsAny": ("containsAny", False),
    "containsAll": ("containsAll", False),
    "containsNone": ("containsAny", True),
    "inFolder": ("inFolder", False),
    "linksTo": ("hasLink", False),
    "taggedWith": ("hasTag", False),
}


class _Part(NamedTuple):
    evaluate: Evaluate
    varies: bool  # from row to row


class _Placed(UsageError):
    """A fault whose message already says in which expression it is."""


class Compiler:
    """Compiles the expressions of one run of one base."""

    def __init__(self, this: BaseScope, formulas: Mapping[str, str]) -> None:
        self.this, self._sources = this, formulas
        self._formulas: dict[str, Evaluate] = {}
        self._open_formulas: list[str] = []
        self._variables: Sequence[str] = ()

    def compile(self, source: str, place: str = "", variables: Sequence[str] = ()) -> Evaluate:
        """Compile an expression. `place` names it in a fault."""
        self.this.effort.seconds_left()
        outer, self._variables = self._variables, variables
        try:
            return self._part(syntax.parse(source)).evaluate
        except _Placed:
            raise
        except UsageError as error:
            raise _Placed(f"{str(error).rstrip('.')}, in {place}." if place else str(error)) from None
        finally:
            self._variables = outer

    def property(self, id: str) -> Evaluate:
        """Compile a property as a view names it, where it needs no quotes whatever its name holds."""
        kind, _, name = id.partition(".")
        if kind == "formula":
            return self._formula(name)
        if kind == "file":
            return _file_field(name, lambda scope: scope.file)
        return lambda scope: scope.file.get(name)

    def _part(self, node: Any) -> _Part:
        part: _Part = getattr(self, f"_on_{node.data}")(*node.children)
        if part.varies:
            return part
        once = cache(lambda: part.evaluate(self.this))
        return _Part(lambda _: once(), varies=False)

    def _parts(self, nodes: Sequence[Node]) -> tuple[list[Evaluate], bool]:
        parts = [*map(self._part, nodes)]
        return [part.evaluate for part in parts], any(part.varies for part in parts)

    def _on_number(self, token: Token) -> _Part:
        return _fixed(float(token))

    def _on_string(self, token: Token) -> _Part:
        return _fixed(syntax.unquoted(token))

    def _on_pattern(self, token: Token) -> _Part:
        self.this.effort.seconds_left()
        return _fixed(BasePattern(str(token)))

    def _on_list(self, *nodes: Node) -> _Part:
        items, varies = self._parts(nodes)
        return _Part(lambda scope: _made(scope, [item(scope) for item in items]), varies)

    def _on_name(self, token: Token) -> _Part:
        name = str(token)
        if name in self._variables:
            return _Part(lambda scope: scope.variables[name], varies=True)
        if name in WORDS:
            return _fixed(WORDS[name])
        self._require_note()
        if name == "this":
            return _fixed(self.this.file)
        if name == "file":
            return _Part(lambda scope: scope.file, varies=True)
        if name == "note":
            return _Part(lambda scope: scope.file.properties, varies=True)
        if name == "formula":
            raise UsageError('A formula is named as formula.NAME or formula["NAME"]')
        return _Part(lambda scope: scope.file.get(name), varies=True)

    def _require_note(self) -> None:
        if not self.this.file.path:
            raise UsageError("The expression needs a note. Name one with --this")

    def _on_member(self, owner: Node, token: str) -> _Part:
        name, whose = str(token), _dotted(owner)
        if whose.partition(".")[0] in ("this", "note", "file"):
            self._require_note()
        if whose == "this":
            own = self._on_name(Token("NAME", name)).evaluate if name in ("file", "note", "formula") else None
            return _Part(own or (lambda scope: scope.file.get(name)), varies=False)
        varies = not whose.startswith("this.")
        match whose.removeprefix("this."):
            case "note" | "file.properties":
                return _Part(lambda scope: scope.file.get(name), varies)
            case "formula":
                return _Part(self._formula(name), varies)
            case "file":
                return _Part(_file_field(name, lambda scope: scope.file), varies)
        subject, varies = self._part(owner)
        return _Part(lambda scope: _field(scope, subject(scope), name), varies)

    def _on_item(self, owner: Node, key: Node) -> _Part:
        if key.data == "string":
            return self._on_member(owner, syntax.unquoted(str(key.children[0])))
        (subject, place), varies = self._parts([owner, key])
        return _Part(lambda scope: _item(scope, subject(scope), place(scope)), varies)

    def _on_negation(self, node: Node) -> _Part:
        operand, varies = self._part(node)
        return _Part(lambda scope: not is_truthy(operand(scope)), varies)

    def _on_negative(self, _: Token, node: Node) -> _Part:
        operand, varies = self._part(node)
        return _Part(lambda scope: combined("*", operand(scope), -1.0), varies)

    def _on_either(self, *nodes: Node) -> _Part:
        tests, varies = self._parts(nodes)
        return _Part(any_of(tests), varies)

    def _on_both(self, *nodes: Node) -> _Part:
        tests, varies = self._parts(nodes)
        return _Part(all_of(tests), varies)

    def _on_binary(self, first: Node, token: Token, second: Node) -> _Part:
        (left, right), varies = self._parts([first, second])
        sign = str(token)
        if token.type == "EQUALS":
            wanted = sign[0] == "="
            return _Part(lambda scope: are_equal(left(scope), right(scope)) == wanted, varies)
        if test := ORDERS.get(sign):
            return _Part(lambda scope: compared(test, left(scope), right(scope)), varies)
        return _Part(lambda scope: _made(scope, combined(sign, left(scope), right(scope))), varies)

    def _on_call(self, name: Token, *nodes: Node) -> _Part:
        if name == "if":
            return self._condition(nodes)
        if name in FORMER_FUNCTIONS and nodes:
            method, is_negated = FORMER_FUNCTIONS[name]
            call: Node = Tree("method", [nodes[0], Token("NAME", method), *nodes[1:]])
            return self._on_negation(call) if is_negated else self._part(call)
        if not (function := GLOBALS.get(name)):
            raise UsageError(f'Cannot find function "{name}"')
        _require_count(name, len(nodes), function.takes(len(nodes)))
        arguments, varies = self._parts(nodes)
        if name == "list":  # it makes nothing new, so there is no size to check
            return _Part(lambda scope: as_list(arguments[0](scope)), varies)
        return _Part(
            lambda scope: _made(scope, function(scope, [each(scope) for each in arguments])), varies or name == "random"
        )

    def _condition(self, nodes: Sequence[Node]) -> _Part:
        _require_count("if", len(nodes), len(nodes) in (2, 3))
        parts, varies = self._parts(nodes)
        test, if_true, if_false, *_ = *parts, _fixed(None).evaluate
        return _Part(lambda scope: if_true(scope) if is_truthy(test(scope)) else if_false(scope), varies)

    def _on_method(self, owner: Node, name: Token, *nodes: Node) -> _Part:
        if name in LOOPS:
            return self._loop(owner, str(name), nodes)
        if not (by_type := METHODS.get(name)):
            raise UsageError(f'Cannot find function "{name}"')
        _require_count(name, len(nodes), all(each.takes(len(nodes)) for each in by_type.values()))
        (subject, *arguments), varies = self._parts([owner, *nodes])

        def evaluate(scope: BaseScope) -> BaseValue:
            given = [subject(scope)]
            if not (method := by_type.get(type(given[0]))):
                return _lacking(f'function "{name}"', given[0])
            for argument in arguments:
                given.append(argument(scope))
            return _made(scope, method(scope, given))

        return _Part(evaluate, varies)

    def _loop(self, owner: Node, name: str, nodes: Sequence[Node]) -> _Part:
        _require_count(name, len(nodes), len(nodes) == 1 or (name == "reduce" and len(nodes) == 2))
        subject, start, *_ = *self._parts([owner, *nodes[1:]])[0], _fixed(None).evaluate
        outer, self._variables = self._variables, (*self._variables, *LOOPS[name])
        body = self._part(nodes[0]).evaluate
        self._variables = outer

        def evaluate(scope: BaseScope) -> BaseValue:
            if not isinstance(items := subject(scope), list):
                return _lacking(f'function "{name}"', items)
            return _made(scope, _looped(scope, name, items, body, start(scope)))

        return _Part(evaluate, varies=True)

    def _formula(self, name: str) -> Evaluate:
        if name not in self._formulas:
            with self._opening(name):
                body = self.compile(self._sources[name].strip() or "null", f'the formula "{name}"')

            def evaluate(scope: BaseScope) -> BaseValue:
                if name not in scope.formulas:
                    scope.formulas[name] = body(scope)
                return scope.formulas[name]

            self._formulas[name] = evaluate
        return self._formulas[name]

    @contextmanager
    def _opening(self, name: str) -> Iterator[None]:
        if name not in self._sources:
            raise UsageError(f'Cannot find formula "{name}"')
        if name in self._open_formulas:
            ring = [*self._open_formulas[self._open_formulas.index(name) :], name]
            raise _Placed(f"These formulas depend on each other in a cycle: {' → '.join(ring)}.")
        self._open_formulas.append(name)
        yield
        self._open_formulas.pop()


def any_of(tests: Sequence[Evaluate]) -> Evaluate:
    def evaluate(scope: BaseScope) -> bool:
        for test in tests:  # noqa: SIM110, a generator would cost more than most tests
            if is_truthy(test(scope)):
                return True
        return False

    return evaluate


def all_of(tests: Sequence[Evaluate]) -> Evaluate:
    def evaluate(scope: BaseScope) -> bool:
        for test in tests:  # noqa: SIM110
            if not is_truthy(test(scope)):
                return False
        return True

    return evaluate


def _fixed(value: BaseValue) -> _Part:
    return _Part(lambda _: value, varies=False)


def _made(scope: BaseScope, value: BaseValue) -> BaseValue:
    scope.effort.seconds_left()
    if isinstance(value, str | list | BaseLink):
        scope.effort.allow(size_of(value))
    return value


def _dotted(node: Any) -> str:
    """Spell a plain chain of names, such as `this.file`. Anything else ends in `?`."""
    if node.data == "member":
        return f"{_dotted(node.children[0])}.{node.children[1]}"
    return str(node.children[0]) if node.data == "name" else "?"


def _require_count(name: str, count: int, fits: bool) -> None:
    if not fits:
        raise UsageError(f'"{name}" cannot take {count} argument{"" if count == 1 else "s"}')


def _lacking(what: str, subject: BaseValue) -> BaseValue:
    """Whatever is asked of a missing value is missing too."""
    if subject is not None:
        raise Mismatch(f"Cannot find {what} on type {type_name(subject)}")


def _file_field(name: str, file: Evaluate) -> Evaluate:
    if not (field := FIELDS[BaseFile].get(name)):
        raise UsageError(f'Cannot find "{name}" on type File')
    return lambda scope: field(scope, file(scope))


def _field(scope: BaseScope, subject: BaseValue, name: str) -> BaseValue:
    if isinstance(subject, dict):
        return subject.get(
            next((key for key in (name, *subject) if key in subject and key.lower() == name.lower()), "")
        )
    if field := FIELDS.get(type(subject), {}).get(name):
        return field(scope, subject)
    if isinstance(subject, BaseFile | BaseDate | BaseDuration):  # no other note could make this right
        raise UsageError(f'Cannot find "{name}" on type {type_name(subject)}')
    return _lacking(f'"{name}"', subject)


def _item(scope: BaseScope, subject: BaseValue, key: BaseValue) -> BaseValue:
    if isinstance(subject, list | str) and isinstance(key, float):
        return subject[int(key)] if key.is_integer() and -len(subject) <= key < len(subject) else None
    return None if key is None else _field(scope, subject, as_text(key))


def _looped(scope: BaseScope, name: str, items: list[BaseValue], body: Evaluate, result: BaseValue) -> BaseValue:
    outer, kept, size = scope.variables, [], 0
    variables = scope.variables = dict(outer)
    try:
        for index, item in enumerate(items):
            scope.effort.seconds_left()
            variables["value"], variables["index"] = item, float(index)
            if name == "reduce":
                variables["acc"] = result
            result = body(scope)
            if name == "map":
                kept.append(result)
                require_room(size := size + size_of(result))
            elif name == "filter" and is_truthy(result):
                kept.append(item)
    finally:
        scope.variables = outer
    return result if name == "reduce" else kept
