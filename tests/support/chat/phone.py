"""The owner's phone, with Loom behind a fake service and its workers in this process."""

from importlib import import_module

from loom.features.chat.echoes import MARK
from tests.support.clock import Clock
from tests.support.command_line import loom_json

FAKES = {"telegram": "FakeTelegram", "whatsapp": "FakeWhatsApp", "imessage": "FakeIMessage", "discord": "FakeDiscord"}


def start_fake(name):
    return getattr(import_module(f"tests.support.chat.{name}"), FAKES[name])()


class Phone:
    def __init__(self, box, fake):
        self.box, self.fake, self._read = box, fake, 0
        self.address = f"{fake.name}:{fake.owner_chat}"

    def poll(self):
        return loom_json(self.fake.name, "--poll")

    def replies(self, *roles, **later):
        """What is new on the phone once Loom has polled and done all that is due, by then or that much later."""
        self.poll()
        Clock(self.box).tick(*roles, **later)
        fresh, self._read = self.fake.sent[self._read :], len(self.fake.sent)
        return [sent.text.removeprefix(MARK) for sent in fresh if not sent.file]

    def send(self, text="", **options):
        """Loom's one reply."""
        self.fake.say(text, **options)
        (reply,) = self.replies()
        return reply

    def captures(self):
        return [self.box.read(path) for path in self.box.notes_in("inbox")]
