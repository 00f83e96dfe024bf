"""Loom's boxes and headings, after a formatter, a phone or a plugin has been at them."""

import re

import pytest

from loom.bus.item import Item, section
from loom.changes import journal
from loom.changes.record import Change
from loom.features.builder import replies
from loom.features.loop.cards import Cards
from loom.vault import boxes, markdown
from loom.vault.edit import Edit
from loom.vault.note import Note
from loom.work.proposals import Proposals
from tests.support.cards import Outside, file_card
from tests.support.clock import Clock

TICKED = [
    "- [x]\u00a0{}",
    "-\u00a0[x]\u202f{}",
    "- [x\u200b] \u200b{}",
    "* [X] {}",
    "+   [x]\t{}",
    "1. [x] {}",
    "2) [✔️] {}",
    "- [х] {}",
    "- [x] **{}**",
    "- [x] _{}_",
    "- [x] {} ✅ 2027-01-02",
    "- [x] #task {} [completion:: 2027-01-02] ^a1b2",
    "- [ｘ] {}",
]
HEADINGS = {
    "title case": lambda title: f"## {title.title()} %%loom%%",
    "upper case": lambda title: f"## {title.upper()} %%LOOM%%",
    "lower case": lambda title: f"## {title.lower()} %%loom%%",
    "level 1": lambda title: f"# {title} %%loom%%",
    "level 4": lambda title: f"#### {title} %%loom%%",
    "closing hashes": lambda title: f"## {title} %%loom%% ##",
    "hashes before the mark": lambda title: f"## {title} ## %%loom%%",
    "odd spaces": lambda title: f"##  {title} %% loom %% ".replace(" ", "\u00a0"),
    "blank lines": lambda title: f"\n## {title} %%loom%%\n",
    "mark first": lambda title: f"## %%loom%% {title}",
    "mark below": lambda title: f"## {title}\n\n%%loom%%",
    "bold and numbered": lambda title: f"## 1.2 **{title}**%%loom%% ^a1b2",
    "underlined": lambda title: f"\n{title} %%loom%%\n------",
}
each_tick = pytest.mark.parametrize("ticked", TICKED)
each_heading = pytest.mark.parametrize("heading", HEADINGS.values(), ids=HEADINGS)


def tick(text, word, ticked="- [x] {}"):
    text, count = re.subn(rf"- \[ \] ({word}.*)", lambda found: ticked.format(found[1]), text, count=1)
    assert count
    return text


def formatted(text, heading):
    return re.sub(r"(?m)^## (.+) %%loom%%$", lambda found: heading(found[1]), text)


def item_of(text):
    return Item("abcdefghjk", "waiting", Note.from_text("Gap.md", text))


def asking():
    return "Where are the keys?\n\n" + replies.ask(item_of("Keys"), "Where are they?", "No note says.").text


def proposal(box):
    box.write("N.md", "old\n")
    return Proposals(box.vault()).file(Change("builder", "Mend", [Edit("N.md", b"old\n", b"new\n")]))


@each_tick
def test_a_proposal_is_approved_or_dismissed(box, ticked):
    item, other = proposal(box), Proposals(box.vault()).file(Change("builder", "Add", [Edit("M.md", None, b"x")]))
    box.write(item.path, tick(item.note.text, "Approve", ticked))
    box.write(other.path, tick(other.note.text, "Dismiss", ticked))
    Clock(box).tick("builder")
    assert (box.read("N.md"), Proposals(box.vault()).queue.find(other.id).state) == ("new\n", "dismissed")


@pytest.mark.parametrize("line", ["- [\u00a0] {}", "- [] {}", "- [-] {}", "> - [x] {}", "- [x] Do not {}", "[x] {}"])
def test_what_is_no_tick_approves_nothing(box, line):
    item = proposal(box)
    box.write(item.path, tick(item.note.text, "Approve", line))
    Clock(box).tick("builder")
    assert box.read("N.md") == "old\n"


@pytest.mark.parametrize(("ticked", "heading"), list(zip(TICKED, HEADINGS.values(), strict=True)), ids=list(HEADINGS))
def test_a_card_sends_the_typed_words_and_keeps_none_of_its_own_lines_as_notes(box, monkeypatch, ticked, heading):
    outside, card, clock = Outside(monkeypatch), file_card(box), Clock(box)
    for typed in ("See you there.\n", ""):
        path = Cards(box.vault()).find(card.id).path
        box.write(path, formatted(tick(box.read(path), "Approve", ticked), heading) + typed)
        clock.tick("builder", "tasks")
    assert [action["body"] for action in outside.done] == ["See you there."]
    assert "Your notes" not in Cards(box.vault()).find(card.id).item.note.text


@each_tick
def test_the_home_page_undoes_and_keeps_none_of_its_own_lines(box, ticked):
    box.write("N.md", "old\n")
    journal.commit(box.vault(), Change("owner", "Mend", [Edit("N.md", b"old\n", b"new\n")]))
    clock = Clock(box)
    clock.tick()
    page = re.sub(r"(?m)^(#+) (.+)", lambda found: f"{found[1]}# {found[2].upper()} #", box.read("Loom.md"))
    clock.save("Loom.md", tick(page, "Undo", ticked))
    clock.tick(minutes=1)
    assert box.read("N.md") == "old\n"
    assert box.read("Loom.md").endswith("%%\n")


@each_tick
def test_a_question_is_skipped(ticked):
    assert not replies.is_skipped(item_of(asking()))
    assert replies.is_skipped(item_of(tick(asking(), "Skip", ticked)))


@each_heading
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_reply_is_found_under_its_heading(heading, line_end):
    item = item_of((formatted(asking(), heading) + "In the shed.\n").replace("\n", line_end))
    assert (item.text, [title for title, _ in item.sections]) == ("Where are the keys?", ["Question for you"])
    assert replies.typed_reply(item) == "In the shed."


@pytest.mark.parametrize("line", ["- [x] Skip", "1. [x] Skip", "- ［x］ Skip", "－ [x] Skip"])
def test_text_that_loom_shows_literally_holds_no_box(line):
    assert boxes.box_in(markdown.literal(line)) is None


def test_the_owners_headings_are_no_sections_and_words_after_the_mark_are_kept():
    item = item_of(f"## Plan\ntext %%loom%%\n ## Context %%loom%%\n{section('Your words', '').strip()} Gladly.")
    assert item.sections == [("Your words", " Gladly.")]
