"""The slash commands of chat and of the REPL, as `/help` lists them and as they reply."""

import re

from loom.features.conversation.planner import offered
from tests.release.frozen import NOW, id_of, run
from tests.support.chat.phone import start_fake
from tests.support.command_line import exit_status, on_terminal
from tests.support.platforms.serving import serving

# /help leaves these out. Each must get the same reply as its command.
OTHER_NAMES = {"/start": "/help", "/capture": "/save", "/retrieve": "/ask", "/get": "/file"}
VERDICTS = {"/yes": ("Say tape", "done"), "/no": ("New skill monthly", "dismissed")}
PROMPT_IS_READY = "\x1b[?2004h"  # it turns bracketed paste on


class Chat:
    """It leaves a message as a listener does, and reads the reply from the queue that a sender empties."""

    def __init__(self, box):
        self.box, self.count = box, 0
        run("worker retrieve")

    def send(self, text):
        self.count += 1
        outgoing, id = self.box.root / "ops/queues/to-telegram/todo", f"message{self.count:03}"
        earlier = set(outgoing.iterdir())
        properties = f"id: {id}\nreply_to: telegram:7000000001\nsent: '{NOW.timestamp()}'"
        path = f"ops/queues/chat-in/todo/{self.count:019} telegram 7000000001 ~{id}.md"
        self.box.write(path, f"---\n{properties}\n---\n```\n{text}\n```\n")
        run("worker retrieve")
        (reply,) = set(outgoing.iterdir()) - earlier
        return reply.read_text().split("---\n", 2)[2].strip("`\n")


def of_chat(box, monkeypatch):
    for switch in ("CALENDAR_WRITE", "CODE_SESSIONS", "FULL_AGENT"):
        monkeypatch.setenv(f"LOOM_{switch}", "1")
    with serving(start_fake("telegram"), monkeypatch):
        chat, facts = Chat(box), {}
        for name, command in OTHER_NAMES.items():
            facts[name] = {f"={command}"} if chat.send(name) == chat.send(command) else set()
        for name, (title, state) in VERDICTS.items():
            chat.send(f"/show {id_of(title)}")
            chat.send(f"{name} {id_of(title)}")
            facts[name] = {f"={state}" for path in box.notes_in(f"ops/proposals/{state}") if id_of(title) in path}
        unknown = chat.send("/zzzz").partition("/zzzz")[0]
        for name in _listed(chat.send("/help")):
            if not chat.send(name).startswith(f"{unknown}{name}"):
                facts[name] = {"model_too" if name[1:] in offered(box.vault().settings) else "owner_only"}
    return facts


def of_the_repl(box, monkeypatch):
    facts = {}
    for leaving in ("exit", "quit"):
        terminal = on_terminal()
        terminal.expect_exact(PROMPT_IS_READY)
        for asking in ("/help", "help", "?") if leaving == "exit" else ():
            terminal.send(f"{asking}\r")
            terminal.expect_exact(PROMPT_IS_READY)
            names = _listed(re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", terminal.before))
            facts |= {name: set() for name in [*names, asking] if "/exit" in names}
        terminal.send(f"{leaving}\r")
        if exit_status(terminal) == 0:
            facts[leaving] = set()
    return facts


def _listed(help):
    return re.findall(r"(?m)^\r*(/\w+)", help)
