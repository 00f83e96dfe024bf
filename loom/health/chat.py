"""The doctor's rows for the chat services, which are also what `--check` prints. They send nothing."""

import os
from collections.abc import Iterator

from loom.core.finding import FAIL, OK, WARN, Finding
from loom.features.chat.channels import open_channel
from loom.run.model_checks import PROBE_SECONDS
from loom.vault.vault import Vault
from loom.work import chats

REMOTE_CODE = "This is remote code execution: whoever can write as you in a chat can run commands on this machine"


def service(vault: Vault, name: str) -> Iterator[Finding]:
    with open_channel(name, vault.settings) as channel:
        channel.service.wait_at_most(PROBE_SECONDS)
        yield Finding(OK, f"{channel.title} answers, and Loom is {channel.account()} there.")
        if not channel.senders:
            advice = f"`loom {name} --list-chats` shows what to put in LOOM_{name.upper()}_ALLOW."
            yield Finding(WARN, f"The allow-list is empty, so nobody is admitted. {advice}")
        yield from (Finding(WARN, warning) for warning in channel.warnings())
        home_service, _, home = chats.resolved(vault.settings, chats.HOME).partition(":")
        if home_service == name and not channel.may_send_to(home):
            yield Finding(FAIL, f"LOOM_HOME_CHAT is {home}, which is not on the allow-list. Add it, or choose another.")
        elif home_service == name:
            yield Finding(OK, f"Questions and proposals go to {home}.")


def code_sessions(vault: Vault) -> Iterator[Finding]:
    yield Finding(WARN, f"{REMOTE_CODE}, by approving a task. Your notes are not protected from that run.")
    if not os.path.isdir(vault.settings.code_dir):
        yield Finding(FAIL, "LOOM_CODE_DIR is not a folder. Set it to the one that the sessions should work in.")


def full_agent(vault: Vault) -> Iterator[Finding]:
    yield Finding(WARN, f"{REMOTE_CODE}, with no approval. Your notes, private ones too, are not protected from it.")
