"""Look into an attachment on this machine, before the builder or a model may make a raw note of it.

Nothing here writes to the vault. What a look finds is cached, so a file is converted once however many gaps there are.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

import orjson

from loom.changes import record as records
from loom.convert import archives, formats
from loom.convert.formats import Unreadable
from loom.convert.readers import convert
from loom.core.errors import Refused
from loom.features.ingest.credentials import holds_credentials, is_named_for_credentials
from loom.features.ingest.raw_note import MAX_CHARACTERS
from loom.index.index import Index
from loom.index.terms import analyzer, language_of_text
from loom.vault import files
from loom.vault.authorship import SOURCE_HASH
from loom.vault.names import id_for
from loom.vault.vault import Vault

HASH_PROPERTY = re.compile(rf"^{SOURCE_HASH}: *['\"]?([0-9a-f]{{64}})".encode(), re.MULTILINE)
RULES_VERSION = 4  # raise it when `credentials` or a converter learns more, so that every file is judged again


class Preview(NamedTuple):
    has_credentials: bool
    language: str
    terms: str  # in order, with spaces between. A file of credentials has none


def cached_preview(vault: Vault, path: str) -> Preview | None:
    with suppress(OSError, ValueError, TypeError):
        return Preview(*orjson.loads(_cache_file(vault, path).read_bytes()))
    return None


def preview(vault: Vault, path: str) -> Preview:
    """Convert a file, or take it from the cache. Raises `OSError` if it cannot be read."""
    if known := cached_preview(vault, path):
        return known
    cache, data = _cache_file(vault, path), (vault.root / path).read_bytes()
    texts = list(_texts(vault, path, data, archives.Allowance(), ()))
    has_credentials = any(is_named_for_credentials(name) or holds_credentials(text) for name, text in texts)
    text = "" if has_credentials else "\n".join(text for _, text in texts)[:MAX_CHARACTERS]
    language = language_of_text(text)
    found = Preview(has_credentials, language, analyzer(language).terms(text))
    with suppress(OSError):  # it only saves time
        files.private_folder(cache.parent)
        files.write(cache, orjson.dumps(list(found)), files.read(cache), 0o600)
    return found


def has_credentials(vault: Vault, path: str) -> bool:
    """Whether a file holds passwords or keys. One that cannot be read or is too large has none to be stored."""
    with suppress(OSError):
        is_small = (vault.root / path).stat().st_size <= archives.MAX_FILE_BYTES
        return is_named_for_credentials(path) or (is_small and preview(vault, path).has_credentials)
    return False


def hash_of(vault: Vault, path: str) -> str:
    with (vault.root / path).open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def forget_previews_except(vault: Vault, paths: Iterable[str]) -> None:
    """Delete the previews of all other files, which have changed, gone or become private."""
    wanted = set()
    for path in paths:
        with suppress(OSError):
            wanted.add(_cache_file(vault, path).name)
    for name in set(files.names_in(_cache_folder(vault))) - wanted:
        (_cache_folder(vault) / name).unlink(missing_ok=True)


def taken_back(index: Index) -> set[str]:
    """Collect the hashes of the files whose raw note the owner has undone or deleted."""
    vault, hashes = index.vault, set[str]()
    for record in records.newest_first(vault):
        if b"actor: ingest" in record.note.data and not all((vault.root / path).exists() for path in record.paths):
            with suppress(Refused):
                made = (HASH_PROPERTY.search(edit.after or b"") for edit in record.edits)
                hashes.update(found[1].decode() for found in made if found)
    return {hash for hash in hashes if not index.having(SOURCE_HASH, hash)}


def _texts(
    vault: Vault, name: str, data: bytes, allowance: archives.Allowance, around: tuple[str | None, ...]
) -> Iterator[tuple[str, str]]:
    """Give the name and text of a file, and of each one in it."""
    found = convert(vault.settings, name, data, may_send=False)
    yield name, found.all_text
    within = (*around, formats.format_of(name, data[: formats.HEAD_BYTES]))
    with suppress(Unreadable):
        for member in archives.members(data, found, allowance, within):
            yield from _texts(vault, member.name, member.data, allowance, within)


def _cache_folder(vault: Vault) -> Path:
    return vault.cache_folder / "previews"


def _cache_file(vault: Vault, path: str) -> Path:
    facts = (vault.root / path).stat()
    missing = [format for format in formats.EXTRAS if formats.missing_extra(format)]
    key = (path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, missing, vault.settings.extract_seconds)
    return _cache_folder(vault) / id_for(RULES_VERSION, *key)
