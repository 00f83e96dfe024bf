"""Store sign-ins: one file a service in the config folder, which only its owner can read."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from loom.core.settings import user_folder
from loom.core.settings.store import write_private


def tokens_folder() -> Path:
    return user_folder("config") / "tokens"


def token_file(name: str) -> Path:
    return tokens_folder() / f"{name}.json"


def is_signed_in(name: str) -> bool:
    """Say whether a sign-in is stored. A lapsed one counts, so that the lapse is reported."""
    return token_file(name).is_file()


def sign_out(name: str) -> bool:
    """Forget a sign-in, and say whether there was one."""
    if not is_signed_in(name):
        return False
    with locked(name):  # or a refresh under way would bring it back
        token_file(name).unlink(missing_ok=True)
    return True


def read(name: str) -> dict[str, Any]:
    """Return the stored tokens, or nothing if the file is missing or damaged."""
    try:
        token = json.loads(token_file(name).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return token if isinstance(token, dict) else {}


def save(name: str, token: Mapping[str, Any]) -> None:
    """Store the tokens. The caller holds the lock."""
    write_private(token_file(name), json.dumps(token))


@contextmanager
def locked(name: str) -> Iterator[None]:
    file = token_file(name).with_suffix(".lock")
    for folder in (file.parent.parent, file.parent):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
