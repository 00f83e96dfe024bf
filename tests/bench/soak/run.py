"""One soak. Workers are killed in the first half only, so that the second shows whether their memory grows."""

import random
import time
from collections import Counter, deque
from dataclasses import replace

from tests.bench.soak import checks
from tests.bench.soak.effects import files_in
from tests.bench.soak.items import KINDS, plan, prepare
from tests.bench.soak.owner import Owner
from tests.bench.soak.workers import ROLES
from tests.support.sandbox import eventually

TROUBLES = ("chat", "slack", "model", "disk")
TROUBLE_EVERY_SECONDS, LONGEST_TROUBLE_SECONDS = 120, 8
KILL_EVERY_SECONDS = 3
LONGEST_AIM_SECONDS = 1  # for which a kill waits until its worker holds an item
PATIENCE_SECONDS = 150  # with no progress at the end; an item's second back-off is two minutes


class Soak:
    def __init__(self, world, seconds, count, seed):
        self.world, self.workers, self.seconds, self.chance = world, world.workers, seconds, random.Random(seed)
        (self.items, self.for_model), self.spells = plan(count, self.chance), self._spells()
        self.owner = Owner(world, random.Random(seed))
        marks = [mark for mark in self.items if mark not in self.for_model]
        self.unsent = deque((seconds * number / len(marks), mark) for number, mark in enumerate(marks))
        self.held_back, self.troubles, self.due = [], Counter(), Counter()
        self.ends, self.victims = {}, {}  # until when a trouble lasts, and a kill waits
        self.started = self.took = 0

    @property
    def now(self):
        return time.monotonic() - self.started

    def run(self):
        prepare(self.owner, self.items)
        for arguments in (["index"], ["telegram", "--poll"]):
            assert not self.workers.command(*arguments).wait(), self.workers.said
        for role in ROLES:
            self.workers.start(role)
        eventually(lambda: all((self.world.vault.state_folder / "ticks" / role).exists() for role in ROLES), 300)
        self.started = time.monotonic()
        while self.now < self.seconds / 2:
            self._step()
            if self._is_due("kill", self.chance.uniform(0, 2 * KILL_EVERY_SECONDS)):
                self.victims.setdefault(self.chance.choice(ROLES), self.now + LONGEST_AIM_SECONDS)
        self.victims = dict.fromkeys(ROLES, self.now + LONGEST_AIM_SECONDS)
        while self.unsent or self.held_back or self.spells or self.world.down or self.victims:
            self._step()
        self._wait_for({mark: kind for mark, kind in self.items.items() if mark not in self.for_model})
        self.took, memory = self.now, dict(self.workers.memory)
        if self.for_model:
            self.workers.with_model.add("retrieve")
            self.workers.kill("retrieve")
            self.held_back = list(self.for_model)
            self._wait_for(self.items)
        return replace(self.seen(), memory=memory)

    def seen(self):
        world, workers = self.world, self.workers
        return checks.Seen(
            items=self.items,
            files=files_in(world.root),
            wrote=self.owner.wrote,
            messages=world.chat.texts(),
            posts=[post["text"] for post in world.slack.posted],
            requests=list(world.requests()),
            secrets=world.secrets,
            output=workers.said,
            memory=workers.memory,
            deaths=workers.deaths,
            cut_off_sends=workers.kills["telegram"] + self.troubles["disk"],
        )

    def _spells(self):
        """When each trouble comes. Loom waits a minute for a model that was down, so a short run has them early."""
        rounds = max(1, int(self.seconds // TROUBLE_EVERY_SECONDS))
        length = min(LONGEST_TROUBLE_SECONDS, self.seconds / 8)
        span = (self.seconds - 60 if rounds > 1 else self.seconds / 2) / rounds
        starts = {
            span * each + self.chance.uniform(length, span - length): name
            for each in range(rounds)
            for name in TROUBLES
        }
        return deque((start, name, length) for start, name in sorted(starts.items()))

    def _step(self):
        self._make_trouble()
        for role, latest in list(self.victims.items()):
            if self.now > latest or self.workers.holds_an_item(role):
                del self.victims[role]
                self.workers.kill(role)
        is_full = "disk" in self.world.down  # the owner's editor could save nothing either
        while self.unsent and self.unsent[0][0] <= self.now:
            self.held_back.append(self.unsent.popleft()[1])
        marks, self.held_back = self.held_back, []
        for mark in marks:
            kind = KINDS[self.items[mark]]
            if is_full and not kind.by_chat:
                self.held_back.append(mark)
            else:
                kind.send(self.world, self.owner, mark)
        if self._is_due("look", 0.5):
            self.workers.look()
        if not is_full:
            self._be_the_owner()
        time.sleep(0.03)

    def _be_the_owner(self):
        if self._is_due("tick", 1):
            self.owner.do_what_waits()
        if self.unsent and self._is_due("type", 0.3):
            self.owner.type()
        if self.unsent and self._is_due("copy", min(1, self.seconds / 60)):
            self.owner.copy_as_conflict()

    def _make_trouble(self):
        down, now = self.world.down, self.now
        while self.spells and self.spells[0][0] <= now:
            _, name, length = self.spells.popleft()
            self.ends[name] = now + length
        wanted = {name for name, end in self.ends.items() if now < end}
        if "disk" in wanted:
            self.world.disk.fill(self.workers.pids)
        elif "disk" in down:
            self.world.disk.free(self.workers.pids)
        self.troubles.update(wanted - down)
        self.world.down = wanted

    def _is_due(self, name, pause):
        if is_due := self.now >= self.due[name]:
            self.due[name] = self.now + pause
        return is_due

    def _wait_for(self, items):
        fewest, since = float("inf"), self.now
        while fewest and self.now - since < PATIENCE_SECONDS:
            self._step()
            if self._is_due("count", 0.5 + len(self.items) / 500):
                seen = replace(self.seen(), items=items)
                left = sum(1 for _ in checks.lost(seen)) + max(0, seen.missing_receipts) + _open_items(seen)
                fewest, since = (left, self.now) if left < fewest else (fewest, since)


def _open_items(seen):
    """One of these might yet double its effect. A title waits for a model, which the tasks worker never has."""
    folders = ("/todo/", "/working/", "/approved/", "/drop/")
    return sum(
        any(folder in f"/{path}" for folder in folders)
        for path in seen.files.keys() - seen.wrote.keys()
        if "/." not in path and "/Title and link" not in path
    )
