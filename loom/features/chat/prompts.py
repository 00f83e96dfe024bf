"""What waits for the owner, as a chat message: proposals and the builder's questions, each with a short code."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from loom.bus import events
from loom.bus.item import Item
from loom.core.caller import Caller
from loom.core.errors import Refused
from loom.features.builder.ops import put_question
from loom.features.builder.replies import open_questions
from loom.features.builder.rounds import QUESTION
from loom.features.chat import manners
from loom.features.chat.received import Received, Reply
from loom.operation.display import as_markdown
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.lookup import BY_ID, pick
from loom.vault.names import ID_CHARACTERS, ID_LETTERS, SHORTEST_ID_PREFIX
from loom.vault.vault import Vault
from loom.work import chats, outbox, transcripts
from loom.work.complaints import WAITING, Complaints
from loom.work.proposals import PENDING, Proposals, is_card, shown_as, shown_in
from loom.work.worker import STEPPED_ASIDE, Worker

CODE = rf"[{ID_LETTERS}][{ID_CHARACTERS}]{{{SHORTEST_ID_PREFIX - 1},9}}"
HEADING = re.compile(rf"(?:Proposal|Question) ({CODE})\b")
LONGEST_PUSHED = 1500
REMEMBERED = timedelta(days=transcripts.RECENT_DAYS)  # for how long a transcript can tell what was pushed
CLOCK_STEP = timedelta(seconds=1)  # services give whole seconds


def code_of(item: Item) -> str:
    return item.id[:SHORTEST_ID_PREFIX]


def open_proposals(vault: Vault) -> list[Item]:
    pending = Proposals(vault).pending()
    if not pending:
        return []
    with Gate(vault, Caller.remote_owner()) as notes:
        return [item for item in pending if notes.shows_item(item.note)]


def by_code(items: list[Item], code: str, noun: str) -> Item:
    return pick(items, code, f"open {noun}", f"/{noun}s lists them.", label=BY_ID)


def proposal_reply(vault: Vault, item: Item, *, whole: bool = False) -> Reply:
    """A bare yes counts only for one that was shown whole."""
    if is_card(item):
        from loom.features.chat.cards import card_reply
        from loom.features.loop.cards.card import card_in

        return card_reply(vault, card_in(item))
    code = code_of(item)
    with Gate(vault, Caller.remote_owner()) as notes:
        title = notes.masked(item.title)
        try:
            shown = notes.masked(shown_in(item))
        except Refused:
            return Reply(f"Proposal {code} was edited, and can no longer be carried out. “no {code}” dismisses it.")
    whole = whole or len(shown) <= LONGEST_PUSHED
    body = markdown.fenced(shown) if whole else f"It is long. /show {code} sends all of it.\n"
    text = f"Proposal {code}: {markdown.literal(title)}\n\n{body}\nReply “yes {code}” or “no {code}”."
    named = [*item.note.get_list("paths"), *item.note.get_list("sources")]
    return Reply(text, [path for path in named if (vault.root / path).exists()], about=item.id if whole else "")


def question_reply(vault: Vault, item: Item) -> Reply:
    request = Request(vault, Caller.remote_owner())
    text = as_markdown(put_question(request, item).text(), request.caller)
    return Reply(text, sorted(request.caller.read), about=item.id)


def quoted_by(message: Received, items: list[Item]) -> Item | None:
    """The one that the message is a reply to. Only a real prompt counts, and no text that looks like one."""
    heading = HEADING.match(message.item.note.get("quoted"))
    shown = {about.partition(":")[0] for about in shown_before(message)} if heading else set()
    return next((item for item in items if heading and item.id.startswith(heading[1]) and item.id in shown), None)


def just_shown(message: Received, items: list[Item]) -> Item | None:
    """The one that Loom's last message was about, unless the message before was about another that is still open."""
    if not items or message.item.note.get("quoted"):
        return None
    shown, by_id = shown_before(message), {shown_as(item): item for item in items}
    last, earlier = next(shown, ""), next(shown, "")
    return by_id.get(last) if earlier == last or earlier not in by_id else None


def shown_before(message: Received, latest: datetime | None = None) -> Iterator[str]:
    """What each of Loom's messages was about, newest first, among those that the owner had when they wrote."""
    sent = datetime.fromtimestamp(message.sent, UTC)
    until = min(sent + CLOCK_STEP, latest or sent + CLOCK_STEP)
    for event in events.newest_first(message.vault, since=sent - REMEMBERED, type=manners.SENT):
        if event.get("to") == message.chat and events.time_of(event) < until:
            yield str(event.get("about") or "")


class Pusher:
    """Sends one at a time, newest first, so that none goes stale while it waits for the morning."""

    def __init__(self, vault: Vault, service: str) -> None:
        self.vault, self.service = vault, service
        self._looked_at: object = None

    def push(self, worker: Worker) -> None:
        vault, home = self.vault, chats.resolved(self.vault.settings, chats.HOME)
        if home.partition(":")[0] != self.service:
            return
        queue = chats.outgoing(vault, home)
        unsent = filter(None, map(queue.read, queue.entries(*queue.open_states)))
        if any(not item.note.get(STEPPED_ASIDE) for item in unsent):
            return
        entries = [*Proposals(vault).queue.entries(PENDING), *Complaints(vault).queue.entries(WAITING)]
        fresh = {
            entry.id: entry.modified for entry in entries if entry.modified > (vault.now() - REMEMBERED).timestamp()
        }
        if not fresh or fresh == self._looked_at:
            return
        if manners.seconds_until_welcome(vault):
            return
        waiting = [item for item in (*open_proposals(vault), *open_questions(vault)) if item.id in fresh]
        waiting = [item for item in waiting if not is_card(item)]  # the Loop's notice tells of those, in one message
        for item in sorted(waiting, key=lambda item: -fresh[item.id]):
            key = f"prompt {item.id} {sum(title == QUESTION for title, _ in item.sections)}"
            if not transcripts.has_turn(vault, home, outbox.message_id(key)):
                reply = (proposal_reply if item.state == PENDING else question_reply)(vault, item)
                extras = {"unprompted": True, "about": reply.about or None}
                outbox.deliver(vault, home, reply.text, key, reply.sources, extras)
                return
        self._looked_at = fresh
