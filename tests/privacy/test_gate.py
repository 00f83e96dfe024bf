from contextlib import contextmanager

import pytest

from loom.core.errors import NotFound
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.authorship import callout

MARK = "---\nloom: private\n---\n"
BY_LOOM = "---\nwritten-by: loom\n---\n"
FACT = "The biopsy is on Friday."


@contextmanager
def public(box):
    with Index(box.vault()) as index:
        yield Gate(index)


def everything_shown(box, path):
    with public(box) as notes:
        note = notes.read(path)
        return repr([notes.masked(note.text, path), notes.search("errands"), notes.links(path)])


@pytest.mark.parametrize(
    ("path", "text"), [("Home/Private/Clinic.md", FACT), ("Journal/Clinic.md", FACT), ("Clinic.md", MARK + FACT)]
)
def test_a_private_note_looks_like_one_that_does_not_exist(box, monkeypatch, path, text):
    monkeypatch.setenv("LOOM_PRIVATE", "journal")
    (box.root / "Journal").mkdir()
    box.write(path, f"{text} [[Errands]]")
    box.write("Errands.md", "")

    with public(box) as notes:
        assert notes.search("biopsy clinic") == []
        assert notes.links("Errands").backlinks == []
        for name in ("Clinic", path, "[[clinic]]", str(box.root / path)):
            with pytest.raises(NotFound, match="There is no note"):
                notes.read(name)
        assert [match.hit.path for match in notes.index.search("biopsy", private=True)] == [path]


@pytest.mark.parametrize(
    "link",
    [
        "[[Clinic visit]]",
        "![[private/clinic VISIT.md#Friday|the clinic]]",
        "| [[Clinic visit\\|x]] |",
        "[clinic](../private/Clinic%20visit.md)",
        "[the\nclinic](<Clinic visit>)",
        "[![clinic](private/scan.png)](https://example.org)",
        "[clinic](obsidian://open?vault=My%20vault&file=private%2FClinic%20visit%23Friday)",
        "`[[Clinic visit]]`",
        "\\[\\[Clinic visit\\]\\]",
        "[[[Clinic visit]]]",
        "[[private/Clinic, not yet written]]",
        "[[Old folder/Clinic visit]]",
        pytest.param(f"[[Clinic visit|{'long ' * 400}]]", id="long label"),
    ],
)
def test_a_link_does_not_give_away_a_private_title(box, link):
    box.write("private/Clinic visit.md", FACT)
    box.write("Home/Week.md", f"---\nup: '[[Clinic visit]]'\n---\n# Errands {link}\nErrands: {link} then stamps.\n")

    shown = everything_shown(box, "Home/Week.md")

    assert "clinic" not in shown.lower()
    assert "then stamps" in shown


@pytest.mark.parametrize("how", ["marked", "moved"])
def test_what_loom_derived_follows_its_source_into_privacy(box, how):
    source = box.write("Health/Clinic.md", FACT)
    box.write("Week.md", "Errands, see [[Biopsy date]].\n\n" + callout("Added", f"{FACT}\n\n- [[Health/Clinic]]"))
    box.write("wiki/Biopsy date.md", f"{BY_LOOM}{FACT} [[Health/Clinic]] [[Week]]")
    box.write("wiki/Summary.md", f"{BY_LOOM}See [[Biopsy date]].")
    with public(box) as notes:
        assert len(notes.search("biopsy")) == 4

    if how == "marked":
        source.write_text(MARK + FACT)
    else:
        source.parent.rename(box.root / "private")

    shown = everything_shown(box, "Week.md")
    assert "Errands, see" in shown
    assert "biopsy" not in shown.lower()
    with public(box) as notes:
        assert notes.search("when is the biopsy") == []  # a bare hit would confirm the guess
        with pytest.raises(NotFound):
            notes.read("wiki/Biopsy date.md")


def test_withheld_notes_do_not_use_up_the_limit(box):
    for number in range(5):
        box.write(f"Biopsy {number}.md", f"{BY_LOOM}Biopsy. [[private/Clinic]]")
    box.write("Words.md", "A biopsy is one of the many words that turned up in the crossword.")

    with public(box) as notes:
        assert [match.hit.path for match in notes.search("biopsy", 1)] == ["Words.md"]


def test_a_note_made_private_after_the_index_was_opened_is_withheld(box):
    box.write("Clinic.md", FACT)
    with public(box) as notes:
        box.write("Clinic.md", MARK + FACT)

        assert notes.search("biopsy") == []
        assert notes.masked("See [[Clinic]].") == "See [private]."


def test_a_conflict_copy_does_not_give_away_the_title(box):
    box.write("Clinic.md", MARK)
    box.write("Clinic (conflicted copy 2025-01-02).md", "[[Errands]]")
    box.write("Errands.md", "")

    assert "Clinic" not in everything_shown(box, "Errands.md")


