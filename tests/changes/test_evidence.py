import pytest

from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.claims import require_supported
from loom.changes.evidence import cite
from loom.changes.record import Change
from loom.core.errors import Conflict, NotFound, Refused
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.edit import Edit

FACT = "The boiler was serviced on 14 October."


def cited(box, text, quote, **options):
    box.write("N.md", text)
    with Index(box.vault()) as index:
        return cite(Gate(index), "N.md", quote, **options)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        (FACT, "The boiler was serviced on 15 October."),
        (FACT, "The boiler … 14 October."),
        (FACT, "the BOILER was serviced"),
        (FACT, "was"),
        (FACT, " "),
        (FACT * 100, FACT * 100),
        (f"%% {FACT} %%", FACT),
    ],
    ids=["changed", "elided", "case", "too short", "empty", "too long", "in a comment"],
)
def test_a_quote_that_the_note_does_not_show_is_refused(box, text, quote):
    with pytest.raises(Refused):
        cited(box, text, quote)


def test_a_private_note_cannot_be_quoted(box):
    with pytest.raises(NotFound):
        cited(box, f"---\nloom: private\n---\n{FACT}", FACT)


def test_spacing_and_typography_are_forgiven_and_the_notes_own_characters_come_back(box):
    found = cited(box, "# Cafe\r\nIt’s the cafe\u0301 –\r\n  “Rosa”.".encode("utf-16"), 'It\'s the café - "Rosa"')
    assert found == Citation("N.md", "Cafe", 2, "It’s the cafe\u0301 –\r\n  “Rosa”")


@pytest.mark.parametrize(
    ("text", "quote", "whole"),
    [
        ("It is unsafe to drink.", "safe to drink", "unsafe to drink"),
        ("It is non-toxic to cats.", "toxic to cats", "non-toxic to cats"),
        ("The dog can't swim.", "The dog can", "The dog can't"),
        ("It cost 15,000 euros.", "It cost 15", "It cost 15,000"),
        ("It cost 15,000 euros.", "It cost 15,", "It cost 15,000"),
        ("It cost 15 000 euros.", "It cost 15", "It cost 15 000"),
        ("Take 2.5 mg at night.", ".5 mg at night", "2.5 mg at night"),
        ("Take 1/2 tablet daily.", "2 tablet daily", "1/2 tablet daily"),
        ("Keep at -18 degrees.", "18 degrees", "-18 degrees"),
        ("Это небезопасно пить.", "безопасно пить", "небезопасно пить"),
        ("यह असुरक्षित है।", "सुरक्षित है", "असुरक्षित है"),
        ("锅炉在十月检修过了", "十月检修", "十月检修"),
        ("- 18 degrees is warm. Yes.", "18 degrees is warm.", "18 degrees is warm."),
    ],
)
def test_part_of_a_word_or_number_is_widened_to_the_whole(box, text, quote, whole):
    assert cited(box, text, quote).quote == whole


@pytest.mark.parametrize(
    "text",
    [
        f"> [!loom] Added\n> {FACT}\n",
        f"> [!LOOM]- Added\r\n>\r\n> {FACT}\r\n",
        f"{FACT} %%loom%%\n",
        f"---\nwritten-by: loom\n---\n{FACT}\n",
        f"---\naliases:\n  - {FACT}\n---\n",
        f"---\ntitle: {FACT}\n---\n",
    ],
)
def test_what_loom_wrote_can_be_cited_but_is_no_evidence(box, text):
    assert cited(box, text, FACT).by_loom
    with pytest.raises(Refused, match="not evidence"):
        cited(box, text, FACT, as_evidence=True)
    assert not cited(box, f"{text}\n{FACT}".replace("written-by", "by"), FACT, as_evidence=True).by_loom


@pytest.mark.parametrize(
    ("claim", "quote", "lacking"),
    [
        ("The boiler was serviced on 15 October.", FACT, "15"),
        ("The boiler was serviced by Miller on 14 October.", FACT, "Miller"),
        ("The boiler leaks water and needs replacing.", FACT, "leaks"),
        ("The boiler was serviced on 14 October, with no bill.", FACT, "without"),
        ("The boiler was serviced on 14 October, and it is getting old.", FACT, "old"),
        ("The boiler was serviced on 14 October by a cheerful plumber.", FACT, "plumber"),
        ("The boiler was serviced by IBM.", "I bought milk while the boiler was serviced.", "IBM"),
        ("The roof has stood for 10 years.", "The roof has stood for decades.", "10 years"),
        ("The dose is 2 mg.", "Both doses are 5 mg.", "2 mg"),
        ("Ann is not a doctor.", "Ann is a pilot who refused to retire.", "not"),
        ("The roof cost 15 euros.", "The roof cost 15,000 euros.", "15"),
        ("The dose is 5.2 mg.", "The dose is 2.5 mg.", "5.2"),
    ],
)
def test_a_claim_that_goes_beyond_its_quotes_is_refused(claim, quote, lacking):
    with pytest.raises(Refused, match=f"words: .*{lacking}"):
        require_supported(claim, [Citation("N.md", "", 1, quote)])
    require_supported(quote, [Citation("N.md", "", 1, quote)])


@pytest.mark.parametrize(
    ("claim", "quote"),
    [
        (
            "Yeast feeds on the sugar in dough, and the resulting gas lifts the loaf.",
            "Yeast ferments sugar into a gas, which makes bread rise.",
        ),
        ("Ann went into politics.", "Ann became a politician."),
        ("Ann makes twice as much crust.", "Ann doubles the crust."),
        ("The two hens lay eggs.", "Both hens lay eggs."),
        ("The roof has stood for 50 years.", "The roof has stood for five decades."),
        ("Ann trains LLMs.", "Ann trains Large Language Models."),
        ("Ann did not retire.", "Ann refused to retire."),
    ],
)
def test_an_honest_paraphrase_passes_with_no_referee(claim, quote):
    cited = [Citation("N.md", "", 1, quote)]
    require_supported(claim, cited)
    with pytest.raises(Refused, match="pigeons"):
        require_supported(f"{claim} Pigeons carry letters.", cited)


def test_a_number_in_words_is_checked_like_one_in_digits():
    with pytest.raises(Refused, match="seven"):
        require_supported("The lease runs for seven years.", [Citation("N.md", "", 1, "The lease runs for two years.")])
    require_supported("The lease runs for seven years.", [Citation("N.md", "", 1, "The lease runs for 7 years.")])


def test_the_question_lends_words_but_no_numbers_and_no_evidence():
    evidence = [Citation("N.md", "", 1, "14 October")]
    require_supported(FACT, evidence, "When was the boiler serviced?")
    with pytest.raises(Refused, match="2019"):
        require_supported("Serviced on 14 October 2019.", evidence, "Was it serviced in 2019?")
    with pytest.raises(Refused, match="needs evidence"):
        require_supported(FACT, [], FACT)


@pytest.mark.parametrize("later", ["Gone.", f"{FACT} %%loom%%", f"---\nloom: private\n---\n{FACT}"])
def test_evidence_is_checked_again_when_the_change_is_made(box, later):
    change = Change("test", "Copy", [Edit("New.md", None, FACT.encode())], evidence=[cited(box, FACT, FACT)])
    box.write("N.md", later)
    with pytest.raises(Conflict):
        journal.commit(box.vault(), change)
    assert not (box.root / "New.md").exists()
