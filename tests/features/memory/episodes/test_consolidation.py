import json
from datetime import timedelta

import pytest

from loom.agent.session import Session
from loom.agent.tool import Tool
from loom.changes import journal
from loom.changes.evidence import stale_supports, supports_in
from loom.core.caller import Caller
from loom.core.errors import Refused, UsageError
from loom.features.memory.doctor import consolidation
from loom.features.memory.episodes.extraction import extract_from
from loom.features.memory.episodes.night import consolidate
from loom.features.memory.episodes.tools import older_turns, save_episode
from loom.features.memory.insights.changes import add_insight
from loom.features.memory.insights.queries import Insights
from loom.features.wiki.tools import save_checkpoint
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.work import transcripts
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.model import call, say

CHAT, PROFILE = "telegram:7", "memory/Profile.md"
YORK, LEEDS = "I live in York now.", "I live in Leeds."


def lives_in(town, quote, **more):
    return {"note": "profile", "text": f"Lives in {town}", "quote": quote, **more}


PLAN = {
    "title": "Living in York",
    "summary": "The owner lives in York now.",
    "insights": [{"title": "Lives in York", "quote": "live in York", "subject": "home town"}],
    "lasting": [lives_in("York", YORK)],
}


class Chat(Clock):
    def says(self, *texts, speaker="You", channel=CHAT, **more):
        for text in texts:
            transcripts.add_turn(self.vault, channel, speaker, text, **more)

    def wait(self, days=2):
        self.now += timedelta(days=days)

    def brief(self):
        return Tool.of(older_turns).call(Session(self.vault, "host", hosted=True), {})

    def remember(self, **plan):
        arguments = {"stretch": self.brief()["stretch"], "plan": plan}
        return Tool.of(save_episode).call(Session(self.vault, "host", hosted=True), arguments)

    def after_saying(self, text, **plan):
        self.says(text)
        self.wait()
        return self.remember(**plan)


@pytest.fixture
def chat(box, monkeypatch):
    monkeypatch.setenv("LOOM_CLEANER_CONSOLIDATE", "1")
    return Chat(box, "2024-03-01T10:00")


@pytest.fixture
def applying(monkeypatch):
    monkeypatch.setenv("LOOM_CLEANER_CONSOLIDATE_APPLY", "1")


def test_a_nightly_dry_run_is_paid_for_once_and_applied_as_shown(box, chat, model):
    chat.says(YORK)
    invented = {**PLAN, "insights": [*PLAN["insights"], {"title": "Lives in Paris", "quote": YORK}]}
    model.script(*[call("save_episode", stretch="", plan=invented)] * 2)
    chat.tick("tasks", days=2)
    assert model.requests[0].skill == "consolidate" and "Paris" in model.requests[1].results[0]
    assert not box.snapshot(bookkeeping=False)
    (report,) = box.notes_in("ops/chats/telegram 7/consolidated")
    assert f"- **Profile:** Lives in York\n\t- “{YORK}”" in box.read(report) and "**Left out:**" in box.read(report)
    chat.tick("tasks", days=1)
    assert "dry run" in loom("memory", "consolidate").out
    (applied,) = loom_json("memory", "consolidate", "--apply")["reports"]
    assert applied["state"] == "applied" and len(applied["left_out"]) == 1
    assert [len(box.notes_in(f"memory/{name}")) for name in ("episodes", "insights", "said")] == [1, 1, 1]
    before = box.snapshot()
    assert "nothing to consolidate" in loom("memory", "consolidate", "--apply").out
    assert box.snapshot() == before and len(model.requests) == 2


@pytest.mark.parametrize("flags", [(), ("--apply",)])
def test_a_half_edited_report_is_named_and_skipped(box, chat, flags):
    chat.edit(chat.after_saying(LEEDS)["report"], "%%plan:", "")
    chat.after_saying(YORK, **PLAN)
    result = loom_json("memory", "consolidate", *flags, status=1)
    assert [report["title"] for report in result["reports"]] == [PLAN["title"]] and "damaged" in result["problems"][0]


