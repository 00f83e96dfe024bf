"""Downloads, through a hub on loopback, and models from folders."""

import json
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from loom.core.settings import load_settings
from loom.ondevice import store
from loom.ondevice.catalogue import DEFAULTS, NotFetched, folder_of, is_fetched, is_folder, models_folder
from loom.ondevice.hub import hub_options
from loom.ondevice.state import state_of
from tests.support.encoders import write_encoder
from tests.support.hub import hub as hub
from tests.support.hub import write_model

READER = DEFAULTS["reader"].name


def get(name=READER, job="reader", **options):
    store.get(load_settings(), job, str(name), **options)


def failure(*arguments):
    with pytest.raises(NotFetched) as raised:
        get(*arguments)
    assert [each.name for each in models_folder().iterdir()] == [store.LOCK]
    return f"{raised.value}. {raised.value.advice}"


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def test_progress_counts_the_bytes_of_the_fixed_revision(hub):
    steps = []
    get(progress=lambda done, total: steps.append((done, total)))

    sizes = [(hub.others[READER] / name).stat().st_size for name in ("tokenizer.json", "model.safetensors")]
    assert steps == [(sizes[0], sum(sizes)), (sum(sizes), sum(sizes))]
    assert all(f"/resolve/{DEFAULTS['reader'].revision}/" in path for path in hub.requests)


def test_a_connection_that_is_cut_is_taken_up_where_it_broke_off(hub, no_pauses):
    hub.others["tests/large"] = folder = write_encoder(hub.folder.with_name("large"), "reader")
    (folder / "tokenizer.json").write_text((folder / "tokenizer.json").read_text() + " " * 2_500_000)
    hub.sends = lambda path, data: data[:1_100_000]

    get("tests/large")

    assert state_of("reader", "tests/large").is_current


def test_a_connection_that_never_holds_is_named(hub, no_pauses):
    hub.sends = lambda path, data: data[:1000]
    assert f"the connection to {hub.url} broke off. Check the network" in failure()


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_byte_that_changes_on_the_way_is_noticed(hub, file):
    hub.sends = lambda path, data: data[:-1] + b" " if path.endswith(file) else data
    assert "arrived damaged" in failure()


@pytest.mark.parametrize(
    ("name", "status", "cause"),
    [
        ("tests/unknown", None, "has no such model"),
        (READER, 404, "has no such model"),
        (READER, 403, "does not hand it out"),
        (READER, 503, "answers 503. Try again later."),
        ("not a name", None, "neither a folder nor a model's name"),
        ("/no/such/folder", None, "is no folder. Name another in LOOM_READ_MODEL"),
        (DEFAULTS["checker"].name, None, "is no extractive reader"),
    ],
)
def test_a_failure_names_its_cause(hub, name, status, cause):
    hub.status = status
    assert cause in failure(name)


def test_a_hub_that_is_down_is_named_without_its_password(hub, monkeypatch):
    monkeypatch.setenv("LOOM_HUGGINGFACE_URL", hub.url.replace("//", "//ann:secret@"))
    hub.close()
    assert f"since {hub.url} cannot be reached" in failure()


def test_an_architecture_that_loom_cannot_build_is_taken_as_onnx_or_refused_before_its_download(hub):
    hub.others["tests/mpnet"] = folder = write_encoder(hub.folder.with_name("mpnet"), "embedder", model_type="mpnet")
    hub.sends = lambda path, data: b"" if path.endswith("safetensors") else data
    assert "its type is mpnet" in failure("tests/mpnet", "embedder")

    write_model(folder)
    get("tests/mpnet", "embedder")

    assert state_of("embedder", "tests/mpnet").is_current


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_file_of_a_folder_that_is_cut_off_is_named(tmp_path, file):
    folder = write_encoder(tmp_path / "model", "reader")
    (folder / file).write_bytes((folder / file).read_bytes()[:-20])
    assert f"has a {file} that is damaged or cut off" in failure(folder)


def test_a_folder_is_prepared_again_when_it_changes_and_the_copy_outlives_it(tmp_path):
    name = str(folder := write_encoder(tmp_path / "model", "reader"))
    get(folder)
    first = (folder_of(name) / "weights.bin").read_bytes()
    write_encoder(folder, "reader", seed=1)
    assert state_of("reader", name).is_outdated

    get(folder)
    assert state_of("reader", name).is_current and (folder_of(name) / "weights.bin").read_bytes() != first

    write_encoder(folder, "checker")
    with pytest.raises(NotFetched):
        get(folder)
    shutil.rmtree(folder)
    assert state_of("reader", name, by_loading=True).is_current


def test_another_revision_of_a_default_is_fetched(hub, monkeypatch):
    get()
    monkeypatch.setitem(store.TRIED, READER, DEFAULTS["reader"]._replace(revision="2" * 40))
    assert state_of("reader", READER).is_outdated

    get()

    assert json.loads((folder_of(READER) / "loom.json").read_text())["origin"] == "2" * 40


def test_the_checker_is_not_taken_for_an_embedder(hub):
    assert "is no embedder" in failure(DEFAULTS["checker"].name, "embedder")


def test_what_lies_in_the_working_folder_changes_nothing(hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(READER).mkdir(parents=True)
    Path("weights.bin").touch()

    get()

    assert not is_folder(READER) and state_of("reader", READER).is_current


def test_the_token_is_only_for_hugging_face_itself(monkeypatch):
    assert hub_options("")["token"] is None
    assert hub_options("http://127.0.0.1:9")["token"] is False
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    assert hub_options("") == {"endpoint": "http://127.0.0.1:9", "token": False}


NAMES = st.lists(st.sampled_from(["a", "ab", "models", "/", "-", "--", ".", "..", " ", "é", "x" * 300]), min_size=1)


@given(NAMES.map("".join), NAMES.map("".join))
@example("ab/c", "ab--c")
@example("ab/c--d", "ab--c/d")
@example("models/Systran--faster-whisper-base", "../../.lock")
def test_each_name_has_a_folder_of_its_own_among_the_models(one, other):
    for folder in map(folder_of, (one, other)):
        assert folder.parent == models_folder() and len(folder.name) < 255
        assert not folder.name.startswith(".") and folder.name != "models--Systran--faster-whisper-base"
    assert not is_fetched(one)
    assert folder_of(one) != folder_of(other) or one == other or (is_folder(one) and is_folder(other))
