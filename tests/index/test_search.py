import json
import random

import pytest

from loom.index.entries import LONGEST, passages_of
from loom.vault.note import Note
from tests.support.command_line import loom, loom_json

FILLER = "Plain words about nothing much go here. " * 5


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Walrus", FILLER),
        ("A", f"---\naliases: [Walrus]\n---\n{FILLER}"),
        ("A", f"## Walrus\n{FILLER}"),
        ("A", f"---\ntags: [walrus]\n---\n{FILLER}"),
    ],
    ids=["title", "alias", "heading", "tag"],
)
def test_a_name_counts_for_more_than_a_passing_mention(notes, found, name, text):
    notes({name: text, "0 Passing": f"A walrus swam by. {FILLER}"})
    assert found("walrus") == [name, "0 Passing"]


def test_words_that_stand_together_win(notes, found):
    notes({"Apart": f"The ice is thin. {FILLER} Sour cream.", "Together": f"The thin is sour. {FILLER} Ice cream."})
    assert found("ice cream")[0] == "Together"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("When did I buy it?", "I bought a kettle."),
        ("Häuser", "Das ist ein Haus, und es ist nicht klein."),
        ("Wann war die Heizungswartung?", "Die Wartung der Heizung ist im Mai."),
    ],
)
def test_other_forms_of_a_word_are_found(notes, found, query, text):
    notes({"A": text, "B": FILLER})
    assert found(query) == ["A"]


@pytest.mark.parametrize("mention", ["[[Odile Marchand]]", "Odile Marchand", "[her](Odile%20Marchand.md)"])
def test_a_question_reaches_the_note_that_its_best_hit_leads_to(notes, found, mention):
    notes({"Boiler": f"It was fitted by {mention}.", "Odile Marchand": "Ring 555 0100.", "Other": FILLER})
    assert found("Whom do I call about the boiler?") == ["Boiler", "Odile Marchand"]
    assert found("boiler") == ["Boiler"]


def test_no_hop_leads_into_or_out_of_a_private_note(box, notes):
    notes({"Boiler": "By [[Quillon]].", "Private/Quillon": "Boiler, see [[Invoice]].", "Invoice": "Paid."})
    hits = loom_json("tool", "search", '{"query": "Who fitted the boiler?"}')["hits"]
    assert [hit["path"] for hit in hits] == ["Boiler.md"]


def test_the_source_outranks_what_loom_made_of_it_and_a_template_comes_last(notes, found):
    notes(
        {
            "Tidal power": "---\nwritten-by: loom\n---\nTidal power is steady. [[Paper]]",
            "Paper": f"{FILLER * 3} Power from tidal flows is steady.",
            "Templates/Tidal power": "Tidal power:",
        }
    )
    assert found("tidal power")[0] == "Paper"


def test_a_hit_by_name_shows_prose_and_a_hit_by_property_shows_the_property(notes):
    notes({"Kyoto": "---\ntitle: Kyoto\ncountry: Japan\n---\n![[Map.base]]\n\nTemples and moss."})
    assert loom_json("search", "kyoto")["hits"][0]["snippet"] == "Temples and moss."
    assert loom_json("search", "japan")["hits"][0]["snippet"] == "country: Japan"


@pytest.mark.parametrize("typo", ["servcie", "serviec", "servise", "sevice", "serrvice", "zettelk", "zettlekastan"])
def test_a_typo_gets_the_nearest_term_and_is_told(notes, typo):
    notes({"A": "The service of my Zettelkasten.", "B": FILLER})
    result = loom_json("search", typo)
    assert [hit["path"] for hit in result["hits"]] == ["A.md"] and result["corrected"][0]["typed"] == typo


@pytest.mark.parametrize("query", ["wombat", "room102", "cart", '"servcie"'])
def test_another_word_or_number_is_no_typo(notes, query):
    notes({"A": "Combat in room101 over a card service."})
    assert loom_json("search", query)["hits"] == []


def test_a_canvas_is_searched_and_quoted_and_keeps_private_things_private(box, notes):
    notes({"Private/Quillon": "x"})
    cards = [{"type": "text", "text": "Order the\n“walnut” desk."}, {"type": "file", "file": "Private/Quillon.md"}]
    box.write("Plan.canvas", json.dumps({"nodes": cards, "edges": [{"label": "afterwards"}]}))
    box.write("Mine.canvas", json.dumps({"nodes": [{"text": "walnut"}, {"text": "---\nloom: private\n---\n"}]}))
    box.write("Broken.canvas", "{")

    answer = loom_json("retrieve", "walnut afterwards")
    assert [(cited["path"], cited["quote"]) for cited in answer["citations"]] == [
        ("Plan.canvas", "Order the\n“walnut” desk.")
    ]
    assert "Quillon" not in loom("tool", "read", '{"path": "Plan.canvas"}').out
    assert [problem["path"] for problem in loom_json("index")["problems"]] == ["Broken.canvas"]


def test_an_edit_leaves_nearly_all_other_passages_as_they_were():
    chance = random.Random(3)
    sentences = [f"Sentence {chance.random()} of {'a long ' * chance.randrange(12)}note." for _ in range(600)]

    def cut():
        return [passage.text for passage in passages_of(Note.from_text("A.md", " ".join(sentences)))]

    for _ in range(20):
        before = cut()
        sentences.insert(chance.randrange(len(sentences)), f"Added {chance.random()}.")
        assert len(set(cut()) - set(before)) <= 4
    assert " ".join(cut()) == " ".join(sentences) and max(map(len, cut())) <= LONGEST
