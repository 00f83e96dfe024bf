import shutil

import pytest

from loom.privacy.gate import Gate
from tests.support.command_line import loom, loom_json

GLOSSARY, OVERVIEW = "wiki/Vault glossary.md", "wiki/Vault overview.md"
PUMP = "A **heat pump** is a [[Machines|machine]] that moves heat, e.g. from air. It hums.\n"


def test_the_glossary_quotes_definitions_and_nothing_else(box):
    box.write("Heat pump.md", f"# Heat pump\n{PUMP}\nIts coefficient of performance (COP) is high (SEE below).\n")
    box.write("Terms.md", "- **Flow** – the water that leaves #hot\n")
    box.write("Diary.md", "Diary entries follow.\n\n**Monday**: went to the shop\n\n```\n**Code** is a thing here\n```")
    box.write("Model.md", "> [!loom] Added\n> **Guess** is an invented thing.\n")

    terms = loom_json("glossary")["terms"]

    assert [tuple(term.values()) for term in terms] == [
        ("COP", "coefficient of performance (COP)", "Heat pump.md"),
        ("Flow", "Flow – the water that leaves #hot", "Terms.md"),
        ("Heat pump", "A heat pump is a machine that moves heat, e.g. from air.", "Heat pump.md"),
    ]
    assert "- **Flow** “Flow – the water that leaves \\#hot” — [[Terms]]\n" in box.read(GLOSSARY)
    assert [hit["path"] for hit in loom_json("search", "coefficient")["hits"]] == ["Heat pump.md"]


def test_a_page_keeps_the_owners_lines_and_drops_a_note_that_turns_private(box):
    box.write("Home/Heat pump.md", PUMP)
    box.write("Hub.md", "[[Heat pump]] #house")
    loom("sync")
    assert "[[Home/Heat pump|Heat pump]], from 1 note: “A heat pump is a machine" in box.read(OVERVIEW)
    box.write(GLOSSARY, box.read(GLOSSARY).replace("## H\n", "## H\n- [[Hub]]\n") + "My footer.\n")
    loom("move", "Heat pump", "Private/")

    loom("sync")

    assert box.read(GLOSSARY).endswith("%%\n- [[Hub]]\nMy footer.\n")
    assert "[[Private" not in box.read(GLOSSARY) + box.read(OVERVIEW)


def test_a_note_of_the_owners_is_not_taken_for_a_page(box):
    box.write(GLOSSARY, "Mine.")

    assert "a note of your own" in loom("glossary", status=1).err
    assert box.read(GLOSSARY) == "Mine."


def test_sync_does_nothing_until_something_changes(box):
    box.write("Boiler.md", "It was serviced in May.\n")
    box.write("House.md", "> [!loom] Added\n> In May.\n> - “It was serviced in May.” — [[Boiler]]\n")
    assert loom_json("sync")["written"] == [GLOSSARY, OVERVIEW]
    before = box.snapshot()

    assert (loom_json("sync")["ran"], loom_json("digest")["changed"], box.snapshot()) == ([], False, before)

    box.write("Boiler.md", "It was serviced in June.\n")
    assert loom_json("sync")["stale"] == ["House.md"]
    assert loom_json("sync")["ran"] == []
    (box.root / GLOSSARY).unlink()
    assert loom_json("sync")["written"] == [GLOSSARY]


def test_schema_gives_the_conventions_of_the_owners_notes(box):
    box.write(".obsidian/templates.json", '{"folder": "Forms"}')
    box.write(".obsidian/app.json", '{"attachmentFolderPath": "Private/Files"}')
    box.write("Forms/Book.md", "---\nunused: 1\n---\n")
    for name in "ab":
        box.write(f"Books/{name}.md", '---\nRead: 31.01.2026\nby: ["[[Jo]]"]\nstars: 4\n---\n[a](a.md) #book\n')

    found = loom_json("schema")

    assert {
        key: found[key] for key in ("folders", "tags", "tags_in", "date_format", "templates", "attachments_in")
    } == {
        "folders": {"Books": 2},
        "tags": {"book": 2},
        "tags_in": "text",
        "date_format": "DD.MM.YYYY",
        "templates": ["Forms/Book.md"],
        "attachments_in": None,
    }
    assert found["links"] == {"syntax": "markdown", "paths": "shortest"}
    assert {each["name"]: each["kind"] for each in found["properties"]} == {
        "Read": "text",
        "by": "list of links",
        "stars": "number",
    }


def test_the_long_form_of_an_abbreviation_starts_at_its_first_initial(box):
    box.write("Ward.md", "She lay in the intensive care unit (ICU) of the Department of Health (DH) for a week.\n")
    loom("glossary")
    page = box.read("wiki/Vault glossary.md")
    assert "“intensive care unit (ICU)”" in page and "“Department of Health (DH)”" in page


EDITS = [
    ("Kiln.md", "A kiln is an oven for firing clay, says [[Quokka]].\n"),
    ("Quokka.md", "A quokka is a small wallaby of the west.\n\nSee [[Unwritten]].\n"),
    ("Glaze.md", "---\nby: '[[Quo\n  kka]]'\n---\nA glaze is a coat of glass on a pot. [[Unwritten]] [[Kiln]]\n"),
    (
        "Slip.md",
        "> [!loom]\n> “A quokka is a small wallaby of the west.” — [[Quokka]]\n\nA slip is a thin clay paste.\n",
    ),
    ("Quokka.md", "A quokka is a small wallaby of the west. #private\n\nSee [[Unwritten]].\n"),
    ("Kiln.md", "A kiln is a furnace that bakes many pots.\n"),
    ("Quokka.md", None),
]


@pytest.mark.parametrize("is_damaged", [False, True])
def test_what_is_remembered_and_screened_gives_the_same_as_a_look_at_everything(box, monkeypatch, is_damaged):
    def drawn():
        loom("glossary"), loom("digest")
        return box.snapshot(), loom_json("tool", "lint")

    for path, text in EDITS:
        box.write(path, text) if text else (box.root / path).unlink()
        for file in box.vault().cache_folder.glob("garden/*") if is_damaged else ():
            file.write_bytes(file.read_bytes().replace(b"a", b"b"))
        drawn()  # the pages are notes too, so the digest settles with the second
        quickly = drawn()
        with monkeypatch.context() as patch:
            patch.setattr(Gate, "plainly_public", lambda gate, notes: set())
            shutil.rmtree(box.vault().cache_folder / "garden")
            assert drawn() == quickly
        assert drawn() == quickly
    glossary = next(data for path, data in quickly[0].items() if "glossary" in path.lower())
    assert b"a furnace" in glossary and b"wallaby" not in glossary
