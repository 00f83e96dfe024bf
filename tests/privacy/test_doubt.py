"""What cannot be shown to be public is withheld, and comes back once it can."""

import os
import shutil

import pytest

import loom as library
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool

FACT = "The biopsy is on Friday at the clinic.\n"
MARK = "---\nloom: private\n---\n"


def move(box, old, new):
    (box.root / new).parent.mkdir(parents=True, exist_ok=True)
    os.rename(box.root / old, box.root / new)


def found(query="biopsy"):
    return list(dict.fromkeys(hit["path"] for hit in tool("search", query=query)["hits"]))


def unread():
    return tool("ingest")["unread"]


def changes():
    return [change["id"] for change in tool("list_changes")["changes"]]


@pytest.fixture
def journal(box, monkeypatch):
    monkeypatch.setenv("LOOM_PRIVATE", "Journal")
    box.write("Journal/Monday.md", FACT)
    box.write("Boiler.md", "The boiler was serviced in May.\n")
    assert found("boiler") == ["Boiler.md"]


def test_a_missing_private_folder_withholds_every_note_and_is_said_everywhere(box, journal, phone, api, model):
    move(box, "Journal", "Archive/Journal")
    said = "LOOM_PRIVATE names Journal"

    refusal = tool("search", query="biopsy", status=1)
    assert refusal["code"] == "private_folder_missing" and "Journal" not in refusal["error"]
    answer = loom_json("retrieve", "When is the biopsy?")
    assert (answer["status"], answer["citations"], said in answer["notice"]) == ("passages", [], True)
    assert [loom(command).err.count(said) for command in ("status", "changes", "Is it so?")] == [1, 1, 1]
    assert said in loom("doctor", status=1).out and said in api.ok("GET", "/api/state")["warning"]
    assert [said in reply for reply in phone.replies()] == [True] and not phone.replies()
    assert said in phone.send("When is the biopsy?") and said in box.read("Loom.md")
    with library.open_vault() as vault, pytest.raises(library.LoomError, match=said):
        vault.search("biopsy")
    assert not model.requests and not box.notes_in("builder-inbox")


def test_work_waits_for_a_missing_folder_and_nothing_is_moved_for_it(box, journal):
    change = loom_json("capture", "A thought on [[Boiler]]")["change"]
    loom("complain", "Who fitted the boiler?", "--target", "Boiler")
    move(box, "Journal", "Elsewhere")
    Clock(box).tick()
    (complaint,) = box.notes_in("builder-inbox")
    assert complaint.startswith("builder-inbox/todo/Who") and "attempts" not in box.read(complaint)

    move(box, "Elsewhere", "Journal")
    Clock(box).tick(hours=1)
    assert changes() == [change] and len(tool("inbox_status")["open"]) == 1


@pytest.mark.parametrize(("new", "is_noticed"), [("Archive/Journal", False), ("Diary", True)])
def test_a_moved_folder_stays_withheld_when_a_plugin_makes_the_old_one_anew(box, journal, monkeypatch, new, is_noticed):
    move(box, "Journal", new)
    if is_noticed:
        loom("index")
    box.write("Journal/Tuesday.md", "Nothing new.\n")
    assert found() == []

    monkeypatch.delenv("LOOM_PRIVATE")
    assert found() == [f"{new}/Monday.md"]


def test_a_note_that_the_owner_takes_out_of_a_private_folder_is_public(box, journal):
    move(box, "Journal/Monday.md", "Monday.md")

    assert found() == ["Monday.md"]


@pytest.mark.parametrize("was_indexed", [False, True])
def test_a_record_follows_its_note_through_a_rename(box, was_indexed):
    captured = loom_json("capture", FACT)
    if was_indexed:
        loom("index")
    move(box, captured["path"], "Results.md")
    Clock(box).tick()
    assert changes() == [captured["change"]]

    move(box, "Results.md", "private/Other.md")
    assert changes() == []


@pytest.mark.parametrize("template", ["", "Who:\nWhere:\nNext:\n"])
def test_a_new_note_with_the_old_name_does_not_vouch_for_the_old_one(box, template):
    box.write("Untitled.md", template + FACT)
    edit = {"action": "rewrite", "path": "Untitled.md", "old": "Friday", "text": "Monday"}
    tool("edit", summary="Mend", reason="Why", edits=[edit | {"version": tool("read", path="Untitled")["version"]}])
    assert tool("list_proposals")["proposals"]

    move(box, "Untitled.md", "private/Results.md")
    box.write("private/Results.md", f"{template}{FACT}It went well.\n")
    box.write("Untitled.md", f"{template}Buy milk.\n")

    assert tool("list_proposals")["proposals"] == []
    assert found("milk") == ["Untitled.md"]


def test_what_loom_itself_trashed_is_still_known_to_be_public(box):
    loom("capture", FACT)
    loom("undo")
    Clock(box).tick()

    assert len(changes()) == 2


@pytest.mark.parametrize(
    "copy",
    ["Diary.sync-conflict-20270101-101010-ABCDEFG", "Diary (conflicted copy)", "Diary 2", "Diary (1)", "Diary-PHONE"],
)
def test_a_copy_from_before_the_mark_is_withheld_with_its_original(box, phone, copy):
    box.write("Diary.md", MARK + FACT)
    box.write(f"{copy}.md", FACT)
    box.write("Diary 3.md", "Another biopsy altogether, of a plant.\n")

    assert found() == ["Diary 3.md"]
    phone.fake.say(f"/file {copy}")
    assert "has no file" in phone.replies()[0] and not any(sent.file for sent in phone.fake.sent)


