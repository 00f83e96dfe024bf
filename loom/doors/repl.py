"""`loom` alone: a conversation in the terminal, with the slash commands that a chat has."""

import asyncio
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.patch_stdout import patch_stdout

from loom.agent import budget
from loom.core.caller import Caller
from loom.core.errors import LoomError, UsageError, explain
from loom.core.feature import Op
from loom.core.result import Result, bold, dim
from loom.core.wording import plural
from loom.doors import commands
from loom.doors.help import ABOUT_EXIT, EXIT
from loom.index.index import Index
from loom.operation.conversation import ONE_WORD_TURNS, Conversation, Exchange, with_quotes
from loom.operation.request import TERMINAL, perform
from loom.operation.terminal import Terminal
from loom.vault.names import fold, stem
from loom.work import slash, transcripts
from loom.work.outbox import show_messages

WITHOUT_SLASH = {"exit": EXIT, "quit": EXIT, "help": "/help", "?": "/help"}
SAID_OR_TYPED = ("undo", "todo", "tasks")  # these mean the same with no slash
KEEP_IT = "To keep it as a thought, use /save."
MOST_NAMES = 30


class Repl:
    def __init__(self, terminal: Terminal, free_text: Op) -> None:
        self.terminal, self.free_text = terminal, free_text
        terminal.takes_slashes, terminal.conversation = True, TranscribedConversation(terminal)

    def run(self) -> None:
        self._greet()
        completions = Completions(self.terminal)
        history = MaskedHistory(str(self.terminal.vault.state_folder / "repl-history"), self.terminal)
        session: PromptSession[str] = PromptSession("› ", history=history, completer=completions)
        while True:
            try:
                with patch_stdout(raw=True):
                    line = session.prompt(pre_run=lambda: self._listen(session))
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            self._take(line)
            completions.forget_notes()

    def _greet(self) -> None:
        with self.terminal.notes() as notes:
            count = len(notes.index.notes())
        vault, settings = self.terminal.vault, self.terminal.settings
        model = settings.retrieve_model or settings.model
        facts = [plural(count, "note"), model if budget.has_model(vault) else "no model"]
        if settings.read_only:
            facts.append("read-only")
        self.terminal.say(f"{bold('Loom')} in {vault.root.name}: {', '.join(facts)}")
        self.terminal.say(dim("Type a thought, a question, or something to do. /help lists the rest."))

    def _listen(self, session: PromptSession[str]) -> None:
        """Show reminders and results above the prompt as they arrive."""

        async def poll() -> None:
            while True:
                with suppress(OSError, LoomError):
                    show_messages(self.terminal)
                await asyncio.sleep(2)

        session.app.create_background_task(poll())

    def _take(self, line: str) -> None:
        terminal = self.terminal
        terminal.caller, terminal.kept_in = Caller.terminal(), []  # each line is a request of its own
        try:
            self._reload_settings()
            if result := self._result_of(line):
                terminal.report(result)
        except KeyboardInterrupt:
            terminal.say(dim("Cancelled."))
        except Exception as error:
            terminal.warn(explain(error))
        finally:
            terminal.idle()

    def _reload_settings(self) -> None:
        try:
            self.terminal.reload_settings()
        except (OSError, LoomError):
            self.terminal.forget_settings()  # whatever needs them reports the fault, and /exit still works

    def _result_of(self, line: str) -> Result | None:
        line = WITHOUT_SLASH.get(line.strip().lower(), line)
        words = line.lower().split()
        if not words:
            return None
        if words[0] == EXIT:
            sys.exit(0)
        if words[0] in slash.names() or re.fullmatch(r"/[^\W\d_]+", words[0]):
            return self._run_command(line, is_known=words[0] in slash.names())
        if " ".join(words) not in (*ONE_WORD_TURNS, *SAID_OR_TYPED) and (meant := _meant_as_command(words)):
            raise UsageError(f"That looks like a command. {meant} {KEEP_IT}")
        return perform(self.free_text, self.terminal, {"words": line})

    def _run_command(self, line: str, *, is_known: bool) -> Result | None:
        try:
            command, words = slash.find(line)
        except UsageError as error:
            raise error if is_known else UsageError(f"{error} {KEEP_IT}") from None
        if command.op.busy:
            self.terminal.busy(command.op.busy)
        return slash.run(self.terminal, command, words)


def _meant_as_command(words: list[str]) -> str:
    """Say how to run a shell command that was typed here, as a hint gave it. It must not end up in the inbox."""
    match words:
        case [name] | ["loom", name, *_] if f"/{name}" in slash.names():
            return f"Here it is /{name}."
        case ["loom", name, *_] if name in commands.tree().actions:
            return "Run it in a shell, or see /help."
    return ""


class TranscribedConversation(Conversation):
    """Also writes each question and answer into the terminal's transcript."""

    def __init__(self, terminal: Terminal) -> None:
        super().__init__()
        self._terminal = terminal

    def add(self, id: str, exchange: Exchange) -> None:
        super().add(id, exchange)
        self._transcribe(transcripts.OWNER, exchange.question)
        unquoted = [cited.path for cited in exchange.citations if not cited.line]
        self._transcribe(transcripts.LOOM, with_quotes(exchange.answer, exchange.citations), unquoted)

    def _transcribe(self, speaker: str, text: str, sources: Sequence[str] = ()) -> None:
        vault = self._terminal.vault
        if not vault.settings.read_only and vault.is_home:
            with suppress(OSError):  # the answer is still worth showing
                transcripts.add_turn(vault, TERMINAL, speaker, text, sources=sources)


class MaskedHistory(FileHistory):
    def __init__(self, file: str, terminal: Terminal) -> None:
        super().__init__(file)
        self._terminal = terminal

    def store_string(self, string: str) -> None:
        with suppress(OSError):  # a full disk must not cost the line that was just typed
            super().store_string(self._terminal.redact(string))


class Completions(Completer):
    """Offers slash commands and [[note names]] as you type. A fault is left for the turn itself to report."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._names: list[str] | None = None

    def forget_notes(self) -> None:
        self._names = None

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if re.fullmatch(r"/\w*", typed):
            for name, about in self._commands().items():
                if name.startswith(typed.lower()):
                    yield Completion(name, -len(typed), display_meta=about)
        elif link := re.search(r"\[\[([^\[\]]*)\Z", typed):
            wanted = fold(link[1])
            names = [name for name in self._note_names() if wanted in fold(name)]
            for name in sorted(names, key=lambda name: (fold(name).index(wanted), len(name)))[:MOST_NAMES]:
                yield Completion(f"{name}]]", -len(link[1]), display=name)

    def _commands(self) -> dict[str, str]:
        offered: dict[str, str] = {}
        with suppress(OSError, LoomError):
            for each in slash.offered(self._terminal.settings):
                offered.setdefault(each.name, each.op.summary)
        return offered | {EXIT: ABOUT_EXIT}

    def _note_names(self) -> list[str]:
        if self._names is None:
            paths: list[str] = []
            with suppress(OSError, LoomError), Index(self._terminal.vault) as index:
                paths = index.notes()
            uses = Counter(fold(stem(path)) for path in paths)
            self._names = [stem(path) if uses[fold(stem(path))] == 1 else path.rpartition(".")[0] for path in paths]
        return self._names
