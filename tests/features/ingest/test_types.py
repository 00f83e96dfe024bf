"""A real file of each type is found by a question afterwards."""

from urllib.parse import quote

import pytest

from loom.changes.citation import Citation, as_markdown, pdf_page_under
from loom.convert import formats
from loom.features.ingest.sources import ingest_bytes
from tests.support import samples
from tests.support.command_line import exit_status, loom_json, on_terminal
from tests.support.samples import pdf, picture, saved
from tests.support.speech import WHISPER_MODEL, needs_speech, spoken

needs_ocr = pytest.mark.skipif(bool(formats.missing_extra(formats.IMAGE)), reason="the ocr extra is not installed")


def ingested(box, name, data):
    file = box.root.parent / name
    file.write_bytes(data)
    filed, *_ = loom_json("ingest", file)["files"]
    assert filed["problem"] is None
    assert (box.root / filed["source"]).read_bytes() == data == file.read_bytes()
    return filed


def cited(question):
    return loom_json("retrieve", question)["citations"][0]


def test_documents(box):
    documents = {
        "Lease.docx": (samples.docx("The deposit is held by Marlowe."), "Who holds the deposit?", "Marlowe"),
        "Pitch.pptx": (samples.pptx("Plan", "The launch is in Lisbon."), "Where is the launch?", "Lisbon"),
        "Stock.xlsx": (samples.xlsx(["Part", "Bin"], ["gasket", "00417"]), "Which bin has the gasket?", "00417"),
        "Preise.csv": ("Ware;Preis\r\nKäse;3,50 €\r\n".encode("cp1252"), "Preis Käse?", "| Käse | 3,50 € |"),
        "Novel.epub": (samples.epub("The lighthouse keeper was Åsa."), "Who kept the lighthouse?", "Åsa"),
        "Page.html": (b"<h1>Bees</h1><p>A swarm leaves in May.</p>", "When does a swarm leave?", "May"),
        "Memo.txt": ("The safe is behind the Dürer.".encode("utf-16"), "Where is the safe?", "Dürer"),
        "Recipe.md": (b"---\ntags: [a]\n---\nProve the brioche overnight.", "How to prove brioche?", "overnight"),
    }
    notes = {name: ingested(box, name, data)["note"] for name, (data, *_) in documents.items()}

    for name, (_, question, words) in documents.items():
        found = cited(question)
        assert (found["path"], words in found["quote"], found["by_loom"]) == (notes[name], True, False)
    assert "## Slide 1" in box.read(notes["Pitch.pptx"])
    assert "![[attachments/Pitch figure 1.png]]" in box.read(notes["Pitch.pptx"])


def test_a_citation_from_a_pdf_opens_its_page(box):
    second = "## Page 9\n```\nBleed the radiators before winter.\nFigure 1: The valve"
    filed = ingested(box, "Manual.pdf", pdf("Contents", "", (second, picture("valve")), "Index"))
    found, text = cited("When are the radiators bled?"), box.read(filed["note"])

    assert "## Page 3\n[[attachments/Manual.pdf#page=3|Open page 3]]\n" in text
    assert "![[attachments/Manual figure 1.png]]\n*Figure 1: The valve*" in text
    assert (found["heading"], found["pdf_page"]) == ("Page 3", "attachments/Manual.pdf#page=3")
    assert cited("index?")["heading"] == "Page 4"
    citation = Citation(filed["note"], "Page 3", 1, "Bleed", pdf_page=pdf_page_under(text, "Page 3"))
    assert as_markdown([citation]).endswith("|Manual]] ([[attachments/Manual.pdf#page=3|page 3]])\n")
    terminal = on_terminal("retrieve", "When are the radiators bled?")
    terminal.expect_exact("file=" + quote(found["pdf_page"], safe=""))
    assert exit_status(terminal) == 0


@needs_ocr
def test_a_photo_taken_sideways_and_a_scanned_page(box):
    sideways = picture("The meter reads 48213").rotate(90, expand=True)
    turned = sideways.getexif()
    turned[0x0112] = 6
    photo = ingested(box, "IMG_1.JPG", saved(sideways, "JPEG", exif=turned))
    ingested(box, "Letter.pdf", pdf("Dear tenant", picture("The rent rises in October", (900, 900))))

    assert "48213" in cited("What does the meter read?")["quote"]
    assert "![[attachments/IMG_1.jpg]]" in box.read(photo["note"])
    assert cited("When does the rent rise?")["pdf_page"] == "attachments/Letter.pdf#page=2"


@needs_speech
def test_speech(box, monkeypatch, tmp_path):
    opus = spoken("Remember to water the tomatoes in the garden on Friday morning.")
    monkeypatch.setenv("LOOM_WHISPER_MODEL", str(tmp_path))
    assert "LOOM_WHISPER_MODEL" in ingest_bytes(box.vault(), "Voice.ogg", opus)[0].problem

    monkeypatch.setenv("LOOM_WHISPER_MODEL", WHISPER_MODEL)
    filed = ingested(box, "Voice.ogg", opus)

    assert "Friday" in cited("When do I water the tomatoes?")["quote"]
    assert "![[attachments/Voice.ogg]]" in box.read(filed["note"])
    assert "damaged" in ingest_bytes(box.vault(), "Junk.ogg", b"OggS junk")[0].problem


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("Empty.pdf", b"", "is empty"),
        ("Locked.pdf", samples.locked_pdf(), "password"),
        ("Cut.pdf", pdf("Text")[:90], "cut short"),
        ("Blank.pdf", pdf(""), "No text"),
        ("Locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "password"),
        ("Junk.xlsx", b"junk", "damaged"),
        ("Junk.zip", b"junk", "not a zip"),
        ("Program.exe", b"MZ\0\0", "cannot read .exe"),
        ("Noise.txt", bytes(range(256)), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_stored_with_the_reason(box, name, data, cause):
    (filed,) = ingest_bytes(box.vault(), name, data)

    assert cause in filed.problem and f"> {filed.problem}" in box.read(filed.note)
    assert (box.root / filed.source).read_bytes() == data
    assert ingest_bytes(box.vault(), name, data) == [filed._replace(is_new=False)]
    assert len(box.notes_in("ops/history")) == 1


@pytest.mark.parametrize("heading", ["Amount", "Amount (EUR)"])
def test_a_statements_debits_are_subtracted(box, heading):
    ingested(box, "Bank.csv", f"Payee,{heading}\nLodger,300.00\nPlumber,(120.00)\nFee,0.50-\n".encode())

    assert loom_json("query", "SELECT sum(number) FROM amounts JOIN sentences ON id = sentence WHERE text LIKE '|%'")[
        "rows"
    ] == [[179.5]]
