"""The model is a tiny real ONNX file. tests/bench measures the one that users get."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from loom.index import vector_store
from loom.index.database import vector_cache
from loom.index.index import Index
from loom.ondevice import store
from loom.ondevice.catalogue import EMBEDDER, folder_of, models_folder
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.hub import SUBJECTS, Hub, write_model


@pytest.fixture(autouse=True)
def folder(box, notes, tmp_path, monkeypatch):
    notes({"Cellar": "The furnace was fixed.\n\n# Later\nA new radiator.", "Ride": "A new saddle."})
    monkeypatch.setenv("LOOM_EMBED_MODEL", str(tmp_path / "model"))
    monkeypatch.setenv("LOOM_HUGGINGFACE_URL", "http://127.0.0.1:9")
    return write_model(tmp_path / "model")


@pytest.fixture
def hub(folder, monkeypatch):
    server = Hub("tests/subjects", folder)
    monkeypatch.setenv("LOOM_EMBED_MODEL", server.name)
    monkeypatch.setenv("LOOM_HUGGINGFACE_URL", server.url)
    yield server
    server.close()


def made():
    return loom_json("index", "--embed")["vectors"]["made"]


def test_a_note_is_found_by_meaning_once_the_vectors_are_made(found, monkeypatch):
    assert found("heating") == []
    assert made() == 3
    assert found("heating") == ["Cellar"] and found("flour") == []
    monkeypatch.setenv("LOOM_EMBED", "off")
    assert found("heating") == []


def test_only_new_text_costs_anything(box, found):
    made()
    (box.root / "Cellar.md").rename(box.root / "Basement.md")
    assert (made(), found("heating")) == (0, ["Basement"])
    box.write("Basement.md", box.read("Basement.md").replace("A new", "An old"))
    next(box.vault().cache_folder.glob("index-*.sqlite")).unlink()
    assert made() == 1


def test_a_note_with_no_vector_yet_is_not_held_back(notes, found):
    made()
    notes({"Boiler": "The boiler is a new boiler."})
    assert found("boiler") == ["Boiler", "Cellar"]


def test_the_index_tells_what_share_can_be_found_by_meaning(box, notes):
    def share():
        with Index(box.vault()) as index:
            return index.embedded_share

    assert share() == 0
    made()
    assert share() == 1
    notes({"Loaf": "Sourdough."})
    assert share() == 3 / 4
    shutil.rmtree(models_folder())
    assert share() == 0


def test_a_run_that_is_cut_off_goes_on_where_it_stopped(box, notes):
    notes({f"N{number}": f"Bread {number}." for number in range(2 * vector_store.BATCH)})

    def interrupt(done, total):
        raise KeyboardInterrupt

    with Index(box.vault()) as index:
        vector_store.fetch_embedder(index)
        with pytest.raises(KeyboardInterrupt):
            vector_store.embed(index, interrupt)
    assert made() == vector_store.BATCH + 3


def test_a_question_does_not_wait_for_a_run(box, found):
    made()
    with box.vault().lock("embed"):
        assert found("heating") == ["Cellar"]
        assert "Another process" in loom("index", "--embed", status=1).err


def test_a_model_is_downloaded_by_name_once(box, hub):
    assert box.json("index", "--embed")["vectors"] == {"made": 3, "missing": 0}
    hub.requests.clear()
    assert box.json("search", "cycling")["hits"][0]["path"] == "Ride.md"
    assert box.json("index", "--embed")["vectors"]["made"] == 0 and not hub.requests


@pytest.mark.parametrize("name", ["tests/unknown", "/no/such/folder", "not a name"])
def test_a_model_that_cannot_be_had_means_keywords_and_one_line(box, hub, monkeypatch, name):
    monkeypatch.setenv("LOOM_EMBED_MODEL", name)
    (line,) = box.run("index", "--embed").stderr.splitlines()
    assert name in line and "keywords" in line
    assert "Ride.md" in box.run("search", "saddle").stdout


@pytest.mark.parametrize("mend", [("index", "--embed"), ("models", "get")], ids=" ".join)
@pytest.mark.parametrize("harm", ["is not on this machine", "is cut off", "is damaged", "vectors are damaged"])
def test_what_is_lost_later_means_keywords_and_one_line_until_it_is_mended(box, folder, found, harm, mend):
    made()
    kept = folder_of(str(folder))
    graph = (kept / "model.onnx").read_bytes()
    if harm == "is not on this machine":
        shutil.rmtree(kept)
    elif harm == "vectors are damaged":
        vector_cache(box.vault()).file.write_bytes(b"x" * 5000)
    else:
        (kept / "model.onnx").write_bytes(graph[:-1] if harm == "is cut off" else graph[::-1])
    ran = loom("search", "saddle")
    (line,) = ran.err.splitlines()
    assert "Ride.md" in ran.out and harm in line and "`loom index --embed`" in line
    loom(*mend, status=None)  # the other three models cannot be had here
    assert found("heating") == ["Cellar"]


def test_vectors_are_never_compared_with_those_of_other_weights(box, folder, found):
    made()
    store.get(box.vault().settings, EMBEDDER, str(write_model(folder, SUBJECTS[::-1])))
    assert found("baking") == [] and "has changed" in loom("search", "saddle").err
    Clock(box).tick("tasks")
    assert found("heating") == ["Cellar"]
    write_model(folder)
    assert (made(), found("heating")) == (3, ["Cellar"])


def test_the_vectors_of_another_model_go_after_a_month(box, tmp_path, monkeypatch):
    made()
    first = vector_cache(box.vault()).file
    monkeypatch.setenv("LOOM_EMBED_MODEL", str(write_model(tmp_path / "other")))
    made()
    assert first.exists()
    os.utime(first, (0, 0))
    made()
    assert not first.exists() and vector_cache(box.vault()).file.exists()


def test_the_newest_and_the_most_linked_notes_come_first_and_a_book_holds_up_none(box, notes):
    notes({f"N{number}": f"Bread {number}. [[N7]]" for number in range(20)})
    notes({"Book": "".join(f"# Chapter\nPage {number}.\n" for number in range(50))})
    for age, name in enumerate(["N19", "Book", *(f"N{number}" for number in range(19)), "Cellar", "Ride"]):
        os.utime(box.root / f"{name}.md", (0, 1e9 - age * 86400))
    with Index(box.vault()) as index:
        keys = vector_store.by_urgency(index, set(index.contents()))
        texts = [index.texts_of([key])[key].strip() for key in keys]
    assert set(texts[:2]) == {"Bread 19. [[N7]]", "Bread 7. [[N7]]"}
    assert texts.index("Chapter\nPage 0.") < texts.index("A new saddle.") < texts.index("Chapter\nPage 49.")


def test_meaning_finds_no_private_note(notes):
    notes({"Private/Loaf": "Sourdough.", "Plan": "See [[Private/Bread]].", "Private/Bread": ""})
    made()
    assert loom_json("tool", "search", '{"query": "baking"}')["hits"] == []


def test_the_job_keeps_the_vectors_current_and_is_silent_with_nothing_to_do(box, notes, found):
    clock = Clock(box)
    clock.tick("tasks")
    assert not box.notes_in("ops/queues")
    made()
    notes({"Loaf": "Sourdough."})
    clock.tick("tasks", hours=1)
    assert found("baking") == ["Loaf"]
    clock.tick("tasks")
    before = box.snapshot()
    clock.tick("tasks", hours=5)
    assert box.snapshot() == before


def test_the_job_waits_for_a_model_that_cannot_be_had(box, folder, monkeypatch):
    monkeypatch.setenv("LOOM_EMBED", "on")
    shutil.rmtree(folder)
    Clock(box).tick("tasks")
    (task,) = box.notes_in("ops/queues/tasks")
    assert "/todo/" in task and "not_before" in box.read(task)


def test_a_vector_that_is_cut_short_is_made_again(box, found):
    made()
    with closing(sqlite3.connect(vector_cache(box.vault()).file)) as database, database:
        database.execute("UPDATE vectors SET vector = x'01' WHERE content = (SELECT min(content) FROM vectors)")
    assert "keywords" in box.run("search", "saddle").stderr
    assert (made(), found("heating")) == (1, ["Cellar"])
