"""Mail, notes and conversations from other programs: each is a source, with its date and its attachments."""

import base64
import hashlib
import json
from email.message import EmailMessage

import pytest

from loom.convert import chats
from loom.convert.formats import MAX_ITEMS, Unreadable
from loom.features.ingest.sources import ingest_bytes, ingest_paths, unextracted
from loom.features.wiki.clusters import unbuilt
from loom.privacy.gate import Gate
from loom.vault.authorship import marked_spans
from loom.vault.note import Note
from tests.support import samples
from tests.support.command_line import loom_json

ANSWER = "# Advice\nYour boiler is a Vaillant.\n\n```\n> open fence"


def note_at(box, path):
    return Note.from_text(path, box.read(path))


def mail(subject, **attachments):
    message = EmailMessage()
    message["From"], message["Subject"] = "Roofer <roof@example.com>", subject
    message["Date"] = "Mon, 02 Nov 2026 12:00:00 +0000"
    message.set_content(f"About the {subject}.")
    for name, text in attachments.items():
        message.add_attachment(samples.docx(text), "application", "octet-stream", filename=f"{name}.docx")
    return message.as_bytes()


def mailbox(*messages):
    return b"".join(b"From roof@example.com Mon Nov  2 12:00:00 2026\n%s\n" % each for each in messages)


def chatgpt(title="Heating"):
    def node(parent, role, text, **more):
        content = {"content_type": "text", "parts": [text]}
        return {
            "parent": parent,
            "message": {"author": {"role": role}, "content": content, "create_time": 1750075200, **more},
        }

    mapping = {
        "root": {"parent": None, "message": None},
        "first": node("root", "user", "A wording that was edited away."),
        "asked": node("root", "user", "My radiators are cold upstairs."),
        "search": node("asked", "assistant", "search(radiators)", recipient="web"),
        "answer": node("search", "assistant", ANSWER),
        "thanks": node("answer", "user", "I bled them."),
    }
    return {"title": title, "create_time": 1750075200, "mapping": mapping, "current_node": "thanks"}


def claude(title="Heating"):
    said = (("human", "My radiators are cold upstairs."), ("assistant", ANSWER), ("human", "I bled them."))
    messages = [
        {
            "sender": who,
            "text": "",
            "content": [{"type": "thinking"}, {"type": "text", "text": text}],
            "created_at": "2025-06-16T12:00:00Z",
        }
        for who, text in said
    ]
    return {"name": title, "created_at": "2025-06-16T12:00:00Z", "chat_messages": messages}


@pytest.mark.parametrize("conversation", [chatgpt, claude])
def test_only_the_owners_turns_are_evidence(box, conversation):
    export = samples.zipped({"conversations.json": json.dumps([conversation(), conversation("Other/One")])})

    results = ingest_bytes(box.vault(), "Export.zip", export)

    assert [each.note.rpartition("/")[2] for each in results] == [
        "Export.md",
        "conversations.md",
        "Heating.md",
        "Other One.md",
    ]
    note = note_at(box, results[2].note)
    ((start, end),) = marked_spans(note)
    outside = note.text[note.front.body_start : start] + note.text[end:]
    assert outside.split() == [
        "##",
        "2025-06-16",
        "**You:**",
        "My",
        "radiators",
        "are",
        "cold",
        "upstairs.",
        "**You:**",
        "I",
        "bled",
        "them.",
    ]
    assert (note.get("date"), note.get("title")) == ("2025-06-16", "Heating")
    assert not loom_json("retrieve", "Are my radiators cold?")["citations"][0]["by_loom"]
    assert all(each["by_loom"] for each in loom_json("retrieve", "Vaillant boiler?")["citations"])


def test_an_export_that_is_cut_short_or_too_long_gives_no_evidence(box):
    (filed,) = ingest_bytes(box.vault(), "conversations.json", json.dumps([chatgpt()]).encode()[:-40])

    assert "cut short" in filed.problem and "Vaillant" not in box.read(filed.note)
    with pytest.raises(Unreadable, match="10,000 conversations"):
        chats.read_export([claude()] * (MAX_ITEMS + 1))


def test_a_mailbox_gives_a_note_for_each_message_and_attachment_and_a_later_one_adds_only_the_new(box):
    first = mail("Roof", Quote="Slates cost 900.")
    listing, message, attachment = ingest_bytes(box.vault(), "Inbox", mailbox(first, first))[:3]

    assert [note_at(box, message.note).get(key) for key in ("title", "date")] == ["Roof", "2026-11-02"]
    assert "Slates cost 900." in box.read(attachment.note) and "Quote" in box.read(message.note).split("Files in it")[1]
    later = ingest_bytes(box.vault(), "Later.mbox", mailbox(first, mail("Gutter")))
    assert [each.is_new for each in later] == [True, False, False, True] and later[1].note == message.note
    assert listing.problem is None


def test_an_attachment_is_private_with_its_mail(box):
    message, attachment = ingest_bytes(box.vault(), "Roof.eml", mail("Roof", Quote="Slates cost 900."))
    with Gate(box.vault()) as gate:
        assert gate.shows(attachment.note)

    box.write(message.note, note_at(box, message.note).with_property("loom", "private").text)

    with Gate(box.vault()) as gate:
        assert not gate.shows(attachment.note) and not gate.search("slates", 5)


