"""A vault in a temporary folder, and `loom` as it is typed."""

import json
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import pytest

from loom.core.settings import load_settings
from loom.vault.vault import Vault

CHECKOUT = Path(__file__).parents[2]
SHARED_DATA = CHECKOUT.parent / "shared" / "data"
LOOM = [sys.executable, "-m", "loom"]
BOOKKEEPING = ("ops/", "builder-inbox/", "events.jsonl", "Loom.md")


class Sandbox:
    def __init__(self, root):
        self.root = root
        self._started = []

    def write(self, path, content, *, settled=True):
        """Save a file as the owner would. A settled one looks a minute old, so that no worker waits for it."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        if settled:
            os.utime(file, (time.time() - 60,) * 2)
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def notes_in(self, folder):
        return sorted(file.relative_to(self.root).as_posix() for file in (self.root / folder).rglob("*.md"))

    def snapshot(self, *, bookkeeping=True):
        found = {file.relative_to(self.root).as_posix(): file for file in self.root.rglob("*") if file.is_file()}
        return {
            path: file.read_bytes() for path, file in found.items() if bookkeeping or not path.startswith(BOOKKEEPING)
        }

    def events(self, type=""):
        log = self.root / "events.jsonl"
        found = [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []
        return [event for event in found if event["type"].startswith(type)]

    def unpack(self, name):
        """Fill the vault with one of the real ones, or skip the test where they are absent."""
        archive = SHARED_DATA / "vaults" / f"{name}.tar.gz"
        if not archive.exists():
            pytest.skip("the real vaults are not here")
        with tarfile.open(archive) as members:
            members.extractall(self.root.parent, filter="data")
        (self.root.parent / name).replace(self.root)

    def vault(self, **options):
        return Vault(load_settings(), **options)

    def settle_names(self):
        """Loom's first write. A folder of one of its names that is there before it may be judged the owner's."""
        self.vault().require_writable()

    def run(self, *arguments, input=b"", status=0):
        ran = subprocess.run([*LOOM, *arguments], input=input, capture_output=True, cwd=self.root.parent, timeout=240)
        ran.stdout, ran.stderr = ran.stdout.decode(), ran.stderr.decode()
        assert status in (None, ran.returncode), ran.stdout + ran.stderr
        return ran

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def tool(self, name, /, *, status=0, **arguments):
        return self.json("tool", name, json.dumps(arguments), status=status)

    def start(self, *arguments, command=LOOM):
        """A process that is killed when the test ends."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._started.append(subprocess.Popen([*command, *arguments], cwd=self.root.parent, text=True, **pipes))
        return self._started[-1]

    def close(self):
        for process in self._started:
            process.kill()
            process.wait()
            process.stdout.close()


def eventually(check, seconds=90):
    """Wait for another process. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result
