"""Who may decide, and what each door shows of a proposal or a change."""

import pytest

from loom.changes import journal
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.core.errors import Refused
from loom.features.loop.cards import Cards
from loom.features.review import listing, ops
from loom.operation.request import Request
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from tests.support.cards import Outside, file_card
from tests.support.command_line import loom, loom_json, tool
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack

MAY, JUNE = "Serviced in May.\n", "Serviced in June.\n"


def propose(box, rest=""):
    box.write("Boiler.md", MAY + rest)
    edit = Edit("Boiler.md", (MAY + rest).encode(), (JUNE + rest).encode())
    return Proposals(box.vault()).file(Change("builder", "Correct the month", [edit])).id


def test_a_model_can_neither_decide_nor_undo(box):
    id, model = propose(box), Request(box.vault(), Caller.model())
    for decide in (ops.approve, ops.dismiss):
        with pytest.raises(Refused):
            decide(model, id)
    change = loom_json("approve", id)["change"]
    with pytest.raises(Refused):
        ops.undo(model, change)
    assert box.read("Boiler.md") == JUNE


def test_a_yes_with_no_id_does_nothing_in_a_shell(box):
    propose(box)
    assert "Nothing was done" in loom("approve", status=2).err and box.read("Boiler.md") == MAY


def test_only_the_terminal_is_told_the_name_of_a_private_note_in_a_diff(box):
    box.write("Zanzibar.md", "---\nloom: private\n---\n")
    id, page = propose(box, rest="See [[Zanzibar]].\n"), Request(box.vault(), Caller.remote_owner())

    assert "Zanzibar" in loom("diff", id).out
    assert "Zanzibar" not in str(listing.list_decisions(page).json()) + str(tool("list_proposals"))
    loom("approve", id)
    assert "Zanzibar" not in str(ops.changes(page).json()) + str(tool("list_changes"))


def test_a_payload_that_a_chat_cannot_show_whole_is_not_sent_by_a_yes_there(phone, monkeypatch):
    box, outside = phone.box, Outside(monkeypatch)
    box.write("Zanzibar.md", "---\nloom: private\n---\n")
    id = Cards(box.vault()).run(file_card(box).id, text="See [[Zanzibar]].").id

    replies = [phone.send(text) for text in (f"/show {id}", f"yes {id}", f"yes {id}")]
    assert "Zanzibar" not in str(replies) and outside.done == []


def test_a_chat_lists_shows_and_undoes_changes_but_no_private_one(phone):
    box = phone.box
    public = loom_json("approve", propose(box))["change"]
    entry = Change("owner", "Write in the diary", [Edit("private/Diary.md", None, b"A long day.\n")])
    private = journal.commit(box.vault(), entry).id

    listed = phone.send("/changes")
    assert public[:6] in listed and private[:6] not in listed
    assert "+Serviced in June." in phone.send(f"/diff {public[:6]}")
    for command in ("/diff", "/undo"):
        assert phone.send(f"{command} {private}").startswith("There is no change")
    assert phone.send(f"/undo {public[:6]}").startswith("Undid Correct the month")
    assert (box.read("Boiler.md"), box.read("private/Diary.md")) == (MAY, "A long day.\n")


def test_what_a_chat_was_told_of_a_proposal_stays_in_its_transcript_once_that_has_moved(phone):
    code = propose(phone.box)[:4]
    phone.replies()
    phone.send("/proposals"), phone.send(f"yes {code}"), phone.replies()

    (transcript,) = map(phone.box.read, phone.box.notes_in("ops/chats"))
    assert "+Serviced in June." in transcript and "Applied: Correct the month" in transcript


def test_the_chat_that_asked_for_an_action_hears_its_result_once(phone, monkeypatch):
    action, asked_here = (
        {"platform": "slack", "action": "post", "channel": "C0GENERAL", "text": "Hi"},
        {"reply_to": phone.address},
    )
    id = Proposals(phone.box.vault()).file_action("send", "Say hi", "", action, "Hi", properties=asked_here).id
    with serving(FakeSlack(), monkeypatch) as slack:
        phone.replies()
        phone.fake.say(f"yes {id[:4]}")
        assert sum(reply.startswith("Posted") for reply in phone.replies()) == len(slack.posted) == 1


def test_a_card_that_cannot_be_read_can_only_be_dismissed(box):
    card = file_card(box)
    box.write(card.path, box.read(card.path).replace('"versions"', '"edited"'))

    assert "cannot read it" in loom("approve", card.id, status=1).err
    assert loom_json("loop", "dismiss", card.id)["state"] == "dismissed"


def test_a_card_whose_type_has_the_name_of_an_action_is_still_a_card(box, monkeypatch):
    outside = Outside(monkeypatch)
    box.write("ops/loop-types/send.md", "---\ndescription: An invitation.\naction: rsvp\n---\n")
    id = file_card(box, "send", like="rsvp").id

    assert loom_json("approve", id)["status"] == "pending" and outside.done == []
    assert loom_json("approve", id)["status"] == "done" and len(outside.done) == 1
