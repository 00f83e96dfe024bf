"""Hand a coding task to a headless Claude Code run, once the owner has approved it. This is remote code execution."""

from pathlib import Path
from typing import Any

from loom.bus.item import Item
from loom.core.errors import Refused, UsageError
from loom.features.chat import ChatSettings
from loom.index.query import require_short
from loom.vault.names import one_line
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.decisions import Action
from loom.work.proposals import Proposals
from loom.work.tasks import reported
from loom.work.worker import Outcome

CODE_SESSION = "code-session"  # the proposal's type, the task's kind and the skill
LEAST_TURNS, LEAST_SECONDS = 60, 900  # the usual limits are made for answering a question
REASON = "You asked for it in chat. Claude Code would run with a shell, as your user, and `loom undo` cannot undo that."


def propose(vault: Vault, text: str, reply_to: str, key: str) -> Item:
    folder, text = _folder(vault), vault.redact(text.strip())
    if not text:
        raise UsageError("Say what to do, such as: /code make the failing test pass")
    require_short(text)
    return Proposals(vault).file_action(
        CODE_SESSION,
        f"Code: {one_line(text)}",
        REASON,
        {"folder": str(folder), "task": text},
        f"Run Claude Code, with a shell, in {folder}:\n\n{text}",
        key=f"{CODE_SESSION} {key}",
        properties={"actor": "owner", "reply_to": reply_to},
    )


def _folder(vault: Vault) -> Path:
    if not ChatSettings.of(vault.settings).code_sessions:
        raise UsageError("Code sessions are off. They are remote code execution: LOOM_CODE_SESSIONS=1 allows them.")
    if not (folder := Path(ChatSettings.of(vault.settings).code_dir)).is_absolute():
        raise UsageError("Code sessions need a folder to work in. Set LOOM_CODE_DIR to its full path.")
    if not folder.is_dir():
        raise UsageError(f"There is no folder at {folder}. Check LOOM_CODE_DIR.")
    return folder.resolve()


def _run(vault: Vault, task: Item, payload: dict[str, Any]) -> Outcome:
    from loom.agent import runner  # the SDK is slow to import
    from loom.agent.session import Session
    from loom.agent.skill import shipped_skill
    from loom.features.skills.runs import UNCHECKED

    settings, folder = vault.settings, _folder(vault)
    if str(folder) != payload["folder"]:
        raise Refused(f"You approved this for {payload['folder']}, and LOOM_CODE_DIR is now {folder}. Ask again.")
    session = Session(vault, CODE_SESSION, subject=task.id, progress=outbox.progress_for(vault, task))
    turns, seconds = max(settings.max_turns, LEAST_TURNS), max(settings.run_seconds, LEAST_SECONDS)
    limits = runner.Limits(turns, seconds, settings.run_budget)
    words = runner.run(session, shipped_skill(CODE_SESSION), (), payload["task"], limits=limits, shell_in=folder)
    return reported(vault, task, f"{words.strip()}\n\n{UNCHECKED}" if words.strip() else "It ended without a report.")


KIND = Action(_run)
