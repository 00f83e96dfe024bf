"""Answer what the owner typed with an agent that has a shell. This is remote code execution."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from loom.agent import runner
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.core.caller import Caller
from loom.core.errors import LoomError, ModelUnavailable, Refused
from loom.features.ask.answer import Answer
from loom.features.ask.tools import submit_answer
from loom.features.chat import ChatSettings
from loom.features.search.tools import FOR_READING
from loom.features.skills.runs import UNCHECKED
from loom.index.query import require_short
from loom.vault import files
from loom.vault.authorship import inert
from loom.vault.names import id_for
from loom.vault.vault import Vault
from loom.work import transcripts
from loom.work.transcripts import LOOM, OWNER, Turn

SKILL = "full-agent"
MAY_HAVE_ACTED = "Some of it may have been done. Check, and send it again if you still want it."
CUT_OFF = f"Loom was stopped while it worked on this, and has not started it again. {MAY_HAVE_ACTED}"
BAD_QUOTES = f"The model's quotes are not in your notes, so its reply was withheld. {MAY_HAVE_ACTED}"


def reply(vault: Vault, chat: str, text: str, key: str) -> str:
    """Run the agent, at most once for a `key`, and give Markdown. After `ModelUnavailable`, nothing was done."""
    if not ChatSettings.of(vault.settings).full_agent:
        raise Refused("The full agent is off. It is remote code execution: LOOM_FULL_AGENT=1 allows it.")
    require_short(text)
    vault.require_home()
    channel, id = f"agent {chat}", id_for(SKILL, chat, key)
    history = transcripts.said(vault, channel)
    for asked, answered in pairwise(history):
        if asked.id == id and answered.speaker == LOOM:
            return answered.text
    words = _run_once(vault, id, text, history[-vault.settings.chat_window :])
    transcripts.add_turn(vault, channel, OWNER, text, id=id)
    transcripts.add_turn(vault, channel, LOOM, words)
    return words


def _run_once(vault: Vault, id: str, text: str, history: Sequence[Turn]) -> str:
    started = vault.state_folder / "agent-runs" / id
    try:
        files.create(started, b"")
    except FileExistsError:
        return CUT_OFF
    try:
        return _run(vault, id, text, history)
    except ModelUnavailable:
        started.unlink()
        raise
    except LoomError as error:
        return vault.redact(f"{error} {MAY_HAVE_ACTED}")


def _run(vault: Vault, id: str, text: str, history: Sequence[Turn]) -> str:
    session = Session(vault, SKILL, subject=id, question=text, caller=Caller.model(first_hand_only=True))
    brief = {
        "now": f"{vault.now():%A %Y-%m-%d %H:%M}",
        "vault": str(vault.root),
        "earlier": [{"from": "owner" if turn.speaker == OWNER else "you", "text": turn.text} for turn in history],
        "request": text,
    }
    prompt = json.dumps(vault.redact.deep(brief), ensure_ascii=False)
    model = ChatSettings.of(vault.settings).chat_model or vault.settings.retrieve_model
    tools = (*FOR_READING, submit_answer)
    words = runner.run(session, shipped_skill(SKILL), tools, prompt, model, shell_in=Path.home()).strip()
    if isinstance(answer := session.outcome, Answer):
        return "\n\n".join(filter(None, [answer.as_markdown(), answer.notice]))
    if session.refusals:
        return BAD_QUOTES
    return f"{inert(words)}\n\n{UNCHECKED}" if words else "The agent ended without a reply."
