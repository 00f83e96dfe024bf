import io
import re
import threading

import pytest

from loom.core import registry
from loom.core.result import command
from loom.core.settings import user_folder, values
from loom.core.settings.fields import all_fields
from loom.operation.display import for_terminal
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
    assert "Reading the best passages" in shown and "In May, by <unknown>." in shown and QUOTE in shown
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
    assert "is kept in" in repl.enter("/save Buy rye") and "is kept in" in repl.enter("/gap Who has the key")
    repl.child.sendline("/exit")
    assert exit_status(repl.child) == 0


def test_the_repl_and_a_chat_have_the_same_commands_but_for_exit(start, phone, monkeypatch):
    for op in registry.operations():
        for switch in op.switch if op.chat else ():
            if all_fields()[switch].parse is values.switch:
                monkeypatch.setenv(all_fields()[switch].variable, "1")
    declared = {op.chat[0].split()[0] for op in registry.operations() if op.chat}

    in_the_repl = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]|\r", "", start().enter("/help")).splitlines()
    phone.fake.say("/help")
    in_a_chat = "\n".join(phone.replies()).splitlines()

    listed = [line for line in in_a_chat if line.startswith("/")]
    assert [line for line in in_the_repl if line.startswith("/")] == [*listed, "/exit: Leave. So does Ctrl-D."]
    assert {re.match(r"/\w+", line)[0] for line in listed} == declared


def test_the_commands_that_were_made_for_a_chat_work_or_say_why_not(box, start, monkeypatch, tmp_path):
    for name, value in {"FULL_AGENT": "1", "CODE_SESSIONS": "1", "CODE_DIR": str(tmp_path)}.items():
        monkeypatch.setenv(f"LOOM_{name}", value)
    repl = start()

    assert "only in a chat" in repl.enter("/agent list my files")
    assert "Home/Boiler room.md" in repl.enter("/file boiler")
    assert "Run Claude Code" in repl.enter("/code fix the test")
    repl.enter("/code fix the other test")
    assert len(box.notes_in("ops/proposals/pending")) == 2 and not box.notes_in("inbox")


def test_a_question_that_was_cancelled_can_be_saved_until_you_start_afresh(box, model, start):
    released = threading.Event()
    model.script(lambda request: released.wait(90) and answer("In May.", "Home/Boiler room.md", QUOTE))
    repl = start()

    repl.child.send("Sell the piano?\r")
    eventually(lambda: model.requests)
    repl.child.sendintr()
    assert "/save" in repl.see(PROMPT_IS_READY)
    released.set()

    assert "Captured in" in repl.enter("/save") and box.read(*box.notes_in("inbox")) == "Sell the piano?\n"
    repl.enter("/new")
    assert "no question to save" in repl.enter("/save")


def test_its_hints_can_be_typed_as_they_stand(box, start):
    repl = start()

    assert "/changes lists them" in repl.enter("/undo zzzz")
    assert "will remind you" in repl.enter(re.search(r"Try: (/[\w ]+)", repl.enter("/remind soon"))[1])
    repl.enter("/gap Who has the padlock?")
    assert "Your reply is in" in repl.enter(re.search(r"/answer \w+ your words", repl.enter("/build"))[0])


def test_a_plain_word_of_a_chat_is_hinted_as_its_slash_command():
    hints = f"{command('loop run abcd --text', 'WORDS', chat='reply abcd')} {command('approve', 'abcd', chat='yes')}"
    assert for_terminal(hints, io.StringIO(), None, slash=True) == "/reply abcd WORDS /approve abcd"