def test_with_no_model_the_turns_wait(box, chat):
    chat.says(YORK)
    before = box.snapshot()
    assert "1 stretch of chat waits. Loom has no model" in loom("memory", "consolidate", "--apply").out
    assert box.snapshot() == before and next(consolidation(box.vault())).level == "warn"


def test_the_newer_half_of_the_window_stays_while_the_chat_goes_on(chat):
    chat.says(*(f"Fact {number}." for number in range(10)))
    assert [turn["text"] for turn in chat.brief()["turns"]] == [f"Fact {number}." for number in range(4)]
    chat.wait(1)
    assert len(chat.brief()["turns"]) == 4
    chat.says("Good morning.")
    assert len(chat.brief()["turns"]) == 10


def test_what_a_model_must_not_read_is_not_due(box, chat):
    box.write("private/Diary.md", "Hush.")
    chat.says(YORK, channel=f"agent {CHAT}")
    chat.says(YORK, speaker="Forwarded")
    chat.says(YORK, sources=["private/Diary.md"])
    chat.says("What is the boiler code?")
    chat.says("Hush, says [[Diary]].", speaker="Loom")
    chat.wait()
    assert chat.brief() == {"waiting": 0}


def test_an_open_question_does_not_get_into_an_episode(chat):
    with pytest.raises(Refused, match="boiler"):
        chat.after_saying(f"{YORK} What is the boiler door code?", summary="The owner asked the boiler door code.")


def test_a_contradiction_closes_the_old_fact_and_the_owners_lines_stay(box, chat, applying):
    own = "\ufeff# Me\r\nI keep bees.\r\n"
    box.write(PROFILE, own)
    old = add_insight(chat.vault, Caller.model(), "Lives in Leeds", valid_from="2020-01-01")
    chat.after_saying(LEEDS, lasting=[lives_in("Leeds", LEEDS)])
    chat.says(YORK)
    chat.wait()
    shown = chat.brief()
    assert shown["current_insights"][0]["id"] == old.id
    assert shown["lasting"]["profile"]["replaceable"] == ["Lives in Leeds"]
    with pytest.raises(Refused, match="the owner's"):
        chat.remember(lasting=[lives_in("York", YORK, replaces="I keep bees.")])
    new = {"title": "Lives in York", "quote": YORK, "replaces": old.id}
    chat.remember(insights=[new], lasting=[lives_in("York", YORK, replaces="Lives in Leeds")])
    assert box.read(PROFILE).startswith(f"{own}\r\n> [!loom] Lives in York\r\n") and "Leeds" not in box.read(PROFILE)
    with Index(chat.vault) as index:
        assert str(Insights(Gate(index, Caller.terminal())).find(old.id).valid_until) == "2024-03-03"
    chat.after_saying(LEEDS, lasting=[lives_in("Leeds", LEEDS, replaces="Lives in York")])
    assert "Leeds" in box.read(PROFILE) and "York" not in box.read(PROFILE)


def test_a_hand_edit_wins_and_the_budget_holds(box, chat, applying, monkeypatch):
    chat.after_saying(YORK, **PLAN)
    chat.edit(PROFILE, "Lives in York", "Lives in lovely York")
    chat.says("As you know I live in York.", "I keep bees.")
    chat.wait()
    assert chat.brief()["lasting"]["profile"]["replaceable"] == []
    box.write(PROFILE, "")
    with pytest.raises(Refused, match="taken it out"):
        chat.remember(lasting=[lives_in("York", "As you know I live in York.")])
    monkeypatch.setenv("LOOM_MEMORY_NOTES_BUDGET", "60")
    with pytest.raises(Refused, match="BUDGET"):
        chat.remember(lasting=[{"note": "projects", "text": "Keeps bees", "quote": "I keep bees."}])


@pytest.mark.parametrize("commits", [1, 2, 3])
def test_a_crash_after_any_write_doubles_nothing(box, chat, monkeypatch, commits):
    chat.after_saying(YORK, **PLAN)
    finish, made = journal._finish, []

    def dying(vault, record, edits):
        made.append(record)
        if len(made) == commits:
            raise KeyboardInterrupt
        finish(vault, record, edits)

    monkeypatch.setattr(journal, "_finish", dying)
    with pytest.raises(KeyboardInterrupt):
        consolidate(chat.vault, True)
    (report,) = consolidate(chat.vault, True).reports
    assert not report.left_out and len(box.notes_in("memory")) == 4 and box.read(PROFILE).count("[!loom]") == 1


