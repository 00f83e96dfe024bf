"""`loom models`, set-up's offer and the doctor's row. The hub is on loopback, and its models are tiny."""

import signal
import threading
from pathlib import Path

import pytest

from loom.core import registry
from loom.features.models import fetching
from loom.ondevice.catalogue import DEFAULTS, JOBS, folder_of, models_folder
from tests.changes.children import files_up_to, in_child
from tests.support.command_line import exit_status, loom, loom_json, on_terminal
from tests.support.hub import hub as hub
from tests.support.sandbox import eventually

READER = DEFAULTS["reader"].name


def ready():
    return [each["job"] for each in loom_json("models")["models"] if each["ready"]]


def kept():
    return {each.name for each in models_folder().iterdir()} - {".lock"}


def doctors_row():
    checks = loom_json("doctor", "--fix", status=None)["checks"]
    return [(each["status"], each["message"]) for each in checks if each["feature"] == "models"]


@pytest.fixture
def held_up(hub):
    """The reader's weights wait for `go`. `reached` says that a process has asked for them."""
    hub.reached, hub.go, hub.downloads = threading.Event(), threading.Event(), []

    def sends(path, data):
        if READER in path and path.endswith("safetensors"):
            hub.downloads.append(path)
            hub.reached.set()
            hub.go.wait(90)
        return data

    hub.sends = sends
    yield hub
    hub.go.set()


def test_listing_names_each_model_with_its_size_and_downloads_nothing(box, hub):
    listed = loom_json("models")["models"]

    assert [(each["job"], each["name"], each["ready"]) for each in listed] == [
        (job, DEFAULTS[job].name, False) for job in JOBS
    ]
    assert f"not fetched, {DEFAULTS['reader'].megabytes} MB to download" in loom("models").out
    assert doctors_row() == [("off", "`loom models get` turns it on.")]
    assert not hub.requests


def test_only_the_terminal_can_start_a_download():
    (feature,) = (each for each in registry.features() if each.name == "models")
    assert not any(op.chat or op.tool or op.http or op.task for op in feature.operations)


def test_get_says_the_sizes_first_and_makes_the_vectors_without_writing_to_the_vault(box, hub):
    box.write("Cellar.md", "The furnace was fixed.\n")
    before = box.snapshot()

    shown = loom("--read-only", "models", "get").out

    total = sum(each.megabytes for each in DEFAULTS.values())
    assert shown.index(f"{total} MB to download") < shown.index("is ready") and "1 vector made" in shown
    assert ready() == list(JOBS) and box.snapshot() == before
    assert loom_json("search", "heating")["hits"][0]["path"] == "Cellar.md"


def test_the_vectors_for_which_there_is_no_time_are_left_to_the_workers(box, hub, monkeypatch):
    box.write("Cellar.md", "The furnace was fixed.\n")
    monkeypatch.setattr(fetching, "VECTOR_SECONDS", 0)
    assert "The workers make the other 1," in loom("models", "get").out


def test_it_needs_no_vault_and_fetches_again_only_what_is_damaged(hub):
    loom("models", "get")
    hub.requests.clear()
    assert "The models are ready" in loom("models", "get").out and not hub.requests

    (folder_of(READER) / "weights.bin").write_bytes(b"")
    assert "not ready: it is cut off" in loom("models").out
    loom("models", "get")

    assert ready() == list(JOBS) and all(READER in path for path in hub.requests)


def test_with_search_by_meaning_off_no_embedder_is_fetched(box, hub, monkeypatch):
    monkeypatch.setenv("LOOM_EMBED", "off")
    loom("models", "get")
    assert ready() == list(JOBS[1:]) and len(kept()) == 3


def test_one_failure_does_not_stop_the_others_and_the_doctor_names_it(box, hub):
    del hub.others[READER]

    ran = loom("models", "get", status=1)

    assert ran.err.count("\n") == 1 and "has no such model" in ran.err and "Not fetched: the reader." in ran.out
    assert ready() == ["embedder", "reranker", "checker"]
    hub.requests.clear()
    assert [status for status, _ in doctors_row()] == ["ok", "ok", "warn", "ok"] and not hub.requests


@pytest.mark.parametrize("room", [100, 100_000])
def test_a_full_disk_is_named_and_leaves_nothing_half_done(hub, room):
    told = in_child(lambda: loom("models", "get", status=1).err, files_up_to(room))

    assert f"{READER} was not fetched. The disk is full" in told
    assert len(kept()) == len(ready()) < len(JOBS)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_stopped_keeps_what_was_done_and_the_next_one_tidies_up(box, held_up, blow):
    process = box.start("models", "get")
    assert held_up.reached.wait(90)
    process.send_signal(blow)

    assert process.wait() == (130 if blow == signal.SIGINT else -blow) and "Traceback" not in process.stdout.read()
    assert ready() == ["embedder", "reranker"] and (".unfinished" in kept()) == (blow == signal.SIGKILL)
    held_up.go.set()
    loom("models", "get")
    assert ready() == list(JOBS) and len(kept()) == 4


def test_of_two_at_once_one_waits_and_each_file_is_downloaded_once(box, held_up):
    first = box.start("models", "get")
    assert held_up.reached.wait(90)
    second = box.start("models", "get")
    eventually(lambda: "Waiting" in second.stdout.readline())
    held_up.go.set()

    assert (first.wait(), second.wait(), len(held_up.downloads)) == (0, 0, 1)


def test_a_mirror_gets_no_token_and_learns_nothing_of_the_machine(box, hub, monkeypatch):
    hub.others["tests/reader"] = hub.others[READER]
    monkeypatch.delenv("LOOM_HUGGINGFACE_URL")
    variables = {"HF_ENDPOINT": hub.url, "HF_TOKEN": "hf_dummy", "LOOM_READ_MODEL": "tests/reader", "AI_AGENT": "x"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    box.run("models", "get")

    assert not hub.credentials and all("/resolve/" in path for path in hub.requests)
    assert not any("agent/" in each for each in hub.agents) and not (Path.home() / ".cache/huggingface").exists()


def test_unattended_set_up_downloads_only_with_the_flag_and_a_failure_does_not_fail_it(box, hub):
    assert "loom models get" in loom("setup", "--yes").out and not hub.requests

    del hub.others[READER]
    told = loom_json("setup", "--yes", "--models")

    assert [each["ready"] for each in told["models"]] == [True, True, False, True] and told["leaves"]


@pytest.mark.parametrize(("reply", "fetched"), [("", JOBS), ("no", ())])
def test_set_up_offers_them_with_their_size(box, hub, reply, fetched):
    terminal = on_terminal("setup", "--vault", str(box.root), "--provider", "none", "--extraction", "local")
    terminal.expect_exact("commas []: ")
    terminal.sendline("")
    terminal.expect_exact("Fetch them now [yes]: ")
    assert "MB to download" in terminal.before and not hub.requests
    terminal.sendline(reply)

    assert exit_status(terminal) == 0 and ready() == list(fetched)
