"""The texts in languages.json were written by a model."""

import json
from pathlib import Path

import pytest

from loom.index.languages import is_plainly_foreign, knows, languages_of
from loom.ondevice.catalogue import MULTILINGUAL_EMBEDDER
from loom.ondevice.models import Models, embedder_named

TEXTS = json.loads(Path(__file__).with_name("languages.json").read_bytes())
QUESTIONS = [question for questions in TEXTS["foreign"].values() for question in questions]
# Every small word in these is one of two languages.
TOO_CLOSE_TO_CALL = {"front door: met plumber", "Hauptstadt von Peru?", "Var bor Erik?"}


@pytest.mark.parametrize("job", ["reranker", "reader", "checker"])
def test_an_english_model_is_given_english_in_any_form_and_no_other_language(box, real_models, job):
    model = getattr(Models(box.vault().settings), job)
    assert {text for text in TEXTS["english"] if not knows(model, text)} <= TOO_CLOSE_TO_CALL
    assert {text for text in QUESTIONS if knows(model, text)} <= TOO_CLOSE_TO_CALL


def test_a_multilingual_model_is_given_anything(real_models):
    model = embedder_named(MULTILINGUAL_EMBEDDER.name)
    assert all(knows(model, question) for question in QUESTIONS)


def test_names_code_and_terse_english_are_not_plainly_foreign():
    assert not any(map(is_plainly_foreign, TEXTS["english"]))


@pytest.mark.parametrize("language", sorted(TEXTS["foreign"].keys() - {"cy"}))
def test_a_few_short_sentences_are_plainly_foreign(language):
    assert is_plainly_foreign(" ".join(TEXTS["foreign"][language]))


@pytest.mark.parametrize(
    ("text", "languages"),
    [
        ("Who is 张伟?", {"english"}),
        ("Der Klempner hat am Dienstag den Hahn repariert.", {"german"}),
        ("Что такое Kubernetes?", {"cyrillic"}),
        ("会議はいつ？", {"japanese"}),
        ("护照在哪里？", {"cjk"}),
        ("Heizung Wartung", set()),
    ],
)
def test_a_language_is_named_only_if_something_tells(text, languages):
    assert languages_of(text) == languages


def test_prose_is_plainly_foreign_though_loom_lacks_its_small_words():
    assert is_plainly_foreign(
        "Roedd y tywydd yn braf iawn ddoe, felly aethon am dro hir wrth yr afon. "
        "Wedyn cawsom ginio mewn caffi bach yn y pentref gyda ffrindiau."
    )
