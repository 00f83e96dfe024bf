"""The same yes, given at each door, has the same result. It lives here for the web server's fixture."""

import pexpect
import pytest

from loom.changes import record as records
from loom.changes.record import Change
from loom.features.loop.cards import Cards
from loom.vault.edit import Edit
from loom.work.proposals import Proposals
from loom.work.tasks import task_queue
from tests.support.cards import file_card
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, on_terminal
from tests.support.platforms.serving import serving
from tests.support.platforms.slack import FakeSlack

PROMPT_IS_READY = "\x1b[?2004h"
MAY, JUNE = "Serviced in May.\n", "Serviced in June.\n"


class Doors:
    """Each shows a proposal, and then says yes to it. Only the notes get a worker that carries it out."""

    def __init__(self, box, api, phone):
        self.box, self.api, self.phone = box, api, phone

    def shell(self, id):
        loom("diff", id)
        loom("approve", id)

    def repl(self, id):
        with on_terminal() as terminal:
            terminal.expect_exact(PROMPT_IS_READY)
            terminal.send(f"/diff {id}\r/approve {id}\r/exit\r")
            terminal.expect(pexpect.EOF)  # a prompt would prove nothing, since it can be drawn twice

    def chat(self, id):
        for text in (f"/show {id}", f"yes {id}"):
            self.phone.fake.say(text)
            self.phone.replies("retrieve", "telegram")

    def http(self, id):
        self.api.ok("POST", f"/api/approve/{id}", json={"seal": self.api.ok("GET", f"/api/decision/{id}")["seal"]})

    def ticked_box(self, id):
        path = self._path(id)
        self.box.write(path, self.box.read(path).replace("- [ ] Approve", "- [x] Approve"))
        Clock(self.box).tick("builder", "tasks")

    def moved_note(self, id):
        path = self._path(id)
        (self.box.root / "ops/proposals/approved").mkdir(exist_ok=True)
        (self.box.root / path).rename(self.box.root / path.replace("/pending/", "/approved/"))
        Clock(self.box).tick("builder", "tasks")

    def _path(self, id):
        return Proposals(self.box.vault()).queue.find(id).path


@pytest.fixture
def doors(box, api, phone):
    return Doors(box, api, phone)


def an_edit(box, name):
    box.write(f"{name}.md", MAY)
    edit = Edit(f"{name}.md", MAY.encode(), JUNE.encode())
    return Proposals(box.vault()).file(Change("builder", "Correct the month", [edit])).id


def an_action(box, name):
    return loom_json("send", "slack:C0GENERAL", "Hello")["id"]


def a_card(box, name):
    card = file_card(box, "slack_reply", thread=name, channel="C0GENERAL", is_dm=True, thread_ts="")
    return Cards(box.vault()).run(card.id, text="Hello").id


@pytest.mark.parametrize(
    ("propose", "expected"),
    [
        (an_edit, {"note": JUNE, "posted": [], "changes": 1}),
        (an_action, {"note": None, "posted": [("C0GENERAL", "Hello")], "changes": 0}),
        (a_card, {"note": None, "posted": [("C0GENERAL", "Hello")], "changes": 1}),  # the change is its insight
    ],
)
def test_a_yes_does_the_same_at_every_door(box, doors, monkeypatch, propose, expected):
    def changes():
        return len(list(records.newest_first(box.vault())))

    happened, names = {}, ("shell", "repl", "chat", "http", "ticked_box", "moved_note")
    with serving(FakeSlack(), monkeypatch) as slack:
        for name in names:
            id, posted_before, changes_before = propose(box, name), len(slack.posted), changes()
            getattr(doors, name)(id)
            tasks = task_queue(box.vault())
            happened[name] = {
                "status": loom_json("diff", id)["status"],
                "tasks_left": [task.title for task in tasks.items(*tasks.open_states, "failed")],
                "note": box.read(f"{name}.md") if (box.root / f"{name}.md").exists() else None,
                "posted": [(each["channel"], each["text"]) for each in slack.posted[posted_before:]],
                "changes": changes() - changes_before,
            }
            assert "done already" in loom("approve", id, status=1).err
        Clock(box).tick("builder", "tasks")

        assert happened == {name: {"status": "done", "tasks_left": [], **expected} for name in names}
        assert len(slack.posted) == len(names) * len(expected["posted"])
