import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.core.errors import Refused, Unclear
from loom.vault.additions import added
from loom.vault.authorship import marked_spans
from loom.vault.note import Note

BOARD = "---\nkanban-plugin: board\n---\n## Now\n\n- [ ] a\n\n## Later\n\n%% kanban:settings\n```\n{}\n```\n%%"


def after(before, text="x", name="Note.md", **options):
    return added(Note.from_text(name, before), text, **options).note.text


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("", "x\n"),
        ("Prose.", "Prose.\n\nx\n"),
        ("---\na: 1\n---", "---\na: 1\n---\nx\n"),
        ("---\na: 1\n---\n", "---\na: 1\n---\nx\n"),
        ("* a\n* b", "* a\n* b\n* x\n"),
        ("- a\r\n- b\r\n", "- a\r\n- b\r\n- x\r\n"),
        ("1) a\n2) b\n", "1) a\n2) b\n3) x\n"),
        ("1. a\n1. b\n", "1. a\n1. b\n1. x\n"),
        ("- [x] a\n- [ ] b\n", "- [x] a\n- [ ] b\n- [ ] x\n"),
        ("- a\n\t- b\n\t  more\n", "- a\n\t- b\n\t  more\n- x\n"),
        ("- a\n- \n", "- a\n- x\n"),
        ("- a\n-\n", "- a\n- x\n"),
        ("# T\n- a\n- b\n\n#tag\n", "# T\n- a\n- b\n- x\n\n#tag\n"),
        ("- [ ] a\n\n## Done\n- [x] b\n", "- [ ] a\n- [ ] x\n\n## Done\n- [x] b\n"),
        ("## Notes\n- a\n\n## Tasks\n- [ ] b\n", "## Notes\n- a\n- x\n\n## Tasks\n- [ ] b\n"),
        ("## Who\n- a\n\n## Actions\n- [ ] b\n", "## Who\n- a\n\n## Actions\n- [ ] b\n\nx\n"),
        ("One.\nTwo.\n```\n- code\n```\n", "One.\nTwo.\n```\n- code\n```\n\nx\n"),
        (BOARD, BOARD.replace("- [ ] a\n", "- [ ] a\n- [ ] x\n")),
    ],
)
def test_words_take_the_style_of_their_place(before, expected):
    assert after(before) == expected


@pytest.mark.parametrize(
    ("before", "under", "expected"),
    [
        ("## 🥛 Dairy\n- a\n\n## Veg\n- b\n", "dairy", "## 🥛 Dairy\n- a\n- x\n\n## Veg\n- b\n"),
        ("## Dairy\n## Veg\n", "Dairy", "## Dairy\n- x\n## Veg\n"),
        ("## Dairy\nProse.\n## Veg\n", "Dairy", "## Dairy\nProse.\n\nx\n\n## Veg\n"),
        ("## Dairy\n- a\n\n---\n## Veg\n", "Dairy", "## Dairy\n- a\n- x\n\n---\n## Veg\n"),
        ("**Dairy**\n- a\n\nVeg:\n- b\n", "Dairy", "**Dairy**\n- a\n- x\n\nVeg:\n- b\n"),
        ("## Clothes\n- a\n", "Cloths", "## Clothes\n- a\n- x\n"),
        ("### Week 11\n- a\n", "Week 12", "### Week 11\n- a\n\n### Week 12\n- x\n"),
        ("## A\n- a\n## A\n- b\n", "A (2)", "## A\n- a\n## A\n- b\n- x\n"),
    ],
)
def test_a_heading_is_found_or_made(before, under, expected):
    assert after(before, under=under) == expected


def test_two_headings_that_fit_get_a_question():
    with pytest.raises(Unclear, match=r"1\. Old ideas\n2\. New ideas"):
        after("## Old ideas\n## New ideas\n", under="ideas")


def test_a_task_joins_the_tasks_and_a_remark_in_a_daily_note_does_not():
    day = "## Tasks\n- [ ] \n\n## Evening\n"
    assert after(day, as_task=True, is_daily=True) == "## Tasks\n- [ ] x\n\n## Evening\n"
    assert after(day, is_daily=True) == f"{day}- x\n"


def test_a_models_task_has_its_mark_outside_its_line_and_shares_a_callout():
    once = after("- [ ] a\n\n## Next\n", "x 📅 2027-01-05", as_task=True, by_model=True)

    assert after(once, "y", as_task=True, by_model=True) == (
        "- [ ] a\n\n> [!loom] Added by Loom\n> - [ ] x 📅 2027-01-05\n> - [ ] y\n\n## Next\n"
    )


@pytest.mark.parametrize(("before", "text"), [("```\nopen", "x"), ("## A\n## B\nkept %% c %%\n", "100%% sure")])
def test_nothing_is_hidden_by_an_addition(before, text):
    with pytest.raises(Refused):
        after(before, text, under="A" if "## A" in before else "")


LINES = [
    "",
    "- a",
    "  - b",
    "- [ ] c",
    "- ",
    "1. d",
    "## Tasks",
    "## Done",
    "Prose",
    "> [!loom] Added by Loom",
    "> e",
    "---",
]


@given(
    st.lists(st.sampled_from(LINES), max_size=9),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["NEW", "NEW\nNEW", "NEW\n\nNEW", "- [ ] NEW"]),
    st.fixed_dictionaries({key: st.booleans() for key in ("as_task", "by_model", "is_daily")}),
    st.sampled_from(["", "Tasks", "Other"]),
)
def test_an_addition_only_inserts_and_is_marked_only_for_a_model(lines, line_end, text, options, under):
    before = Note.from_text("Note.md", line_end.join(["Top", *lines]))
    try:
        result = added(before, text, under=under, **options)
    except Unclear:
        return

    rest = iter(result.note.text)
    assert all(character in rest for character in before.text)
    assert result.note.text.count("NEW") == text.count("NEW") == "".join(result.lines).count("NEW")
    at = result.note.text.index("NEW")
    assert any(start <= at < end for start, end in marked_spans(result.note)) is options["by_model"]


def test_a_remark_stays_out_of_a_closing_part_for_tasks():
    day = Note.from_text("Day.md", "## Home\n- rain\n\n## To do\n")
    assert added(day, "sun", is_daily=True).note.text == "## Home\n- rain\n- sun\n\n## To do\n"
