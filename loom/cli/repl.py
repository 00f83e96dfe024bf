"""`loom` alone: a conversation in the terminal."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from markdown_it import MarkdownIt
from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.markdown import Markdown

from loom.agent import budget
from loom.cli import asking, reviewing, saving, working
from loom.cli.call import Call
from loom.cli.commands import COMMANDS
from loom.cli.progress import progress_bar
from loom.cli.repl_suggestions import Completions
from loom.core.errors import LoomError, UsageError, explain
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.ask.retrieve import retrieve
from loom.features.builder.ops import complain
from loom.features.capture.intent import is_question
from loom.index.index import Index
from loom.operation.conversation import ANSWERED, Conversation
from loom.operation.display import printable
from loom.operation.request import TERMINAL
from loom.vault.names import new_id
from loom.vault.vault import Vault
from loom.work import slash as slashes
from loom.work import transcripts
from loom.work.proposals import APPROVED, DISMISSED

WITHOUT_SLASH = {"exit": "/exit", "quit": "/exit", "help": "/help", "?": "/help"}


class Slash(NamedTuple):
    run: Callable[[str], object]
    takes: str
    about: str


class MaskedHistory(FileHistory):
    def __init__(self, file: str, call: Call) -> None:
        super().__init__(file)
        self._call = call

    def store_string(self, string: str) -> None:
        with suppress(OSError):  # a full disk must not cost the line that was just typed
            super().store_string(self._call.redact(string))


class Repl:
    def __init__(self, call: Call) -> None:
        self.call, call.is_repl = call, True
        self.conversation = call.conversation = Conversation()
        self.last_question = self.last_id = ""
        self.commands = {
            "/ask": Slash(self.ask, "TEXT", "Treat it as a question."),
            "/save": Slash(self.save, "[TEXT]", "Treat it, or the last question, as a thought."),
            "/gap": Slash(self.gap, "[TEXT]", "File the last question, or this one, as a gap."),
            "/build": Slash(self.build, "", "Do all that is due."),
            "/proposals": Slash(lambda _: reviewing.list_proposals(call), "", "List what waits for your yes."),
            "/diff": Slash(lambda id: reviewing.show_diff(call, id), "ID", "Show a change or a proposal."),
            "/approve": Slash(lambda id: reviewing.decide(call, id, APPROVED), "ID", "Say yes."),
            "/dismiss": Slash(lambda id: reviewing.decide(call, id, DISMISSED), "ID", "Say no."),
            "/changes": Slash(lambda _: reviewing.list_changes(call, 10), "", "List the latest changes."),
            "/undo": Slash(lambda id: reviewing.take_back(call, id), "[ID]", "Take back the last change, or that one."),
            "/research": Slash(self.research, "TOPIC", "Find sources on the web, and build a wiki from them."),
            "/checkpoint": Slash(self.checkpoint, "[TITLE]", "Save this discussion. With --resume, go on from one."),
            "/new": Slash(self.forget, "", "Start afresh, with no earlier questions."),
            "/help": Slash(self.help, "", "Show this."),
            "/exit": Slash(lambda _: sys.exit(0), "", "Leave. So does Ctrl-D."),
        }

    @property
    def vault(self) -> Vault:
        return self.call.vault

    def run(self) -> None:
        with progress_bar("Indexing") as progress, Index(self.vault, progress=progress) as index:
            count = len(index.notes())
        model = self.vault.settings.retrieve_model or self.vault.settings.model
        facts = [plural(count, "note"), model if budget.has_model(self.vault) else "no model"]
        facts += ["read-only"] * self.vault.settings.read_only
        self.call.say(f"{bold('Loom')} in {self.vault.root.name}: {', '.join(facts)}")
        self.call.say(dim("Type a thought to save it, or a question to ask it. /help lists the rest."))
        completions = Completions(self.call, {name: slash.about for name, slash in self.commands.items()})
        history = MaskedHistory(str(self.vault.state_folder / "repl-history"), self.call)
        session: PromptSession[str] = PromptSession("› ", history=history, completer=completions)
        while True:
            try:
                with patch_stdout(raw=True):
                    line = session.prompt(pre_run=lambda: self._listen(session))
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            self.take(line)
            completions.forget_notes()

    def _listen(self, session: PromptSession[str]) -> None:
        """Show reminders and results above the prompt as they arrive."""

        async def poll() -> None:
            while True:
                with suppress(OSError, LoomError):
                    working.show_messages(self.call)
                await asyncio.sleep(2)

        session.app.create_background_task(poll())

    def take(self, line: str) -> None:
        try:
            self._reload_settings()
            self._dispatch(line)
        except KeyboardInterrupt:
            self.call.say(dim("Cancelled."))
        except Exception as error:
            self.call.warn(explain(error))

    def _reload_settings(self) -> None:
        try:
            self.call.reload_settings()
        except (OSError, LoomError):
            self.call.forget_settings()  # whatever needs them reports the fault, and /exit still works

    def _dispatch(self, line: str) -> None:
        name, rest = [*line.split(maxsplit=1), "", ""][:2]
        if slash := self.commands.get(name.lower()):
            if not rest and slash.takes[:1].isalpha():
                raise UsageError(f"Use: {name} {slash.takes}")
            slash.run(rest)
        elif name.lower() in slashes.names():
            if result := slashes.run(self.call, *slashes.find(line)):
                self.call.report(result)
        elif name.startswith("/") and name[1:].isalpha():
            from difflib import get_close_matches

            nearest = get_close_matches(name.lower(), self.commands, 1, 0)[0]
            raise UsageError(f"{name} is not a command. Did you mean {nearest}? To keep it as a thought, use /save.")
        elif not rest and name.lower() in WITHOUT_SLASH:
            self._dispatch(WITHOUT_SLASH[name.lower()])
        elif meant := self._meant_as_command(line.lower().split()):
            raise UsageError(f"That looks like a command. {meant} To keep it as a thought, use /save.")
        elif is_question(line):
            self.ask_or_offer_to_save(line.strip())
        elif name:
            saving.save(self.call, line)

    def _meant_as_command(self, words: list[str]) -> str:
        """Hints name shell commands, and one that is typed here must not end up in the inbox."""
        match words:
            case [name] | ["loom", name, *_] if f"/{name}" in (*self.commands, *slashes.names()):
                return f"Here it is /{name}."
            case ["loom", name, *_] if name in COMMANDS:
                return "Run it in a shell, or see /help."
        return ""

    def ask_or_offer_to_save(self, text: str) -> None:
        try:
            self.ask(text)
        finally:
            self.call.say(asking.not_saved("/save"))

    def save(self, text: str) -> None:
        if text:
            saving.save(self.call, text)
        elif self.last_id:
            saving.save_asked(self.call, self.last_id)
        else:
            raise UsageError("There is no question to save. Use: /save TEXT")

    def ask(self, question: str) -> None:
        self.last_question, self.last_id = question, new_id()
        self._transcribe(transcripts.OWNER, question)
        with asking.spinner(self.call) as progress:
            answer = retrieve(
                self.vault, question, history=self.conversation.earlier(), progress=progress, id=self.last_id
            )
        self.conversation.add(answer.exchange(question))
        if answer.notice:
            self.call.warn(answer.notice)
        if answer.status == ANSWERED:
            self.call.say(bold("Answer"))
            Console().print(_rendered(printable(self.call.redact(answer.answer), sys.stdout)))
        else:
            self.call.say(asking.headline(answer))
        self.call.say(asking.sources(self.vault, answer))
        self.call.say(asking.next_step(self.vault, question, answer, "/gap", "/build"))
        self._transcribe(transcripts.LOOM, answer.as_markdown())

    def build(self, _: str) -> None:
        if budget.has_model(self.vault):
            self.call.say(dim("Working. Ctrl-C stops it, and nothing is lost."))
        working.work_once(self.call)

    def gap(self, text: str) -> None:
        if not text and not self.last_question:
            raise UsageError("There is no question yet. Ask one first, or use: /gap TEXT")
        self.call.report(complain(self.call, text or self.last_question))

    def research(self, topic: str) -> None:
        from loom.cli.growing import research_topic

        research_topic(self.call, topic.strip())

    def checkpoint(self, rest: str) -> None:
        from loom.cli import resuming

        if "--resume" in rest.split():
            self.conversation.start_afresh(resuming.resume(self.call, rest.replace("--resume", "").strip()))
        else:
            resuming.save(self.call, self.conversation.earlier(), rest.strip())

    def forget(self, _: str) -> None:
        self.conversation.start_afresh()
        self.last_question = self.last_id = ""
        self.call.say("The next question starts afresh.")

    def help(self, _: str) -> None:
        lines = [f"{bold(f'{name} {slash.takes}'.ljust(21))}{slash.about}" for name, slash in self.commands.items()]
        lines += [f"{bold(each.usage.ljust(21))}{each.op.summary}" for each in slashes.offered(self.call.settings)]
        self.call.say("\n".join([*lines, dim("Tab completes commands and [[note names]]. Ctrl-C cancels a turn.")]))

    def _transcribe(self, speaker: str, text: str) -> None:
        if not self.vault.settings.read_only and self.vault.is_home:
            with suppress(OSError):  # the answer is still worth showing
                transcripts.add_turn(self.vault, TERMINAL, speaker, text)


def _rendered(text: str) -> Markdown:
    """Rich drops whatever looks like HTML, such as the end of List<String>, so it is parsed as plain words."""
    markdown = Markdown(text, hyperlinks=False)
    markdown.parsed = MarkdownIt("js-default").disable("entity").parse(text)
    return markdown
