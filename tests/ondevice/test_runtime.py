"""Loading: what is damaged is never run, what is idle is let go, and nothing is reported to anyone."""

import os
import shutil
import weakref
from pathlib import Path

import pytest

from loom.convert import child_process
from loom.core.settings import load_settings
from loom.ondevice import runtime, store
from loom.ondevice.catalogue import DEFAULTS, JOBS, folder_of
from loom.ondevice.models import Models, load
from loom.ondevice.state import state_of
from tests.changes.children import in_child
from tests.support.hub import hub as hub
from tests.support.sandbox import eventually

READER, CHECKER = DEFAULTS["reader"].name, DEFAULTS["checker"].name
FILES = ("weights.bin", "model.onnx", "tokenizer.json", "loom.json")


@pytest.fixture
def folder(hub):
    for job in JOBS[2:]:
        store.get(load_settings(), job, DEFAULTS[job].name)
    return folder_of(READER)


def notice():
    models = Models(load_settings())
    assert models.reader is None and models.checker
    return models.notice


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize("file", FILES)
def test_each_kind_of_damage_gives_one_line_and_is_mended(folder, file):
    whole, line = (folder / file).read_bytes(), "The reader {}, so Loom went without it. `loom models get` mends that."

    (folder / file).unlink()
    assert notice() == line.format("lacks a file")
    (folder / file).write_bytes(whole[:-1])
    assert notice() == line.format("is damaged" if file == "loom.json" else "is cut off")
    (folder / file).write_bytes(flipped(whole, len(whole) // 2))
    assert notice() == line.format("is damaged")

    store.get(load_settings(), "reader", READER)
    assert Models(load_settings()).reader


def test_no_byte_of_the_manifest_can_change_what_is_known_of_a_model(folder):
    manifest = folder_of(CHECKER) / "loom.json"
    whole = manifest.read_bytes()

    for at in range(whole.index(b'"checksum"')):
        manifest.write_bytes(flipped(whole, at))
        assert state_of("checker", CHECKER).fault == "is damaged"


def test_a_missing_model_or_that_of_another_job_gives_one_line(folder, monkeypatch):
    shutil.rmtree(folder)
    assert notice().startswith("The reader is not on this machine")
    monkeypatch.setenv("LOOM_READ_MODEL", CHECKER)
    assert notice().startswith("The reader was fetched as the checker")


def test_only_an_owner_who_wants_the_models_is_told_that_they_are_missing(monkeypatch):
    def told():
        models = Models(load_settings())
        return models.reader or models.notice

    assert told() is None
    monkeypatch.setenv("LOOM_READ_MODEL", "/models/reader")
    assert "not on this machine" in told()


def test_an_idle_model_is_let_go_while_another_is_in_use_and_also_in_a_fork(folder):
    load("reader", READER)

    def use_the_checker_until_the_reader_has_gone():
        runtime.IDLE_SECONDS = 0.3
        reader = weakref.ref(load("reader", READER).model)
        eventually(lambda: load("checker", CHECKER) and reader() is None)
        return eventually(lambda: not runtime.KEPT.models)

    assert in_child(use_the_checker_until_the_reader_has_gone) == "True"


def test_onnx_runtime_is_kept_from_reporting_in_loom_and_in_its_converters(box, hub):
    """With its telemetry on, it stores an id for the machine under the home folder as soon as it is imported."""
    box.write("Boiler.md", "The boiler is new.\n")
    box.run("models", "get")
    child_process.stop()

    assert child_process.run(60, os.getenv, "ORT_DISABLE_TELEMETRY") == "1"
    child_process.stop()
    assert [each.name for each in (Path.home() / ".cache").iterdir()] == ["loom"]