def test_a_page_is_sent_as_it_would_be_now_and_a_canvas_not_at_all(box, phone):
    path = loom_json("capture", FACT)["path"]
    box.write("Map.canvas", '{"nodes": [{"id": "a", "type": "file", "file": "private/Affair.md"}]}')
    box.write("private/Affair.md", "Hush.\n")
    phone.replies()
    assert "biopsy" in box.read("Loom.md")
    move(box, path, "private/Results.md")

    for name in ("Loom", "Logbook", "Map"):
        phone.fake.say(f"/file {name}")
    assert "has no file" in phone.replies("retrieve", "telegram")[-1]
    assert sum(bool(sent.file) for sent in phone.fake.sent) == 2 and "biopsy" not in repr(phone.fake.sent)


@pytest.mark.parametrize(
    "use",
    [
        "![[Lab result.txt]]",
        '<iframe src="files/Lab%20result.txt"></iframe>',
        "[it][1]\n\n[1]: <files/Lab result.txt>",
        "%% ![[Lab result.txt]] %%",
        "scan: files/Lab result.txt",
    ],
)
@pytest.mark.parametrize("then", ["kept", "trashed", "deleted"])
def test_an_attachment_that_a_private_note_uses_or_used_is_private(box, use, then):
    box.write("files/Lab result.txt", FACT)
    box.write("files/result.txt", "Another file.\n")
    box.write("private/Health.md", f"{use}\n")
    if then == "trashed":
        move(box, "private/Health.md", ".trash/Health.md")
    elif then == "deleted":
        loom("index")
        (box.root / "private/Health.md").unlink()

    assert [path for path in unread() if path != "files/result.txt"] == []


def test_the_vault_remembers_such_an_attachment_until_the_owner_releases_it(box):
    box.write("files/Lab.txt", FACT)
    box.write("Other.md", "See ![[Lab.txt]].\n")
    box.write("private/Health.md", "![[Lab.txt]]\n")
    loom("index")
    (box.root / "private/Health.md").unlink()
    Clock(box).tick()
    shutil.rmtree(box.vault().cache_folder)
    assert unread() == []

    listing = "ops/private/Private attachments.md"
    box.write(listing, box.read(listing).replace("- [[files/Lab.txt]]\n", ""))
    Clock(box).tick()
    assert unread() == ["files/Lab.txt"]


@pytest.mark.parametrize("link", ["[[Dr Who]]", "[1]: private/Affair.md", '<a href="private/Affair.md">x</a>'])
def test_no_kind_of_link_gives_a_private_name_or_alias(box, link):
    box.write("private/Affair.md", "---\naliases: [Dr Who]\n---\nHush.\n")
    box.write("Plans.md", f"Cake.\n\n{link}\n")

    text = tool("read", path="Plans")["text"]
    assert "Cake" in text and "Affair" not in text and "Dr Who" not in text


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("Doses.R", "![[Doses.R]]"),
        ("Doses.c", "It is in Doses.c, at the top."),
        ("Sketch.excalidraw", "![[Sketch.excalidraw|300]]"),
        ("Scan.001", "[the scan](Scan.001)"),
        ("Lab.txt", "[clinic](https://example.org)![[Lab.txt]]"),
        ("Lab.txt", "|https://example.org|![[Lab.txt]]|"),
    ],
)
def test_an_attachment_is_private_whatever_its_ending_and_whatever_stands_before_it(box, phone, name, use):
    for path in (name, f"Other{name}"):
        box.write(path, FACT)
        phone.fake.say(f"/file {path}")
    box.write("private/Health.md", f"{use}\nhttps://example.org/Other{name}\n")

    phone.replies()
    assert {sent.file for sent in phone.fake.sent if sent.file} == {f"Other{name}"}


def test_a_deleted_private_note_withholds_its_copies_and_not_all_that_are_named_like_it(box):
    box.write("Health.md", MARK + FACT)
    box.write("Health 2.md", FACT.replace("clinic", "hospital"))
    box.write("Health-insurance.md", "It pays for a biopsy.\n")
    loom("index")
    (box.root / "Health.md").unlink()
    box.write("Health (plants).md", "A biopsy of the oak.\n")

    assert sorted(found()) == ["Health (plants).md", "Health-insurance.md"]


def quote_in(path, source, **edit):
    claim = {"text": FACT, "evidence": [{"path": source, "quote": FACT.strip()}]}
    tool("edit", summary="Sum up", reason="Why", edits=[{"path": path, **claim, **edit}])


def test_a_new_note_with_the_old_name_vouches_for_nothing_when_the_cache_is_lost(box):
    path = "Untitled.md"
    box.write(path, FACT)
    edit = {"action": "rewrite", "path": path, "old": "Friday", "text": "Monday"}
    tool("edit", summary="Mend", reason="Why", edits=[edit | {"version": tool("read", path=path)["version"]}])
    quote_in("Summary.md", path, action="create")
    box.write(path, "Buy milk.\n")
    assert tool("list_proposals")["proposals"] and changes() and found() == ["Summary.md"]

    box.write("private/Results.md", f"{FACT}It went well.\n")
    shutil.rmtree(box.vault().cache_folder)
    assert tool("list_proposals")["proposals"] == changes() == found() == []

    Clock(box).tick()
    (box.root / "private/Results.md").rename(box.root / "Results.md")
    Clock(box).tick()
    assert (box.root / "Summary.md").exists()


def test_a_quote_from_a_new_note_is_shown_although_a_deleted_one_had_its_name(box):
    box.write("Health.md", "Old scribbles.\n")
    box.write("Plans.md", "Cake.\n")
    loom("index")
    (box.root / "Health.md").unlink()
    loom("index")
    box.write("Health.md", FACT)

    quote_in("Plans.md", "Health.md", action="passage", version=tool("read", path="Plans")["version"])

    assert tool("read", path="Plans")["text"] == box.read("Plans.md") and "biopsy" in box.read("Plans.md")
