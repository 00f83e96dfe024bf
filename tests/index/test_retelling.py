import pytest
from hypothesis import given
from hypothesis import strategies as st

from loom.index.retelling import OWNER, SOMEONE_ELSE, Retold, retold_question


def told(text, **options):
    return " ".join(Retold(text, 0, len(text), **options).text.split()).replace(OWNER, "OWNER")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("I'm allergic to **nuts**, says [[Dr Shah|my GP]].", "OWNER is allergic to nuts, says my GP."),
        ("- Lent Ann the ladder\r\n- Serviced by Ann\r\n", "OWNER lent Ann the ladder. Serviced by Ann."),
        ("**Ann:** I have my doubts.", "Ann: Ann has Ann's doubts."),
        ("- Ask for the\n  Hall key, and\n  lock up\n- Go", "Ask for the Hall key, and lock up. Go."),
        ("Mail <ann@x.example><br>or <s>ring</s> <b>write</b>.", "Mail <ann@x.example> or write."),
        ("weight:: 80 kg", "The weight is 80 kg."),
        ("Note: I paid.", "Note: OWNER paid."),
        ("Tom said “I paid”.", "Tom said “the author paid”."),
        ("Due ~~11 May~~ 18 May <!-- or June -->.", "Due 18 May ."),
        ("| Room | Colour |\n|---|---|\n| Hall | Oak |", "Room Hall. The colour of Hall is Oak."),
    ],
)
def test_a_note_is_retold_in_plain_sentences(text, plain):
    assert told(text) == plain


def test_properties_become_sentences_about_their_note():
    text = 'pageCount: 412\nauthor:\n  - "[[Ann]]"\n  - Bo\nrating:\ntags: [a, b]\n'
    assert told(text, subject="Dune") == (
        "The page count of Dune is 412. The author of Dune is Ann, Bo. The tags of Dune is a, b."
    )


def test_a_row_far_below_its_head_still_has_its_columns():
    text = "| Room | Colour |\n|---|---|\n| Hall | Oak |\n| Loft | Teal |"
    assert Retold(text, text.index("| Loft"), len(text)).text == "Room Loft. The colour of Loft is Teal."


def test_the_i_of_a_source_is_not_the_owner():
    assert told("Moved here. I wake early.", author=SOMEONE_ELSE) == "Moved here. the author wake early."


def test_a_question_names_the_owner_unless_it_asks_how_anyone_does_it():
    assert retold_question("what am i allergic to") == f"what is {OWNER} allergic to"
    assert retold_question("How do I reset my router?") == f"How do I reset {OWNER}'s router?"


PIECES = st.sampled_from(
    ["I ", "my ", "**", "[[a|b]]", "\n", "\r\n", "- ", "| a ", "|---|", "k: ", '"', "Ran ", "~~", "x "]
)


@given(st.lists(PIECES, max_size=12), st.lists(PIECES, max_size=12), st.sampled_from(["", "Note"]))
def test_hidden_words_never_show_and_kept_ones_lead_back_to_their_place(before, after, subject):
    text = f"{''.join(before)} SECRET KEPT {''.join(after)}"
    hidden = (text.index("SECRET"), text.index(" KEPT"))
    retold = Retold(text, 0, len(text), subject=subject, hidden=[hidden])
    assert "secret" not in retold.text.lower()
    if (at := retold.text.rfind("KEPT")) >= 0:
        assert "KEPT" in text[slice(*retold.source_span(at, at + 4))] or "|" in text
