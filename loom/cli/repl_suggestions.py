"""What the REPL offers as you type: slash commands and [[note names]]."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from loom.cli.call import Call
from loom.core.errors import LoomError
from loom.index.index import Index
from loom.vault.names import fold, stem

MOST_NAMES = 30


class Completions(Completer):
    def __init__(self, call: Call, commands: Mapping[str, str]) -> None:
        self._call, self._commands = call, commands
        self._names: list[str] | None = None

    def forget_notes(self) -> None:
        self._names = None

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        if re.fullmatch(r"/\w*", typed):
            for name, about in self._commands.items():
                if name.startswith(typed.lower()):
                    yield Completion(name, -len(typed), display_meta=about)
        elif link := re.search(r"\[\[([^\[\]]*)\Z", typed):
            wanted = fold(link[1])
            names = [name for name in self._note_names() if wanted in fold(name)]
            for name in sorted(names, key=lambda name: (fold(name).index(wanted), len(name)))[:MOST_NAMES]:
                yield Completion(f"{name}]]", -len(link[1]), display=name)

    def _note_names(self) -> list[str]:
        if self._names is None:
            paths: list[str] = []
            with suppress(OSError, LoomError), Index(self._call.vault) as index:  # the turn itself will report it
                paths = index.notes()
            uses = Counter(fold(stem(path)) for path in paths)
            self._names = [stem(path) if uses[fold(stem(path))] == 1 else path.rpartition(".")[0] for path in paths]
        return self._names
