"""Check, poll and watch a chat service, and the slash commands for files, code sessions and the full agent."""

import os
from collections.abc import Iterator
from typing import Annotated

from loom.core.errors import SettingError
from loom.core.finding import FAIL, OK, PROBE_SECONDS, WARN, Finding
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, dim, markdown, note_link
from loom.core.settings.values import CHAT_SWITCHES
from loom.core.wording import plural
from loom.features.chat import ChatSettings
from loom.features.chat.channels import open_channel
from loom.operation.request import Request
from loom.operation.terminal import Terminal
from loom.vault.names import new_id
from loom.vault.vault import Vault
from loom.work import chats

ServiceName = Annotated[str, Arg(not_typed=True)]
ONLY_TYPED = "Only a new message that you type can start that. Nothing was done."
REMOTE_CODE = "This is remote code execution: whoever can write as you in a chat can run commands on this machine"


def check(terminal: Terminal, service: ServiceName) -> Result:
    """Test the connection and the settings."""
    _require_token(terminal, service)
    findings = list(check_service(terminal.vault, service))
    is_fine = all(finding.level != FAIL for finding in findings)
    return Result(
        {"ok": is_fine, "findings": [{"level": each.level, "message": each.message} for each in findings]},
        [f"{each.level:<5} {each.message}" for each in findings],
        failed=not is_fine,
    )


def list_chats(terminal: Terminal, service: ServiceName) -> Result:
    """List the chats, with the ids for the allow-list."""
    from loom.features.chat.listener import turned_away

    _require_token(terminal, service)
    listed, lines = [], []
    with open_channel(service, terminal.settings) as channel:
        for chat in {chat.id: chat for chat in (*turned_away(terminal.vault, service), *channel.chats())}.values():
            is_allowed = channel.may_send_to(chat.id)
            listed.append({**chat._asdict(), "allowed": is_allowed})
            line = f"{bold(chat.id)}  {'group' if chat.is_group else 'person'}  {chat.name}"
            lines.append(line + dim(" (allowed)") if is_allowed else line)
    variable = f"LOOM_{service.upper()}"
    advice = f"Admit yourself with `loom setup --yes --set {variable}_ALLOW=ID`. A group also needs {variable}_CHATS."
    return Result({"chats": listed}, [*lines, dim(advice)] if lines else "No chat yet. Write to Loom there first.")


def poll(terminal: Terminal, service: ServiceName) -> Result:
    """Store what has arrived. `loom tick` then replies."""
    from loom.features.chat.listener import Listener

    _require_token(terminal, service)
    vault = terminal.vault
    with open_channel(service, vault.settings) as channel, vault.lock(f"listener-{service}", wait=False) as is_alone:
        listener = Listener(vault, service, channel)
        if not channel.senders:
            variable = f"LOOM_{service.upper()}_ALLOW"
            terminal.warn(f"{variable} is empty, so nobody is admitted. See `loom {service} --list-chats`.")
        if is_alone:
            listener.catch_up()
    said = f"Stored {plural(listener.stored, 'message')}." if is_alone else "A listener is running, and stores them."
    if listener.turned_away:
        said += f" Turned away {listener.turned_away}."
    return Result({"stored": listener.stored, "turned_away": listener.turned_away}, said)


def watch(terminal: Terminal, service: ServiceName) -> None:
    """Keep storing and sending. The retrieve worker answers."""
    from loom.work import watch_loop

    _require_token(terminal, service)
    terminal.warn("This stores and sends. Replies also need `loom worker retrieve --watch`, or `loom up` runs both.")
    watch_loop.watch(terminal, service)


def send_file(request: Request, name: Annotated[str, Words()]) -> Result:
    """Get a file from the vault."""
    from loom.features.chat import vault_files

    with request.notes() as notes:
        found = vault_files.candidates(notes, name)
    if not found:
        raise vault_files.no_such_file(name)
    request.caller.read.update(found)
    if found[1:]:
        return Result({"paths": found}, ["Which one?", *(f"/file {path}" for path in found)])
    return Result({"paths": found}, note_link(found[0]), file=found[0])


def propose_code_session(request: Request, task: Annotated[str, Words()]) -> Result:
    """Hand a task to Claude Code, once you approve."""
    from loom.features.chat import code_sessions
    from loom.features.review.wording import presented
    from loom.work import decisions

    if not request.can_confirm:
        return Result({}, ONLY_TYPED, failed=True)
    item = code_sessions.propose(request.vault, task, request.reply_to, request.key or new_id())
    return presented(request, decisions.as_seen_by(request, decisions.kind_of(item).read(item)))


def ask_full_agent(request: Request, words: Annotated[str, Words(shown_as="REQUEST")]) -> Result:
    """Hand it to the agent that has a shell, with no approval."""
    if not chats.is_chat(request.reply_to):
        return Result({}, "That agent answers only in a chat, since here you have a shell of your own.", failed=True)
    if not request.can_confirm:
        return Result({}, ONLY_TYPED, failed=True)
    from loom.features.chat import full_agent  # the SDK takes over a second to import

    return Result({}, markdown(full_agent.reply(request.vault, request.reply_to, words, request.key)))


def check_service(vault: Vault, service: str) -> Iterator[Finding]:
    """Test a service's connection and allow-list. It sends nothing."""
    with open_channel(service, vault.settings) as channel:
        channel.service.wait_at_most(PROBE_SECONDS)
        yield Finding(OK, f"{channel.title} answers, and Loom is {channel.account()} there.")
        if not channel.senders:
            advice = f"`loom {service} --list-chats` shows what to put in LOOM_{service.upper()}_ALLOW."
            yield Finding(WARN, f"The allow-list is empty, so nobody is admitted. {advice}")
        yield from (Finding(WARN, warning) for warning in channel.warnings())
        home_service, _, home = chats.resolved(vault.settings, chats.HOME).partition(":")
        if home_service == service and not channel.may_send_to(home):
            yield Finding(FAIL, f"LOOM_HOME_CHAT is {home}, which is not on the allow-list. Add it, or choose another.")
        elif home_service == service:
            yield Finding(OK, f"Questions and proposals go to {home}.")


def check_code_sessions(vault: Vault) -> Iterator[Finding]:
    yield Finding(WARN, f"{REMOTE_CODE}, by approving a task. Your notes are not protected from that run.")
    if not os.path.isdir(ChatSettings.of(vault.settings).code_dir):
        yield Finding(FAIL, "LOOM_CODE_DIR is not a folder. Set it to the one that the sessions should work in.")


def check_full_agent(vault: Vault) -> Iterator[Finding]:
    yield Finding(WARN, f"{REMOTE_CODE}, with no approval. Your notes, private ones too, are not protected from it.")


def _require_token(terminal: Terminal, service: str) -> None:
    if service not in chats.enabled_services(terminal.settings):
        variable = f"LOOM_{CHAT_SWITCHES[service].upper()}"
        raise SettingError(f"{variable} is not set. docs/chat/{service}.md says how to get it and set it.")
