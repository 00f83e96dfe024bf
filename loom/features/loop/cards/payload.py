"""Build the exact action for a signal, and say it in words. A model gives only the text: the rest is decided here."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from email.utils import getaddresses
from typing import Any, NamedTuple

from loom.agent import budget
from loom.core.errors import LoomError, Refused, UsageError
from loom.core.result import Json
from loom.features.loop import LoopSettings, card_types, platforms
from loom.features.loop.card_types import DecisionType
from loom.features.loop.cards.card import MEMORY, UNPRINTABLE, WORDS, Card, words_in
from loom.features.loop.platforms.mail_forgery import may_be_forged
from loom.features.loop.platforms.platform import (
    LONGEST_IN_SLACK,
    RSVP_ANSWERS,
    Signal,
    github_comment_payload,
    mail_payload,
    slack_post_payload,
)
from loom.privacy.gate import Gate
from loom.vault.names import id_for, one_line
from loom.vault.vault import Vault
from loom.work.proposals import Payload

EVENTS = ("COMMENT", "APPROVE", "REQUEST_CHANGES")
PLATFORM_OF = {
    card_types.REPLY: "mail",
    card_types.RSVP: "gcal",
    card_types.REVIEW: "github",
    card_types.COMMENT: "github",
    card_types.POST: "slack",
    card_types.CALL: "mcp",
}
LONGEST_TEXT, LONGEST_NAME = 20_000, 60
DRAFT = "{draft}"
ADDRESS = re.compile(r"[^\s@<>,;\"]+@[^\s@<>,;\"]+")


class Wording(NamedTuple):
    """What the owner gave for an action: its text, an RSVP's response, or a review's verdict."""

    text: str = ""
    response: str = ""
    event: str = ""


def checked(kind: DecisionType, words: Wording) -> Wording:
    text = UNPRINTABLE.sub("", "\n".join(words.text.splitlines())).strip()
    response, event = words.response.strip().lower(), words.event.strip().upper()
    if kind.action == card_types.RSVP and text:
        text, response = "", response or _response_in(text)
    if response and (kind.action != card_types.RSVP or response not in RSVP_ANSWERS):
        raise UsageError(f"A response is for an invitation, and is one of: {', '.join(RSVP_ANSWERS)}.")
    if event and (kind.action != card_types.REVIEW or event not in EVENTS):
        raise UsageError(f"An event is for a review, and is one of: {', '.join(EVENTS)}.")
    if len(text) > (most := LONGEST_IN_SLACK if kind.action == card_types.POST else LONGEST_TEXT):
        raise UsageError(f"The text can have {most:,} characters at most. Shorten it.")
    return Wording(text, response, event)


def lacks_text(kind: DecisionType, words: Wording) -> bool:
    if kind.action == card_types.CALL:
        return not words.text and DRAFT in kind.arguments.values()
    return not words.text and kind.action not in ("", card_types.RSVP) and words.event != "APPROVE"


def text_in(action: Mapping[str, Any]) -> str:
    return str(action.get("body") or action.get("text") or "")


def action_for(card: Card, kind: DecisionType, words: Wording, context: Mapping[str, Any], owner: str) -> Json:
    facts = card.facts

    def fact(name: str) -> Any:
        if facts.get(name) in (None, ""):
            raise Refused(f"The signal has no `{name}`, so Loom cannot answer it. Answer it yourself, or dismiss it.")
        return _line(facts[name]) if isinstance(facts[name], str) else facts[name]

    match kind.action:
        case card_types.REPLY:
            return mail_payload(owner, _reply_address(facts), _reply_subject(facts), words.text) | _threading(facts)
        case card_types.RSVP:
            rest: Json = {
                "action": "rsvp",
                "calendar": _line(facts.get("calendar")) or "primary",
                "event": _line(facts.get("recurring_id") or facts.get("id")),
                "title": _line(facts.get("title")),
                "response": words.response or RSVP_ANSWERS[0],
            }
        case card_types.REVIEW:
            rest = {
                "action": "review",
                "repo": fact("repo"),
                "number": fact("number"),
                "commit_id": _line(context.get("commit_id")),
                "event": words.event or EVENTS[0],
                "body": words.text,
            }
        case card_types.COMMENT:
            return github_comment_payload(fact("repo"), fact("number"), words.text)
        case card_types.POST:
            root = facts.get("thread_ts") or (None if facts.get("is_dm") else facts.get("ts"))
            return slack_post_payload(fact("channel"), words.text, _line(root))
        case card_types.CALL:
            filled = {
                name: words.text if value == DRAFT else fact(value[1:-1]) if re.fullmatch(r"\{\w+\}", value) else value
                for name, value in kind.arguments.items()
            }
            rest = {"action": "call", "tool": kind.tool, "arguments": filled}
        case _:
            return {"platform": MEMORY, "action": "remember", "title": card.title, "text": words.text}
    return {"platform": PLATFORM_OF[kind.action], **rest}


def shown(card: Card, action: Json) -> str:
    """Describe the action for a person, leaving out nothing that they would care about. A chat shows only this."""
    place = f"{action.get('repo')}#{action.get('number')}"
    if author := _name(card.facts.get("author")):
        place += f" by {author}"
    match action["action"]:
        case "send":
            senders = _addresses(card.facts.get("from"))
            elsewhere = "" if action["to"] == senders else f" (its Reply-To; it came from {', '.join(senders)})"
            lines = ["Send this mail", f"From: {action['from']}"] if action["from"] else ["Send this mail"]
            lines += [f"To: {_with_names(card, action['to'])}{elsewhere}", f"Subject: {action['subject']}"]
            if may_be_forged(card.facts):
                lines.append("The mail that this answers failed its sender check, and may be forged.")
        case "rsvp":
            lines = [f"Answer “{action['response']}” to the invitation “{action['title']}”"]
            if organizer := one_line(_line(card.facts.get("organizer")), 2 * LONGEST_NAME):
                lines.append(f"Organizer: {organizer}")
            if card.facts.get("start"):
                lines.append(f"Starts: {_line(card.facts['start'])}")
            if card.facts.get("recurring_id"):
                lines.append("It repeats, and this answers the whole series.")
        case "review":
            commit = action["commit_id"] or "unknown. Connect GitHub, then prepare this again"
            lines = [f"Post a review of {place}", f"Verdict: {action['event']}", f"Commit: {commit}"]
        case "comment":
            lines = [f"Comment on {place}"]
        case "post":
            lines = [f"Post in Slack to {place_in_slack(card, action)}"]
            if action["thread_ts"]:
                lines.append(f"In the thread where {_slack_sender(card)} wrote ({action['thread_ts']})")
        case "call":
            lines = [f"Call {action['tool']} with", json.dumps(action["arguments"], ensure_ascii=False, indent=2)]
        case _:
            lines = [f"Keep as an action item, and send nothing: {action['title']}"]
    text = "\n\n".join(filter(None, ["\n".join(lines), text_in(action)]))
    return text.replace("%%loom%%", "% %loom% %")  # with that mark, a line would pass for a section of the note


def place_in_slack(card: Card, action: Json) -> str:
    """Name the person or the channel, and then give the id, since a name can be anyone's."""
    id = action["channel"]
    if card.facts.get("is_dm") or id.startswith("D"):
        return f"{_slack_sender(card)} (direct message {id})"
    if name := _name(card.facts.get("channel_name")):
        return f"#{name.removeprefix('#')} ({id})"
    return f"the channel where {_slack_sender(card)} wrote ({id})"


