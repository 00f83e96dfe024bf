"""One call of an operation: the vault, who is asking, and how to reach them meanwhile.

Help, and a hook that is switched off, open no vault, so its modules are imported where they are used.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from loom.core.caller import Caller
from loom.core.feature import Op
from loom.core.nested import strings_in
from loom.core.result import Result
from loom.core.settings import Settings

if TYPE_CHECKING:
    from loom.bus.item import Item
    from loom.operation.conversation import Conversation
    from loom.privacy.gate import Gate
    from loom.vault.vault import Vault

Progress = Callable[[str], None]
Counter = Callable[[int, int], None]  # hears how many are done, and of how many
TERMINAL, PAGE, HOST, VAULT = "terminal", "page", "host", "vault"  # where a reply can go, besides a chat
NO_PAYLOAD = "unprepared"  # remembered in place of a seal


class Request:
    """One call of an operation. Each door makes one, or one of a subclass that knows more of that door."""

    is_tool_call = False  # the result goes into a model's context, so long texts are cut
    read_only_flag = False  # `--read-only` was typed, which is known even if the settings cannot be read
    shows_text = False  # a person reads the result's text, where a program takes only its data
    can_wait = True  # for work that may take minutes. A chat cannot, since its other messages would wait too.
    takes_slashes = False  # commands are typed as /undo here, so hints name them that way
    on_owners_word = False  # a model has worded it, but the owner has just asked for it, so it needs no yes
    shows_earlier_turns = False  # they stay on its screen, so "that" can mean one of them however old it is
    asked_in = ""  # the note in which its question stands, and with which that turns private
    most_listed: int | None = None  # how many lines of a list the screen has room for
    conversation: "Conversation | None" = None  # in the REPL, a chat and the page; a shell command stands alone

    def __init__(
        self,
        vault: "Vault | Callable[[], Vault]",
        caller: Caller,
        *,
        actor: str = "owner",
        reply_to: str = VAULT,
        key: str = "",
    ) -> None:
        self._vault, self.caller = vault, caller
        self.actor = actor  # its name in the event log
        self.reply_to = reply_to  # where work that it starts reports back
        self.key = key  # the same each time that a message or a task is tried again
        self.folders: Sequence[str] = ()  # where its edits may go; none means any knowledge note
        self.kept_in: list[str] = []  # the notes that now hold its words
        self.progress: Progress = lambda line: None

    @cached_property
    def vault(self) -> "Vault":
        return self._vault() if callable(self._vault) else self._vault

    @property
    def settings(self) -> Settings:
        return self.vault.settings

    @property
    def said_at(self) -> datetime:
        """The time from which "tomorrow" counts. For a message that has waited, it is in the past."""
        return self.vault.now()

    @property
    def edits(self) -> str:
        """The key of the earlier message that this one corrects, if it does."""
        return ""

    @property
    def can_confirm(self) -> bool:
        """Whether the owner has just made this request in person. Nothing else can approve or undo anything."""
        return not self.caller.is_model

    @property
    def keeps_sources(self) -> bool:
        """Whether anything is stored that has to turn private with the notes that were read."""
        return not self.caller.sees_private

    @contextmanager
    def notes(self) -> Iterator["Gate"]:
        """Open the vault as the caller may see it."""
        from loom.privacy.gate import Gate  # a plain search has no use for it

        with Gate(self.vault, self.caller) as gate:
            yield gate

    def id_for(self, kind: str) -> str:
        """Derive an id that a second try shares, so that it makes nothing twice. With no key, it is empty."""
        from loom.vault.names import id_for

        return id_for(kind, self.key) if self.key else ""

    def settled(self, name: str, decide: Callable[[], str]) -> str:
        """Decide something that a second try must not decide anew, such as which change is the last one."""
        return decide()

    def say(self, text: str) -> None:
        """Print a line at once, ahead of the result. Only a terminal shows it."""

    def screen(self) -> str:
        """Name the place where the owner sees its result. What is shown in no such place counts for no yes."""
        return ""

    def note_shown(self, seals: Mapping[str, str]) -> None:
        """Remember, by the id of each proposal, the seal of the payload that this screen shows."""
        from loom.bus import performed
        from loom.vault.names import id_for

        if seals and (screen := self.screen()):
            words = {id_for("shown", screen, id): seal or NO_PAYLOAD for id, seal in seals.items()}
            performed.remember(self.vault, words)

    def has_shown(self, id: str, seal: str) -> bool | None:
        """Tell whether that is the last payload of a proposal that was shown here. None if it never showed any."""
        from loom.bus import performed
        from loom.vault.names import id_for

        last = performed.recall(self.vault, id_for("shown", self.screen(), id))
        return last == seal if last else None

    def note_listing(self, sql: str, ids: Sequence[object], offset: int, total: int) -> None:
        """Remember how much of a query's result was shown, which matters only to an agent that then answers."""

    def replied_to(self, items: Sequence["Item"]) -> "Item | None":
        """Pick the item that it answers without naming it, which only a message in a chat can do."""
        return None

    def warn(self, message: str) -> None:
        """Tell a person of something beside the result. Programs find it in the data, if it matters to them."""

    @contextmanager
    def counting(self, label: str) -> Iterator[Counter | None]:
        """Show the progress of work that can be counted, where there is a screen for it."""
        yield None

    def piped(self) -> str:
        """Read the text that is piped in, which only a shell can have."""
        return ""


def with_seal(id: str, seal: str) -> str:
    """Name a proposal together with one of its payloads, as the `about` of a result."""
    return f"{id}:{seal}" if seal else id


def perform(op: Op, request: Request, arguments: Mapping[str, Any]) -> Result | None:
    """Run an operation. Every door goes through here. None means that it has said all that there is to say."""
    if op.switch:
        request.settings.require(*op.switch)
    return call(op.load(), request, {**arguments, **op.fixed})


def call(function: Callable[..., Any], request: Request, arguments: Mapping[str, Any]) -> Result | None:
    """Call a function, and count each note that its result names as read, so that no reply forgets a source."""
    returned = function(request, **arguments)
    if returned is None:
        return None
    result = returned if isinstance(returned, Result) else Result(returned)
    if not request.caller.sees_private:
        request.caller.read.update(text for text in strings_in(result.json()) if _names_a_note(request.vault, text))
    return result


def _names_a_note(vault: "Vault", text: str) -> bool:
    from loom.vault.names import is_note

    is_knowledge = is_note(text) and not os.path.isabs(text) and not vault.layout.is_bookkeeping(text)
    return is_knowledge and os.path.isfile(vault.root / text)
