import shutil
from datetime import timedelta

import pytest

from loom.agent.session import Session
from loom.agent.tool import find_tool
from loom.core.errors import PrivateFolderMissing
from loom.features.memory.episodes.night import consolidate
from loom.features.memory.schemas import turns
from loom.vault.names import id_for
from loom.work import sweep, transcripts
from loom.work.schedules import Schedules
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.hiding import WAYS, files_showing, make_private, tools_showing
from tests.support.model import call

CHAT, CAPTURE, SAID = "telegram:7", "inbox/Quokka.md", "I live in Wombat now."
PROFILE, SET, SHELTER = "memory/Profile.md", "memory/schemas/me.md", "ops/private/withheld"
OWN, PLANTED = "\ufeff# Me\r\nI keep bees.\r\n", ("quokka", "wombat")
PLAN = {
    "title": "Living in Wombat",
    "summary": "The owner lives in Wombat now.",
    "insights": [{"title": "Lives in Wombat", "quote": SAID}],
    "lasting": [{"note": "profile", "text": "Lives in Wombat", "quote": SAID}],
}
ASKED = {name: {"query": "where I live"} for name in ("search", "memory_search")} | {"read": {"path": PROFILE}}


def use(clock, tool, session=None, /, **arguments):
    session = session or Session(clock.vault, "host", hosted=True)
    return find_tool(clock.vault.settings, tool).call(session, arguments)


@pytest.fixture
def clock(box, monkeypatch):
    monkeypatch.setenv("LOOM_MEMORY_NOTES", "1")
    return Clock(box)


@pytest.fixture
def day(box, clock, model):
    """The transcript of a chat that has been consolidated, and has filled a set."""
    box.write(CAPTURE, f"{SAID}\n")
    box.write(PROFILE, OWN)
    loom("memory", "schemas", "new", "me")
    clock.now -= timedelta(days=3)
    transcripts.add_turn(clock.vault, CHAT, "You", SAID, sources=[CAPTURE])
    (path,) = box.notes_in("ops/chats")
    clock.now += timedelta(days=3)
    model.script(call("save_episode", stretch="", plan=PLAN))
    assert not consolidate(clock.vault, True).reports[0].left_out
    use(clock, "loom_build", values=[{"domain": "identity", "field": "home", "value": "Wombat", "quote": SAID}])
    clock.tick()
    return path


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("origin", ["capture", "transcript"])
def test_all_that_was_kept_of_a_chat_is_put_away_with_its_origin_and_comes_back(box, clock, day, origin, way):
    before = box.snapshot(bookkeeping=False)
    showing = tools_showing(clock.vault, PLANTED, **ASKED)
    assert {"insight_list", "loom_recall", "memory_context", "read", "search"} <= set(showing)
    path, words = (CAPTURE, PLANTED) if origin == "capture" else (day, ["in wombat"])
    if origin == "transcript":
        box.write(CAPTURE, "Moving.\n")
        before[CAPTURE] = b"Moving.\n"
    make_public = make_private(box, path, way)
    assert tools_showing(clock.vault, words, **ASKED) == []
    clock.tick()
    assert set(files_showing(box, *words)) <= {CAPTURE, f".trash/{path.rpartition('/')[2]}"}
    assert tools_showing(clock.vault, words, **ASKED) == []
    assert box.read(PROFILE).startswith(OWN) and "I keep bees." in use(clock, "memory_context")["text"]
    assert "home: Wombat (by Loom)" in loom("memory", "schemas", "recall").out
    make_public()
    clock.tick()
    assert box.snapshot(bookkeeping=False) == before and not box.notes_in("ops/private/callouts")
    assert "Wombat" in use(clock, "loom_recall")["text"]


def test_a_tag_that_is_typed_into_a_turn_holds_after_the_turn_has_left(box, clock, day):
    clock.edit(day, SAID, f"{SAID} #private")
    clock.tick()
    (box.vault().cache_folder / "swept").unlink()
    clock.tick()
    assert files_showing(box, "wombat") == [CAPTURE]


def test_a_new_day_of_chat_costs_no_look_at_everything(box, clock, day):
    state = sweep.last_state(clock.vault)
    transcripts.add_turn(clock.vault, CHAT, "You", "I am ill. #private")
    clock.tick()
    assert sweep.last_state(clock.vault) == state


