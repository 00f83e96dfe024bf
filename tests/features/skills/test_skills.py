import json
import re

import pytest
import yaml

from loom.agent.referee import submit_verdicts
from loom.agent.session import Session
from loom.agent.tool import Tool, find_tool, for_hosts
from loom.core.errors import NotFound, Refused
from loom.core.settings import Settings
from loom.features.conversation.finder import submit_steps
from loom.features.conversation.planner import submit_plan
from loom.features.conversation.reader import ask_back, hand_back
from loom.features.loop.cards.draft import submit_draft
from loom.features.loop.model_classifier import classify_signals
from loom.features.query.reading import submit_picks
from loom.features.skills import library
from loom.shipped import shipped
from loom.work import outbox
from loom.work.schedules import Schedules
from loom.work.tasks import add_task
from tests.support.clock import Clock
from tests.support.model import answer, call, say
from tests.support.switches import SWITCHES

FACT = "The boiler is serviced every May."
# In backticks, but properties and values of what Loom hands the model.
NOT_TOOLS = {"new_paragraph", "written_by_loom", "owner_replies", "next_offset", "edited_last", "earlier_turns"}
NOT_TOOLS |= {"learner_says", "left_out", "weak_spots", "known_topics", "recalled_as", "answer_in", "open_question"}
NOT_TOOLS |= {"hint_level_if_missed", "no_claim", "may_only_read", "last_draft"}


def use(box, tool, /, **arguments):
    vault = box.vault()
    session = Session(vault, "host", hosted=True, reply_to="host")
    return find_tool(vault.settings, tool).call(session, arguments)


@pytest.mark.parametrize("name", library.shipped_names())
def test_a_shipped_skill_is_valid_and_names_only_tools_that_exist(name):
    _, front, prompt = (shipped("skills") / name / "SKILL.md").read_text().split("---\n", 2)
    fields, every = yaml.safe_load(front), set(for_hosts(Settings(dict.fromkeys(SWITCHES, "1"))))
    only_in_own_runs = (classify_signals, submit_draft, submit_picks, submit_verdicts)
    only_in_own_runs += (ask_back, hand_back, submit_plan, submit_steps)
    internal = {Tool.of(tool).name for tool in only_in_own_runs}
    assert every.isdisjoint(internal)
    every |= internal
    assert set(fields) - {"disable-model-invocation", "user-invocable"} == {"name", "description", "metadata"}
    assert fields["name"] == name and library.NAME.fullmatch(name) and 0 < len(fields["description"]) <= 1024
    tools, mentioned = set(fields["metadata"]["tools"].split()), set(re.findall(r"`([a-z_]+)`", prompt))
    assert tools <= every and {word for word in mentioned if "_" in word} - NOT_TOOLS <= every
    assert set(re.findall(r"[Cc]all `(\w+)`", prompt)) <= tools
    plain = {"search", "read", "links", "query", "list_proposals"}  # these explain themselves
    assert tools - mentioned <= plain | ({"submit_answer", "report_gap", "read_all"} if name == "chat" else set())