def test_no_slice_shows_part_of_a_link_or_secret(box, monkeypatch):
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "QQQQQQQQ")
    text = "ab [[private/ZZZ]] cd QQQQQQQQ ef"

    with public(box) as notes:
        assert notes.masked(text) == "ab [private] cd [private] ef"
        slices = [notes.masked(text, "", start, end) for end in range(len(text)) for start in range(end)]
    assert not set("ZQ") & set("".join(slices))


@pytest.mark.parametrize("name", ["../outside.md", ".obsidian/a.md", "ops/history/a.md", "picture.png"])
def test_only_searched_notes_can_be_read(box, name):
    box.settle_names()
    box.write(name, FACT)

    with public(box) as notes, pytest.raises(NotFound):
        notes.read(name)


@pytest.mark.parametrize(
    "query", ["errands biopsy", "errands with stamps [diagnosis]", "errands 2025-03-14", "stampy", "stamp biopsy post"]
)
def test_what_only_a_private_note_has_changes_no_hit_or_score(box, query):
    box.write("Errands.md", "Errands on the 14: stamps at the post office.")
    box.write("Post.md", "A stamp.")

    def hits(name, text):
        file = box.write(f"private/{name}.md", text)
        with public(box) as notes:
            found = [match.hit for match in notes.search(query)]
        file.unlink()
        return found

    guessed = hits("Errands biopsy", "---\ndiagnosis: x\ndate: 2025-03-14\n---\nStampy biopsy.")
    assert guessed == hits("Errands other", "---\nother: x\nname: 2011-03-14\n---\nOther things.") != []


@pytest.mark.parametrize("source", ["See [[Clinic visit]] and [[Shop]].", BY_LOOM + "[[Clinic visit]] [[Shop]]"])
@pytest.mark.parametrize("neighbour", ["Shop.md", "Templates/Shop.md"])
def test_a_withheld_hit_leads_to_no_other_note(box, source, neighbour):
    box.write("private/Clinic visit.md", FACT)
    box.write("Week.md", source)
    box.write(neighbour, "Stamps.")

    with public(box) as notes:
        assert notes.search("clinic?") == []


@pytest.mark.parametrize("query", ['errands -"{} visit"', "errands -[up:{}]", "errands tag:{}", "errands [up:{}]"])
def test_a_filter_tells_no_right_guess_from_a_wrong_one(box, query):
    box.write("private/Clinic visit.md", FACT)
    box.write(
        "Week.md", "---\nup: '[[Clinic visit]]'\n---\nErrands.\n\n" + callout("Added", "#clinic [[Clinic visit]]")
    )

    with public(box) as notes:
        assert notes.search(query.format("clinic")) == notes.search(query.format("castle"))


def test_a_canvas_does_not_give_away_a_private_card(box):
    box.write("private/Clinic visit.md", FACT)
    cards = '{"nodes": [{"text": "Errands"}, {"file": "private/Clinic visit.md"}]}'
    box.write("Board.canvas", cards)

    assert "clinic" not in everything_shown(box, "Board.canvas").lower()
    with public(box) as notes:
        assert notes.search("clinic") == []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("complain", {"text": ""}), ("task_add", {"title": ""}), ("add_job", {"text": "", "when": "daily 09:00"})],
)
def test_what_a_tool_saves_is_reported_alike_whether_or_not_it_names_a_private_note(box, monkeypatch, tool, arguments):
    monkeypatch.setenv("LOOM_KANBAN", "1")
    monkeypatch.setenv("LOOM_JOBS", "1")
    box.write("Private/Clinic.md", FACT)

    def reported(name):
        result = box.tool(tool, **{key: value or f"Ask about [[{name}]]" for key, value in arguments.items()})
        result["path"] = result["path"].rpartition("/")[0]
        return repr(result).replace(result["id"], "").replace(name, "")

    assert reported("Clinic") == reported("Nowhere")


def test_a_tool_is_not_told_how_many_private_notes_there_are(box):
    box.write("Errands.md", "Milk")
    box.write("Private/Clinic.md", FACT)
    box.write("Marked.md", MARK + FACT)
    box.run("search", "milk")

    assert box.tool("loom_status")["index"]["notes"] == 1
    assert box.json("status")["index"]["notes"] == 3


def test_a_base_in_a_note_does_not_name_a_private_note(box):
    box.write("Private/Clinic.md", FACT)
    box.write("Visits.md", '```base\nfilters: file.hasLink("Clinic")\nviews:\n  - type: table\n```\n')

    assert "Clinic" not in str(box.tool("read", path="Visits"))
