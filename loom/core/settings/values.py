"""What a setting is, and the kinds of value that one can have."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Generic, Self, TypeVar

from loom.core.errors import SettingError

T = TypeVar("T")
# Each chat service, and the secret that switches it on.
CHAT_SWITCHES = {
    "telegram": "telegram_token",
    "whatsapp": "whatsapp_key",
    "imessage": "imessage_password",
    "discord": "discord_token",
}
CHAT_SERVICES = tuple(CHAT_SWITCHES)


class Given:
    """The values that the owner gave. A subclass has a `Field` for each setting that it reads from them."""

    def __init__(self, given: Mapping[str, str], secrets: tuple[str, ...] = (), warnings: tuple[str, ...] = ()) -> None:
        self.given = given
        self.secrets = secrets
        self.warnings = warnings

    @classmethod
    def of(cls, settings: "Given") -> Self:
        """Read a feature's own settings, as in `AnkiSettings.of(vault.settings).anki_deck`."""
        return cls(settings.given, settings.secrets, settings.warnings)

    @classmethod
    def fields(cls) -> "dict[str, Field[Any]]":
        return {name: field for name, field in vars(cls).items() if isinstance(field, Field)}


class Field(Generic[T]):
    """A setting's parser, default and description. Read from a `Settings`, it gives the parsed value."""

    def __init__(
        self,
        parse: Callable[[str], T],
        default: str,
        about: str,
        *,
        secret: bool = False,
        secret_parts: Callable[[str], Iterable[str]] | None = None,  # finds them, if only parts of it are secret
        receives: str = "",  # the secret setting that is sent to the server that this one names
        risk: str = "",  # a warning that goes with any advice to switch it on
    ) -> None:
        self.parse, self.default, self.risk = parse, default, risk
        self.about = f"**{risk}** {about}" if risk else about
        self.secret, self.secret_parts, self.receives = secret or bool(secret_parts), secret_parts, receives

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.variable = name, f"LOOM_{name.upper()}"

    def __get__(self, settings: Given, owner: type) -> T:
        return self.parse(settings.given.get(self.name, self.default))

    @property
    def to_switch_on(self) -> str:
        """What to set: a switch takes 1, and any other setting takes a value of the owner's."""
        return f"{self.variable}=1" if self.parse is switch else self.variable

    def check(self, value: str, origin: str) -> None:
        try:
            self.parse(value)
        except ValueError as error:
            shown = "its value" if self.secret else repr(value)
            raise SettingError(f"{self.variable} ({origin}) cannot be {shown}: {error}.") from None


def switch(value: str) -> bool:
    if value.lower() in ("1", "true", "yes", "on"):
        return True
    if value.lower() in ("0", "false", "no", "off"):
        return False
    raise ValueError("use 1 or 0")


def amount(value: str) -> float:
    if not value.replace(".", "", 1).isdecimal():
        raise ValueError("use a number such as 2 or 0.5")
    return float(value)


def count(value: str) -> int:
    if not value.isdecimal() or not int(value):
        raise ValueError("use a whole number above 0")
    return int(value)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(f"use {', '.join(choices[:-1])} or {choices[-1]}")
        return value.lower()

    return parse


def url(value: str) -> str:
    if value and not value.startswith(("http://", "https://")):
        raise ValueError("use an address that starts with http:// or https://")
    return value.rstrip("/")


def path(value: str) -> str:
    return value if os.path.isabs(value) and os.path.exists(value) else os.path.expanduser(os.path.expandvars(value))


def folders(value: str) -> tuple[str, ...]:
    names = value.split(",")
    if '"' in value:  # around a name that has a comma in it
        import csv

        names = [name for row in csv.reader(value.splitlines(), skipinitialspace=True) for name in row]
    return tuple(os.path.normpath(path(name.strip().replace("\\", "/"))) for name in names if name.strip())


def names(value: str) -> tuple[str, ...]:
    return tuple(filter(None, (name.strip() for name in value.split(","))))


def numeric_ids(value: str) -> tuple[str, ...]:
    ids = tuple(value.replace(",", " ").split())
    if not all(id.isascii() and id.removeprefix("-").isdecimal() for id in ids):
        raise ValueError("use numeric ids with commas between them, as `--list-chats` shows them")
    return ids


def hours(value: str) -> tuple[int, int]:
    """Read a span of the day, in minutes after midnight. It may cross midnight."""
    if value.lower() in ("none", "off"):
        return 0, 0
    clock = r"([01]?\d|2[0-4])(?::([0-5]\d))?"
    if not (found := re.fullmatch(rf"{clock} *[-–] *{clock}", value)):
        raise ValueError("use a span such as 22:00-07:00, or none")
    return int(found[1]) * 60 + int(found[2] or 0), int(found[3]) * 60 + int(found[4] or 0)


def within_a_day(value: str) -> tuple[int, int]:
    """Read a span that does not cross midnight, though it may end there."""
    with suppress(ValueError):
        start, end = hours(value)
        if start and not end:
            end = 24 * 60
        if start < end <= 24 * 60:
            return start, end
    raise ValueError("use a span within one day, such as 08:00-20:00")


def chat_address(value: str) -> str:
    service, colon, chat = value.partition(":")
    if value and service.lower() not in (*CHAT_SERVICES, "none"):
        raise ValueError("use a service, a service and a chat such as telegram:12345, or none")
    return service.lower() + colon + chat.strip()


def as_list(names: Iterable[str]) -> str:
    """The text that `folders` reads back."""
    return ",".join('"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name for name in names)


def in_vault(value: str) -> str:
    inside = os.path.normpath(value.replace("\\", "/")) if value else ""
    if inside.startswith(("/", "~")) or any(part.startswith(".") for part in inside.split("/")):
        raise ValueError("use a path inside the vault that is not hidden, such as Notes/inbox")
    return inside
