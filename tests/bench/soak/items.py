"""The kinds of item: how each is sent, and the effects that it must have, once each."""

import json
import time
from collections.abc import Callable
from typing import NamedTuple

from loom.changes.record import Change
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from tests.bench.soak.owner import SHARED, draft
from tests.bench.soak.world import PRIVATE_WORD, place_of

CHECKED = ", and it is checked"


class Kind(NamedTuple):
    share: float
    send: Callable
    effects: tuple[str, ...]  # see `effects.py`
    by_chat: bool = False  # so it can be sent while the disk is full


def words_of(mark):
    return f"Thought {mark}: the café's naïve *idea*, 01234 and <b>\n\tsecond line"


def contents_of(mark):
    return f"Minutes {mark}\r\nThe committee met.\r\n".encode()


def _thought(world, owner, mark):
    world.chat.say(words_of(mark))


def _secret(world, owner, mark):
    world.chat.say(f"Tokens {mark} are {' and '.join(world.secrets.values())}")


def _private(world, owner, mark):
    world.chat.say(f"---\nloom: private\n---\nA {PRIVATE_WORD} key locker, {mark}")


def _chat_question(world, owner, mark):
    world.chat.say(f"Where is the key {mark}?")


def _chat_file(world, owner, mark):
    world.chat.say(files=[(f"{mark}.txt", contents_of(mark))])


def _queued_question(world, owner, mark):
    note = f"---\nreply_to: chat\n---\nWhere is the key {mark}?\n"
    owner.save(f"ops/queues/questions/todo/Ask {mark}.md", note, stays=False)


def _complaint(world, owner, mark):
    owner.save(f"builder-inbox/todo/Gap {mark}.md", f"Who tuned piano {mark}?\n", stays=False)


def _proposal(world, owner, mark):
    """Filed as an MCP host's `edit` would file it."""
    before, old = (world.root / shared_note_of(mark)).read_bytes(), draft(mark).encode()
    edit = Edit(shared_note_of(mark), before, before.replace(old, old + CHECKED.encode()))
    Proposals(world.vault).file(Change("host", f"Check plan {mark}", [edit]), key=mark)


def _drop_file(world, owner, mark):
    owner.save(f"drop/{mark}.txt", contents_of(mark), stays=False)


def _reminder(world, owner, mark):
    """It is set a minute before it is due, and sync brings it only now."""
    when, since = (time.strftime("%Y-%m-%d %H:%M", time.gmtime(time.time() - ago)) for ago in (0, 60))
    properties = f"when: once {when}\nsince: {since}Z\nsince_when: once {when}\nreply_to: chat"
    owner.save(f"ops/schedules/Call {mark}.md", f"---\n{properties}\n---\nCall about {mark}\n", stays=False)


def _signal(world, owner, mark):
    payload = {"id": mark, "title": f"Only for the record {mark}", "from": "Alarm"}
    _drop_signal(owner, mark, {"source": "alarm", "type": "alert", "payload": payload})


def _card(world, owner, mark):
    text = f"Is {mark} ready?"
    payload = {"channel": "C0GENERAL", "ts": world.slack.add(text), "user_name": "Ann Lee", "text": text}
    _drop_signal(owner, mark, {"source": "slack", "type": "slack_message", "payload": payload})


def _drop_signal(owner, mark, signal):
    owner.save(f"ops/signals/{mark}.json", json.dumps(signal), stays=False)


KINDS = {
    "chat thought": Kind(50, _thought, ("verbatim capture", "turn"), by_chat=True),
    "chat secret": Kind(1, _secret, ("capture", "turn"), by_chat=True),
    "chat private": Kind(1, _private, ("capture",), by_chat=True),
    "chat question": Kind(12, _chat_question, ("turn", "answer in transcript", "message"), by_chat=True),
    "chat file": Kind(4, _chat_file, ("stored file", "capture", "turn", "message"), by_chat=True),
    "queued question": Kind(10, _queued_question, ("answered question", "answer in transcript", "message")),
    "complaint": Kind(0.5, _complaint, ("stored reply", "proved complaint")),
    "proposal": Kind(5, _proposal, ("applied edit", "done proposal")),
    "drop file": Kind(6, _drop_file, ("stored file", "extract")),
    "reminder": Kind(4, _reminder, ("answer in transcript", "message")),
    "signal": Kind(4.5, _signal, ("card",)),
    "card": Kind(2, _card, ("card", "post")),
}
# The last few, once all else is done, go to a chat that has a model. Its window then holds the ones before.
WITH_MODEL = ("chat private", "chat secret", "chat question", "chat question")
ITEMS_PER_ROUND_WITH_MODEL = 1000


def shared_note_of(mark):
    return list(SHARED)[int(mark[2:]) % len(SHARED)]


def plan(count, chance):
    """{mark: kind} in the order of sending, and the marks of those for a model. Each kind is always there."""
    last = WITH_MODEL * round(count / ITEMS_PER_ROUND_WITH_MODEL + 0.4)
    shares = [kind.share for kind in KINDS.values()]
    kinds = [*KINDS, *chance.choices(list(KINDS), shares, k=count - len(KINDS) - len(last))]
    chance.shuffle(kinds)
    items = {f"zq{number:06}": kind for number, kind in enumerate([*kinds, *last])}
    return items, list(items)[len(kinds) :]


def prepare(owner, items):
    asked = [mark for mark, kind in items.items() if kind.endswith("question")]
    for mark in asked:
        owner.save(f"Keys/Key {mark}.md", f"{place_of(mark)}\n")
    owner.hide(asked[-200:])
    for mark in (mark for mark, kind in items.items() if kind == "proposal"):
        for line in (f"{draft(mark)}.", f"It is number {mark[2:]}."):
            owner.add_line(shared_note_of(mark), line)
