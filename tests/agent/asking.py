"""One note and one question about it, for the tests of a run."""

from loom.features.ask.retrieve import retrieve
from tests.support.model import answer

SERVICED = "The boiler was serviced on 14 October."
QUESTION = "When was the boiler serviced?"
ANSWER = answer("On 14 October.", "Boiler.md", SERVICED)


def is_answered(box):
    return retrieve(box.vault(), QUESTION).status == "answered"


def notice_of_fallback(box):
    result = retrieve(box.vault(), QUESTION)
    assert (result.status, [cited.quote for cited in result.citations]) == ("passages", [SERVICED])
    assert not box.notes_in("builder-inbox")
    assert not any(b"PROVIDER-ERROR-TEXT" in data for data in box.snapshot().values())
    return result.notice