def _slack_sender(card: Card) -> str:
    return _name(card.facts.get("user_name") or card.facts.get("user")) or "the sender"


def _with_names(card: Card, addresses: list[str]) -> str:
    """Put each address first, and then the name that the mail gave with it."""
    names = {
        address: _name(name) for key in ("from", "reply_to") for name, address in _people(card.facts.get(key)) if name
    }
    return ", ".join(f"{address} ({names[address]})" if names.get(address) else address for address in addresses)


def _name(value: object) -> str:
    """Give a name that someone chose, unless it could pass for an address, or for the id that stands beside it."""
    name = one_line(re.sub(r"[()<>]", " ", _line(value)), LONGEST_NAME)
    return "" if "@" in name else name


def _response_in(text: str) -> str:
    said = {"accept": "accepted", "yes": "accepted", "decline": "declined", "no": "declined", "maybe": "tentative"}
    return said.get(word := text.lower().strip(" .!"), word)


def _reply_address(facts: Mapping[str, Any]) -> list[str]:
    if not (to := _addresses(facts.get("reply_to")) or _addresses(facts.get("from"))):
        raise Refused("The mail has no address to reply to. Answer it yourself, or dismiss the card.")
    return to


def _reply_subject(facts: Mapping[str, Any]) -> str:
    subject = re.sub(r"(?i)^(?:re(?:\[\d+\])?\s*:\s*)+", "", _line(facts.get("subject")))
    return f"Re: {subject}".strip()


