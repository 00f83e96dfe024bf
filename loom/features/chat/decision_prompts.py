"""Send the home chat what waits for the owner: proposals and the builder's questions, each with a short code."""

from loom.bus.item import Item
from loom.core.caller import Caller
from loom.features.builder.ops import put_question
from loom.features.builder.replies import open_questions
from loom.features.builder.rounds import QUESTION
from loom.features.chat import quiet_hours
from loom.features.chat.received import Reply
from loom.features.chat.shown import REMEMBERED
from loom.features.review.wording import presented
from loom.operation.display import as_markdown
from loom.operation.request import Request
from loom.vault.lookup import BY_ID, pick
from loom.vault.names import SHORTEST_ID_PREFIX
from loom.vault.vault import Vault
from loom.work import chats, decisions, outbox, transcripts
from loom.work.complaints import WAITING, Complaints
from loom.work.proposals import PENDING, Proposals, keeper_of
from loom.work.worker import STEPPED_ASIDE, Worker

LONGEST_PUSHED = 1500


def code_of(item: Item) -> str:
    return item.id[:SHORTEST_ID_PREFIX]


def open_proposals(vault: Vault) -> list[Item]:
    return decisions.waiting(Request(vault, Caller.remote_owner()))


def by_code(items: list[Item], code: str, noun: str) -> Item:
    return pick(items, code, f"open {noun}", f"/{noun}s lists them.", label=BY_ID)


def proposal_reply(vault: Vault, item: Item) -> Reply:
    """Word a proposal for a chat. A bare yes counts only for one that was shown whole."""
    request = Request(vault, Caller.remote_owner())
    decision = decisions.as_seen_by(request, decisions.kind_of(item).read(item))
    told = presented(request, decision, longest=LONGEST_PUSHED)
    return Reply(as_markdown(told.text(), request), sorted(request.caller.read), about=told.about)


def question_reply(vault: Vault, item: Item) -> Reply:
    request = Request(vault, Caller.remote_owner())
    text = as_markdown(put_question(request, item).text(), request)
    return Reply(text, sorted(request.caller.read), about=item.id)


class Pusher:
    """Sends the prompts one at a time, newest first, so that none goes stale while it waits for the morning."""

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
        if quiet_hours.seconds_until_welcome(vault):
            return
        waiting = [item for item in (*open_proposals(vault), *open_questions(vault)) if item.id in fresh]
        waiting = [item for item in waiting if not keeper_of(item)]  # their feature tells of those, in one message
        for item in sorted(waiting, key=lambda item: -fresh[item.id]):
            key = f"prompt {item.id} {[title for title, _ in item.sections].count(QUESTION)}"
            if not transcripts.has_turn(vault, home, outbox.message_id(key)):
                reply = (proposal_reply if item.state == PENDING else question_reply)(vault, item)
                extras = {"unprompted": True, "about": reply.about or None}
                outbox.deliver(vault, home, reply.text, key, reply.sources, extras)
                return
        self._looked_at = fresh
