"""Questions with no language model, and with the real models on this machine."""

import json
import shutil
from pathlib import Path

import pytest

from loom.features.ask.asking import written_out
from loom.features.ask.recall import recall
from loom.index.index import Index
from loom.index.vector_store import embed
from loom.ondevice.catalogue import DEFAULTS, READER, folder_of
from loom.privacy.gate import Gate

HOUSEHOLD = Path(__file__).parents[2] / "bench" / "household.jsonl"
ANSWERS = {
    "Who serviced the boiler?": ("Serviced on 14 March 2026 by **Priya Nair**.", "Home/Boiler.md"),
    "What am I allergic to?": ("I'm allergic to **penicillin**.", "Health/Me.md"),
    "Who wrote Piranesi?": ("author: **Susanna Clarke**", "Books/Piranesi.md"),
    "How much is Spotify?": ("Spotify | **£11.99** | 5th", "Money/Subscriptions.md"),
    "When does Marek's flight land?": ("Marek: … My flight lands at **9:40**.", "Work/Meeting 2026-11-04.md"),
    "How much is my rent?": ("My rent is **£1,120 a month**, paid to Oakfield Lettings.", "Money/Rent.md"),
    "What did I weigh on 2 December 2026?": ("Weighed **78.2 kg**", "Daily/2026-12-02.md"),
    "When did I lend the ladder?": ("**2026-12-02**: Lent the long ladder to the Hendersons", "Daily/2026-12-02.md"),
}
NO_ANSWERS = {
    "another's": ["What is my passport number?", "Who is my GP?", "When does Ines's flight land?"],
    "an author's, or a template's": ["What time do I wake up?", "What is my shoe size?"],
    "another place or day": ["Where did we stay in Porto?", "How far did I run on 20 December 2026?"],
    "a wish, a denial or a comment": ["Which bike did I buy?", "Whose party did I go to?", "What is my resting pulse?"],
}
PASSAGES = {
    "one record of many": ["What do I weigh?", "What was my last run?", "How much did I spend on coffee in December?"],
    "no words of a note": ["How old is Tom?", "Is Tom allergic to nuts?"],
    "another language": ["Wann wurde der Boiler gewartet?", "Kiedy był serwisowany boiler?"],
}


def asked(box, question):
    with Gate(box.vault()) as notes:
        return recall(notes, question)


def with_vectors(box):
    with Index(box.vault()) as index:
        embed(index)


def test_a_household_s_questions_get_the_sentence_or_passages_or_a_gap(box, real_models):
    for note in (row for row in map(json.loads, HOUSEHOLD.read_text().splitlines()) if "path" in row):
        box.write(note["path"], note["text"])
    assert asked(box, "When did I plant the potatoes?").status == "passages"  # no gap is sure without vectors
    with_vectors(box)
    for question, (sentence, path) in ANSWERS.items():
        answer = asked(box, question)
        (cited,) = answer.citations
        assert (answer.status, answer.answer, cited.path) == ("answered", sentence, path)
        assert cited.quote in box.read(path).split("\n")[cited.line - 1]
    for question in (question for kind in NO_ANSWERS.values() for question in kind):
        assert asked(box, question).status != "answered", question
    for question in (question for kind in PASSAGES.values() for question in kind):
        assert asked(box, question).status == "passages", question
    assert asked(box, "When did I plant the potatoes?").status == "gap"


@pytest.mark.parametrize(
    "files",
    [
        {"Private/Vet.md": "Our vet is Dr Amara."},
        {"Cat.md": "Our vet is [[Dr Amara]].", "Dr Amara.md": "#private"},
        {"Cat.md": "A tabby.\n\n> [!loom] Answer\n> Our vet is Dr Amara."},
        {"Cat.md": "---\nwritten-by: loom\n---\nOur vet is Dr Amara."},
        {"A.md": "Our vet is Dr Amara.", "B.md": "Our vet is Dr Lund."},
        {"Katze.md": "Unser Tierarzt (vet) ist Dr Amara, und er hat die Praxis in der Stadt."},
    ],
)
def test_what_is_private_or_a_model_s_or_disputed_or_foreign_is_no_answer(box, real_models, files):
    for path, text in files.items():
        box.write(path, text)
    answer = asked(box, "Who is our vet?")
    assert answer.status != "answered"
    assert "Amara" not in str(answer) or "private" not in str(files).lower()


