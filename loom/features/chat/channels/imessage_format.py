"""How Messages spells addresses, and how it stores a message to oneself."""

import hashlib
from typing import Any

TWIN_MS = 5_000  # between the dates of the two rows of one message
UNPAIRED_MS, MOST_UNPAIRED = 300_000, 1000  # how long a row waits for a twin, which may never come


def text_of(row: dict[str, Any]) -> str:
    return "".join((row.get("text") or "").split("\ufffc")).strip()  # that sign stands where a file is shown


def files_of(row: dict[str, Any]) -> list[dict[str, Any]]:
    """The hidden ones are the previews of links."""
    return [file for file in row.get("attachments") or () if not (file.get("hideAttachment") or file.get("isSticker"))]


def stem(name: object) -> str:
    return str(name or "file").rsplit(".", 1)[0]


class Twins:
    """A message to oneself may be stored twice, as sent and as received. Each row pairs with at most one other."""

    def __init__(self, unpaired: list[list[Any]]) -> None:
        self._unpaired = list(unpaired)  # [digest, is from me, date]

    def is_second(self, row: dict[str, Any], place: str) -> bool:
        contents = ascii([place, text_of(row), [stem(file.get("transferName")) for file in files_of(row)]])
        digest = hashlib.sha256(contents.encode()).hexdigest()[:12]
        is_mine, date = bool(row.get("isFromMe")), int(row["dateCreated"])
        for other in self._unpaired:
            if other[0] == digest and other[1] != is_mine and abs(other[2] - date) <= TWIN_MS:
                self._unpaired.remove(other)
                return True
        self._unpaired.append([digest, is_mine, date])
        return False

    def unpaired(self) -> list[list[Any]]:
        return [row for row in self._unpaired[-MOST_UNPAIRED:] if row[2] >= self._unpaired[-1][2] - UNPAIRED_MS]
