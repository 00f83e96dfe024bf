"""An adapter and its cursor, polled as the listener polls them."""

import json

from loom.core.settings import load_settings


class Polling:
    def __init__(self, adapter, fake, monkeypatch, **env):
        for name, value in (fake.env | env).items():
            monkeypatch.setenv(name, value)
        self.fake, self.channel, self.cursor = fake, adapter(load_settings()), {}

    def news(self):
        """What is admitted, once the cursor has come to rest."""
        found, before = [], None
        while before != self.cursor:
            before, batch = self.cursor, self.channel.poll(self.cursor, wait=False)
            found, self.cursor = [*found, *batch.messages], json.loads(json.dumps(batch.cursor))
        return [message for message in found if self.channel.admits(message)]

    def texts(self):
        return [message.text for message in self.news()]

    def close(self):
        self.channel.service.close()
        self.fake.close()
        assert not self.fake.violations