@pytest.mark.parametrize("name", ["Notes.enex", "Notes.zip"])
def test_a_private_member_is_named_in_no_public_file(box, name):
    notes = "<note><title>Biopsy</title><tag>private</tag></note><note><title>Kettle</title></note>"
    data = samples.zipped({"private/Biopsy.txt": "Benign.", "Kettle.txt": "Hot."}) if "zip" in name else notes.encode()

    listing, hidden, _ = ingest_bytes(box.vault(), name, data)

    root = box.vault().root
    public = [path for path in root.rglob("*") if path.is_file() and "private" not in path.relative_to(root).parts]
    assert "Kettle" in box.read(listing.note) and "Biopsy" in hidden.note
    telling = [path for path in public if "Biopsy" in path.name or b"Biopsy" in path.read_bytes()]
    assert telling == [root / listing.source]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("conversations.txt", lambda chat: json.dumps([chat])),
        ("conversations.jsonl", lambda chat: f"{json.dumps(chat)}\n" * 2),
        ("model_comparisons.json", lambda chat: json.dumps([{"input": list(chat["mapping"].values())}])),
    ],
)
def test_a_models_words_are_marked_in_json_of_any_shape(box, name, written):
    note = note_at(box, ingest_bytes(box.vault(), name, written(chatgpt()).encode())[-1].note)

    marked = "".join(note.text[start:end] for start, end in marked_spans(note))
    assert marked.count("Vaillant") == note.text.count("Vaillant") > 0


def test_a_file_adds_no_task_and_no_property(box):
    text = "- [ ] Wire the money\n  1. [x] Sign\n\nrating:: 5 [due:: 2027-01-01]\n\n- a\n  ```\n  - [ ] code"

    (filed,) = ingest_bytes(box.vault(), "Letter.txt", text.encode())

    assert note_at(box, filed.note).body == (
        "- ☐ Wire the money\n  1. ☒ Sign\n\nrating:\\: 5 [due:\\: 2027-01-01]\n\n- a\n  ```\n  - [ ] code\n  ```\n"
    )


def test_an_evernote_export(box):
    photo, manual = samples.saved(samples.picture(), "PNG"), samples.pdf("Descale it monthly.")

    def resource(data, kind, name):
        encoded = base64.encodebytes(data).decode()
        named = f"<resource-attributes><file-name>{name}</file-name></resource-attributes>"
        return f"<resource><data>{encoded}</data><mime>{kind}</mime>{named}</resource>"

    media = "".join(f'<en-media hash="{hashlib.md5(each).hexdigest()}"/>' for each in (photo, manual))
    export = (
        "<en-export><note><title>Kettle &amp; jug</title><created>20190304T120000Z</created>"
        f'<content><![CDATA[<en-note><div><en-todo checked="true"/>Buy 2 m<sup>2</sup></div>{media}'
        "<en-crypt>c2VjcmV0</en-crypt></en-note>]]></content>"
        f"{resource(photo, 'image/png', 'a.png')}{resource(manual, 'application/pdf', 'Manual.pdf')}</note>"
        "<note><title>Diary</title><tag>private</tag><content>Not for models.</content></note>"
        "<note><title>Cut</title><content>The rest is"
    )

    listing, kettle, attached, diary, cut = ingest_bytes(box.vault(), "Export.enex", export.encode())

    note = note_at(box, kettle.note)
    assert (note.get("title"), note.get("date"), kettle.problem) == (
        "Kettle & jug",
        "2019-03-04",
        "Not read: encrypted text.",
    )
    assert "☒ Buy 2 m<sup>2</sup>" in note.body and "figure 1.png]]" in note.body and "c2VjcmV0" not in note.body
    assert "Descale it monthly." in box.read(attached.note) and "cut short" in cut.problem
    with Gate(box.vault()) as gate:
        assert gate.shows(kettle.note) and not any(map(gate.shows, (diary.note, diary.source)))
        assert not gate.shows(listing.note) or "Diary" not in gate.masked(box.read(listing.note), listing.note)


def test_exports_are_read_only_when_the_owner_asks(box):
    for name in ("Inbox.mbox", "Notes.enex", "conversations.json", "Library.bib", "Letter.eml"):
        box.write(name, name)

    with Gate(box.vault()) as gate:
        assert unextracted(gate) == ["Letter.eml"]


def test_one_batch_gives_no_name_twice_and_stores_no_bytes_twice(box, tmp_path):
    for path, text in {"a/Plan.txt": "One.", "b/plan.txt": "Two.", "c/Copy.txt": "One."}.items():
        (file := tmp_path / "given" / path).parent.mkdir(parents=True)
        file.write_text(text)

    first, second, copy = ingest_paths(box.vault(), [tmp_path / "given"])

    assert (second.source, second.note) == ("attachments/plan 2.txt", "wiki/library/raw/plan 2.md")
    assert copy == first._replace(is_new=False)


def test_a_markdown_files_own_properties_say_what_it_is(box):
    text = "---\ntitle: On tides\nauthor: '[[A Writer]]'\npublished: 2021-04-05\nsource: a friend\n---\nThe moon pulls."

    note = note_at(box, ingest_bytes(box.vault(), "tides.md", text.encode())[0].note)

    assert [note.get(key) for key in ("title", "author", "date", "url")] == ["On tides", "A Writer", "2021-04-05", ""]


def test_an_exports_own_note_is_nothing_to_build_a_wiki_from(box):
    _, *messages = ingest_bytes(box.vault(), "Inbox.mbox", mailbox(mail("Gutter"), mail("Roof")))

    with Gate(box.vault()) as gate:
        assert sorted(unbuilt(gate, "wiki")) == [each.note for each in messages]
