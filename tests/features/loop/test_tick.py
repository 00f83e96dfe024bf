import json
import threading

import pytest

from loom.core.caller import Caller
from loom.core.errors import Unavailable
from loom.features.loop import notices, signals, tick
from loom.features.loop.cards import Cards
from loom.features.loop.platforms.platform import Platform, Pulled, Signal
from loom.features.memory.insights.changes import add_insight
from loom.privacy.gate import Gate
from tests.support.cards import say_yes
from tests.support.command_line import loom, loom_json
from tests.support.sandbox import eventually

PULL = Signal("github", "github_pr", {"repo": "a/b", "number": 1, "user_is_reviewer": True})
MAIL = json.dumps({"source": "gmail", "type": "email", "payload": {"from": "jo@example.com", "subject": "Hi"}})


class Service(Platform):
    def __init__(self, answer=lambda: [PULL]):
        self.answer, self.cursors, self.is_settled = answer, [], False

    def account(self):
        return "me"

    def pull(self, cursor):
        self.cursors.append(cursor)
        return Pulled(self.answer(), {"page": len(self.cursors)})

    def settled(self, signals):
        return list(signals) * self.is_settled


@pytest.fixture
def services(monkeypatch):
    found = {}
    monkeypatch.setattr(tick, "connected", lambda settings: list(found))
    monkeypatch.setattr(tick, "open_platform", lambda name, settings: found[name])
    return found


def down():
    raise Unavailable("Slack is busy.", retry_seconds=60)


def test_one_that_is_down_is_reported_and_an_idle_tick_changes_nothing(box, services, request):
    services |= {"slack": Service(down), "rss": Service(lambda: 1 / 0), "github": Service()}
    first = loom_json("loop", "tick")
    assert len(first["cards"]) == 1 and first["down"]["slack"] == "Slack is busy." and "rss" in first["down"]
    before, model = box.snapshot(), request.getfixturevalue("model")
    assert loom_json("loop", "tick")["down"] == first["down"]
    assert box.snapshot() == before and not model.requests
    assert services["github"].cursors == [{}, {"page": 1}] and len(services["slack"].cursors) == 1


def test_a_platform_closes_what_was_settled_there(box, services):
    services["github"] = Service()
    (card,) = tick.tick(box.vault()).cards
    services["github"].is_settled = True
    assert tick.tick(box.vault()).closed == [card.id] and not Cards(box.vault()).all("pending")


def test_a_hung_platform_holds_up_no_card_and_no_notice(box, services, monkeypatch):
    monkeypatch.setattr(tick, "TOGETHER_SECONDS", 0)
    monkeypatch.setattr(tick, "LOOK_SECONDS", 0.05)
    services |= {"slack": Service(lambda: eventually(lambda: notices.recent(box.vault())) and []), "github": Service()}
    report = tick.tick(box.vault())
    assert len(report.cards) == 1 and not report.down


def test_a_hung_platform_is_left_behind_and_not_pulled_twice(box, services, monkeypatch):
    monkeypatch.setenv("LOOM_LOOP_TICK_SECONDS", "1")
    release = threading.Event()
    services["slack"] = Service(lambda: release.wait() and [])
    try:
        assert all("did not answer" in tick.tick(box.vault()).down["slack"] for _ in range(2))
        assert len(services["slack"].cursors) == 1
    finally:
        release.set()


def test_with_no_connector_recent_insights_of_the_channel_are_signals(box):
    vault = box.vault()
    insight = add_insight(vault, Caller.terminal(), "Send Jo the form", type="action_item", channels=["gmail"])
    add_insight(vault, Caller.terminal(), "Jo likes tea", channels=["gmail"])
    add_insight(vault, Caller.terminal(), "Water the plants", type="action_item")
    (card,) = tick.tick(vault).cards
    assert (card.type, card.title, card.sources) == ("todo", "Send Jo the form", [insight.path])
    box.write(insight.path, box.read(insight.path).replace("---\n", "---\nloom: private\n", 1))
    with Gate(vault) as notes:
        assert [each["title"] for each in signals.stored(notes)] == ["Jo likes tea"]


def test_what_was_learned_from_a_card_makes_no_card(box):
    issue = {"repo": "a/b", "number": 2, "title": "Leak", "url": "https://example.com/a/b/2"}
    signals.take(box.vault(), [Signal("github", "github_issue", issue)])
    (card,) = tick.tick(box.vault()).cards
    for _ in range(2):
        card = say_yes(box, card.id) if card.status == "pending" else card
    assert box.notes_in("memory/insights") and not tick.tick(box.vault()).records


def test_loom_tick_pulls_only_when_the_loop_is_on_and_due(box, services, monkeypatch):
    services["github"] = Service()
    loom("tick")
    assert not services["github"].cursors
    monkeypatch.setenv("LOOM_LOOP", "1")
    loom("tick")
    loom("loop", "inject", "-", input=MAIL.encode())
    loom("tick")
    assert len(services["github"].cursors) == 1 and len(Cards(box.vault()).all("pending")) == 2
    assert "The last tick was 0 minutes ago." in loom("doctor", status=None).out


def test_the_worker_takes_up_a_dropped_file(box, monkeypatch):
    monkeypatch.setenv("LOOM_LOOP", "1")
    box.start("worker", "loop", "--watch")
    eventually(lambda: tick.read_state(box.vault())["ticked"])
    box.write("ops/signals/new.json", MAIL, settled=False)
    eventually(lambda: box.notes_in("ops/proposals/pending"))


def test_a_rest_that_was_noted_under_a_wrong_clock_holds_nothing_up(box, services):
    services["github"], vault = Service(), box.vault()
    tick.save_state(vault, {"ticked": 0, "platforms": {"github": {"rests_until": vault.now().timestamp() + 3e7}}})

    assert tick.tick(vault).pulled == {"github": 1}
