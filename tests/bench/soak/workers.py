"""Each worker as its own process, from a copy of the source, so that an edit to the checkout changes no run."""

import compileall
import os
import re
import shutil
import subprocess
import threading
import time
from collections import Counter, defaultdict
from pathlib import Path

from tests.support.sandbox import CHECKOUT, LOOM

ROLES = ("retrieve", "builder", "tasks", "loop", "telegram")
WORKS_IN = {
    "retrieve": "ops/queues/[cq]*",
    "builder": "builder-inbox",
    "tasks": "ops/queues/tasks",
    "telegram": "ops/queues/to-*",
}


class Workers:
    def __init__(self, work, env):
        self.source, self.env = work / "source", env
        for name in ("loom", "skills"):
            shutil.copytree(CHECKOUT / name, self.source / name, ignore=shutil.ignore_patterns("__pycache__"))
        compileall.compile_dir(self.source, quiet=1)
        self.running, self.commands, self.said = {}, [], defaultdict(list)
        # A model would title each thought and build each file into the wiki, at a CPU second apiece.
        self.with_model = {"builder"}
        self.kills, self.deaths, self.cpu = Counter(), Counter(), Counter()
        self.kills_at_work = 0
        self.memory = defaultdict(list)  # by role: (time, MB) since its last start

    @property
    def pids(self):
        return [process.pid for process in self.running.values()]

    def start(self, role):
        self.running[role] = self._open(role, "worker", role, "--watch", "--supervised")
        self.memory[role] = []

    def command(self, *arguments):
        self.commands.append(self._open("terminal", *arguments))
        return self.commands[-1]

    def holds_an_item(self, role):
        folders = Path(self.env["LOOM_VAULT"]).glob(f"{WORKS_IN[role]}/working") if role in WORKS_IN else ()
        return any("conflict" not in name for folder in folders for name in os.listdir(folder))

    def kill(self, role):
        self._end(role)
        self.kills_at_work += self.holds_an_item(role)
        self.kills[role] += 1
        self.start(role)

    def look(self):
        """Note each one's memory. One that stopped by itself is a fault, and is started again."""
        for role, process in list(self.running.items()):
            if found := re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                self.memory[role].append((time.monotonic(), int(found[1]) / 1024))
            else:
                self._end(role)
                self.deaths[role] += 1
                self.start(role)

    def close(self):
        for role in list(self.running):
            self._end(role)
        for process in self.commands:
            _stop(process)

    def _end(self, role):
        process = self.running.pop(role)
        ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        self.cpu[role] += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        _stop(process)

    def _open(self, role, *arguments):
        env = self.env | {
            "LOOM_PROVIDER": "claude" if role in self.with_model else "none",
            "PYTHONPATH": str(self.source),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = subprocess.Popen([*LOOM, *arguments], env=env, cwd=self.source, text=True, **pipes)
        threading.Thread(target=_read, args=(process.stdout, self.said[role]), daemon=True).start()
        return process


def _read(stream, lines):
    with stream:
        lines.extend(stream)


def _stop(process):
    process.kill()
    process.wait()
    process.stdin.close()
