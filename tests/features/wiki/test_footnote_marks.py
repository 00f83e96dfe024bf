"""A footnote's mark is no part of the sentence that it follows."""

import pytest

from loom.core.errors import Refused
from loom.vault.sentences import sentences
from loom.vault.shown_text import as_shown
from tests.support.command_line import loom_json
from tests.support.wiki import claim

RAW, SUMMARY = "wiki/Tides/raw/Dam.md", "wiki/Tides/sources/Dam (summary).md"
TEXT = "The dam[^a] is old.[^1][^x-2] It leaks badly.[^3]\n\n[^1]: Built in 1966.\n"


@pytest.mark.parametrize("marks", ["[^1]", "[^1][^ab12cd-2]", "<sup>1</sup>"])
def test_a_sentence_ends_after_its_marks(marks):
    assert list(sentences(f"It is old.{marks} It leaks.")) == [f"It is old.{marks}", "It leaks."]


@pytest.mark.parametrize("text", ["[^1]: A note.", "Match [^abc] here.", "It has 10[^1]5 parts."])
def test_brackets_that_are_no_mark_are_shown(text):
    assert as_shown(text) == text


@pytest.mark.parametrize("quote", ["The dam is old. It leaks badly.", "The dam[^a] is old.[^1][^x-2] It leaks badly."])
def test_a_quote_runs_over_the_sources_marks_and_they_become_none_of_the_summarys(box, use, quote):
    box.write(RAW, TEXT)
    use("write_wiki", source=RAW, summary=[claim(RAW, quote, "The dam is old.")])

    assert box.read(SUMMARY).replace("\\[^", "").count("[^") == 2
    assert [each["stale"] for each in loom_json("why", SUMMARY)["rests_on"]] == [False]


def test_a_marks_number_is_no_figure_of_the_quote(box, use):
    box.write(RAW, TEXT)
    with pytest.raises(Refused, match="3"):
        use("write_wiki", source=RAW, summary=[claim(RAW, "It leaks badly.[^3]", "It leaks badly, 3 times.")])


def test_a_listed_sentence_does_not_run_on_past_a_mark(box):
    box.write("Dam.md", TEXT)

    ((found,),) = loom_json("query", "select text from sentences where text like '%leaks%'")["rows"]
    assert found.startswith("It leaks badly.")