def test_the_owner_still_works_with_what_is_sheltered(box, clock, day):
    make_public = make_private(box, CAPTURE, "mark")
    clock.tick()
    (insight,) = loom_json("insights", "list")["insights"]
    assert insight["path"].startswith(SHELTER)
    assert loom_json("insights", "update", insight["id"], "--details", "By the sea.")["details"] == "By the sea."
    assert loom_json("insights", "show", insight["id"])["title"] == "Lives in Wombat"
    assert loom_json("insights", "analytics")["insights"][0]["uses"] == 1
    found = loom_json("memory", "search", "Wombat", "--folder", "memory")
    assert [hit["path"] for hit in found["insights"]] == [insight["path"]]
    (episode,) = box.notes_in(f"{SHELTER}/memory/episodes")
    loom("memory", "delete", episode)
    later = loom_json("insights", "add", "--title", "Lives in Leeds", "--replaces", insight["id"])
    assert loom_json("memory", "schemas", "forget", "--all")["changed"] == ["identity.home"]
    make_public()
    clock.tick()
    assert not box.notes_in(SHELTER) and "Wombat" not in box.read(SET)
    assert loom_json("links", later["path"])["resolved"] == [insight["path"].removeprefix(f"{SHELTER}/")]


def test_what_an_agent_writes_after_reading_a_note_turns_private_with_it(box, clock):
    box.write("Quokka.md", "Numbat Lee has a wombat.\n")
    box.write("memory/entities/Bo.md", "A neighbour.\n")
    own = loom_json("insights", "add", "--title", "Bo is kind")["id"]
    run = Session(clock.vault, "chat")
    use(clock, "read", run, path="Quokka")
    use(clock, "save_entity", run, name="Numbat Lee", kind="person", description="Has a wombat.")
    use(clock, "insight_add", run, title="Has a wombat", people=["Numbat Lee"])
    use(clock, "memory_add", run, text="A wombat lives there.")
    use(clock, "save_entity", run, name="Bo", description="Knows the wombat.")
    use(clock, "insight_update", run, id=own, details="Feeds the wombat.", timeline="Saw the wombat.")
    before, make_public = box.snapshot(bookkeeping=False), make_private(box, "Quokka.md", "rename")
    words, asked = (*PLANTED, "numbat"), {"search": {"query": "Bo lives"}, "insight_show": {"id": own}}
    assert tools_showing(clock.vault, words, **asked) == []
    clock.tick()
    assert files_showing(box, *words) == []

    brief = loom_json("entities", "show", "Numbat Lee")
    assert brief["path"].startswith(SHELTER) and [each["title"] for each in brief["current"]] == ["Has a wombat"]
    assert not brief["properties"] and "Other name" in str(brief["mentions"])
    assert "private" in loom_json("entities", "merge", "Numbat Lee", "--into", "Bo", status=1)["error"]
    loom("entities", "update", "Numbat Lee", "--alias", "Nat")
    loom("undo")
    make_public()
    clock.tick()
    assert box.snapshot(bookkeeping=False) == before


def test_what_is_private_when_it_is_written_goes_to_the_shelter_at_once(box, clock):
    box.write("private/Quokka.md", "Hush.\n")
    loom("memory", "add", "The wombat is ill #private")
    loom("insights", "add", "--title", "A wombat", "--description", "#private")
    loom("entities", "add", "Wombat Lee", "--description", "#private")
    told = [use(clock, "memory_add", text="See [[Quokka]]."), use(clock, "insight_add", title="See [[Quokka]]")]
    assert all(each["path"].startswith("memory/") for each in told)
    assert files_showing(box, *PLANTED) == [] and len(box.notes_in(SHELTER)) == 5
    clock.tick()
    assert len(box.notes_in(SHELTER)) == 5


def test_the_name_of_a_private_set_stands_in_no_other_file(box, clock):
    loom("memory", "schemas", "new", "wombat")
    transcripts.add_turn(clock.vault, CHAT, "You", "I live in Leeds.")
    use(clock, "loom_build")
    make_private(box, "memory/schemas/wombat.md", "mark")
    clock.tick()
    assert files_showing(box, "wombat") == ["memory/schemas/wombat.md"]
    assert loom_json("memory", "schemas", "recall")["set"] == "wombat"


