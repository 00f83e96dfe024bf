"""What the Loop needs from a platform, and the payloads that it hands one. Only `perform` may change anything there."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from loom.core.errors import UsageError
from loom.core.result import Json

RSVP_ANSWERS = ("accepted", "declined", "tentative")
LONGEST_IN_SLACK = 4000


class Signal(NamedTuple):
    source: str
    type: str
    payload: Json


class Pulled(NamedTuple):
    signals: Sequence[Signal]  # some may have been pulled before
    cursor: Mapping[str, Any] = {}  # JSON with no text of a message. Losing it costs only time
    problems: Sequence[str] = ()  # with a part, while the rest was read


class Platform(ABC):
    """A connector. Making one sends no request. A call raises `Unavailable`, with advice, while it is down."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:  # noqa: B027 - not every platform holds a connection
        pass

    @abstractmethod
    def account(self) -> str:
        """Say whom Loom is signed in as."""

    def limits(self) -> Iterator[str]:
        """List what the credential hides from Loom although every call succeeds, each with its cure."""
        return iter(())

    @abstractmethod
    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        """Fetch what may need the owner. With no cursor, that of the last days."""

    def settled(self, signals: Sequence[Signal]) -> list[Signal]:
        """Pick those that the owner has surely dealt with on the platform itself. In doubt, none."""
        return []

    def context(self, signal: Signal) -> Json:
        """Fetch more for preparing an action, of a bounded size: the thread, or a diff and its `commit_id`."""
        return {}

    def perform(self, action: Mapping[str, Any]) -> str:
        """Carry an action out, and say in a line what was done.

        `NothingDone`, `Refused` and `UsageError` mean that it surely had no effect. Any other error leaves that open.
        """
        raise UsageError("Loom only reads this platform.")


def mail_payload(sender: str, to: Sequence[str], subject: str, body: str) -> dict[str, Any]:
    envelope = {"from": sender, "to": list(to), "cc": [], "subject": subject}
    return {"platform": "mail", "action": "send", **envelope, "body": body}


def slack_post_payload(channel: str, text: str, thread: str = "") -> dict[str, Any]:
    return {"platform": "slack", "action": "post", "channel": channel, "thread_ts": thread or None, "text": text}


def github_comment_payload(repo: str, number: int, body: str) -> dict[str, Any]:
    return {"platform": "github", "action": "comment", "repo": repo, "number": number, "body": body}
