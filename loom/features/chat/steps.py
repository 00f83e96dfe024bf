"""What the workers do for chat. The conversation and the sender load only when they are needed."""

from loom.bus.item import Item
from loom.vault.vault import Vault
from loom.work import chats, outbox
from loom.work.upkeep import reminder_steps
from loom.work.worker import Chore, Duty, Outcome


def reply_steps(vault: Vault) -> list[Duty | Chore]:
    def reply(item: Item) -> Outcome:
        from loom.features.chat.conversation import respond

        return respond(vault, item)

    def apologise(item: Item, reason: str) -> None:
        text = f"Loom could not handle your message, which is kept as {item.id} in chat-in. {reason}"
        outbox.deliver(vault, outbox.reply_to(item), text, f"{item.id} failure {len(item.sections)}")

    return [Duty(chats.incoming(vault), reply, on_failure=apologise)]


def send_steps(vault: Vault, service: str) -> list[Duty | Chore]:
    """List a service's steps. It gives the reminders too, since the tasks worker may be deep in a long job."""
    from loom.features.chat.decision_prompts import Pusher
    from loom.features.chat.sender import Sender

    return [*reminder_steps(vault), Pusher(vault, service).push, Sender(vault, service).duty]
