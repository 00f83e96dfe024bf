"""Cards to test with, and a platform that only keeps what it is asked to do."""

from loom.core.caller import Caller
from loom.features.loop import platforms
from loom.features.loop.cards import Cards
from loom.features.loop.platforms.platform import Platform
from loom.operation.request import Request
from loom.work.decisions import decide
from loom.work.proposals import APPROVED

SIGNALS = {
    "draft_reply": (
        "gmail",
        "email",
        {"from": "Ana <ana@example.org>", "subject": "Lunch", "body": "Lunch on Friday?", "message_id": "<2@x>"},
    ),
    "rsvp": ("gcal", "calendar_event", {"id": "e1", "title": "Planning"}),
    "review_pr": ("github", "github_pr", {"repo": "o/r", "number": 7, "title": "Fix"}),
    "slack_reply": ("slack", "slack_message", {"channel": "C1", "ts": "2.10", "thread_ts": "1.10", "text": "Ready?"}),
    "todo": ("github", "github_issue", {"repo": "o/r", "number": 8, "title": "Crash", "author": "bo"}),
}


def file_card(box, type="draft_reply", *, like="", thread="t", version="1", refs=(), title="Lunch", **fields):
    source, kind, payload = SIGNALS[like or type]
    return Cards(box.vault()).file(
        type=type,
        title=title,
        why=f"{title} needs you.",
        confidence=0.6,
        memory_refs=refs,
        signal={"source": source, "type": kind, "payload": payload | fields},
        suggested_action="Answer it.",
        thread=thread,
        version=version,
    )[0]


def say_yes(box, id, seal=None):
    """Approve as the owner, at a door that has shown nothing. With no seal, the yes is for the card as it is."""
    cards = Cards(box.vault())
    decide(Request(box.vault(), Caller.terminal()), id, APPROVED, cards.find(id).seal if seal is None else seal)
    return cards.find(id)


class Outside(Platform):
    def __init__(self, monkeypatch):
        self.done, self.error, self.more = [], None, {}
        monkeypatch.setattr(platforms, "connected", lambda settings: [each.name for each in platforms.ACCOUNTS])
        monkeypatch.setattr(platforms, "open_platform", lambda name, settings: self)

    def account(self):
        return "owner"

    def pull(self, cursor):
        raise AssertionError("a card pulls nothing")

    def context(self, signal):
        return self.more

    def perform(self, action):
        if self.error:
            raise self.error
        self.done.append(action)
        return "It went out."
