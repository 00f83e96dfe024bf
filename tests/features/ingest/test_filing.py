"""Where a source goes, that it goes there once, and that it stays as private as it was."""

import json
import os
import zipfile

import pytest

from loom.convert import archives
from loom.convert.formats import Extracted, Unreadable
from loom.core.errors import UsageError
from loom.features.ingest.places import cluster_folder
from loom.features.ingest.sources import Filed, extract_attachment, ingest_bytes, ingest_paths, unextracted
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.note import Note
from loom.vault.vault import has_private_folder
from tests.support.command_line import loom, loom_json
from tests.support.samples import pdf, zipped

FACT = b"The stopcock is under the stairs."
PRIVATE = "---\nloom: private\n---\n"


def unread(box):
    with Index(box.vault()) as index:
        return unextracted(Gate(index))


def tool(status=0, **arguments):
    return loom_json("tool", "ingest", json.dumps(arguments), status=status)


def test_cluster_names(box):
    box.settle_names()
    box.write("wiki/C++ Notes/Hub.md", "")
    names = {
        "": "library",
        "wiki": "library",
        "c++ notes": "C++ Notes",
        "Wiki/Bees/": "Bees",
        "TCP/IP: how?": "TCP IP how",
    }

    assert {name: cluster_folder(box.vault(), name) for name in names} == {n: f"wiki/{f}" for n, f in names.items()}
    for escape in ("../out", "wiki/../ops", "/etc", "a\\..\\..\\b", "???"):
        with pytest.raises(UsageError):
            cluster_folder(box.vault(), escape)


@pytest.mark.parametrize(
    ("named", "folder"),
    [
        ("Files", "Files"),
        ("./", "wiki/library/raw"),
        ("./art", "wiki/library/raw/art"),
        ("../out", "attachments"),
        ("Private/Files", "attachments"),
    ],
)
def test_the_original_goes_where_obsidian_would_put_it(box, named, folder):
    box.write(".obsidian/app.json", json.dumps({"attachmentFolderPath": named}))

    assert ingest_bytes(box.vault(), "a.txt", FACT) == [Filed(f"{folder}/a.txt", "wiki/library/raw/a.md", None, True)]


def test_a_name_is_safe_and_takes_no_link_from_another_note(box):
    box.write("A very long folder name indeed/Boiler.md", "Mine")
    names = {
        "boiler.txt": "boiler 2",
        "CLAUDE.md": "CLAUDE 2",
        "../a#b?.txt": "a b",
        "con.txt": "con file",
        "v1.2_x": "v1.2_x",
    }

    for name, stem in names.items():
        assert ingest_bytes(box.vault(), name, name.encode())[0].note == f"wiki/library/raw/{stem}.md"
    assert not box.notes_in("attachments")


def test_processes_that_race_on_the_same_bytes_make_one_source(box):
    files = [box.write(f"../copy {number}.txt", FACT) for number in range(3)]
    racers = [box.start("ingest", str(file), "--json") for file in files]

    assert len({json.loads(racer.stdout.read())["files"][0]["note"] for racer in racers}) == 1
    assert len(box.snapshot(bookkeeping=False)) == 2


