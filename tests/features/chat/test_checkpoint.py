"""/checkpoint in a chat."""

from tests.support.command_line import loom_json

FOLDER = "wiki/checkpoints"


def test_a_chat_is_saved_and_resumed(phone):
    phone.box.write("Boiler.md", "The boiler was serviced in May.\n")
    phone.send("/status")
    assert "no discussion" in phone.send("/checkpoint")
    phone.send("When was the boiler serviced?")

    assert phone.send("/checkpoint Heating").startswith("Saved in")

    for command in ("/checkpoint --resume", "/checkpoint heating --resume", "/checkpoint —resume"):
        reply = phone.send(command)
        assert "When was the boiler serviced?" in reply and "/status" not in reply
    assert len(phone.box.notes_in(FOLDER)) == 1


def test_a_checkpoint_is_withheld_from_a_chat_once_its_source_is_private(phone):
    phone.box.write("Boiler.md", "The boiler was serviced in May.\n")
    phone.send("When was the boiler serviced?")
    phone.send("/checkpoint Heating")

    phone.box.write("Boiler.md", "---\nloom: private\n---\nThe boiler was serviced in May.\n")

    assert phone.send("/checkpoint --resume") == "There is no checkpoint. Save one first."
    assert "in May" in loom_json("checkpoint", "--resume")["text"]
