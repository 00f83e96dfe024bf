"""What Loom needs from a chat service.

A *chat* is named by text that Loom can send to. A person's private chat is named by that person's own id, so one
allow-list of senders also names their chats. A topic within a chat is `chat/topic`.

Any call may raise `Unavailable`, which is waited out, or `Rejected`, which is final. After a send, only `Rejected`
and `NothingDone` mean that nothing went out.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from loom.net.service import Service

MOST_DOWNLOAD_BYTES = 100_000_000
Cursor = Mapping[str, Any]  # JSON, kept in the vault. It holds no text of a message, and stays the same while idle


class Attachment(NamedTuple):
    name: str  # with the ending that its contents call for
    ref: Any  # whatever `download` needs
    is_voice: bool = False  # recorded in the app, and not an audio file


class Incoming(NamedTuple):
    id: str  # unique in the service, and the same each time that it is fetched
    chat: str
    sender: str
    sent: float  # seconds since 1970
    text: str
    attachments: Sequence[Attachment] = ()
    album: str = ""  # the same for neighbours that may have been sent as one
    edits: str = ""  # the id of the message that this one is an edit of
    is_forward: bool = False
    quoted: str = ""  # the text of the message that it replies to
    may_be_echo: bool = False  # it is from the account that Loom sends from, so it may be Loom's own
    sender_name: str = ""


class Batch(NamedTuple):
    messages: Sequence[Incoming]  # oldest first. The listener turns away those that are not admitted
    cursor: Cursor  # the one that was given, if there is nothing new


class Start(NamedTuple):
    """Where to begin in a chat that the cursor does not know."""

    at: float = 0  # seconds since 1970, or 0 for now
    is_resumed: bool = False  # the vault has this chat's transcript, and so recognises what it has had before


StartOf = Callable[[str], Start]


def from_now(chat: str) -> Start:
    return Start()


class Chat(NamedTuple):
    id: str
    name: str
    is_group: bool


class Channel(ABC):
    title: str
    longest_text: int  # by `length_of`
    most_upload_bytes: int
    pause_seconds: float  # between polls that bring nothing
    shares_account = False  # whether Loom may be sending as the owner, so that its messages need a mark

    def __init__(self, service: Service, senders: Sequence[str], groups: Sequence[str]) -> None:
        self.service, self.senders, self.groups = service, senders, groups

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.service.close()

    def admits(self, message: Incoming) -> bool:
        in_place = message.chat == message.sender or message.chat.partition("/")[0] in self.groups
        return message.sender in self.senders and in_place

    def may_send_to(self, chat: str) -> bool:
        return chat in self.senders or chat.partition("/")[0] in self.groups

    def length_of(self, text: str) -> int:
        """Count a text as the service will once it is sent."""
        return len(text.encode("utf-16-le")) // 2

    @abstractmethod
    def account(self) -> str:
        """Say whom Loom is signed in as. It raises if the service cannot be used."""

    def warnings(self) -> Iterator[str]:
        """Name what would make Loom miss messages although every call succeeds."""
        return iter(())

    @abstractmethod
    def chats(self) -> list[Chat]:
        """List the chats that could go on an allow-list. It uses up no message."""

    @abstractmethod
    def poll(self, cursor: Cursor, *, wait: bool, start_of: StartOf = from_now) -> Batch:
        """Fetch the next messages. A chat that the cursor does not know begins at `start_of` it, with no history.

        With `wait`, a service that can do so holds the call open until there is one. The listener polls again for as
        long as the cursor moves.
        """

    @abstractmethod
    def download(self, attachment: Attachment) -> bytes:
        """Fetch a file. It raises `TooBig` if the service or Loom will not carry it."""

    @abstractmethod
    def send(self, chat: str, text: str, key: str, *, tried_at: float = 0) -> None:
        """Send plain text that pings nobody. `key` is the same for each try of one message.

        `tried_at` is when an earlier try began that may have got through. A service that can tell sends no twin.
        """

    @abstractmethod
    def send_file(self, chat: str, name: str, data: bytes, key: str, *, tried_at: float = 0) -> None: ...
