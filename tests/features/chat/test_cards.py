"""The Loop's cards, from the phone."""

import pytest

from loom.features.loop.cards import Cards
from tests.support.cards import Outside, file_card


@pytest.fixture
def outside(monkeypatch):
    return Outside(monkeypatch)


def test_a_card_is_not_pushed_and_a_repeated_yes_only_prepares_it(phone, outside):
    code = file_card(phone.box, "rsvp").id[:4]
    assert phone.replies() == []
    assert code in phone.send("/proposals") and "to prepare it" in phone.send(f"/show {code}")

    for _ in range(2):
        phone.fake.say(f"yes {code}")
    assert "Answer “accepted”" in phone.replies()[-1] and outside.done == []
    assert phone.send("yes") == "Done: Lunch. It went out."
    assert "There is no open proposal" in phone.send(f"yes {code}") and len(outside.done) == 1


def test_a_yes_does_not_perform_what_was_prepared_elsewhere(phone, outside):
    id, cards = file_card(phone.box).id, Cards(phone.box.vault())
    cards.run(id, text="Friday.")
    assert "Friday." in phone.send(f"/show {id}")

    cards.run(id, text="Monday.")
    assert "Monday." in phone.send(f"yes {id}") and outside.done == []
    phone.send(f"yes {id}")
    assert [action["body"] for action in outside.done] == ["Monday."]


def test_a_yes_is_for_the_last_payload_shown_and_not_for_an_earlier_one_that_came_back(phone, outside):
    id, cards = file_card(phone.box).id, Cards(phone.box.vault())
    for words in ("Friday.", "Monday."):
        cards.run(id, text=words)
        phone.send(f"/show {id}")
    cards.run(id, text="Friday.")
    assert "Friday." in phone.send(f"yes {id}") and outside.done == []


def test_a_yes_that_was_stored_before_the_payload_was_sent_performs_nothing(phone, outside):
    id = file_card(phone.box, "rsvp").id
    phone.fake.say(f"yes {id}")
    phone.replies("retrieve")
    phone.fake.say(f"yes {id}")
    phone.replies("tasks", "telegram")

    assert "your yes came before" in phone.replies()[-1] and outside.done == []


def test_the_owner_gives_the_words(phone, outside):
    code, words = file_card(phone.box).id[:4], "Friday *suits* me_too.\n\n# Ana's <b> `x`"
    phone.fake.say(f"yes {code}")
    assert "needs your words" in phone.replies()[-1]

    phone.fake.say(f"reply {code} {words}")
    assert words in phone.replies()[-1] and outside.done == []
    phone.send(f"yes {code}")
    assert [action["body"] for action in outside.done] == [words]


def test_a_card_that_rests_on_a_private_note_is_not_in_the_chat(phone):
    phone.box.write("Ana.md", "---\nloom: private\n---\n")
    code = file_card(phone.box, "rsvp", refs=["[[Ana]]"]).id[:4]

    assert phone.send("/proposals") == "No proposal waits for you."
    assert "There is no open proposal" in phone.send(f"yes {code}")
