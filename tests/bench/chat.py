"""Chat with no model: the time to a reply, and a backlog under random kills and 5xx answers."""

import os
import random
import shutil
import statistics
import subprocess
import tarfile
import time
from collections import Counter

from tests.support.chat.phone import FAKES, start_fake
from tests.support.sandbox import LOOM, eventually

ROUNDS, BACKLOG = 21, 1000


def measure(data, work):
    for name in FAKES:
        with Network(name, data, work) as network:
            print(f"{name}: {network.latency()}")
    with Network("telegram", data, work) as network:
        print(f"telegram: {network.backlog(random.Random(6))}")


class Network:
    def __init__(self, name, data, work):
        self.fake, self.vault = start_fake(name), work / "chat" / "jzhao"
        self.fake.checks_spec = False
        shutil.rmtree(self.vault.parent, ignore_errors=True)
        with tarfile.open(data / "vaults" / "jzhao.tar.gz") as members:
            members.extractall(self.vault.parent, filter="data")
        self.env = {**os.environ, **self.fake.env, "LOOM_VAULT": str(self.vault), "LOOM_HOME_CHAT": "none"}
        # Each fake numbers its messages anew, and Loom would remember having answered them.
        self.env["XDG_STATE_HOME"] = str(self.vault.parent / "state")
        self.commands = [[name, "--watch"], ["worker", "retrieve", "--watch"]]

    def __enter__(self):
        for command in (["index"], [self.fake.name, "--poll"]):
            subprocess.run([*LOOM, *command], env=self.env, capture_output=True, check=True)
        self.processes = list(map(self._start, self.commands))
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        self.fake.close()

    def latency(self):
        seconds, pauses = {"thought": [], "question": []}, random.Random(1)
        for number in range(ROUNDS):
            kind = "question" if number % 2 else "thought"
            time.sleep(1 + pauses.random())  # so that the message falls anywhere between two polls
            start = time.time()
            self.fake.say("What is a CRDT?" if kind == "question" else f"Thought {number}")
            eventually(lambda count=number: len(self.fake.sent) > count)
            seconds[kind] += [self.fake.sent[-1].at - start] * bool(number)
        medians = {**seconds, "message": seconds["thought"] + seconds["question"]}
        return ", ".join(f"{kind} {statistics.median(each):.2f} s" for kind, each in medians.items())

    def backlog(self, chance):
        self.fake.fault = lambda request: 502 if chance.random() < 0.05 else None
        wanted, start, kills = [f"Backlog thought {number}\n" for number in range(BACKLOG)], time.time(), 0
        for text in wanted:
            self.fake.say(text.strip())
        while len(self.fake.sent) < BACKLOG or any((self.vault / "ops/queues").rglob("*.md")):
            time.sleep(chance.uniform(0.3, 3))
            victim, kills = chance.randrange(2), kills + 1
            self.processes[victim].kill()
            self.processes[victim].wait()
            self.processes[victim] = self._start(self.commands[victim])
            assert time.time() - start < 1200, "the backlog never cleared"
        captured = Counter(file.read_text() for file in (self.vault / "inbox").glob("*.md"))
        once = sum(captured[text] == 1 for text in wanted)
        return (
            f"{once} of {BACKLOG} captured exactly once, {captured.total()} captures, {len(self.fake.sent)} replies, "
            f"{kills} kills, {time.time() - start:.0f} s"
        )

    def _start(self, command):
        return subprocess.Popen([*LOOM, *command], env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
