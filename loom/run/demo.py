"""`loom demo`: the real commands, on a copy of a sample vault, with no model and no network."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from loom.core.errors import LoomError
from loom.core.result import Result, bold, dim
from loom.operation.terminal import Terminal
from loom.shipped import shipped
from loom.vault.names import id_in

THOUGHT = "Lent the long ladder to the neighbours until spring."
UNANSWERED = "What is the padlock combination?"
NEXT_STEP = 'Try your own notes: loom --vault PATH --read-only "a question?"'


def demo(terminal: Terminal) -> Result:
    """See the whole loop on a sample vault."""
    folder = Path(tempfile.mkdtemp(prefix="loom-demo-"))
    vault = Path(shutil.copytree(shipped("sample"), folder / "Sample vault", copy_function=shutil.copyfile))
    # The user's own settings stay out, so that their vault and their model are never touched.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("LOOM_", "ANVIL_"))}
    environment |= {f"XDG_{kind}_HOME": str(folder / kind.lower()) for kind in ("CONFIG", "CACHE", "STATE")}
    environment |= {"LOOM_VAULT": str(vault), "LOOM_PROVIDER": "none"}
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
    step("With no model, a question gets the closest passages.", "When was the boiler serviced?")
    step("When nothing matches, Loom says so and files a gap.", UNANSWERED)
    step("The builder invents nothing. It asks you.", "builder")
    waiting = next((vault / "builder-inbox" / "waiting").glob("*.md"))
    step(
        "Your reply becomes a dated source.", "answer", id_in(waiting.name) or "", "The shed padlock opens with 4-1-7."
    )
    step("The builder checks that the question now finds it.", "builder")
    step("Ask again.", UNANSWERED)
    step("Every change is on record.", "changes")
    step("Any of them can be taken back.", "undo")
    ending = f"Open {vault} in Obsidian to see what was written.\n{NEXT_STEP}"
    return Result({"vault": str(vault), "steps": steps}, ending)
