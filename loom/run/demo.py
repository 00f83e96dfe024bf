"""`loom demo`: the real commands, on a copy of a sample vault, with no language model and no network."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from loom.core.errors import LoomError, ModelUnavailable
from loom.core.result import Result, bold, dim
from loom.ondevice.catalogue import (
    DEFAULTS,
    EMBEDDER,
    ENGLISH_EMBEDDER,
    MULTILINGUAL_EMBEDDER,
    READER,
    RERANKER,
    SETTING,
    folder_of,
    is_fetched,
)
from loom.ondevice.models import load
from loom.operation.terminal import Terminal
from loom.shipped import shipped
from loom.vault.names import id_in

THOUGHT = "Lent the long ladder to the neighbours until spring."
ANSWERED = "When was the boiler serviced?"
LETTER, LETTER_TEXT = "Home/Council letter.txt", "From April, garden waste is collected on Thursdays.\n"
IN_THE_LETTER = "When is garden waste collected?"
UNANSWERED = "What is the padlock combination?"
WITH_MODELS = "After `loom models get`, it shows answers and proofs too."
NEXT_STEP = 'Try your own notes: loom --vault PATH --read-only "a question?"'


def demo(terminal: Terminal) -> Result:
    """See the whole loop on a sample vault."""
    folder = Path(tempfile.mkdtemp(prefix="loom-demo-"))
    vault = Path(shutil.copytree(shipped("sample"), folder / "Sample vault", copy_function=shutil.copyfile))
    # The user's own settings stay out, so that their vault and their model are never touched.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("LOOM_", "ANVIL_"))}
    environment |= {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("CONFIG", "CACHE", "STATE")}
    environment |= {"LOOM_VAULT": str(vault), "LOOM_PROVIDER": "none"}
    environment |= (models := _lend_models(folder / "cache" / "loom" / "models"))
    steps = []

    def step(about: str, *arguments: str) -> None:
        command = [sys.executable, "-m", "loom", *arguments]
        ran = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True, check=False)
        if ran.returncode:
            raise LoomError(f"The demo stopped at `loom {shlex.join(arguments)}`: {ran.stderr.strip()}")
        steps.append({"command": ["loom", *arguments], "output": ran.stdout})
        if not terminal.as_json:
            terminal.say(f"{dim(f'# {about}')}\n{bold(f'$ loom {shlex.join(arguments)}')}\n{ran.stdout}")

    step("A thought is saved word for word.", THOUGHT)
    if models:
        step("The models on this machine read the notes.", "index", "--embed")
        step("A question gets the sentence that answers it.", ANSWERED)
        (vault / LETTER).write_text(LETTER_TEXT)
        step("When the notes lack the answer, Loom says so and files a gap.", IN_THE_LETTER)
        step("The builder reads an attachment, and the reader proves that it answers.", "builder")
        step("Ask again.", IN_THE_LETTER)
    else:
        step("With no model, a question gets the closest passages.", ANSWERED)
    step("When nothing matches, Loom says so and files a gap.", UNANSWERED)
    step("The builder invents nothing. It asks you.", "builder")
    waiting = next((vault / "builder-inbox" / "waiting").glob("*.md"))
    step(
        "Your reply becomes a dated source.", "answer", id_in(waiting.name) or "", "The shed padlock opens with 4-1-7."
    )
    check = "The reader proves that it answers." if models else "The builder checks that the question now finds it."
    step(check, "builder")
    step("Ask again.", UNANSWERED)
    step("Every change is on record.", "changes")
    step("Any of them can be taken back.", "undo")
    ending = f"Open {vault} in Obsidian to see what was written.\n{NEXT_STEP}"
    return Result({"vault": str(vault), "steps": steps}, ending if models else f"{ending}\n{WITH_MODELS}")


def _lend_models(folder: Path) -> dict[str, str]:
    """Link the owner's models into the demo's own cache, and give the settings that name them.

    It gives none unless all that the demo needs are whole, since it must download nothing.
    """
    embedder = ENGLISH_EMBEDDER if is_fetched(ENGLISH_EMBEDDER.name) else MULTILINGUAL_EMBEDDER
    names = {EMBEDDER: embedder.name, RERANKER: DEFAULTS[RERANKER].name, READER: DEFAULTS[READER].name}
    try:
        for job, name in names.items():
            load(job, name)
    except ModelUnavailable:
        return {}
    folder.mkdir(parents=True)
    for own in map(folder_of, names.values()):
        (folder / own.name).symlink_to(own)
    return {f"LOOM_{SETTING[job].upper()}": name for job, name in names.items()}
