"""One soak. Workers are killed in the first half only, so that the second shows whether their memory grows."""

import random
import time
from collections import Counter, deque

from tests.bench.soak import checks
from tests.bench.soak.effects import files_in
from tests.bench.soak.items import KINDS, plan, prepare
from tests.bench.soak.owner import Owner
from tests.bench.soak.workers import ROLES

TROUBLES = ("chat", "slack", "model", "disk")
TROUBLE_EVERY_SECONDS, LONGEST_TROUBLE_SECONDS = 120, 8
KILL_EVERY_SECONDS = 3
PATIENCE_SECONDS = 150  # with no progress at the end; an item's second back-off is two minutes


class Soak:
    def __init__(self, world, seconds, count, seed):
        self.world, self.workers, self.seconds, self.chance = world, world.workers, seconds, random.Random(seed)
        self.items, self.spells = plan(count, self.chance), self._spells()
        self.owner = Owner(world, random.Random(seed))
        self.unsent = deque((seconds * number / count, mark) for number, mark in enumerate(self.items))
        self.held_back, self.troubles, self.due = [], Counter(), Counter()
        self.started = self.took = 0

    @property
    def now(self):
        return time.monotonic() - self.started

    def run(self):
        prepare(self.owner, self.items)
        for arguments in (["index"], ["telegram", "--poll"]):
            assert not self.workers.command(*arguments).wait(), self.workers.said
        self.started = time.monotonic()
        for role in ROLES:
            self.workers.start(role)
        while self.now < self.seconds / 2:
            self._step()
            if self._is_due("kill", self.chance.uniform(0, 2 * KILL_EVERY_SECONDS)):
                self.workers.kill(self.chance.choice(ROLES))
        for role in ROLES:
            self.workers.kill(role)
        while self.unsent or self.held_back or self.world.down:
            self._step()
        self._wait_for_the_rest()
        self.took = self.now
        return self.seen()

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
        starts = [
            (name, span * each + self.chance.uniform(length, span - length))
            for each in range(rounds)
            for name in TROUBLES
        ]
        return [(name, start, start + length) for name, start in starts]

    def _step(self):
        self._make_trouble()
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
        wanted = {name for name, start, end in self.spells if start <= now < end}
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

    def _wait_for_the_rest(self):
        fewest, since = float("inf"), self.now
        while fewest and self.now - since < PATIENCE_SECONDS:
            self._step()
            if self._is_due("count", 0.5 + len(self.items) / 500):
                seen = self.seen()
                left = sum(1 for _ in checks.lost(seen)) + max(0, seen.missing_receipts) + _open_items(seen)
                fewest, since = (left, self.now) if left < fewest else (fewest, since)


def _open_items(seen):
    """One of these might yet double its effect."""
    folders = ("/todo/", "/working/", "/approved/", "/drop/")
    return sum(
        any(folder in f"/{path}" for folder in folders) and "/." not in path and path not in seen.wrote
        for path in seen.files
    )
