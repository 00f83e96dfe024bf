"""The slash commands. None of them needs a model to be understood."""

from difflib import get_close_matches

from loom.core.errors import UsageError
from loom.core.settings import Settings
from loom.features.chat import ChatSettings, code_sessions, keeping, prompts, vault_files
from loom.features.chat.command import Command
from loom.features.chat.received import Received, Reply
from loom.vault.links import wikilink
from loom.vault.markdown import literal
from loom.work import slash
from loom.work.decisions import ONLY_TYPED

INTRODUCTION = """\
Send a thought, a link, a photo, a file or a voice note, and Loom saves it. Ask a question, and it answers from your \
notes. “Remind me tomorrow at 9 to call the bank” works too."""


def run(message: Received, name: str, words: str) -> Reply:
    name = OTHER_NAMES.get(name.lower(), name.lower())
    if name in ("save", "capture") and words.strip():
        return keeping.keep(message, words.strip())
    if f"/{name}" in slash.names() and name not in COMMANDS:
        return message.reply_with(slash.run(message, *slash.find(f"/{name} {words}")))
    if name not in COMMANDS:
        nearest = get_close_matches(name, [*COMMANDS, *(each[1:] for each in slash.names())], 1)
        raise UsageError(
            f"There is no /{name}. " + (f"Did you mean /{nearest[0]}?" if nearest else "/help lists them.")
        )
    command = COMMANDS[name]
    message.vault.settings.require(*command.switches)
    if command.takes.isupper() and not command.takes.startswith("[") and not words.strip():
        raise UsageError(f"Send /{name} {command.takes}")
    return command.run(message, words.strip())


def offered(settings: Settings) -> dict[str, Command]:
    declared = {
        each.name[1:]: Command(_help, each.takes, each.op.summary, each.op.in_plain_words)
        for each in slash.offered(settings)
    }
    return {name: each for name, each in COMMANDS.items() if settings.is_on(*each.switches)} | declared


def _help(message: Received, words: str) -> Reply:
    lines = [
        f"{f'/{name} {each.takes}'.strip()}: {each.about}" for name, each in offered(message.vault.settings).items()
    ]
    return Reply("\n".join([INTRODUCTION, "", *lines]))


def send_file(message: Received, name: str) -> Reply:
    with message.notes() as notes:
        found = vault_files.candidates(notes, name)
    if not found:
        raise vault_files.no_such_file(name)
    if found[1:]:
        return Reply("\n".join(["Which one?", *(f"/file {literal(path)}" for path in found)]), found)
    return Reply(wikilink(found[0]), found, file=found[0])


def _code(message: Received, task: str) -> Reply:
    if not message.is_typed:
        return Reply(ONLY_TYPED)
    item = code_sessions.propose(message.vault, task, message.chat, message.id)
    return prompts.proposal_reply(message.vault, item, whole=True)


def _agent(message: Received, request: str) -> Reply:
    """Only a request that the full agent may not have gets this far."""
    if not ChatSettings.of(message.vault.settings).full_agent:
        raise UsageError("The full agent is off. It is remote code execution: LOOM_FULL_AGENT=1 allows it.")
    return Reply("Only a new message that you type can go to the agent. Nothing was done.")


COMMANDS: dict[str, Command] = {
    "file": Command(send_file, "NAME", "send you a file from the vault", for_model=True),
    "code": Command(_code, "TASK", "hand a task to Claude Code, once you approve", switch="code_sessions"),
    "agent": Command(_agent, "REQUEST", "hand it to the agent that has a shell, with no approval", switch="full_agent"),
    "help": Command(_help, "", "show this", for_model=True),
}
OTHER_NAMES = {"start": "help", "get": "file"}
