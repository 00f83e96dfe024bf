import pytest

from loom.core.errors import NotFound, Refused
from tests.support.command_line import exit_status, loom, loom_json, on_terminal
from tests.support.model import answer, call

FACT = "The boiler was serviced in May."
SAVED = {"title": "Heating plan", "state": "Weighing a heat pump.", "restart": "Help me choose."}


def test_a_checkpoint_lifts_knowledge_that_is_never_evidence_and_can_be_resumed(box, use):
    box.write("Boiler.md", FACT)
    lessons = [
        {"concept": "Heat pump", "text": "A heat pump needs large radiators."},
        {"concept": "Servicing", "text": FACT, "evidence": [{"path": "Boiler.md", "quote": FACT}]},
    ]
    use(
        "save_checkpoint", **SAVED, decisions=["Wait a year"], open_threads=["Cost?"], knowledge=lessons, cluster="Home"
    )

    assert "No source confirms it" in box.read("wiki/Home/concepts/Heat pump.md")
    text = loom_json("checkpoint", "--resume", "heating")["text"]
    assert all(part in text for part in ("Weighing", "- Wait a year", "- Cost?", "Help me choose.", "Heat pump]]"))
    quote = {"path": "Heat pump", "quote": lessons[0]["text"]}
    with pytest.raises(Refused, match="not evidence"):
        use("save_checkpoint", **SAVED, knowledge=[{**lessons[0], "evidence": [quote]}])


def test_it_turns_private_with_a_note_that_it_drew_on(box, use):
    box.write("Boiler.md", FACT)
    lesson = {"concept": "Servicing", "text": "It is done in May."}
    use("save_checkpoint", **SAVED, notes_used=["Boiler"], knowledge=[lesson])
    box.write("Boiler.md", f"---\nloom: private\n---\n{FACT}")
    with pytest.raises(NotFound):
        use("resume_checkpoint")
    assert use("search", query="servicing in May")["hits"] == []


def test_the_repl_saves_a_discussion_and_a_later_one_goes_on_from_it(box, model):
    box.write("Boiler.md", FACT)
    said = answer("In May.", "Boiler.md", FACT)
    model.script(said, call("save_checkpoint", **SAVED), said)
    for lines in (
        [("When was it serviced?", "Boiler.md"), ("/checkpoint", "Saved in")],
        [("/checkpoint --resume", "Help me choose"), ("And when was that?", "In May")],
    ):
        repl = on_terminal()
        for line, shown in lines:
            repl.expect("›")
            repl.sendline(line)
            repl.expect(shown)
        repl.sendline("/exit")
        assert exit_status(repl) == 0
    assert "When was it serviced?" in model.requests[1].prompt and "Weighing a heat pump" in model.requests[2].prompt


def test_with_no_model_the_days_discussion_is_saved_as_it_was(box):
    assert "no discussion" in loom("checkpoint", status=2).err
    box.write(
        "ops/chats/terminal/2026-01-05.md", "**You** 09:00\n> Who fitted it?\n\n**Loom** 09:00\n> Not in your notes.\n"
    )
    assert "## Open threads\n- Who fitted it?" in box.read(loom_json("checkpoint")["path"])


def test_a_lesson_on_another_clusters_concept_starts_no_cluster(box, use):
    lesson = {"concept": "Heat pump", "text": "It needs large radiators."}
    use("save_checkpoint", **SAVED, knowledge=[lesson], cluster="Home")
    use("save_checkpoint", **SAVED, knowledge=[{**lesson, "text": "It hums."}])
    assert "It hums." in box.read("wiki/Home/concepts/Heat pump.md") and not box.notes_in("wiki/library")


def test_resume_takes_the_latest_and_looks_only_at_titles(use):
    paths = [use("save_checkpoint", **SAVED | {"title": title})["path"] for title in ("Wiki layout", "Boiler")]
    assert [use("resume_checkpoint", name=name)["path"] for name in ("wiki", "", paths[0])] == [*paths, paths[0]]
