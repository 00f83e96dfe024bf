"""What works in a terminal works in a tick under the generated unit, where the home folder is read-only."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from loom.core.settings import user_folder
from loom.core.settings.fields import all_fields
from loom.core.settings.store import save_settings
from loom.features.chat import code_sessions
from loom.net import token_store
from loom.work.proposals import APPROVED, Proposals
from loom.work.tasks import add_task
from tests.support.clock import Clock
from tests.support.fitness import gym as gym
from tests.support.hub import Hub
from tests.support.hub import hub as hub
from tests.support.model import answer, say
from tests.support.sandbox import LOOM, Sandbox
from tests.support.speech import WHISPER_MODEL, needs_speech, spoken
from tests.support.units import Unit, needs_mounts

pytestmark = needs_mounts


@pytest.fixture
def box(cleared_environment, monkeypatch):
    """The vault is in the home folder, as people keep it."""
    sandbox = Sandbox(Path.home() / '100% "my" $notes')
    sandbox.root.mkdir()
    monkeypatch.setenv("LOOM_VAULT", str(sandbox.root))
    return sandbox


def tick_unit(box):
    secrets = (name for name, field in all_fields().items() if field.secret and field.variable in os.environ)
    save_settings({name: os.environ[all_fields()[name].variable] for name in secrets})
    folder = Path.home() / "units"
    box.run("service", "install", "--manager", "systemd", "--dir", folder)
    return Unit(folder / "loom-tick.service")


def test_the_rest_of_home_and_the_settings_are_read_only(box):
    unit = tick_unit(box)
    unit.run("touch", box.root / "Note.md")
    for file in (Path.home() / ".bashrc", user_folder("config") / "settings.json"):
        assert "Read-only file system" in unit.run("touch", file, check=False).stderr


def test_a_sign_in_is_used_and_its_refreshed_token_is_kept(box, gym):
    gym.strava.activity(gym.ago(1), "Along the canal")
    lapsed = token_store.read("strava") | {"expires_at": 1}
    token_store.save("strava", lapsed)
    add_task(box.vault(), "fitness-sync", "Sync", {"reply_to": "terminal"})

    tick_unit(box).start()

    assert "Along the canal" in box.read(gym.month(gym.ago(1)))
    assert {token_store.read("strava")["refresh_token"]} == gym.strava.refresh_tokens != {lapsed["refresh_token"]}


def test_a_model_answers_though_claude_code_has_never_run_here(box, model):
    box.write("Boiler.md", "The boiler is serviced every May.")
    model.script(answer("The boiler is serviced every May.", "Boiler.md", "The boiler is serviced every May."))
    add_task(box.vault(), "prompt", "When is the boiler serviced?", {"reply_to": "terminal"})

    tick_unit(box).start()

    assert "every May" in Clock(box).sent("terminal")[-1]


def test_it_starts_after_the_cache_and_the_state_were_deleted(box):
    unit = tick_unit(box)
    for folder in (user_folder("cache"), user_folder("state"), token_store.tokens_folder()):
        shutil.rmtree(folder)

    unit.start()

    assert (box.root / "Loom.md").exists() and user_folder("state").stat().st_mode & 0o777 == 0o700


def test_folders_that_are_linked_into_the_vault_can_be_written(box):
    links = {"Private": "secret", "Work/Shared": "shared", "Work/Shared/Deeper": "deeper", ".trash": "bin"}
    for link, target in (links | {".obsidian": "dotfiles", "Up": "."}).items():
        (Path.home() / target).mkdir(exist_ok=True)
        (box.root / link).parent.mkdir(exist_ok=True)
        (box.root / link).symlink_to(Path.home() / target)
    (Path.home() / "log.jsonl").touch()
    (box.root / "events.jsonl").symlink_to(Path.home() / "log.jsonl")
    unit = tick_unit(box)

    unit.run("touch", box.root / "events.jsonl", *(box.root / link / "Note.md" for link in links))
    for link in (".obsidian", "Up"):
        assert unit.run("touch", box.root / link / "Note.md", check=False).returncode


def test_a_code_session_works_in_its_project_with_the_shells_programs(box, model, monkeypatch):
    for folder in ("project", "bin"):
        (Path.home() / folder).mkdir()
    (program := Path.home() / "bin/build").write_text("#!/bin/sh\nmkdir ~/.build-cache && echo built > out.txt\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("LOOM_CODE_SESSIONS", "1")
    monkeypatch.setenv("LOOM_CODE_DIR", str(Path.home() / "project"))
    model.script({"type": "tool_use", "name": "Bash", "input": {"command": "build"}}, say("Built."))
    item = code_sessions.propose(box.vault(), "Build it", "terminal", "message 1")
    Proposals(box.vault()).put_in(item.id, APPROVED)

    tick_unit(box).start()

    assert (Path.home() / "project/out.txt").read_text() == "built\n"
    assert Unit(Path.home() / "units/loom-builder.service").words("ProtectHome") == ["read-only"]


@needs_speech
def test_a_first_recording_downloads_its_model(box, monkeypatch):
    hub = Hub("tests/whisper", Path(WHISPER_MODEL))
    monkeypatch.setenv("LOOM_HUGGINGFACE_URL", hub.url)
    monkeypatch.setenv("LOOM_WHISPER_MODEL", hub.name)
    (Path.home() / ".cache/huggingface").mkdir(parents=True)
    (Path.home() / ".cache/huggingface/token").write_text("hf_for-hugging-face-alone")
    unit = tick_unit(box)
    unit.start()
    box.write("drop/Voice.ogg", spoken("Remember to water the tomatoes in the garden on Friday morning."))

    unit.start()
    hub.close()

    assert "Friday" in box.json("search", "tomatoes")["hits"][0]["snippet"]
    assert hub.requests and not hub.credentials


def test_a_worker_can_load_the_models(box, hub):
    box.run("models", "get")

    ran = tick_unit(box).run(*LOOM, "--vault", box.root, "doctor", check=False)

    assert ran.stdout.count("MB on disk") == 4


def test_the_downloaders_second_cache_can_be_written(box):
    make_it = "import os, huggingface_hub.constants as hub; os.makedirs(hub.HF_XET_CACHE); print(hub.HF_XET_CACHE)"
    assert Path(tick_unit(box).run(sys.executable, "-c", make_it).stdout.strip()).is_dir()
