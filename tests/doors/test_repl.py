import threading

import pytest

from loom.core.settings import user_folder
from loom.operation.request import TERMINAL
from loom.work import outbox
from tests.support.command_line import exit_status, on_terminal
from tests.support.model import answer
from tests.support.sandbox import eventually

QUOTE = "The boiler was serviced in May."
PROMPT_IS_READY = "\x1b[?2004h"  # it turns bracketed paste on
UP, TAB = "\x1b[A", "\t"


class Terminal:
    def __init__(self):
        self.child = on_terminal()
        self.see(PROMPT_IS_READY)

    def see(self, text):
        self.child.expect_exact(text)
        return self.child.before

    def enter(self, line):
        """Everything that is shown until the next prompt."""
        self.child.send(f"{line}\r")
        return self.see(PROMPT_IS_READY)


@pytest.fixture
def start(box):
    box.write("Home/Boiler room.md", f"# Service\n{QUOTE}\n")
    started = []
    yield lambda: started.append(Terminal()) or started[-1]
    for terminal in started:
        terminal.child.close(force=True)


def test_thoughts_questions_and_commands(box, start):
    repl = start()

    assert "Captured in" in repl.enter("Buy oat milk")
    assert "Undid" in repl.enter("/undo")
    assert "no question yet" in repl.enter("/gap")
    link = "\x1b]8;;obsidian://open?vault=My%20vault&file=Home%2FBoiler%20room.md%23Service\x1b\\"
    assert link in repl.enter("When was the boiler serviced?")
    assert "Filed gap" in repl.enter("/gap")
    assert "When was the boiler serviced?" in box.read(*box.notes_in("builder-inbox/todo"))
    assert "/exit" in repl.enter("/help")
    assert "Did you mean /undo?" in repl.enter("/udno")
    assert "Here it is /status." in repl.enter("status")
    assert "Here it is /answer." in repl.enter('loom answer abcd "my words"')
    assert not box.notes_in("inbox")
    assert "nothing was saved. To keep it as a thought: /save" in repl.enter("Sell the piano?")
    assert "is withdrawn" in repl.enter("/save") and box.read(*box.notes_in("inbox")) == "Sell the piano?\n"
    outbox.deliver(box.vault(), TERMINAL, "Call the plumber", "reminder")
    repl.see("Call the plumber")
    repl.child.sendline("/exit")
    assert exit_status(repl.child) == 0


def test_completion_and_a_history_that_outlasts_the_run_without_secrets(box, start, monkeypatch):
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", "dummy-key")
    repl = start()

    repl.child.send("/prop")
    repl.see("List what waits")
    assert "No proposal waits" in repl.enter(TAB)
    repl.child.send("dummy-key is in [[boi")
    repl.see("Boiler room")
    repl.enter(TAB)
    repl.child.sendeof()
    assert exit_status(repl.child) == 0

    again = start()
    again.child.send(UP)
    again.see("[secret] is in [[Boiler room]]")
    assert box.read(*box.notes_in("inbox")) == "[secret] is in [[Boiler room]]\n"


def test_ctrl_c_cancels_the_turn_only_and_a_follow_up_knows_the_earlier_answer(box, model, start):
    released = threading.Event()
    reply = answer("In May, by <unknown>.", "Home/Boiler room.md", QUOTE)
    model.script(reply, lambda request: released.wait(90) and reply, reply)
    repl = start()

    shown = repl.enter("When was the boiler serviced?")
    assert "Searching your notes" in shown and "In May, by <unknown>." in shown and QUOTE in shown
    repl.child.send("And the slow one?\r")
    eventually(lambda: len(model.requests) == 2)
    repl.child.sendintr()
    assert "Cancelled." in repl.see(PROMPT_IS_READY)
    released.set()

    assert QUOTE in repl.enter("And by whom?")
    assert "In May, by" in model.requests[-1].prompt and "slow one" not in model.requests[-1].prompt
    assert not box.notes_in("builder-inbox")


def test_a_setting_that_breaks_meanwhile_loses_no_thought_and_traps_nobody(start):
    repl = start()
    user_folder("config").mkdir(parents=True)
    (user_folder("config") / "settings.json").write_text("{")

    assert "not valid JSON" in repl.enter("Buy oat milk")
    assert [file.read_text() for file in (user_folder("state") / "unsaved").iterdir()] == ["Buy oat milk"]
    repl.child.sendline("/exit")
    assert exit_status(repl.child) == 0
