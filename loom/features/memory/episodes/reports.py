"""One report for each stretch that a model has read. It lies beside the transcript, where recall does not look.

It is written before any note, so it is the dry run's result, the plan to finish after a crash, and the record of
which turns are done. It quotes turns, facts and notes, any of which may turn private, so it is always in a private
folder.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from loom.core.errors import Refused
from loom.vault import files, markdown
from loom.vault.names import id_in
from loom.vault.note import Note, note_at
from loom.vault.private_folders import PRIVATE_FOLDER
from loom.vault.properties import compose
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.features.memory.episodes.plan import MemoryPlan

PLANNED, APPLYING, APPLIED, FAILED = "dry run", "applying", "applied", "failed"
MOST_ATTEMPTS = 3
FOLDER, LOCK = "consolidated", "consolidation"
PLAN = re.compile(r"^%%plan:(.*)%%[ \t\r]*$", re.MULTILINE)
LEFT_OUT = re.compile(r"^- \*\*Left out:\*\* (.*)", re.MULTILINE)
OPENING = {
    PLANNED: "Loom would write this. `loom memory consolidate --apply` does. Delete this note to have it read afresh.",
    APPLYING: "Loom is writing this.",
    APPLIED: "Loom has written this. Keep this note: it is how Loom knows that these turns are done.",
    FAILED: f"The model gave no result. Loom tries {MOST_ATTEMPTS} times. Delete this note to have it try again.",
}


class StretchReport(NamedTuple):
    note: Note

    @property
    def id(self) -> str:
        return id_in(self.note.path) or ""

    @property
    def state(self) -> str:
        return self.note.get("state").lower()

    @property
    def channel(self) -> str:
        return self.note.path.rpartition(f"/{FOLDER}/")[0].rpartition("/")[2]

    @property
    def turns(self) -> list[str]:
        return " ".join(self.note.get_list("turns")).split()

    @property
    def attempts(self) -> int:
        return int(count) if (count := self.note.get("attempts")).isdecimal() else 0

    @property
    def settles_its_turns(self) -> bool:
        return self.state != FAILED or self.attempts >= MOST_ATTEMPTS

    @property
    def left_out(self) -> list[str]:
        return [re.sub(r"\\(.)", r"\1", reason.strip()) for reason in LEFT_OUT.findall(self.note.text)]

    @property
    def problem(self) -> str:
        try:
            _ = self.plan
        except Refused as error:
            return str(error)
        return ""

    @property
    def plan(self) -> "MemoryPlan":
        from loom.features.memory.episodes.plan import MemoryPlan

        try:
            return MemoryPlan.model_validate_json(PLAN.findall(self.note.text)[-1])
        except (IndexError, ValueError):
            raise Refused(f"The %%plan%% line in {self.note.path} is damaged. Delete that note.") from None

    def as_json(self) -> dict[str, object]:
        about = {"path": self.note.path, "state": self.state, "left_out": self.left_out}
        return about | self.plan.model_dump(mode="json")


def path_for(vault: Vault, channel: str, day: str, id: str) -> str:
    return f"{vault.layout['chats']}/{channel}/{FOLDER}/{PRIVATE_FOLDER}/{day} ~{id}.md"


def reports_on(vault: Vault, *channels: str) -> list[StretchReport]:
    """List the reports on some channels, oldest first."""
    folders = (f"{vault.layout['chats']}/{channel}/{FOLDER}" for channel in channels)
    paths = {
        f"{folder}/{PRIVATE_FOLDER}/{name}"
        for folder in folders
        for place in (vault.root / folder, vault.root / folder / PRIVATE_FOLDER)
        for name in filter(id_in, files.names_in(place))
    }
    found = filter(None, (read_report(vault, path) for path in paths))
    return sorted(found, key=lambda report: (report.note.get("from"), report.note.path))


def read_report(vault: Vault, path: str) -> StretchReport | None:
    note = note_at(vault.root, path) or note_at(vault.root, path.replace(f"/{FOLDER}/{PRIVATE_FOLDER}/", f"/{FOLDER}/"))
    return None if note is None else StretchReport(note)


def put_away(vault: Vault, path: str) -> str:
    """Move a report that is stored outside the private folder into it. Returns its path there."""
    folder, _, name = path.rpartition("/")
    folder = folder.removesuffix(f"/{PRIVATE_FOLDER}")
    outside, inside = vault.root / folder / name, vault.root / folder / PRIVATE_FOLDER / name
    with suppress(FileNotFoundError):
        if outside.exists():  # if sync brought it back, the one inside is the later
            files.move(outside, inside if not inside.exists() else files.free_name(inside.parent / "copies" / name))
    return vault.relative(inside)


def write_report(
    vault: Vault, path: str, state: str, plan: "MemoryPlan", properties: dict[str, object], left_out: Sequence[str] = ()
) -> StretchReport:
    vault.require_home()
    path = put_away(vault, path)
    lines = [*_lines(plan), *(f"- **Left out:** {markdown.literal(reason)}" for reason in left_out)]
    packed = plan.model_dump_json(exclude_defaults=True).replace("%", "\\u0025")
    body = "\n".join([OPENING[state], "", *(lines or ["Nothing."]), "", f"%%plan:{packed}%%\n"])
    note = Note.from_text(path, vault.redact(compose({**properties, "state": state}, body)))
    files.write(vault.root / path, note.data, files.read(vault.root / path))
    return StretchReport(note)


def _lines(plan: "MemoryPlan") -> Iterator[str]:
    def fact(label: str, text: str, quote: str, replaces: str = "") -> str:
        instead = f" (replaces {markdown.literal(replaces)})" if replaces else ""
        return f"- **{markdown.literal(label)}:** {markdown.literal(text)}{instead}\n\t- “{markdown.literal(quote)}”"

    if plan.summary:
        yield f"- **Episode:** {markdown.literal(plan.title)}\n\t- {markdown.literal(plan.summary)}"
    for new in plan.insights:
        yield fact(
            f"Insight ({new.type})", " — ".join(filter(None, [new.title, new.description])), new.quote, new.replaces
        )
    yield from (fact(each.note.title(), each.text, each.quote, each.replaces) for each in plan.lasting)
    yield from (fact(each.path, each.text, each.quote) for each in plan.checkpoints)


def unfinished(vault: Vault, channels: Sequence[str]) -> list[StretchReport]:
    return [report for report in reports_on(vault, *channels) if report.state in (PLANNED, APPLYING)]