def test_the_original_outlasts_a_crash_and_is_not_stored_twice(box, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("loom.features.ingest.filing.convert", lambda *_, **__: 1 / 0)
        ingest_bytes(box.vault(), "First.txt", FACT)
    assert box.snapshot(bookkeeping=False) == {"attachments/First.txt": FACT}

    (filed,) = ingest_bytes(box.vault(), "Second.txt", FACT)
    assert filed.source == "attachments/First.txt"
    (box.root / filed.source).unlink()
    (again,) = ingest_bytes(box.vault(), "Third.txt", FACT)
    assert again.note == filed.note and "original: '[[attachments/Third.txt]]'" in box.read(again.note)


@pytest.mark.parametrize("typed", ["", "My own summary.\n"])
def test_a_second_try_fills_in_the_note_and_keeps_what_the_owner_wrote(box, monkeypatch, typed):
    monkeypatch.setattr("loom.convert.formats.find_spec", lambda module: None)
    (first,) = ingest_bytes(box.vault(), "Voice.ogg", b"OggS")
    assert "./install.sh --with speech" in first.problem
    box.write(first.note, box.read(first.note).replace("---\n", "---\ntags: [mine]\n", 1) + typed)

    assert ingest_bytes(box.vault(), "Voice.ogg", b"OggS", extracted=Extracted("Heard.")) == [
        first._replace(problem=None)
    ]
    note = Note.from_text("", box.read(first.note))
    assert set(note.front.values) == {"tags", "original", "source-hash"}
    assert typed in note.body and note.body.endswith("Heard.\n") and "install.sh" not in note.body


def test_a_folder_with_a_missing_path_beside_it(box):
    for name in ("in/a.txt", "in/deep/b.txt", "in/.git/config", "in/~$open.docx"):
        box.write(f"../{name}", name)
    os.mkfifo(box.root.parent / "in/pipe")

    ran = loom("ingest", box.root.parent / "in", "gone.pdf", "--into", "Odds", status=1)

    assert box.notes_in("wiki") == ["wiki/Odds/raw/a.md", "wiki/Odds/raw/b.md"]
    assert "gone.pdf: No such file" in ran.err and "4 files: 2 read, 2 left out." in ran.out
    assert "read-only" in loom("ingest", box.root.parent / "in", "--read-only", status=1).err


def test_a_file_past_the_limit_is_refused_unread(box):
    os.truncate(file := box.write("../huge.pdf", ""), archives.MAX_FILE_BYTES + 1)

    (filed,) = loom_json("ingest", file, status=1)["files"]

    assert "250 MB" in filed["problem"] and not box.snapshot(bookkeeping=False)


def test_each_member_of_a_zip_is_filed_and_none_escapes(box):
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = 0o120777 << 16
    members = {
        "../../up.txt": "Up",
        "Mxxller.txt": "Name",
        "__MACOSX/._a": "\0",
        "in.zip": zipped({"b.txt": "B"}),
        link: "/",
    }
    data = zipped(members).replace(b"Mxxller", "Müller".encode())  # as macOS writes it, with no flag

    outer, *inside = ingest_bytes(box.vault(), "All.zip", data)

    assert [each.source for each in inside[:4]] == [
        f"attachments/{n}" for n in ("up.txt", "Müller.txt", "in.zip", "b.txt")
    ]
    assert inside[4].problem == "link.txt: It is a symbolic link." and inside[4].problem in box.read(outer.note)
    assert "[[wiki/library/raw/up|up]]" in box.read(outer.note)
    assert not any(each.is_new for each in ingest_bytes(box.vault(), "Again.zip", data))


def test_the_limits_of_a_zip_hold_for_those_in_it_too(box):
    many = zipped({f"{number}.txt": "" for number in range(archives.MAX_MEMBERS)})
    assert "1,000 files" in ingest_bytes(box.vault(), "Many.zip", zipped({"in.zip": many}))[1].problem
    deep = zipped({"2.zip": zipped({"3.zip": zipped({"4.zip": zipped({"a.txt": "A"})})})})
    assert ["3 deep" in (each.problem or "") for each in ingest_bytes(box.vault(), "1.zip", deep)] == [False] * 3 + [
        True
    ]
    with pytest.raises(Unreadable, match="may unpack to"):
        archives.members(zipped({"a": bytes(2000)}), Extracted(""), archives.Allowance(size=1000), ["zip"])


def test_attachments_are_read_in_place_except_those_that_are_not_for_a_model(box):
    box.write(".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Old/"]}))
    box.write("Diary.md", f"{PRIVATE}![[linked.txt]]")
    for path in ("linked.txt", "Private/a.txt", "Old/a.txt", "drop/a.txt", "a.exe", "a.zip"):
        box.write(path, path)
    for path in ("Home/C# plan.pdf", "Home/Copy.pdf"):
        box.write(path, pdf("The stopcock is under the stairs."))
    assert unread(box) == ["Home/C# plan.pdf", "Home/Copy.pdf"]

    assert extract_attachment(box.vault(), "Home/C# plan.pdf").source == "Home/C# plan.pdf"
    assert unread(box) == [] and not (box.root / "attachments").exists()
    assert loom_json("retrieve", "Where is the stopcock?")["citations"][0]["pdf_page"] == "Home/C# plan.pdf#page=1"


def test_a_private_source_stays_private_by_every_way_in(box):
    box.write("Diary.md", f"{PRIVATE}![[linked.txt]]")
    files = [box.write(path, FACT + path.encode()) for path in ("linked.txt", "Private/a.txt", "drop/Private/b.txt")]
    files.append(box.write("../Marked.md", (PRIVATE + FACT.decode()).encode("utf-16")))
    results = ingest_paths(box.vault(), files) + ingest_bytes(box.vault(), "c.txt", FACT, cluster="Private")

    assert [has_private_folder(each.note) for each in results] == [True] * 5
    assert [each.source.startswith("attachments/private/") for each in results] == [False] * 2 + [True] * 3
    assert loom_json("tool", "search", '{"query": "stopcock"}')["hits"] == [] and unread(box) == []


def test_the_tool_reaches_only_public_attachments(box):
    outside = box.write("../outside.txt", FACT)
    box.write("Diary.md", f"{PRIVATE}![[linked.txt]]")
    for path in ("linked.txt", "Private/a.txt", ".obsidian/a.txt", "Home/Plan.txt"):
        box.write(path, FACT + path.encode())
    (box.root / "link.txt").symlink_to(outside)
    claimed = loom_json("tool", "capture", '{"text": "The moon is cheese."}')["path"]

    for path in (str(outside), "../outside.txt", "link.txt", "linked.txt", "Private/a.txt", ".obsidian/a.txt", "Home"):
        assert tool(1, paths=[path])["code"] == "not_found"
    assert "is a note" in tool(2, paths=[claimed])["error"]
    assert tool()["unread"] == ["Home/Plan.txt"] and not (box.root / "wiki").exists()
    assert tool(paths=["Plan.txt"], cluster="House")["files"][0]["note"] == "wiki/House/raw/Plan.md"


def test_an_encrypted_member_is_named_and_the_others_are_read(box):
    data = bytearray(zipped({"locked.txt": "Secret", "open.txt": "Open"}))
    data[data.index(b"PK\x01\x02") + 8] |= archives.ENCRYPTED

    outer, locked, other = ingest_bytes(box.vault(), "Two.zip", bytes(data))

    assert "password" in locked.problem and "locked.txt" in box.read(outer.note) and "Open" in box.read(other.note)


def test_with_a_model_the_wiki_step_follows_unless_it_is_declined(box, model, monkeypatch):
    monkeypatch.setenv("LOOM_DAILY_BUDGET", "0")
    file = box.write("../a.txt", FACT)

    assert loom_json("ingest", file, "--into", "House", "--no-wiki")["wikis"] == []
    assert loom_json("ingest", file)["wikis"] == [{"cluster": "wiki/House", "queued": True}]
