"""Tell Loom's own messages from the owner's, in a chat where both come from one account."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from loom.bus import events
from loom.vault.names import digest, fold, stem
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.features.chat.channels.channel import Incoming

MARK = "🧵 "
SENDING = "chat.sending"
SLOWEST_SEND = timedelta(minutes=25)
MOST_A_MINUTE = 30  # should an echo ever go unrecognised, the loop stays slow


def expect(vault: Vault, address: str, *, text: str = "", file: str = "") -> None:
    """Log a send before it is made, since its echo may be fetched before it returns."""
    events.record(vault, "outbox", SENDING, to=address, digest=_digest(text or stem(file)))


def is_marked(message: "Incoming") -> bool:
    return message.may_be_echo and not message.is_forward and message.text.lstrip().startswith(MARK.strip())


def is_echo(vault: Vault, message: "Incoming") -> bool:
    """Tell whether Loom sent a message. The mark alone does not decide, since the owner may use that emoji."""
    if not message.may_be_echo or message.is_forward:
        return False
    if is_marked(message):
        wanted = _digest(message.text)
    elif len(message.attachments) == 1 and not any(
        map(str.isalnum, message.text.replace(message.attachments[0].name, ""))
    ):
        wanted = _digest(stem(message.attachments[0].name))
    else:
        return False
    sent = datetime.fromtimestamp(message.sent, UTC)
    sends = events.newest_first(vault, since=sent - SLOWEST_SEND, type=SENDING)
    return any(send.get("digest") == wanted and events.time_of(send) < sent + SLOWEST_SEND for send in sends)


def seconds_to_hold_back(vault: Vault, address: str) -> float:
    since = vault.now() - timedelta(minutes=1)
    sends = [send for send in events.newest_first(vault, since=since, type=SENDING) if send.get("to") == address]
    return (events.time_of(sends[MOST_A_MINUTE - 1]) - since).total_seconds() if len(sends) >= MOST_A_MINUTE else 0


def _digest(text: str) -> str:
    """Digest only the letters and digits, because a service may change spacing and markup."""
    return digest("".join(filter(str.isalnum, fold(text))).encode())
