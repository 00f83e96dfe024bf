import pytest

from loom.agent.session import Session
from loom.agent.tool import find_tool
from loom.core.errors import NotFound
from tests.support.command_line import loom, loom_json

MANUAL = "wiki/library/raw/Manual.md"


@pytest.fixture
def stocked(box):
    box.write("Home/Boiler.md", "The boiler is in the loft.")
    box.write("private/Bills.md", "The boiler cost a lot.")
    box.write("attachments/Manual.pdf", b"%PDF")
    box.write(MANUAL, '---\nsource-hash: ab\noriginal: "[[attachments/Manual.pdf]]"\n---\nBleed the boiler.')
    box.write("private/Scan.md", "---\nsource-hash: cd\n---\nA boiler invoice.")
    box.write("memory/insights/Service.md", "Service the boiler in May.")
    return box


def use(box, tool, /, **arguments):
    return find_tool(box.vault().settings, tool).call(Session(box.vault(), "host"), arguments)


def paths(found):
    return {store: sorted(hit["path"] for hit in hits) for store, hits in found.items()}


def test_search_is_grouped_and_narrowed(stocked):
    public = {"notes": ["Home/Boiler.md"], "documents": [MANUAL], "insights": ["memory/insights/Service.md"]}
    assert paths(use(stocked, "memory_search", query="boiler")) == public
    narrowed = loom_json("memory", "search", "boiler", "--folder", "Private/", "--store", "documents")
    assert paths(narrowed) == {"documents": ["private/Scan.md"]}
    assert not any(loom_json("memory", "search", "???").values())
    loom("memory", "search", "boiler", "--folder", "Nowhere", status=1)


def test_reading_connects_and_a_model_sees_no_private_connection(stocked):
    for name in ("Boiler", "Manual.pdf", "Bills"):
        loom("memory", "read", name)
    (own,) = loom_json("memory", "search", "loft", "--connections")["notes"]
    (shown,) = use(stocked, "memory_search", query="loft", connections=True)["notes"]
    assert sorted(each["path"] for each in own["connections"]) == ["private/Bills.md", MANUAL]
    assert shown["connections"] == [{"path": MANUAL, "strength": 0.1}]


def test_documents(stocked):
    assert len(loom_json("memory", "documents")["documents"]) == 2
    listed = use(stocked, "memory_read")
    assert ([each["original"] for each in listed["documents"]], listed["more"]) == (["attachments/Manual.pdf"], 0)
    assert "Bleed" in use(stocked, "memory_read", path="Manual.pdf")["text"]
    with pytest.raises(NotFound):
        use(stocked, "memory_read", path="Scan")


def test_add_takes_no_name_that_is_in_use_and_delete_keeps_to_memory(stocked):
    path = loom_json("memory", "add", "It hums.", "--title", "Boiler")["path"]
    assert (path, stocked.read(path)) == ("memory/notes/Boiler 2.md", "It hums.\n")
    for outside in ("Boiler", "memory/../Home/Boiler.md"):
        loom("memory", "delete", outside, status=1)
    assert use(stocked, "memory_delete", path=path)["proposal"]
    loom("memory", "delete", path)
    assert [stocked.read(each) for each in stocked.notes_in(".trash")] == ["It hums.\n"]
    by_model = use(stocked, "memory_add", text="A guess.")["path"]
    written = stocked.read(by_model)
    assert written.startswith("---\nwritten-by: loom\n") and written.endswith("\n---\nA guess.\n")
    stocked.write(by_model, f"{written}It was right.\n")
    assert use(stocked, "memory_delete", path=by_model)["proposal"]
    stocked.write(by_model, written)
    assert use(stocked, "memory_delete", path=by_model)["change"]


def test_a_use_is_logged_but_not_told_in_the_logbook(stocked):
    loom("memory", "read", "Boiler")
    loom("memory", "add", "It hums.")
    loom("tick")
    told = stocked.read("ops/Logbook.md")
    assert "memory.used" in stocked.read("events.jsonl")
    assert "It hums" in told and "memory.used" not in told


@pytest.mark.parametrize("line", ["memory related", "entities show", "entities add", "entities update --alias Bo"])
def test_a_missing_name_is_a_misuse(stocked, line):
    assert "name" in loom(*line.split(), status=2).err
