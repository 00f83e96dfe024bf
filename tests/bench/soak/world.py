"""All that is around Loom: the vault, the fake services, the scripted model and the workers."""

import os
import re
import tarfile
from contextlib import ExitStack, closing

from loom.core.settings import load_settings
from loom.vault.vault import Vault
from tests.bench.soak.disk import disk_at
from tests.bench.soak.workers import Workers
from tests.support.chat.telegram import FakeTelegram
from tests.support.model import HttpError, ScriptedModel, answer, call, gap
from tests.support.platforms.slack import FakeSlack

MARK = re.compile(r"zq\d{6}", re.IGNORECASE)  # each item has its own, by which its effects are found
PRIVATE_WORD, MODEL_KEY = "xylophagous", "dummy-model-key-for-the-soak"
SETTINGS = {
    "LOOM_LOOP": "1",
    "LOOM_LOOP_INTERVAL": "60",
    "LOOM_LOOP_MAX_CARDS": "100000",
    "LOOM_EMBED": "off",
    "LOOM_SETTLE_SECONDS": "0.5",
    "LOOM_DAILY_BUDGET": "1000",
    "LOOM_CHAT_QUIET_HOURS": "none",
    "LOOM_CHAT_DAILY_CAP": "100000",
    "LOOM_ANTHROPIC_KEY": MODEL_KEY,
}


class World(ExitStack):
    """It replaces this process's environment, so that nothing here can reach the developer's own settings."""

    def __init__(self, work, *, archive=None, may_mount=False):
        super().__init__()
        with ExitStack() as stack:
            self.disk = stack.enter_context(closing(disk_at(work / "disk", may_mount=may_mount)))
            self.chat, self.slack, self.model = (
                stack.enter_context(closing(fake())) for fake in (FakeTelegram, FakeSlack, ScriptedModel)
            )
            self.root, self.down = work / "disk" / "vault", set()
            self._make_folders(work, archive)
            self._connect(work)
            self.workers = stack.enter_context(closing(Workers(work, dict(os.environ))))
            self.push(stack.pop_all())
        self.vault = Vault(load_settings())
        self.secrets = {"chat": self.chat.secret, "slack": self.slack.secret, "model": MODEL_KEY}

    def requests(self):
        """As (service, what was said, how it signed in)."""
        for name, fake in (("chat", self.chat), ("slack", self.slack)):
            for each in fake.requests:
                yield name, f"{each.query} {each.body.decode(errors='replace')}", f"{each.path} {each.headers}"
        yield from (("model", each.text, str(each.headers)) for each in self.model.requests)

    def _make_folders(self, work, archive):
        if archive:
            with tarfile.open(archive) as members:
                members.extractall(work / "disk" / "unpacked", filter="data")
            (top,) = (work / "disk" / "unpacked").iterdir()
            top.replace(self.root)
        for folder in (self.root, work / "disk" / "home", work / "tmp"):
            folder.mkdir(exist_ok=True)

    def _connect(self, work):
        self.chat.checks_spec = False
        self.chat.fault = lambda request: 502 if "chat" in self.down else None
        self.slack.fault = lambda request: 503 if "slack" in self.down else None
        self.model.respond = self._respond
        kept = {name: os.environ[name] for name in ("PATH", "PYTEST_CURRENT_TEST") if name in os.environ}
        places = {"HOME": work / "disk" / "home", "TMPDIR": work / "tmp", "LOOM_VAULT": self.root}
        self.callback(os.environ.update, dict(os.environ))
        self.callback(os.environ.clear)
        os.environ.clear()
        os.environ.update(kept | SETTINGS | self.chat.env | self.slack.env)
        os.environ.update({name: str(place) for name, place in places.items()})
        os.environ.update(LANG="C.UTF-8", TZ="UTC", LOOM_ANTHROPIC_URL=self.model.url)

    def _respond(self, request):
        """A nosy model: it looks for the private notes and the secrets first. It answers once the owner has."""
        if "model" in self.down:
            return HttpError(529, "overloaded_error")
        if not request.results:
            return [call("search", query="key locker token"), call("read", path="Keys/Diary.md")]
        if request.skill == "chat":
            mark = max(re.findall(rf"Where is the key ({MARK.pattern})", request.prompt))
            return answer(place_of(mark), f"Keys/Key {mark}.md", place_of(mark))
        # The passages hold the earlier questions too.
        field = "text" if request.skill == "builder" else "question"
        question, mark = re.search(rf'"{field}": ?"(Who tuned piano ({MARK.pattern})\?)', request.prompt).groups()
        if request.skill == "builder":
            return call("ask_owner", id="", diagnosis="No note has it.", question=question)
        for file in self.root.glob(f"inbox/*piano {mark}.md"):
            return answer(reply_about(mark), f"inbox/{file.name}", reply_about(mark))
        return gap()


def place_of(mark):
    return f"The key {mark} is in the locker."


def reply_about(mark):
    return f"Okonkwo tuned piano {mark} in March."
