"""Parse an expression of a base into a tree."""

import re
from functools import cache

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from loom.core.errors import UsageError

Node = Tree[Token]
LONGEST_EXPRESSION = 20_000
# Obsidian's own parser takes no `+x`, no `{…}` and no `1.abs()`, though its manual shows the last two.
GRAMMAR = r"""
?either: both ("||" both)*
?both: equality ("&&" equality)*
?equality: order | equality EQUALS order -> binary
?order: sum | order ORDERS sum -> binary
?sum: product | sum (PLUS | MINUS) product -> binary
?product: unary | product (TIMES | OVER | MODULO) unary -> binary
?unary: chain | "!" unary -> negation | MINUS unary -> negative
?chain: atom
    | chain "." NAME -> member
    | chain "." NAME "(" _items? ")" -> method
    | chain "[" either "]" -> item
?atom: NUMBER -> number
    | STRING -> string
    | PATTERN -> pattern
    | NAME -> name
    | NAME "(" _items? ")" -> call
    | "[" _items? "]" -> list
    | "(" either ")"
_items: either ("," either)* ","?

EQUALS: /[=!]==?/
ORDERS: /[<>]=?/
PLUS: "+"
MINUS: "-"
TIMES: "*"
OVER: "/"
MODULO: "%"
NUMBER: /(?:[0-9]*\.[0-9]+|[0-9]+(?![0-9.]))(?:[eE][-+]?[0-9]+)?/
STRING: /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/s
PATTERN: /\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^\/\\\[\n])+\/[dgimsuvy]*/
NAME: /(?![0-9])[^\s!-#%-\/:-@\[-^`{-~\u2018-\u201f]+/
%ignore /\s+/
"""
ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}


def parse(source: str) -> Node:
    if len(source) > LONGEST_EXPRESSION:
        raise UsageError(f"An expression can have {LONGEST_EXPRESSION:,} characters at most")
    try:
        return _parser().parse(source)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise UsageError("The expression ends too soon") from None
        rest = source[error.pos_in_stream :]
        hint = ". Put the number in brackets, as in (1).abs()" if re.match(r"\d+\.", rest) else ""
        raise UsageError(f"Cannot read the expression from `{rest[:30]}`{hint}") from None


def unquoted(string: str) -> str:
    text = ESCAPE.sub(lambda found: ESCAPED.get(found[1]) or _character(found[1]), string[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # an emoji is escaped as two halves


def _character(escaped: str) -> str:
    return chr(int(escaped[1:], 16)) if len(escaped) > 1 else escaped


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="either", parser="lalr")
