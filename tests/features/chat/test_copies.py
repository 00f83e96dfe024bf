import pytest

from loom.work import outbox


@pytest.mark.parametrize("name", ["{}", "{} 2", "Something else"])
def test_a_message_that_comes_back_to_the_outbox_is_not_sent_again(phone, name):
    box = phone.box
    outbox.deliver(box.vault(), "chat", "Pills", "key")
    (path,) = box.notes_in("ops/queues/to-telegram")
    (folder, _, file), text = path.rpartition("/"), box.read(path)
    assert phone.replies() == ["Pills"]

    box.write(f"{folder}/{name.format(file[:-3])}.md", text)
    assert phone.replies() == [] and box.notes_in("ops/queues/to-telegram") == []
