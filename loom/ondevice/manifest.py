"""What is recorded of a prepared model, and the check of its files. Damaged weights would run, and answer wrongly."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loom.core.errors import ModelUnavailable
from loom.ondevice.catalogue import MANIFEST

OWN_CHECKSUM = "checksum"


def checksum(file: Path) -> int:
    total = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def write_manifest(folder: Path, facts: Mapping[str, Any]) -> None:
    files = {file.name: (file.stat().st_size, checksum(file)) for file in sorted(folder.iterdir())}
    whole = {**facts, "files": files}
    (folder / MANIFEST).write_text(json.dumps({**whole, OWN_CHECKSUM: _checksum_of(whole)}))


def checked_manifest(folder: Path) -> dict[str, Any]:
    """Read what is known of a model, or raise `ModelUnavailable` with what is wrong with its files."""
    if not os.path.isdir(folder):
        raise ModelUnavailable("is not on this machine")
    try:
        facts: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if facts.pop(OWN_CHECKSUM) != _checksum_of(facts):
            raise ModelUnavailable("is damaged")
        for name, (size, expected) in facts["files"].items():
            if (folder / name).stat().st_size < size:
                raise ModelUnavailable("is cut off")
            if checksum(folder / name) != expected:
                raise ModelUnavailable("is damaged")
    except FileNotFoundError as error:
        raise ModelUnavailable("lacks a file") from error
    except PermissionError as error:
        raise ModelUnavailable("cannot be read") from error
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelUnavailable("is damaged") from error
    return facts


def require_job(facts: Mapping[str, Any], job: str) -> None:
    if facts.get("job") != job:
        raise ModelUnavailable(f"was fetched as the {facts.get('job')}")


def _checksum_of(facts: Mapping[str, Any]) -> int:
    return zlib.crc32(json.dumps(facts).encode())
