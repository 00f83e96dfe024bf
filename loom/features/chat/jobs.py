"""What the workers do for chat. The modules load only when there is a message."""

from functools import partial

from loom.bus.item import Item
from loom.features.chat.channels import enabled_services
from loom.vault.vault import Vault
from loom.work import chats, outbox
from loom.work.tasks import TaskKind, lazily
from loom.work.worker import Chore, Duty

FILES, LINKS = "chat-files", "chat-links"


def answering(vault: Vault) -> list[Duty | Chore]:
    def apologise(item: Item, reason: str) -> None:
        text = f"Loom could not handle your message, which is kept as {item.id} in chat-in. {reason}"
        outbox.deliver(vault, outbox.reply_to(item), text, f"{item.id} failure {len(item.sections)}")

    respond = lazily("loom.features.chat.conversation", "respond")
    return [Duty(chats.incoming(vault), partial(respond, vault), on_failure=apologise)]


def sending(vault: Vault, service: str) -> list[Duty | Chore]:
    if service not in enabled_services(vault.settings):
        return []
    from loom.features.chat.prompts import Pusher
    from loom.features.chat.sender import Sender

    return [Pusher(vault, service).push, Sender(vault, service).duty]


KINDS = {
    FILES: TaskKind(lazily("loom.features.chat.reading", "read_files")),
    LINKS: TaskKind(lazily("loom.features.chat.reading", "read_links")),
}