def test_a_damaged_reader_means_passages_and_one_line(box, real_models):
    box.write("Cat.md", "Our vet is Dr Amara.")
    assert box.json("retrieve", "Who is our vet?")["answer"] == "Our vet is **Dr Amara**."
    folder = folder_of(DEFAULTS[READER].name)
    whole = folder.resolve()
    folder.unlink()
    shutil.copytree(whole, folder, ignore=shutil.ignore_patterns("weights.bin"))
    ran = box.run("retrieve", "Who is our vet?")
    assert "closest passages" in ran.stdout and "Dr Amara" in ran.stdout
    assert ran.stderr.count("\n") == 1 and "reader" in ran.stderr and "loom models get" in ran.stderr


def test_with_no_models_the_passages_say_how_to_get_them(box):
    box.write("Cat.md", "Our vet is Dr Amara.")
    assert box.run("retrieve", "Who is our vet?").stdout.count("loom models get") == 1


NEAR_MISSES = [
    ("Ellie.md", "Ellie's brother is Sam. Best friend is Noor.", "what is bob's best friend called"),
    ("Cat.md", "Our vet used to be Dr Lund.", "who is our vet"),
    ("Cat.md", "Our vet was Dr Lund, but he retired.", "who is our vet"),
    ("Cat.md", "It is not true\nthat our vet is Dr Amara.", "who is our vet"),
    ("Ann.md", "phone:: 0123\n\nPassport expires in May 2030.", "when does my passport expire"),
    ("Trip.md", "Hoping to stay at the Ritz in Paris.", "where did i stay in paris"),
    ("Hall.md", "Jo thinks we should repaint the hall green.", "what colour is the hall"),
    ("Kitchen.md", "- [ ] book electrician 📅 2027-01-20", "who is the electrician"),
    ("Leave.md", "I get 27 days of holiday a year.", "how many days of holiday have i got left"),
    ("Plum tart.md", "## Ingredients\n- 4 plums\n- 1 egg", "what are the ingredients of the plum tart"),
    ("Lisbon.md", "We stayed at Hotel Alfama for five nights.", "where did we stay in porto"),
    ("Pension.md", "I put in 6% and Fernhill adds 8%.", "what is my salary at fernhill"),
    ("School.md", "Ellie is in set 2 and needs to practise fractions.", "how old is ellie"),
    ("Degrowth.md", "---\ntags:\n  - sapling\n---\n", "what is degrowth"),
]
AS_TYPED = [
    ("Our vet is\r\nDr Amara of the\r\nMill practice.", "Our vet is **Dr Amara** of the Mill practice."),
    ("Our vet is <del>Dr Lund</del> <b>Dr Amara</b>.", "Our vet is **Dr Amara**."),
    ("vet:: Dr Amara", "vet: **Dr Amara**"),
]


def test_a_near_miss_is_no_answer(box, real_models):
    for path, text, question in NEAR_MISSES:
        box.write(path, text)
        assert asked(box, question).status == "passages", text
        (box.vault().root / path).unlink()


def test_the_whole_sentence_is_shown_however_it_was_typed(box, real_models):
    for text, sentence in AS_TYPED:
        box.write("Cat.md", text)
        assert asked(box, "whos our vet" if "Our" in text else "whos the cat's vet").answer == sentence


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("whats my nhs number", "What is my NHS number?"),
        ("when is priyas birthday", "When is Priya's birthday?"),
        ("did i see priya or sam's cat", "Did I see Priya or Sam's cat?"),
        ("Where is the boiler?", "Where is the boiler?"),
    ],
)
def test_a_hasty_question_is_written_out(typed, written):
    assert written_out(typed, "Boiler\nSam\nMet Priya. Your NHS number is 1.") == written


def test_a_note_that_says_it_in_other_words_is_no_gap(box, real_models):
    box.write("Health.md", "I get my teeth checked by Dr Ahn.")
    with_vectors(box)
    assert [cited.path for cited in asked(box, "Who is my dentist?").citations] == ["Health.md"]
