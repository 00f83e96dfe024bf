"""The workers in this process, on a clock that the test moves."""

import os
from datetime import datetime, timedelta

from loom.work import transcripts
from loom.work.steps import steps_for
from loom.work.worker import Worker


class Clock:
    def __init__(self, box, start=None):
        self.box, self.now = box, (datetime.fromisoformat(start) if start else datetime.now()).astimezone()

    @property
    def vault(self):
        return self.box.vault(now=lambda: self.now.astimezone())

    def tick(self, *roles, **later):
        self.now += timedelta(**later)
        vault = self.vault
        worker = Worker(vault, steps_for(vault, *roles), quiet=0)
        worker.drain()
        return worker

    def save(self, path, content):
        """As the owner would, at this clock's time."""
        os.utime(self.box.write(path, content), (self.now.timestamp(),) * 2)

    def edit(self, path, old, new):
        assert old in self.box.read(path)
        self.save(path, self.box.read(path).replace(old, new, 1))

    def sent(self, to="vault"):
        return [message.text for message in transcripts.messages(self.vault, to)]
