"""Facts as text, and what a later version may not do to them.

A fact is a name, such as `loom search > --limit`, and the set of words that say what it takes or gives.
"""

import re
from pathlib import Path

FOLDER = Path(__file__).with_name("surface")
REQUIRED = "required"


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
