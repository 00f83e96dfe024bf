"""Two tiny models stand in the places of the real embedders, but for the last test."""

import shutil

import pytest

from loom.index.database import vectors_made_by
from loom.index.embedder_choice import ENGLISH, MULTILINGUAL, embedder_for
from loom.index.index import Index
from loom.ondevice import store
from loom.ondevice.catalogue import EMBEDDER, folder_of, models_folder
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.hub import SUBJECTS, Hub, write_model

PLAIN = "The furnace was fixed on day {}, and it has been warm since."
CODE = "```sh\nsudo apt install le la les de\n```\n\nconst el = de.la({});"
NAMES = "Dinner {} with Łukasz Żółć, María de la Cruz and 张伟 in Zürich."
FOREIGN = {
    "german": "Die Heizung wurde am {}. repariert, und seitdem ist es warm.",
    "chinese": "锅炉在{}号修好了，现在家里很暖和。",
    "japanese": "ボイラーは{}日に修理されました。",
    "polish": "Piec został naprawiony {} maja i od tego czasu jest ciepło.",
    "turkish": "Kombi {} Mayıs'ta tamir edildi ve ev artık çok sıcak.",
}
GERMAN = FOREIGN["german"]


@pytest.fixture(autouse=True)
def hub(box, tmp_path, monkeypatch):
    """It has no model, and shows whether one was asked for."""
    server = Hub("tests/none", tmp_path)
    monkeypatch.setenv("LOOM_HUGGINGFACE_URL", server.url)
    yield server
    server.close()


@pytest.fixture
def fetch(box, tmp_path):
    def fetch(name):
        source = str(write_model(tmp_path / "model", SUBJECTS if name == ENGLISH else SUBJECTS[::-1]))
        store.get(box.vault().settings, EMBEDDER, source)
        folder_of(source).rename(folder_of(name))

    return fetch


def write(box, text, count, folder="Notes"):
    for number in range(count):
        box.write(f"{folder}/{number}.md", text.format(number))


def choice(box):
    with Index(box.vault()) as index:
        return embedder_for(index)


def run_the_job():
    return loom_json("index", "--embed", "--background")


@pytest.fixture(autouse=True)
def at_the_usual_priority(monkeypatch):
    monkeypatch.setattr("os.nice", lambda _: 0)


@pytest.mark.parametrize("language", FOREIGN)
def test_a_vault_in_another_language_or_a_mixed_one_needs_the_multilingual_embedder(box, language):
    write(box, FOREIGN[language], 4, "Foreign")
    assert choice(box) == MULTILINGUAL
    write(box, PLAIN, 20)
    assert choice(box) == MULTILINGUAL


def test_code_names_and_a_quotation_leave_a_vault_english(box):
    assert choice(box) == ENGLISH
    write(box, PLAIN, 3)
    write(box, GERMAN, 1, "Quotes")
    assert choice(box) == ENGLISH
    write(box, CODE, 10, "Code")
    write(box, NAMES, 10, "People")
    assert choice(box) == ENGLISH


def test_the_setting_decides_if_there_is_one(box, monkeypatch):
    write(box, GERMAN, 5)
    monkeypatch.setenv("LOOM_EMBED_MODEL", ENGLISH)
    assert choice(box) == ENGLISH


def test_the_choice_does_not_go_to_and_fro(box, fetch):
    fetch(ENGLISH)
    fetch(MULTILINGUAL)
    write(box, PLAIN, 30)
    write(box, GERMAN, 4, "German")
    assert run_the_job()["vectors"]["made"] == 34
    write(box, PLAIN, 60)
    assert run_the_job()["vectors"]["made"] == 30 and choice(box) == MULTILINGUAL
    shutil.rmtree(box.root / "German")
    assert run_the_job()["vectors"]["made"] == 60 and choice(box) == ENGLISH


def test_a_vault_that_outgrows_its_embedder_goes_on_with_it_until_the_other_is_fetched(box, fetch, hub, found):
    fetch(ENGLISH)
    write(box, PLAIN, 2)
    run_the_job()
    write(box, GERMAN, 5, "German")
    assert run_the_job()["vectors"]["made"] == 5
    assert "`loom models get`" in loom_json("index", "--embed")["notice"]
    assert "`loom models get` fetches one that does" in " ".join(loom("doctor", status=None).out.split())
    assert not hub.requests and found("heating")
    fetch(MULTILINGUAL)
    Clock(box).tick("tasks")
    assert vectors_made_by(box.vault()).model == MULTILINGUAL and found("heating")


def test_the_job_starts_once_an_embedder_is_there_and_never_downloads_one(box, fetch, hub, found):
    write(box, PLAIN, 1)
    clock = Clock(box)
    clock.tick("tasks")
    assert "not on this machine" in run_the_job()["notice"] and not box.notes_in("ops/queues")
    fetch(ENGLISH)  # as for another vault
    clock.tick("tasks", hours=1)
    assert found("heating") == ["Notes/0"]
    (folder_of(ENGLISH) / "model.onnx").write_bytes(b"")
    assert "`loom index --embed` mends" in run_the_job()["notice"]
    assert not hub.requests


@pytest.mark.parametrize("asked_by", ["the command", "the setting"])
def test_asking_downloads_the_embedder_that_suits_the_vault(box, hub, monkeypatch, asked_by):
    write(box, GERMAN, 1)
    if asked_by == "the setting":
        monkeypatch.setenv("LOOM_EMBED", "on")
        run_the_job()
    else:
        loom("index", "--embed")
    assert hub.requests and all(MULTILINGUAL in request for request in hub.requests)


def test_an_earlier_looms_vectors_get_one_line_until_they_are_replaced(box, fetch):
    write(box, PLAIN, 1)
    loom("index")
    earlier = box.vault().cache_folder / "vectors-0123456789abcdef.sqlite"
    earlier.write_bytes(b"")
    (model := models_folder() / "models--Xenova--all-MiniLM-L6-v2").mkdir(parents=True)
    (line,) = box.run("search", "furnace").stderr.splitlines()
    assert "earlier Loom" in line and "`loom index --embed`" in line
    fetch(ENGLISH)
    run_the_job()
    assert not (earlier.exists() or model.exists() or box.run("search", "furnace").stderr)


def test_a_question_finds_a_note_in_another_language_among_notes_that_have_its_words(box, notes, real_models, found):
    notes(
        {
            "1": "Der Klempner hat am Dienstag den undichten Wasserhahn in der Küche repariert.",
            "2": "我的护照放在卧室的抽屉里。",
            "3": "Klucze do piwnicy ma sąsiadka z trzeciego piętra.",
            "4": "We fixed the date of the wedding, and drew up a list of guests.",
            "5": "I keep running three times a week, mostly along the river.",
            "6": "The song is in the key of D, and the chorus comes twice.",
        }
    )
    run_the_job()
    questions = ("Who fixed the leaking tap?", "Where do I keep my passport?", "Who has the key to the cellar?")
    assert [found(question)[0] for question in questions] == ["1", "2", "3"]
    assert "抽屉" in loom("retrieve", questions[1], status=None).out
