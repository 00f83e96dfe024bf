"""Read a skill: a prompt, the tools that it may call, and where it may write."""

import re
from typing import NamedTuple

from loom.core.errors import UsageError
from loom.shipped import shipped
from loom.vault.note import Note
from loom.vault.properties import as_list


class Skill(NamedTuple):
    name: str
    description: str
    prompt: str
    tools: tuple[str, ...]
    folders: tuple[str, ...]


def parse_skill(name: str, note: Note) -> Skill:
    """Read a skill's fields from `metadata`, as in a SKILL.md, or from the top, since Obsidian cannot nest them."""
    if note.front.problem or not note.body.strip():
        raise UsageError(f"The skill {note.path} needs valid properties and, below them, a prompt. Correct it.")
    nested = note.front.values.get("metadata")
    fields = {**(nested if isinstance(nested, dict) else {}), **note.front.values}
    tools = re.findall(r"[^\s,]+", " ".join(as_list(fields.get("tools"))).lower())
    folders = [folder.strip().strip("/") for folder in ",".join(as_list(fields.get("writes"))).split(",")]
    return Skill(name, note.get("description"), note.body.strip(), tuple(tools), tuple(filter(None, folders)))


def shipped_skill(name: str) -> Skill:
    file = shipped("skills") / name / "SKILL.md"
    return parse_skill(name, Note(f"skills/{name}/SKILL.md", file.read_bytes()))
