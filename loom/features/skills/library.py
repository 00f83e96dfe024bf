"""Find skills, and start a new one."""

import re
from collections.abc import Collection
from typing import NamedTuple

from loom.agent.skill import Skill, parse_skill, shipped_skill
from loom.core import registry
from loom.core.errors import LoomError, NotFound, Refused, UsageError, explain
from loom.privacy.gate import Gate
from loom.shipped import shipped
from loom.vault import files
from loom.vault.names import SYNC_CONFLICT, fold, is_note, stem
from loom.vault.note import Note
from loom.vault.properties import compose
from loom.vault.vault import Vault

NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
LONGEST_NAME = 64
STARTING_TOOLS = ["search", "read", "links", "submit_answer"]
STARTING_PROMPT = """\
Say here what the agent should do, step by step, and what a good result looks like.

Use `search` and `read` to find what you need. End with `submit_answer`, quoting the notes that you used.
"""


class ListedSkill(NamedTuple):
    name: str
    description: str
    path: str | None  # None for a shipped skill
    problem: str | None = None


def shipped_names() -> list[str]:
    return sorted(name for feature in registry.features() for name in feature.skills)


def allowed_tools(vault: Vault) -> list[str]:
    """Name the tools that a skill may ask for, without importing them."""
    return [op.tool for op in registry.operations() if op.for_skills and vault.settings.is_on(*op.switch)]


def is_offered_to_models(name: str) -> bool:
    """Tell whether a host can follow a skill, or only Loom's own run can. Claude Code reads the same mark."""
    file = shipped("skills") / name / "SKILL.md"
    return not file.exists() or Note(file.name, file.read_bytes()).get("disable-model-invocation") != "true"


def own_paths(vault: Vault) -> dict[str, str]:
    """Find the owner's skills. One is `name.md`, or `name/SKILL.md` as other agents keep theirs."""
    folder, found = vault.layout["skills"], {}
    for name in sorted(files.names_in(vault.root / folder)):
        if is_note(name) and name[0] != "." and not SYNC_CONFLICT.search(name):
            found[_as_name(stem(name))] = f"{folder}/{name}"
        elif (vault.root / folder / name / "SKILL.md").is_file():
            found[_as_name(name)] = f"{folder}/{name}/SKILL.md"
    return found


def load_skill(vault: Vault, name: str) -> Skill:
    name = _as_name(name)
    if name in shipped_names():
        return shipped_skill(name)
    if not (path := own_paths(vault).get(name)):
        raise no_such_skill(name)
    note = Note(path, files.read_note(vault.root / path))
    with Gate(vault) as gate:
        if not gate.shows_note(note):
            raise Refused("That skill is a private note, so no model may read it. Make it public to run it.")
    skill = parse_skill(name, note)
    return skill._replace(tools=skill.tools or tuple(STARTING_TOOLS), folders=skill.folders or (vault.layout["inbox"],))


def runnable_skill(vault: Vault, name: str, tools: Collection[str]) -> Skill:
    skill = load_skill(vault, name)
    if lacking := [each for each in skill.tools if each not in tools]:
        raise UsageError(
            f"{skill.name} cannot be run by name with the tool {lacking[0]}. It may have: {', '.join(tools)}."
        )
    return skill


def no_such_skill(name: str) -> NotFound:
    return NotFound(f"There is no skill {_as_name(name)!r}. `loom skills list` shows them.")


def list_skills(vault: Vault, tools: Collection[str] | None = None) -> list[ListedSkill]:
    """List every skill. Given the `tools` that there are, one that names another has a problem."""
    listed = [ListedSkill(name, shipped_skill(name).description, None) for name in shipped_names()]
    for name, path in own_paths(vault).items():
        try:
            if name in shipped_names():
                raise UsageError("A shipped skill has this name. Rename the note.")
            skill = load_skill(vault, name) if tools is None else runnable_skill(vault, name, tools)
            listed.append(ListedSkill(name, skill.description, path))
        except (LoomError, OSError) as error:
            listed.append(ListedSkill(name, "", path, explain(error)))
    return listed


def new_skill_note(vault: Vault, name: str, description: str, prompt: str, tools: list[str], writes: list[str]) -> Note:
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise UsageError(f"A skill cannot be named {name[:80]!r}. Use lower-case words and hyphens: weekly-review.")
    if name in shipped_names() or name in own_paths(vault):
        raise Refused(f"There is a skill named {name} already. Choose another name.")
    text = compose({"description": description, "tools": tools, "writes": writes}, f"{prompt.strip()}\n")
    return Note.from_text(f"{vault.layout['skills']}/{name}.md", vault.redact(text))


def _as_name(title: str) -> str:
    """Turn a note's title, such as `Weekly review`, into its skill's name, `weekly-review`."""
    return "-".join(fold(title).split())
