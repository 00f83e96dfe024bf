"""Run a skill on a request, at once or as a queued task."""

import json

from loom.agent import runner
from loom.agent.session import Session
from loom.agent.tool import find_tool
from loom.bus.item import Item
from loom.core.errors import NotFound, RunFailed, UsageError
from loom.features.ask.answer import Answer, file_gap
from loom.features.skills.library import allowed_tools, runnable_skill
from loom.index.query import require_short
from loom.operation.conversation import GAP
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from loom.work import outbox
from loom.work.tasks import reported
from loom.work.worker import Outcome

DEFAULT_SKILL = "task"
UNCHECKED = "(These are the model's own words. No quote in them was checked.)"


def run_skill(session: Session, name: str, request: str) -> str:
    """Run a skill, and give its result as Markdown."""
    require_short(request)
    vault = session.vault
    skill = runnable_skill(vault, name, allowed_tools(vault))
    tools = [find_tool(vault.settings, each) for each in skill.tools]
    session.folders = skill.folders
    with session.notes() as notes:
        skill = skill._replace(prompt=notes.masked(skill.prompt))
        brief = {"now": f"{vault.now():%A %Y-%m-%d %H:%M}", "request": notes.masked(request)}
    words = runner.run(session, skill, tools, json.dumps(brief, ensure_ascii=False))
    if isinstance(answer := session.outcome, Answer):
        if answer.status == GAP:
            answer = file_gap(vault, answer.answer, by_model=True, key=session.subject)
        return "\n\n".join(filter(None, [answer.as_markdown(), answer.notice]))
    if session.refusals:
        raise RunFailed("The model's quotes are not in your notes, so its result was withheld. Try again.")
    return f"{words.strip()}\n\n{UNCHECKED}" if words.strip() else "Done."


def run_prompt(vault: Vault, item: Item) -> Outcome:
    with Gate(vault) as gate:
        gate.require_item(item.note, "This prompt")
    name = item.note.get("skill") or DEFAULT_SKILL
    session = Session(vault, name, subject=item.id, reply_to=outbox.reply_to(item))
    session.progress = outbox.progress_for(vault, item)
    try:
        return reported(vault, item, run_skill(session, name, item.text), session.caller.read)
    except NotFound as error:
        raise UsageError(str(error)) from None  # trying again would not make the skill appear
