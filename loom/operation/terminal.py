"""A request from the owner's own terminal, which opens the settings and the vault only when they are needed."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, TextIO

from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.core.redact import Redactor
from loom.core.result import Result
from loom.core.settings import Settings, load_settings
from loom.operation.display import for_terminal
from loom.operation.request import TERMINAL, Counter, Request

if TYPE_CHECKING:
    from loom.privacy.gate import Gate
    from loom.vault.vault import Vault

MAX_PIPED_BYTES = 4_000_000
SLOW_SECONDS = 0.5  # signs of progress appear only after this long


class Terminal(Request):
    shows_text = True

    def __init__(self) -> None:
        super().__init__(self._open_vault, Caller.terminal(), reply_to=TERMINAL)
        self.vault_flag: str | None = None
        self.read_only_flag = self.as_json = False
        self.warns_of_settings = True
        self.warns_of_missing_folder = True
        self.has_reported = False
        self.has_read_pipe = False  # such words may be a page's or a program's, so they are no instruction
        self.mistyped: Exception | None = None  # the words look like a slip for a command, unless they are a reply
        self.redact = Redactor(())
        self.progress = self.busy
        self._settings: Settings | None = None
        self._said_once = ""  # a warning that the operation itself would give again
        self._clear_busy_line: Callable[[], None] | None = None

    @property
    def settings(self) -> Settings:
        if not self._settings:
            self._settings = self.fresh_settings()
            self.redact = Redactor(self._settings.secrets)
            for warning in self._settings.warnings if self.warns_of_settings else ():
                self.warn(warning)
        return self._settings

    def fresh_settings(self) -> Settings:
        if self.vault_flag == "":
            raise UsageError("--vault is empty. Give the vault's folder.")
        return load_settings(vault=self.vault_flag, read_only="1" if self.read_only_flag else None)

    def reload_settings(self) -> bool:
        """Read the settings again, since a folder may have been made private. Returns whether anything changed."""
        fresh = self.fresh_settings()
        if (fresh.given, fresh.secrets) == (self.settings.given, self.settings.secrets):
            return False
        self.forget_settings()
        return True

    def forget_settings(self) -> None:
        self._settings = None
        self.__dict__.pop("vault", None)

    @property
    def has_opened_vault(self) -> bool:
        return "vault" in vars(self)

    def _open_vault(self) -> "Vault":
        # Help, and a hook that is switched off, never open it.
        from loom.vault.private_folders import missing_folder_notice
        from loom.vault.vault import Vault

        vault = Vault(self.settings)
        if self.warns_of_settings and self.warns_of_missing_folder and (notice := missing_folder_notice(vault)):
            self.warn(notice)
            self._said_once = notice
        return vault

    @contextmanager
    def notes(self) -> Iterator["Gate"]:
        from loom.index.index import Index
        from loom.privacy.gate import Gate

        with self.counting("Indexing") as counter:
            index = Index(self.vault, progress=counter)
        with index:
            yield Gate(index, self.caller)

    @property
    def is_interactive(self) -> bool:
        return not self.as_json and bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()

    def screen(self) -> str:
        """Name this terminal window.

        Each counts alone, so that what a script is shown does not pass for the owner's.
        """
        return next((os.ttyname(stream) for stream in (0, 1, 2) if os.isatty(stream)), "no terminal")

    def piped(self) -> str:
        if sys.stdin is None or sys.stdin.isatty():
            return ""
        self.has_read_pipe = True
        data = sys.stdin.buffer.read(MAX_PIPED_BYTES + 1)
        if len(data) > MAX_PIPED_BYTES:
            raise UsageError(
                f"Piped input can be {MAX_PIPED_BYTES // 1_000_000} MB at most. Copy the file into the vault."
            )
        return _decoded(data)

    def text_of(self, typed: str) -> str:
        """Read an argument as text. `-` stands for what is piped in."""
        if typed == "-":
            return self.piped()
        return _decoded(os.fsencode(typed)) if re.search("[\ud800-\udfff]", typed) else typed

    def report(self, result: Result) -> None:
        self.has_reported = True
        self.idle()
        if self.as_json:
            print(json.dumps(self.redact.deep(result.json())), flush=True)
        else:
            self.say(result.text())

    def say(self, text: str) -> None:
        """Print a line for a person. With --json it goes to stderr, since stdout holds the one object."""
        self.idle()
        if text:
            self._print(text, sys.stderr if self.as_json else sys.stdout)

    def warn(self, message: str) -> None:
        if message != self._said_once:
            self.idle()
            self._print(f"loom: {message}", sys.stderr)

    def _print(self, text: str, stream: TextIO) -> None:
        print(self._shown(text, stream), file=stream, flush=True)

    def _shown(self, text: str, stream: TextIO) -> str:
        return for_terminal(self.redact(text), stream, lambda: self.vault, slash=self.takes_slashes)

    def busy(self, label: str) -> None:
        """Say what is going on, until there is something else to say."""
        delay = 0 if self._clear_busy_line else SLOW_SECONDS
        self.idle()
        if sys.stderr.isatty():
            self._clear_busy_line = _busy_line(f"{self._shown(' '.join(label.split()), sys.stderr)[:70]}...", delay)

    def idle(self) -> None:
        clear, self._clear_busy_line = self._clear_busy_line, None
        if clear:
            clear()

    @contextmanager
    def counting(self, label: str) -> Iterator[Counter | None]:
        """Show a bar for work that can be counted, once it turns out to be slow."""
        started = time.monotonic()
        advance: Counter | None = None

        def show_bar() -> Counter:
            from rich.console import Console
            from rich.progress import Progress

            self.idle()
            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False))
            task = bar.add_task(label)
            return lambda done, total: bar.update(task, completed=done, total=total)

        def count(done: int, total: int) -> None:
            nonlocal advance
            if time.monotonic() - started > SLOW_SECONDS:
                advance = advance or show_bar()
                advance(done, total)

        with ExitStack() as stack:
            yield count if sys.stderr.isatty() else None


def _decoded(data: bytes) -> str:
    from loom.vault.note import decode

    text = decode(data)[0] if data else ""
    if "\0" in text:
        raise UsageError("The input is binary data, or UTF-16 with no byte-order mark. Send UTF-8 text.")
    return text


def _busy_line(line: str, delay: float) -> Callable[[], None]:
    """Show a line after a delay. Returns what takes it away again."""
    shown = threading.Event()

    def show() -> None:
        print(line, end="", file=sys.stderr, flush=True)
        shown.set()

    def clear() -> None:
        timer.cancel()
        timer.join()
        if shown.is_set():
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)

    timer = threading.Timer(delay, show)
    timer.start()
    return clear
