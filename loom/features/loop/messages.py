"""Propose a message in the owner's name with its exact payload, and send it once after a yes."""

from typing import TYPE_CHECKING, Annotated, Any

from loom.bus.item import Item
from loom.core.errors import Refused, UsageError
from loom.core.parameters import Arg, Words
from loom.core.result import Result, code, command, verbatim
from loom.core.settings import Settings
from loom.features.loop import LoopSettings
from loom.features.loop.platforms import connected, open_platform
from loom.features.loop.platforms.platform import (
    LONGEST_IN_SLACK,
    github_comment_payload,
    mail_payload,
    slack_post_payload,
)
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault.names import new_id, one_line
from loom.vault.vault import Vault
from loom.work import chats
from loom.work.decisions import Action
from loom.work.proposals import SEAL, Payload, Proposals, payload_in, shown_in
from loom.work.tasks import reported
from loom.work.worker import Outcome

if TYPE_CHECKING:
    from loom.features.loop.contacts import Route

SEND = "send"  # the proposal's type and the task's kind
LONGEST, LONGEST_SUBJECT = 60_000, 200


def send(
    request: Request,
    to: Annotated[str, Arg("A name, or an address such as ann@example.org or owner/repo#12.", least=1, most=1000)],
    text: Annotated[str, Words("The message.")],
    *,
    via: Annotated[str, Arg("mail, slack, github or a chat service.", shown_as="PLATFORM")] = "",
    subject: Annotated[str, Arg("For mail only. With none, it is the start of the text.")] = "",
) -> Result:
    """Propose a message to someone.

    It is in the owner's name, and nothing is sent until they approve it. If the recipient is ambiguous, ask the owner,
    and do not choose.
    """
    with request.notes() as notes:
        item = _proposed(request, notes, to, text, via, subject)
    data = {"id": item.id, "proposal": item.id, "sent": False, "shown": shown_in(item)}
    if request.caller.sees_private:
        data |= {"path": item.path, "payload": payload_in(item.note).values}
    ending = f"Nothing is sent yet. {command('approve', code(item.id))} sends it."
    return Result(data, [verbatim(shown_in(item)), "", ending])


def _proposed(request: Request, notes: Gate, to: str, text: str, via: str, subject: str) -> Item:
    """File the proposal. The same message is proposed once while it waits, and anew after that."""
    from loom.features.loop.contacts import holder_of, recipient
    from loom.features.memory.entities.queries import Entities

    vault, caller = request.vault, request.caller
    entities = Entities(notes)
    route, entity = recipient(entities, to, via or ("mail" if subject else ""))
    entity = entity or holder_of(entities, route)
    text, subject = vault.redact(text.strip()), vault.redact(" ".join(subject.split()))
    _require_fitting(route, text, subject)
    action, heading = _action(vault.settings, route, entity.name if entity else "", text, subject)
    shown, proposals = vault.redact(f"{heading}\n\n{text}"), Proposals(vault)
    seal = Payload.of(SEND, shown, vault.redact.deep(action)).seal
    if waiting := next((each for each in proposals.pending() if each.note.get(SEAL) == seal), None):
        return waiting
    asker = "A model" if caller.is_model else "You"
    sources = caller.read if caller.is_model else ()  # the owner's words rest on no note
    return proposals.file_action(
        SEND,
        f"Send to {entity.name if entity else route.address}: {one_line(subject or text, 60)}",
        f"{asker} asked for this message. Once it is sent, it cannot be taken back.",
        action,
        shown,
        key=new_id(),
        sources=sorted({*sources, *([entity.path] if entity else ())}),
        properties={"actor": request.actor, "reply_to": request.reply_to},
    )


def _require_fitting(route: "Route", text: str, subject: str) -> None:
    longest = LONGEST_IN_SLACK if route.platform == "slack" else LONGEST
    if not text:
        raise UsageError("There is nothing to send. Give the text, or pipe it in.")
    if len(text) > longest:
        raise UsageError(f"A message through {route.platform} can have {longest} characters at most. Shorten it.")
    if subject and route.platform != "mail":
        raise UsageError("Only mail has a subject. Leave it out.")
    if len(subject) > LONGEST_SUBJECT:
        raise UsageError(f"A subject can have {LONGEST_SUBJECT} characters at most. Shorten it.")


def _action(settings: Settings, route: "Route", name: str, text: str, subject: str) -> tuple[dict[str, Any], str]:
    """Build the payload, and describe it for a person, leaving out the message text."""
    platform, address = route
    if platform == "mail":
        sender, subject = LoopSettings.of(settings).mail_address, subject or one_line(text.splitlines()[0], 60)
        heading = f"Mail from {sender} to {_named(name, address)}\nSubject: {subject}"
        return mail_payload(sender, [address], subject, text), heading
    if platform == "slack":
        return slack_post_payload(address, text), f"On Slack, to {_named(name, address)}:"
    if platform == "github":
        repo, _, number = address.partition("#")
        return github_comment_payload(repo, int(number), text), f"On GitHub, a comment on {address}:"
    chat = chats.resolved(settings, str(route)).partition(":")[2]
    return {
        "platform": platform,
        "action": "send",
        "chat": chat,
        "text": text,
    }, f"On {platform}, to {_named(name, chat)}:"


def _named(name: str, address: str) -> str:
    return f"{one_line(name, 60)} ({address})" if name and name != address else address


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


KIND = Action(_send, closed_as="sent")