def _threading(facts: Mapping[str, Any]) -> Json:
    parent, earlier = _line(facts.get("message_id")), facts.get("references") or facts.get("in_reply_to")
    chain = _line(" ".join(map(str, earlier)) if isinstance(earlier, list) else earlier).split()
    return {"in_reply_to": parent, "references": [*dict.fromkeys(filter(None, [*chain, parent]))]}


def _addresses(header: object) -> list[str]:
    return [*dict.fromkeys(address for _, address in _people(header) if ADDRESS.fullmatch(address))]


def _people(header: object) -> list[tuple[str, str]]:
    return getaddresses([_line(each) for each in (header if isinstance(header, list) else [header])])


def _line(value: object) -> str:
    return " ".join(UNPRINTABLE.sub(" ", str(value or "")).split())


def type_of(vault: Vault, card: Card) -> DecisionType:
    kind = next((each for each in card_types.decision_types(vault) if each.name == card.type), None)
    if not kind:
        raise Refused(f"There is no decision type {card.type}. Mend its note in {card_types.types_folder(vault)}.")
    return kind if kind.fits(card.signal) else kind._replace(action="")


def typed_digest(card: Card) -> str:
    return id_for(typed.split()) if (typed := words_in(card.item)) else ""


def prepared(vault: Vault, card: Card, given: Wording) -> Card:
    """Give the card its payload. Nothing is written or sent."""
    kind, earlier = type_of(vault, card), card.payload or {}
    words = _owners_words(card, kind, given)
    sources = [*card.drafted_from]  # the owner's words may be an edit of a draft, and then rest on the same notes
    action_for(card, kind, words, {}, "")  # a signal that cannot be answered costs no model run
    is_drafted = lacks_text(kind, words) and budget.has_model(vault) and _may_go_to_model(vault, card)
    context = _context(vault, card, kind) if is_drafted or kind.action == card_types.REVIEW else {}
    if is_drafted:
        from loom.features.loop.cards.draft import draft

        text, read = draft(vault, card, kind, context)
        words, sources = checked(kind, words._replace(text=text)), sorted({*sources, *read})
    elif lacks_text(kind, words):
        words = words._replace(text=text_in(earlier))
    if lacks_text(kind, words):
        raise Refused(
            f"No model can draft this, so it needs your words. Type them under “{WORDS}” in the card, run "
            f'`loom loop run {card.id} --text "…"`, or in a chat send “reply {card.id[:4]}” and the words.'
        )
    action = vault.redact.deep(action_for(card, kind, words, context, LoopSettings.of(vault.settings).mail_address))
    payload = Payload.of(card.type + card.versions[-1], vault.redact(shown(card, action)), action)
    return replace(card, action=payload, drafted_from=sources, typed_then=typed_digest(card), notice="", result="")


def _may_go_to_model(vault: Vault, card: Card) -> bool:
    with Gate(vault) as notes:
        notes.require_open()
        return notes.shows_item(card.item.note)


def _owners_words(card: Card, kind: DecisionType, given: Wording) -> Wording:
    """Take the words given now, or else those in the note. A response or a verdict stands until there is another."""
    earlier, text = card.payload or {}, given.text or words_in(card.item)
    if kind.action == card_types.RSVP and not given.text and earlier and typed_digest(card) == card.typed_then:
        given = given._replace(response=given.response or earlier.get("response", ""))
    if kind.action == card_types.REVIEW:
        given = given._replace(event=given.event or earlier.get("event", ""))
    return checked(kind, given._replace(text=text))


def _context(vault: Vault, card: Card, kind: DecisionType) -> Mapping[str, Any]:
    name = PLATFORM_OF[kind.action]
    if name not in platforms.connected(vault.settings):
        return {}
    try:
        with platforms.open_platform(name, vault.settings) as platform:
            return platform.context(Signal(card.signal["source"], card.signal["type"], dict(card.facts)))
    except LoomError:
        if kind.action == card_types.REVIEW:  # it has to name the commit that was read
            raise
        return {"missing": "The rest of the thread could not be fetched."}
