import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

import loom
from tests.support.model import answer

QUOTE = "The boiler was serviced in May."


@pytest.fixture(autouse=True)
def notes(box):
    box.write("Boiler.md", f"# Service\n{QUOTE}\n")
    box.write("Private/Boiler bill.md", "The boiler cost too much.\n")


def test_search_retrieve_capture_and_complain(box):
    with loom.open_vault(box.root) as vault:
        [hit] = vault.search("boiler")
        assert (hit.path, hit.heading, hit.line) == ("Boiler.md", "Service", 2) and QUOTE in hit.snippet
        assert len(vault.search("boiler", private=True)) == 2
        assert [cited.quote for cited in vault.retrieve("When was it serviced?").citations] == [QUOTE]

        saved = vault.capture("Bleed the radiators")
        assert [hit.path for hit in vault.search("radiators", limit=1)] == [saved.path]
        assert vault.retrieve("Padlock combination?").complaint == vault.complain("Padlock combination?").id


def test_an_open_vault_follows_edits_and_notes_that_become_private(box):
    with loom.open_vault() as vault:
        assert not vault.search("June")
        box.write("Boiler.md", "Serviced in June.\n", settled=False)
        assert [hit.path for hit in vault.search("June")] == ["Boiler.md"]
        box.write("Boiler.md", "---\nloom: private\n---\nServiced in June.\n", settled=False)
        assert not vault.search("June")


def test_read_only_writes_nothing(box):
    before = box.snapshot()

    with loom.open_vault(box.root, read_only=True) as vault:
        assert vault.retrieve("Padlock combination?").status == "gap"
        for write in (vault.capture, vault.complain):
            with pytest.raises(loom.LoomError, match="read-only"):
                write("Some words")

    assert box.snapshot() == before


def test_a_missing_vault_is_a_loom_error(tmp_path):
    with pytest.raises(loom.LoomError, match="no vault folder"):
        loom.open_vault(tmp_path / "missing")


def test_a_model_answers_from_inside_an_event_loop_as_in_a_notebook(model):
    model.script(answer("In May.", "Boiler.md", QUOTE))

    async def ask():
        with loom.open_vault() as vault:
            return vault.retrieve("When was the boiler serviced?")

    assert asyncio.run(ask())[:2] == ("answered", "In May.")


def test_importing_loom_prints_and_writes_nothing():
    ran = subprocess.run([sys.executable, "-c", "from loom import *"], capture_output=True, check=True)

    assert (ran.stdout, ran.stderr, list(Path.home().iterdir())) == (b"", b"", [])
