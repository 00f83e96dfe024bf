"""Write settings.json and other files that hold secrets, keeping whatever else is in them."""

import json
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from loom.core.settings.addresses import secret_sent_to
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import (
    by_field,
    field_name,
    flatten,
    read_env_file,
    read_settings_json,
    shell_settings,
    user_folder,
)

FRIENDLY = ("vault", "provider", "extraction", "private", "daily_budget")


def settings_file() -> Path:
    return user_folder("config") / "settings.json"


def stored_settings() -> dict[str, str]:
    """What the two files say, without the variables and flags that win over them."""
    return env_file_settings() | flatten(read_settings_json(settings_file()))


def env_file_settings() -> dict[str, str]:
    return by_field(read_env_file(user_folder("config") / "env"))


def save_settings(values: Mapping[str, str]) -> Path:
    """Save settings, and remove the empty ones. A secret is stored with the address that a variable names for it."""
    secret_for = secret_sent_to()
    named = {name: value for name, value in shell_settings().items() if values.get(secret_for.get(name, ""))}
    values = {**named, **values}
    file = settings_file().resolve()  # it may be a link into a folder of dotfiles
    stored = read_settings_json(file)
    maps = {name: dict(stored.pop(name, {})) for name in ("env", "secrets")}
    for name, value in values.items():
        for place in (stored, *maps.values()):
            for key in [key for key in place if field_name(key) == name]:
                del place[key]
        field = all_fields()[name]
        if value and name in FRIENDLY:
            stored[name] = _as_json(name, value)
        elif value:
            maps["secrets" if field.secret else "env"][field.variable] = value
    file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_private(file, json.dumps(stored | maps, indent=2, ensure_ascii=False) + "\n")
    return file


def _as_json(name: str, value: str) -> object:
    if name == "daily_budget":
        return int(value) if value.isdecimal() else float(value)
    return list(all_fields()[name].parse(value)) if name == "private" else value


def write_private(file: Path, text: str) -> None:
    """The whole text appears at once, and only the owner can read it."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=file.parent, delete=False) as temporary:  # mode 600
        try:
            temporary.write(text)
            temporary.flush()
            os.fsync(temporary.fileno())
            os.replace(temporary.name, file)
        finally:
            Path(temporary.name).unlink(missing_ok=True)