def test_a_scheduled_prompt_reports_progress_and_its_result_to_whoever_asked(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_JOBS", "1")
    monkeypatch.setattr(outbox, "PROGRESS_SECONDS", 0)
    box.write("Boiler.md", FACT)
    use(box, "add_job", when="every 1h", text="What is due?", prompt=True)
    model.script(call("search", query="boiler"), answer("The boiler, in May.", "Boiler.md", FACT))
    (clock := Clock(box)).tick(minutes=61)
    progress, *_, result = (message["text"] for message in use(box, "loom_status")["messages"])
    assert progress == "Still working on “What is due?”." and f"“{FACT}”" in result
    assert model.requests[0].skill == "task" and not clock.sent()

    box.write("Boiler.md", f"---\nloom: private\n---\n{FACT}")
    assert "May" not in json.dumps(use(box, "loom_status"))


@pytest.mark.parametrize("look", [call("search", query="serviced"), call("read", path="50% Ölheizung")])
@pytest.mark.parametrize("now_at", ["50% Ölheizung.md", "private/Renamed.md"])
def test_a_result_with_no_citation_turns_private_with_a_note_that_its_run_saw(box, model, monkeypatch, look, now_at):
    monkeypatch.setattr(outbox, "PROGRESS_SECONDS", 0)
    note = box.write("50% Ölheizung.md", FACT)
    add_task(box.vault(), "prompt", "What is due?", {"reply_to": "host"})
    model.script(look, say("Something in May."))
    Clock(box).tick()
    assert "in May" in use(box, "loom_status")["messages"][-1]["text"]

    note.unlink()
    box.write(now_at, f"---\nloom: private\n---\n{FACT}")
    assert {message["text"] for message in use(box, "loom_status")["messages"]} == {"Still working on “What is due?”."}


def test_a_result_keeps_the_doubt_about_its_answer_and_progress_names_the_step(box, model, monkeypatch):
    monkeypatch.setattr(outbox, "PROGRESS_SECONDS", 0)
    box.write("Boiler.md", FACT)
    add_task(box.vault(), "prompt", "What is due?", {"reply_to": "vault"})
    model.script(*[answer("A service in May. It is on 17 May.", "Boiler.md", FACT)] * 2)
    (clock := Clock(box)).tick()
    progress, *_, result = clock.sent()
    assert progress == "Still working on “What is due?”: Checking the quotes"
    assert "A service in May." in result and "17" not in result and "left out 1 sentence" in result


def test_the_creator_proposes_a_skill_that_runs_once_approved_and_within_its_folders(box, model):
    box.write("Boiler.md", FACT)
    skill = {"name": "house-log", "description": "Log.", "prompt": "Keep the log.", "tools": ["edit"]}
    model.script(call("propose_skill", **skill, writes=["Log"]), say("Proposed."))
    box.run("skills", "run", "skill-creator", "Keep a log of the house")
    assert not box.notes_in("ops/skills")
    box.run("approve", box.json("proposals")["proposals"][0]["id"])

    def create(path):
        edit = {"action": "create", "path": path, "text": FACT, "evidence": [{"path": "Boiler.md", "quote": FACT}]}
        return call("edit", summary="Log", reason="Asked.", edits=[edit])

    model.script(create("ops/skills/evil.md"), create("Elsewhere.md"), create("Log/May.md"), say("Logged."))
    add_task(box.vault(), "prompt", "Log May", {"skill": "house-log"})
    (clock := Clock(box)).tick()
    assert model.requests[-1].tools == ["mcp__loom__edit"] and "No quote in them was checked" in clock.sent()[0]
    assert set(box.snapshot(bookkeeping=False)) == {"Boiler.md", "Log/May.md"}
    assert box.notes_in("ops/skills") == ["ops/skills/house-log.md"]


@pytest.mark.parametrize(
    ("path", "saved", "tools"),
    [
        ("Weekly Review.md", b"Review the week.", library.STARTING_TOOLS),
        ("weekly-review.md", "---\r\nTools: Search, read\r\n---\r\nReview the week.".encode("utf-16"), None),
        ("weekly-review/SKILL.md", b"---\nmetadata:\n  tools: search read\n---\nReview the week.\n", None),
    ],
)
def test_a_skill_as_people_save_it(box, path, saved, tools):
    box.write(f"ops/skills/{path}", saved)
    skill = library.load_skill(box.vault(), "weekly-review")
    assert (skill.prompt, list(skill.tools)) == ("Review the week.", tools or ["search", "read"])


def test_a_new_skill_is_listed_and_a_misspelt_tool_is_named_before_any_run(box):
    path = box.json("skills", "new", "review")["path"]
    assert box.json("skills")["skills"][-1]["problem"] is None
    box.write(path, box.read(path).replace("- search", "- serch"))
    assert "serch" in box.json("skills")["skills"][-1]["problem"]
    assert "serch" in box.run("jobs", "add", "daily 07:30", "Go", "--skill", "review", status=2).stderr


def test_a_private_skill_is_to_a_model_one_that_does_not_exist(box):
    box.write("ops/skills/therapy.md", "---\nloom: private\n---\nAsk how I am.\n")
    assert "therapy" not in json.dumps(use(box, "get_skill"))
    with pytest.raises(NotFound):
        use(box, "get_skill", name="therapy")


def test_agents_see_no_private_schedule_and_remove_only_their_own(box, monkeypatch):
    monkeypatch.setenv("LOOM_JOBS", "1")
    box.write("ops/schedules/private/Pills.md", "---\nwhen: daily 08:00\n---\n")
    owners = Schedules(box.vault()).add("daily 09:00", "Stretch", {}).item.id
    own = {use(box, "add_job", when="daily 10:00", text="Tea")["id"] for _ in range(2)}
    assert {job["id"] for job in use(box, "list_jobs")["jobs"]} == {owners, *own} and len(own) == 1
    with pytest.raises(Refused):
        use(box, "remove_job", id=owners)
    use(box, "remove_job", id=own.pop())
    assert len(box.notes_in("ops/schedules")) == 2
