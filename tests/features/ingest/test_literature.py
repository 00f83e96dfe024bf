import json

import pytest

from loom.features.ingest.literature import tie_up
from loom.features.ingest.sources import ingest_paths
from loom.vault.note import Note
from tests.support.command_line import loom, tool
from tests.support.samples import pdf

RAW = "wiki/library/raw/Tides.md"
OWN = "My own thoughts.\r\n"


def entry(key="lee2020", file="files/1/Tides.pdf", title="Tidal power at Saint-Malo", doi="10.1000/t1"):
    fields = f"title = {{{title}}}, author = {{Lee, Ann}}, year = 2020, doi = {{{doi}}}"
    return f"@article{{{key}, {fields}, file = {{Full Text:{file}:application/pdf}}}}\n"


@pytest.fixture
def ingest(box, tmp_path):
    def ingest(name, content, cluster=""):
        (file := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        filed = ingest_paths(box.vault(), [file], cluster=cluster)
        return " ".join(tie_up(box.vault(), [each.note for each in filed]))

    return ingest


def raw(box, path=RAW):
    return Note.from_text(path, box.read(path))


def give(box, key, value):
    box.write(RAW, raw(box).with_property(key, value).text)


@pytest.mark.parametrize("is_pdf_first", [True, False])
@pytest.mark.parametrize(
    ("own", "text"),
    [("Lit/@lee2020.md", OWN), ("lee2020.md", OWN), ("Lit/On tides.md", f"---\ncitekey: '@lee2020'\n---\n{OWN}")],
)
def test_a_pdf_is_tied_to_its_entry_and_the_owners_note(box, ingest, own, text, is_pdf_first):
    box.write(own, text)
    files = [("Tides.pdf", pdf("The tide rises.")), ("Library.bib", entry() + entry("other", "x.pdf", "Other", ""))]
    for each in files if is_pdf_first else reversed(files):
        ingest(*each)

    facts = [raw(box).get(key) for key in ("citekey", "title", "author", "date", "doi")]
    assert facts == ["lee2020", "Tidal power at Saint-Malo", "Ann Lee", "2020", "10.1000/t1"]
    assert raw(box).get("literature-note").startswith(f"[[{own[:-3]}") and box.read(own) == text
    assert len(box.notes_in("wiki")) == 2


def test_a_second_import_changes_nothing_that_the_owner_wrote_and_a_tie_can_be_undone(box, ingest):
    ingest("Tides.pdf", pdf("The tide rises."))
    before = box.read(RAW)
    ingest("Library.bib", entry())
    loom("undo")
    assert box.read(RAW) == before

    ingest("Library.bib", entry())
    give(box, "title", "My title")
    before = box.read(RAW)
    ingest("Library.bib", entry("renamed", title="Another title"))
    assert box.read(RAW) == before


@pytest.mark.parametrize(("key", "value"), [("doi", "10.1000/T1"), ("title", "Tidal Power at Saint Malo")])
def test_csl_ties_by_doi_or_title(box, ingest, key, value):
    ingest("Tides.pdf", pdf("The tide rises."))
    give(box, key, value)
    item = {"id": "lee2020", "type": "book", "title": "Tidal power at Saint-Malo", "DOI": "10.1000/t1"}
    ingest("Library.json", json.dumps([item]))

    assert raw(box).get("citekey") == "lee2020" and raw(box).get(key) == value


@pytest.mark.parametrize(
    ("export", "facts"),
    [
        (entry() + entry("second", "files/2/Tides.pdf", "Other", ""), {}),
        (entry(), {"doi": "10.1000/another"}),
        (entry(file="x.pdf"), {"title": "Tidal power at Saint-Malo, revisited"}),
        (entry(file="x.pdf", title="Editorial"), {"title": "Editorial"}),
        (entry(doi="") + entry("second", "x.pdf", "Other", "10.1000/t2"), {"doi": "10.1000/t2"}),
    ],
)
def test_no_match_is_guessed(box, ingest, export, facts):
    ingest("Tides.pdf", pdf("The tide rises."))
    for key, value in facts.items():
        give(box, key, value)
    ingest("Library.bib", export)

    assert not raw(box).get("citekey")


def test_two_pdfs_of_one_name_are_not_matched_by_it(box, ingest):
    ingest("Tides.pdf", pdf("A tide table."))
    ingest("Tides.pdf", pdf("The tide rises."))
    ingest("Library.bib", entry() + entry("second", "Tides 2.pdf", "Other", ""))

    assert not any("lee2020" in box.read(path) or "second" in box.read(path) for path in (RAW, RAW[:-3] + " 2.md"))


def test_a_file_that_an_entry_names_is_not_read(box, ingest, tmp_path):
    (outside := tmp_path / "Tides.pdf").write_bytes(pdf("The tide rises."))

    assert "Export Files" in ingest("Library.bib", entry(file=outside))
    assert box.notes_in("wiki") == ["wiki/library/raw/Library.md"]


def test_nothing_private_goes_into_a_public_raw_note(box, ingest):
    box.write("private/Quokka.md", "---\ncitekey: lee2020\n---\n")
    ingest("Tides.pdf", pdf("The tide rises."))
    before = box.read(RAW)
    assert ingest("Secret.bib", entry(title="Hidden"), "private") == "" and box.read(RAW) == before

    ingest("Library.bib", entry())
    assert raw(box).get("citekey") == "lee2020" and "Quokka" not in box.read(RAW) and "Hidden" not in box.read(RAW)


@pytest.mark.parametrize("path", ["Quokka.md", "wiki/library/raw/Library.md"])
def test_a_raw_note_is_sheltered_while_a_note_that_it_names_is_private(box, ingest, path):
    box.write("Quokka.md", "---\ncitekey: lee2020\n---\n")
    ingest("Tides.pdf", pdf("The tide rises."))
    ingest("Library.bib", entry())
    public = box.read(path)
    box.write(path, f"{public}\n#private\n")

    assert tool("read", path=RAW, status=1)["code"] == "not_found"
    loom("worker", "tasks")
    assert not (box.root / RAW).exists()
    if path == "Quokka.md":
        box.write(path, public)
        loom("worker", "tasks")
        assert "The tide rises" in str(tool("read", path=RAW))


def test_a_paper_is_still_shown_once_its_export_has_gone(box, ingest):
    ingest("Tides.pdf", pdf("The tide rises."))
    ingest("Library.bib", entry())
    (box.root / "wiki/library/raw/Library.md").unlink()

    assert "The tide rises" in str(tool("read", path=RAW))


def test_zoteros_export_with_files_is_one_command(box, tmp_path):
    name = "files/7/Müller et al. - 2020 - Tides, waves & #1 [draft].pdf"
    (file := tmp_path / "My Library" / name).parent.mkdir(parents=True)
    file.write_bytes(pdf("The tide rises."))
    (tmp_path / "My Library/My Library.bib").write_text(entry(file=name))

    said = loom("ingest", tmp_path / "My Library").out

    assert "Found 1 PDF" in said and "Export Files" not in said
    assert [raw(box, path).get("citekey") for path in box.notes_in("wiki")] == ["", "lee2020"]


@pytest.mark.parametrize(
    ("opening", "file", "title", "citekey"),
    [
        ("Boiler handbook", "Tides.pdf", "", ""),
        ("Sleet and fleets", "Tides.pdf", "", ""),
        ("TIDAL POWER AT\nSAINT-MALO", "Tides.pdf", "", "lee2020"),
        ("A draft\nA. LEE1", "Tides.pdf", "", "lee2020"),
        ("Tidal power at Saint-Malo\nBo Ek", "x.pdf", "Tidal power at Saint-Malo", ""),
        ("Tidal power at Saint-Malo\nAnn Lee", "x.pdf", "Tidal power at Saint-Malo", "lee2020"),
    ],
)
def test_a_name_or_a_title_needs_a_second_sign_in_the_text(box, ingest, opening, file, title, citekey):
    lines = (f"Step {number} is to open the valve and wait for the water." for number in range(15))
    ingest("Tides.pdf", pdf("\n".join([opening, *lines])))
    if title:
        give(box, "title", title)
    ingest("Library.bib", entry(file=file))

    assert raw(box).get("citekey") == citekey


def test_another_librarys_paper_with_the_same_citekey_gives_nothing_unless_the_owner_set_it(box, ingest):
    other = entry(file="x.pdf", title="Quite another paper", doi="10.1000/other")
    ingest("Tides.pdf", pdf("The tide rises."))
    ingest("Library.bib", entry(doi=""))
    ingest("Group.bib", other)
    assert not raw(box).get("doi")

    give(box, "loom-wrote", None)
    ingest("Group.bib", other)
    assert raw(box).get("doi") == "10.1000/other"