def test_a_stub_is_never_read_and_shifts_no_position(box, clock, monkeypatch):
    monkeypatch.setenv("LOOM_CLEANER_CONSOLIDATE", "1")
    loom("memory", "schemas", "new", "me")
    box.write(CAPTURE, f"{SAID}\n")
    transcripts.add_turn(clock.vault, CHAT, "You", SAID, sources=[CAPTURE])
    transcripts.add_turn(clock.vault, CHAT, "You", "I keep bees.")
    assert len(use(clock, "loom_build")["turns"]) == 2
    make_private(box, CAPTURE, "mark")
    clock.tick()
    transcripts.add_turn(clock.vault, CHAT, "You", "I am ill. #private")
    transcripts.add_turn(clock.vault, CHAT, "You", "I sail.")
    assert [(turn.position[-1], turn.said.text) for turn in turns.unread(clock.vault, "me")] == [("4", "I sail.")]
    clock.now += timedelta(days=2)
    for tool in ("older_turns", "loom_update"):
        assert [turn["text"] for turn in use(clock, tool)["turns"]] == ["I keep bees.", "I sail."]


def test_facts_outlive_a_retired_transcript_and_its_turns_still_turn_private(box, clock, day, monkeypatch):
    monkeypatch.setenv("LOOM_CHAT_RETENTION_DAYS", "1")
    assert consolidate(clock.vault, True).trashed == [day]
    make_public = make_private(box, CAPTURE, "mark")
    clock.tick()
    assert files_showing(box, *PLANTED) == [CAPTURE]
    make_public()
    shutil.rmtree(box.root / ".trash")
    clock.tick()
    assert [each["title"] for each in use(clock, "insight_list")["insights"]] == ["Lives in Wombat"]


def test_while_a_private_folder_is_missing_no_plan_is_dropped_and_nothing_is_doubled(box, clock, model, monkeypatch):
    box.write(CAPTURE, f"{SAID}\n")
    transcripts.add_turn(clock.vault, CHAT, "You", SAID, sources=[CAPTURE])
    clock.now += timedelta(days=3)
    model.script(call("save_episode", stretch="", plan=PLAN))
    consolidate(clock.vault, False)
    use(clock, "save_entity", name="Bo", kind="person")
    monkeypatch.setenv("LOOM_PRIVATE", "Journal")
    before = box.snapshot()
    with pytest.raises(PrivateFolderMissing):
        consolidate(clock.vault, True)
    with pytest.raises(PrivateFolderMissing):
        use(clock, "save_entity", name="Bo", kind="person")
    assert box.snapshot() == before
    (box.root / "Journal").mkdir()
    assert not consolidate(clock.vault, True).reports[0].left_out and "Wombat" in box.read(PROFILE)


def test_what_an_earlier_loom_stored_is_read_and_then_put_away(box, clock, day, model):
    turns.mark_read(clock.vault, "me", turns.unread(clock.vault, "me"))
    kept = {path: box.read(path) for path in box.notes_in("ops/chats") if path != day}
    for path in kept:
        (box.root / path).rename(box.root / path.replace("/private/", "/"))
    clock.edit("memory/Active schema.md", "written-by: loom\n", "")
    Schedules(clock.vault).add(
        "every 1h", "Keep what came from a private chat private", {"kind": "said"}, id_for("said")
    )
    (box.vault().cache_folder / "swept").unlink()
    assert len(kept) == 2 and not consolidate(clock.vault, True).reports and not turns.unread(clock.vault, "me")
    clock.tick(hours=2)
    assert {path: box.read(path) for path in box.notes_in("ops/chats") if path != day} == kept
    assert "written-by: loom" not in box.read("memory/Active schema.md")

    box.write("memory/schemas/me.md", box.read("memory/schemas/me.md") + "\n#private\n")
    clock.tick()
    assert "schemas/me" in box.read("ops/private/withheld/memory/Active schema.md")
    assert all(schedule.kind != "said" for schedule in Schedules(clock.vault).all())
    assert not box.notes_in("ops/queues/tasks/failed") and len(model.requests) == 1
