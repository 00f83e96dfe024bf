"""Tell the owner, on the desktop or in the home chat. Each notice is kept, for the page."""

import html
import shutil
import subprocess
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from loom.bus import events
from loom.core.errors import UsageError
from loom.core.result import Json
from loom.features.loop import LoopSettings, record_files
from loom.vault import markdown
from loom.vault.names import new_id, one_line
from loom.vault.vault import Vault
from loom.work import chats, outbox

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

OWED = "unannounced.jsonl"
MOST_KEPT, LONGEST_TITLE, LONGEST_BODY, DESKTOP_SECONDS = 100, 200, 2000, 5
APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def notify(vault: Vault, title: str, body: str = "") -> Json:
    """Raise a notice, and return it. Its `via` is `chat`, `desktop`, or empty if it could only be kept."""
    if not title.strip() or len(title) > LONGEST_TITLE or len(body) > LONGEST_BODY:
        raise UsageError(f"A notice has a title of 1 to {LONGEST_TITLE} characters, and {LONGEST_BODY:,} more at most.")
    vault.require_home()
    title, body = (vault.redact(text).replace("\0", "").encode(errors="replace").decode() for text in (title, body))
    id, title, via = new_id(), one_line(title, LONGEST_TITLE), way_to_notify(vault)
    if via == "chat":
        text = "\n".join(map(markdown.literal, filter(None, [title, *body.splitlines()])))
        outbox.deliver(vault, chats.HOME, text, f"notice {id}", extras={"unprompted": True})
    elif via and not _show_on_desktop(title, body):
        via = ""
    notice = {"id": id, "ts": vault.timestamp(), "title": title, "body": body, "via": via}
    with vault.lock("notices"):
        file = record_files.kept_privately(vault, record_files.NOTICES)
        record_files.save(file, [*record_files.records_in(file), notice][-MOST_KEPT:])
    events.announce(vault, "loop", "notice.raised", notice=id, via=via)
    return notice


def recent(vault: Vault) -> list[Json]:
    """List the notices, newest first."""
    return record_files.records_in(record_files.kept_privately(vault, record_files.NOTICES))[::-1]


def is_shown(notes: "Gate", notice: Json) -> bool:
    return not notes.withheld_spans(f"{notice.get('title')} {notice.get('body')}")


def way_to_notify(vault: Vault) -> str:
    wanted = LoopSettings.of(vault.settings).loop_notify
    if wanted in ("auto", "chat") and chats.resolved(vault.settings, chats.HOME):
        return "chat"
    return "desktop" if wanted in ("auto", "desktop") and _desktop_command("", "") else ""


def owe(vault: Vault, types_by_card: Mapping[str, str]) -> None:
    """Have the next `announce` tell of these cards, in whichever process it runs."""
    with vault.lock("notices"):
        file = record_files.kept(vault, OWED)
        record_files.save(file, [*record_files.records_in(file), dict(types_by_card)])


def announce(vault: Vault) -> Json | None:
    """Raise one notice for all new cards. It only counts them, or a chat's agent would read a stranger's subject."""
    if not (file := record_files.kept(vault, OWED)).exists():
        return None
    with vault.lock("notices"):
        owed = {id: str(type) for record in record_files.records_in(file) for id, type in record.items()}
        file.unlink(missing_ok=True)
    if not owed:
        return None
    kinds = ", ".join(f"{count} {type.replace('_', ' ')}" for type, count in Counter(owed.values()).most_common(10))
    title = "1 new card needs you" if len(owed) == 1 else f"{len(owed)} new cards need you"
    command = "/proposals" if way_to_notify(vault) == "chat" else "loom loop inbox"
    return notify(vault, title, f"{kinds}. See them with: {command}")


def _desktop_command(title: str, body: str) -> list[str]:
    if program := shutil.which("notify-send"):  # it reads backslash escapes and markup in the body
        return [program, "--app-name=Loom", "--", title, html.escape(body, quote=False).replace("\\", "\\\\")]
    if program := shutil.which("osascript"):
        return [program, *(part for line in APPLESCRIPT for part in ("-e", line)), "--", title, body]
    return []


def _show_on_desktop(title: str, body: str) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        nowhere = subprocess.DEVNULL
        command = _desktop_command(title, body)
        return not subprocess.call(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, timeout=DESKTOP_SECONDS)
    return False
