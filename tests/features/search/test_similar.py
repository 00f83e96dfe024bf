"""`loom similar` lists the notes on the same thing, and nothing private has a say for anyone but the owner."""

import random
import shutil

import pytest

from tests.support.command_line import loom, loom_json, tool
from tests.support.hub import write_model

NOTES = {
    "Sourdough": "Feed the starter with rye. See [[Oven]].",
    "Starter": "A starter needs rye and warmth.",
    "Oven": "It reaches 250 degrees.",
    "Pizza": "Baked in the [[Oven]].",
    "Rye": "Intro.\n\n# Uses\nI keep rye for [[Sourdough]].",
    "Taxes": "The return is due in spring.",
    "Templates/Bread": "Feed the starter with rye.",
}


def write(box, notes):
    for name, text in notes.items():
        box.write(f"{name}.md", f"{text}\n")


def by_name(result):
    return {hit["path"].removesuffix(".md"): hit for hit in result["hits"]}


def test_notes_are_found_by_words_and_links_and_say_why(box):
    write(box, NOTES)
    loom("complain", "How do I feed the rye starter for Sourdough?")
    hits = by_name(loom_json("similar", "Sourdough"))
    linked = {name: hit["linked"] for name, hit in hits.items()}
    assert linked == {"Starter": False, "Pizza": False, "Rye": True, "Oven": True}
    assert (hits["Starter"]["reason"], hits["Pizza"]["reason"]) == ("Words: starter, rye.", "Words: oven. Links: Oven.")
    assert [hits["Rye"][key] for key in ("heading", "line", "snippet")] == ["Uses", 4, "I keep rye for [[Sourdough]]."]
    assert loom("similar", "Sourdough").out.count("Not linked yet.") == 2
    assert len(loom_json("similar", "[[Sourdough]]", "--limit", "1")["hits"]) == 1


def test_a_rare_neighbour_counts_for_more_and_a_backlink_is_one(box):
    write(box, {"1": "", "2": "", "3": "", "4": "", "5": "", "8": "[[1]] [[2]] [[3]] [[4]]", "9": "[[1]] [[5]]"})
    hits = list(by_name(loom_json("similar", "1")))
    assert hits[0] == "5" and {"2", "3", "4"} <= set(hits)


def test_the_names_of_properties_and_addresses_make_no_likeness(box):
    write(box, {name: f"---\nrating: 7\n---\n{name} https://example.org/wiki" for name in ("Dune", "Kettle")})
    assert loom_json("similar", "Dune")["hits"] == []
    assert "No note is like" in loom("similar", "Dune").out


def test_meaning_finds_a_note_with_no_word_in_common(box, tmp_path, monkeypatch):
    write(box, {"Cellar": "The furnace was fixed.", "Hall": "A new radiator.", "Ride": "One saddle."})
    monkeypatch.setenv("LOOM_EMBED_MODEL", str(write_model(tmp_path / "model")))
    assert loom_json("similar", "Cellar")["hits"] == []
    loom("index", "--embed")
    shutil.rmtree(tmp_path / "model")  # the vectors are enough
    hits = by_name(loom_json("similar", "Cellar"))
    assert {name: hit["reason"] for name, hit in hits.items()} == {"Hall": "Close in meaning."}


def test_only_the_owner_sees_a_private_note(box):
    write(box, NOTES | {"Secret": "#private Feed the starter with rye."})
    assert "Secret" in by_name(loom_json("similar", "Sourdough"))
    assert "Secret" not in by_name(tool("similar", path="Sourdough"))
    missing = tool("similar", status=1, path="Nothing")["error"]
    assert tool("similar", status=1, path="Secret")["error"] == missing.replace("Nothing", "Secret")


@pytest.mark.parametrize("seed", range(4))
def test_what_is_withheld_changes_no_hit_score_or_reason(box, seed):
    words, names = ["rye", "oven", "salt", "crust", "yeast", "flour", "steam"], [f"Note {each}" for each in "ABCDEF"]

    def text(chance, most):
        some = chance.choices(words, k=chance.randint(2, most))
        return " ".join([*some, *(f"[[{name}]]" for name in chance.sample(names, 2))])

    def results(withheld):
        public = random.Random(seed)
        for at, name in enumerate(names):
            link = f" [[Secret {withheld.randrange(3)}|{withheld.choice(words)}]]" if at % 2 else ""
            write(box, {name: text(public, 6) + link})
        write(box, {f"Secret {at}": f"#private {text(withheld, 40)}" for at in range(3)})
        return [tool("similar", path=name) for name in names]

    first = results(random.Random(100))
    assert all(each["hits"] for each in first) and "Secret" not in str(first)
    assert results(random.Random(200)) == first