def test_what_turned_private_since_the_dry_run_is_not_written(box, chat):
    box.write("Move.md", YORK)
    chat.says(YORK, sources=["Move.md"])
    chat.after_saying("Good night.", **PLAN)
    box.write("Move.md", f"---\nloom: private\n---\n{YORK}")
    assert len(consolidate(chat.vault, True).reports[0].left_out) == 3 and not box.notes_in("memory")


def test_retention_waits_for_consolidation_and_makes_no_fact_stale(box, chat, monkeypatch):
    monkeypatch.setenv("LOOM_CHAT_RETENTION_DAYS", "30")
    saved = {"title": "Where to live", "state": "Undecided.", "restart": "Go on."}
    checkpoint = Tool.of(save_checkpoint).call(Session(chat.vault, "host"), saved)["path"]
    chat.says(YORK)
    chat.wait(40)
    assert not consolidate(chat.vault, True).trashed and chat.brief()["checkpoints"][0]["path"] == checkpoint
    chat.remember(**PLAN, checkpoints=[{"path": checkpoint, "text": "Lives in York now.", "quote": YORK}])
    assert not consolidate(chat.vault, False).trashed
    chat.wait(-10)
    assert not consolidate(chat.vault, True).trashed
    chat.wait(1)
    assert consolidate(chat.vault, True).trashed == ["ops/chats/telegram 7/2024-03-01.md"]
    assert YORK in box.read(*box.notes_in(".trash")) and not transcripts.said(chat.vault, CHAT)
    with Index(chat.vault) as index:
        resting = [path for path in index.notes() if list(supports_in(index.read(path)))]
        assert resting == [PROFILE, *box.notes_in("memory/insights"), checkpoint] and not stale_supports(index)


def test_a_stretch_that_fails_is_given_up_and_a_night_is_bounded(chat, model, monkeypatch):
    monkeypatch.setattr("loom.features.memory.episodes.night.MOST_RUNS", 1)
    monkeypatch.setattr("loom.features.memory.episodes.reports.MOST_ATTEMPTS", 1)
    for text in (LEEDS, YORK):
        chat.says(text)
        chat.wait()
    model.script(say("No."))
    assert consolidate(chat.vault, True).problems and len(model.requests) == 1
    assert chat.brief()["turns"][0]["text"] == YORK and "gave up" in list(consolidation(chat.vault))[-1].message


def test_insights_from_a_hosts_conversation_are_not_evidence(box, model):
    messages = [{"role": "user", "content": YORK}, {"role": "assistant", "content": "You keep bees."}]
    plan = {**PLAN, "insights": [*PLAN["insights"], {"title": "Keeps bees", "quote": "You keep bees."}]}
    model.script(*[call("save_episode", stretch="", plan=plan)] * 2)
    (path,) = extract_from(box.vault(), messages, "one")
    assert extract_from(box.vault(), messages, "one") == [path] == box.notes_in("memory") and len(model.requests) == 2
    assert "written-by: loom" in box.read(path) and YORK in box.read(path)
    for bad in ([], ["hi"], [{"role": "user"}], [{"role": "user", "content": "x" * 50_001}]):
        with pytest.raises(UsageError):
            extract_from(box.vault(), bad)


@pytest.mark.parametrize("origin", ["ops/chats/telegram 7/2024-03-01.md", "Move.md"])
def test_all_of_it_is_private_as_soon_as_its_origin_is(box, chat, applying, origin):
    box.write("Move.md", "Moving.")
    box.write("private/2024-03-01.md", "A daily note with the transcript's name.")
    chat.says(YORK, sources=["Move.md"])
    chat.after_saying("Good night.", **PLAN)
    assert len({hit["path"] for hit in loom_json("tool", "search", '{"query": "York"}')["hits"]}) == 4
    box.write(origin, f"---\nloom: private\n---\n{box.read(origin)}")
    assert not loom_json("tool", "search", '{"query": "York"}')["hits"]
    assert "York" not in loom("tool", "read", json.dumps({"path": PROFILE})).out
