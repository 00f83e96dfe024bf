"""A message in the owner's name: proposed with its exact payload, and sent once after a yes."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from loom.bus.item import Item
from loom.core.errors import Refused, UsageError
from loom.core.settings import Settings
from loom.features.loop import LoopSettings
from loom.features.loop.platforms import connected, open_platform
from loom.operation.request import TERMINAL
from loom.vault.names import new_id, one_line
from loom.vault.vault import Vault
from loom.work import chats
from loom.work.actions import Action
from loom.work.payloads import SEAL, Payload
from loom.work.proposals import Proposals
from loom.work.tasks import reported
from loom.work.worker import Outcome

if TYPE_CHECKING:
    from loom.features.loop.contacts import Route
    from loom.features.memory.entities.queries import Entities

SEND = "send"  # the proposal's type and the task's kind
LONGEST, LONGEST_ON_SLACK, LONGEST_SUBJECT = 60_000, 4000, 200


def propose_send(
    entities: "Entities",
    to: str,
    text: str,
    *,
    via: str = "",
    subject: str = "",
    actor: str = "owner",
    reply_to: str = TERMINAL,
    sources: Collection[str] = (),
) -> Item:
    """The same message is proposed once while it waits, and anew after that."""
    from loom.features.loop.contacts import recipient

    vault = entities.vault
    route, entity = recipient(entities, to, via or ("mail" if subject else ""))
    text, subject = vault.redact(text.strip()), vault.redact(" ".join(subject.split()))
    _require_fitting(route, text, subject)
    action, heading = _action(vault.settings, route, text, subject)
    shown, proposals = vault.redact(f"{heading}\n\n{text}"), Proposals(vault)
    seal = Payload.of(SEND, shown, vault.redact.deep(action)).seal
    if waiting := next((each for each in proposals.pending() if each.note.get(SEAL) == seal), None):
        return waiting
    return proposals.file_action(
        SEND,
        f"Send to {entity.name if entity else route.address}: {one_line(subject or text, 60)}",
        f"{'You' if actor == 'owner' else 'A model'} asked for this message. Once it is sent, it cannot be taken back.",
        action,
        shown,
        key=new_id(),
        sources=sorted({*sources, *([entity.path] if entity else ())}),
        properties={"actor": actor, "reply_to": reply_to},
    )


def _require_fitting(route: "Route", text: str, subject: str) -> None:
    longest = LONGEST_ON_SLACK if route.platform == "slack" else LONGEST
    if not text:
        raise UsageError("There is nothing to send. Give the text, or pipe it in.")
    if len(text) > longest:
        raise UsageError(f"A message through {route.platform} can have {longest} characters at most. Shorten it.")
    if subject and route.platform != "mail":
        raise UsageError("Only mail has a subject. Leave it out.")
    if len(subject) > LONGEST_SUBJECT:
        raise UsageError(f"A subject can have {LONGEST_SUBJECT} characters at most. Shorten it.")


def _action(settings: Settings, route: "Route", text: str, subject: str) -> tuple[dict[str, Any], str]:
    """Build the payload, and describe it for a person, leaving out the message text."""
    platform, address = route
    if platform == "mail":
        sender, subject = LoopSettings.of(settings).mail_address, subject or one_line(text.splitlines()[0], 60)
        mail = {"action": "send", "from": sender, "to": [address], "cc": [], "subject": subject, "body": text}
        return {"platform": platform, **mail}, f"Mail from {sender} to {address}\nSubject: {subject}"
    if platform == "slack":
        return {"platform": platform, "action": "post", "channel": address, "text": text}, f"On Slack, to {address}:"
    if platform == "github":
        repo, _, number = address.partition("#")
        comment = {"action": "comment", "repo": repo, "number": int(number), "body": text}
        return {"platform": platform, **comment}, f"On GitHub, a comment on {address}:"
    chat = chats.resolved(settings, str(route)).partition(":")[2]
    return {"platform": platform, "action": "send", "chat": chat, "text": text}, f"On {platform}, to {chat}:"


def _send(vault: Vault, task: Item, action: dict[str, Any]) -> Outcome:
    platform, sources = action["platform"], task.note.get_list("sources")
    if chats.is_chat(platform):
        from loom.features.chat.sender import Sender
        from loom.features.loop.contacts import Route, obstacle

        route = Route(platform, action["chat"])
        if why := obstacle(vault.settings, route):
            raise Refused(f"Nothing was sent to {route}, since {why}.")
        address = chats.resolved(vault.settings, str(route))
        sender = Sender(vault, address.partition(":")[0])
        with sender.channel:
            sender.send_approved(task, address, action["text"])
        return reported(vault, task, f"Sent to {route}.", sources)
    if platform not in connected(vault.settings):
        raise Refused(f"Nothing was sent, since {platform} is not connected. See `loom connect {platform}`.")
    with open_platform(platform, vault.settings) as opened:
        result = opened.perform(action)
    return reported(vault, task, result, sources)


KIND = Action(_send)
