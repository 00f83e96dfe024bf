import pytest

from loom.bus.queue import Queue
from loom.core.errors import NotFound, UsageError
from loom.vault.lookup import pick
from loom.work.schedules import Schedules

IDS = ["abcd111111", "abcd222222", "bcde333333"]


@pytest.mark.parametrize("typed", ["bcde333333", "bcde", " ~BCDE3 "])
def test_an_id_is_found_by_its_start_however_it_is_typed(typed):
    assert pick(IDS, typed, "thing", "Look again.", id_of=str) == "bcde333333"


@pytest.mark.parametrize("typed", ["", "bcd", "  bcd ", "~bcd", "zzzz", "cde3"])
def test_a_start_that_is_too_short_or_unknown_fits_nothing(typed):
    with pytest.raises(NotFound, match=r"^There is no thing '.*'\. Look again\.$"):
        pick(IDS, typed, "thing", "Look again.", id_of=str)


def test_several_matches_are_listed_only_on_request():
    with pytest.raises(UsageError, match=r"^More than one thing fits 'abcd'\. Give the whole id\.$"):
        pick(IDS, "abcd", "thing", "", id_of=str)
    with pytest.raises(UsageError, match=r"Give one of: abcd111111, abcd222222\.$"):
        pick(IDS, "abcd", "thing", "", id_of=str, label=str)


def test_a_queue_does_not_name_a_private_item_that_shares_the_start_of_an_id(box):
    queue = Queue.named(box.vault(), "things")
    queue.add("Milk", "Buy milk.", {}, id=IDS[0])
    queue.add("Diagnosis", "Ask the doctor.", {"loom": "private"}, id=IDS[1])
    with pytest.raises(UsageError) as raised:
        queue.find("abcd")
    assert str(raised.value) == "More than one item fits 'abcd'. Give the whole id."
    assert queue.find("abcd2").text == "Ask the doctor."


def test_an_item_that_is_not_shown_is_reported_like_one_that_is_not_there(box):
    queue = Queue.named(box.vault(), "things")
    queue.add("Milk", "Buy milk.", {}, id=IDS[0])

    def find(id):
        return queue.find(id, shows=lambda note: not note.marked_private)

    with pytest.raises(NotFound) as absent:
        find("abcd2")
    queue.add("Diagnosis", "Ask the doctor.", {"loom": "private"}, id=IDS[1])
    with pytest.raises(NotFound) as hidden:
        find("abcd2")
    assert str(hidden.value) == str(absent.value)
    assert find("abcd").id == IDS[0]


def test_a_private_schedule_is_not_found_among_the_public_ones(box):
    schedules = Schedules(box.vault())
    schedules.add("daily 09:00", "Take the pills.", {"loom": "private"}, IDS[0])
    assert schedules.find("abcd").item.id == IDS[0]
    with pytest.raises(NotFound):
        schedules.find("abcd", public=True)
