"""Facts as text, and what a later version may not do to them.

A fact is a name, such as `loom search > --limit`, and the set of words that say what it takes or gives.
"""

import re
from pathlib import Path

FOLDER = Path(__file__).with_name("surface")
REQUIRED = "required"
KINDS = {str: "string", int: "number", float: "number", bool: "boolean", list: "array", dict: "object"}


def note_success(facts, owner, result):
    assert "error" not in result, f"{owner}: {result['error']}"
    note_fields(facts, owner, result)


def note_fields(facts, owner, result):
    """Add each field of a JSON object, however deep, with the kinds of its values."""
    facts.setdefault(owner, set())
    for field, value in result.items():
        _note(facts, f"{owner} > {field}", value)


def _note(facts, name, value):
    kinds = facts.setdefault(name, set())
    if value is not None:
        kinds.add(KINDS[type(value)])
    if isinstance(value, dict) and not name.endswith((".schema", "> schema")):  # the tools have a part of their own
        for field, inner in value.items():
            _note(facts, f"{name}.{field}", inner)
    elif isinstance(value, list):
        for inner in value:
            _note(facts, f"{name}[]", inner)


def titled(name, case):
    """One of several calls of a tool or route has its case in brackets."""
    return f"{name} ({case})" if case else name


def called(part):
    return {name.partition(" (")[0] for name in read(part) if " > " not in name}


def write(part, facts):
    lines = []
    for name in sorted(facts, key=lambda name: name.partition(" > ")):
        owner, _, inner = name.partition(" > ")
        words = " ".join(sorted(facts[name]))
        lines.append((f"  {inner}" if inner else owner) + f": {words}" * bool(words))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{part}.txt").write_text("\n".join(lines) + "\n")


def read(part):
    facts, owner = {}, ""
    for line in (FOLDER / f"{part}.txt").read_text().splitlines():
        name, _, words = line.strip().partition(": ")
        if line.startswith(" "):
            name = f"{owner} > {name}"
        else:
            owner = name
        facts[name] = set(words.split())
    return facts


def breaks(promised, offered):
    found = [f"{name} is gone" for name in promised if name not in offered]
    for name, words in offered.items():
        before = promised.get(name, set())
        if lost := before - words - {REQUIRED}:
            found.append(f"{name} has lost {' '.join(sorted(lost))}")
        if REQUIRED in words - before and _holder_of(name) in promised:
            found.append(f"{name} is newly required")
    return found


def _holder_of(name):
    return re.sub(r"(\.| > )[^.>]*>?$", "", name)
