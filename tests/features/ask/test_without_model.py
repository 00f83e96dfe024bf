import pytest

from loom.core.errors import UsageError
from loom.features.ask.retrieve import retrieve
from loom.vault.note import readable_note
from loom.work.complaints import Complaints

FILLER = "Nothing of interest happened on this day. " * 40
PROPERTIES = "---\ntags: [home]\nrating: 7\n---\n"


@pytest.mark.parametrize(
    ("text", "question", "quote"),
    [
        (f"{PROPERTIES}It hangs in the cellar.\n", "What is the boiler?", "It hangs in the cellar."),
        ("---\ntitle: Boiler\n---\nIt hangs in the cellar.\n", "What is the boiler?", "It hangs in the cellar."),
        (f"{PROPERTIES}It hangs in the cellar.\n", "The boiler's rating?", "tags: [home]\nrating: 7"),
        (f"{PROPERTIES}## Visits\n![[Visits.base]]\n", "What is the boiler?", "tags: [home]\nrating: 7"),
        (f"{FILLER}\n\n# Upkeep\nPressure is 1.5 bar.\n", "Boiler pressure?", "Pressure is 1.5 bar."),
        (f"{FILLER}\n\n# Pressure\n## Cold\nOne bar.\n", "Pressure?", "One bar."),
        ("\ufeff# Upkeep\r\nPressure is low.\r\nTop it up.\r\n", "Pressure?", "Pressure is low.\r\nTop it up."),
        ("Pressure is low. %%or so I think%%\n", "Pressure?", "Pressure is low."),
        ("Pressure is low.\n\n> [!loom] Added\n> Pressure is high.\n", "Pressure?", "Pressure is low."),
        ("ボイラーの圧力は低い。\n", "圧力は？", "ボイラーの圧力は低い。"),
    ],
)
def test_the_passage_is_the_part_of_the_note_that_helps(box, text, question, quote):
    box.write("Boiler.md", text)

    (cited,) = retrieve(box.vault(), question).citations

    assert cited.quote.endswith(quote) and len(cited.quote) < len(quote) + 25
    assert not cited.by_loom


def test_a_list_is_not_cut_after_an_items_number(box):
    box.write("Steps.md", "".join(f"{number}. Bleed the radiator in yet another room\n" for number in range(1, 20)))

    assert retrieve(box.vault(), "radiator?").citations[0].quote.endswith("room")


def test_looms_words_are_shown_when_only_they_match_and_are_labelled(box):
    box.write("Boiler.md", "It hangs in the cellar.\nPressure is low. %%loom%%\n")

    (cited,) = retrieve(box.vault(), "Pressure?").citations

    assert (cited.quote, cited.line, cited.by_loom) == ("Pressure is low.", 2, True)


@pytest.mark.parametrize("name", ["kepano", "bramses", "jzhao"])
def test_passages_from_a_real_vault_are_verbatim_and_at_their_line(box, monkeypatch, name):
    box.unpack(name)
    monkeypatch.setenv("LOOM_READ_ONLY", "1")
    before, vault = box.snapshot(), box.vault()
    titles = [path.rpartition("/")[2][:-3] for path in box.notes_in("")]

    citations = [cited for title in titles[:: len(titles) // 15] for cited in retrieve(vault, f"{title}?").citations]

    assert len(citations) > 15
    for cited in citations:
        text = readable_note(cited.path, before[cited.path]).text
        assert 0 <= text.split("\n", cited.line - 1)[-1].index(cited.quote) <= len(text.split("\n")[cited.line - 1])
    assert box.snapshot() == before


def test_a_gap_is_filed_only_when_nothing_matches_and_a_repeat_raises_its_count(box):
    box.write("Boiler.md", "The boiler hangs in the cellar.\n")
    vault = box.vault()

    assert retrieve(vault, "Who made the boiler?").status == "passages"
    assert not box.notes_in("builder-inbox")
    first, second = (retrieve(vault, question) for question in ("Where is my passport?", "where is my  PASSPORT"))
    for _ in range(2):
        retrieve(vault, "Where is my passport?", id="one-queued-question")

    assert (first.status, second.status, second.complaint) == ("gap", "gap", first.complaint)
    assert [item.number("count") for item in Complaints(vault).queue.items("todo")] == [3]


@pytest.mark.parametrize("question", [" ", "why " * 3000], ids=["blank", "too long"])
def test_a_question_past_the_limits_is_refused_and_writes_nothing(box, question):
    with pytest.raises(UsageError):
        retrieve(box.vault(), question)
    assert box.snapshot() == {}
