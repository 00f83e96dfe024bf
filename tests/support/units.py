"""Run a generated systemd unit's commands as systemd would: in its environment, and under its mounts."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

UNSHARE = ["unshare", "--map-root-user", "--mount"]
ALWAYS_WRITABLE = ("/dev", "/proc", "/sys")


def _can_mount():
    trial = [*UNSHARE, "mount", "-o", "remount,bind,ro", "/"]
    return bool(shutil.which("unshare")) and not subprocess.run(trial, capture_output=True).returncode


needs_mounts = pytest.mark.skipif(not _can_mount(), reason="no mount namespace can be made here")


class Unit:
    def __init__(self, file):
        self._lines = [line.partition("=") for line in file.read_text().splitlines()]

    def words(self, key):
        values = [value.replace("%%", "%") for name, _, value in self._lines if name == key]
        return [word for value in values for word in shlex.split(value)]

    def start(self):
        if before := self._command("ExecStartPre"):
            assert before[0].startswith("-+")  # it runs outside the mounts
            subprocess.run([before[0].lstrip("-+"), *before[1:]], check=True)
        return self.run(*self._command("ExecStart"))

    def run(self, *command, check=True):
        environment = {"HOME": os.environ["HOME"], "LANG": "C.UTF-8", "PATH": os.defpath}
        environment |= dict(word.split("=", 1) for word in self.words("Environment"))
        script = "\n".join(["set -e", *self._mounts(), 'cd; exec "$@"'])
        ran = subprocess.run(
            [*UNSHARE, "sh", "-c", script, "unit", *command], env=environment, capture_output=True, text=True
        )
        assert not (check and ran.returncode), ran.stdout + ran.stderr
        return ran

    def _command(self, key):
        return [word.replace("$$", "$") for word in self.words(key)]

    def _mounts(self):
        assert self.words("PrivateTmp") != ["yes"], "a private /tmp would hide the test's own folder"
        modes = {}
        if self.words("ProtectSystem") == ["strict"]:
            mounted = (Path(line.split()[4]) for line in Path("/proc/self/mountinfo").read_text().splitlines())
            for path in mounted:
                if not any(map(path.is_relative_to, ALWAYS_WRITABLE)):
                    yield f"mount -o remount,bind,ro {shlex.quote(str(path))} 2>/dev/null || true"
        if self.words("ProtectHome") == ["read-only"]:
            modes[Path.home()] = "ro"
        for word in self.words("ReadWritePaths"):
            if not word.startswith("-") or os.path.exists(word[1:]):
                modes[Path(word.removeprefix("-")).resolve()] = "rw"
        for path, mode in sorted(modes.items()):
            quoted = shlex.quote(str(path))
            yield f"mount --rbind {quoted} {quoted}; mount -o remount,bind,{mode} {quoted}"
