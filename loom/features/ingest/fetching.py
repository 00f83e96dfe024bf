"""Fetch a page or a file from the web as a source, and find one that was fetched before."""

import mimetypes
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from loom.convert import child_process, web_page
from loom.convert.formats import Extracted
from loom.core.errors import Refused
from loom.core.redact import MASK
from loom.features.ingest import IngestSettings
from loom.features.ingest.addresses import page_of, spellings_of
from loom.features.ingest.raw_note import original_link
from loom.features.ingest.sources import Filed, ingest_bytes
from loom.index.entries import LONGEST_VALUE
from loom.index.index import Index
from loom.net import web
from loom.vault.names import safe_name
from loom.vault.note import Note
from loom.vault.vault import Vault

PDF = "application/pdf"
ADDRESS_KEYS = ("url", "source", "link", "address", "source-url", "source_url")


class Download(NamedTuple):
    url: str  # after redirects
    name: str
    data: bytes
    is_pdf: bool
    page: Extracted | None  # a web page's main text. Anything else is read as a file is.


def checked(vault: Vault, typed: str) -> str:
    """Give an address as it will be asked for, or refuse it."""
    address = str(web.web_address(typed))
    if MASK in typed or any(vault.redact(each) != each for each in (typed, address, unquote(address))):
        raise Refused("That address holds one of Loom's secrets, so it is not fetched.")
    return address


def download(vault: Vault, address: str, title: str = "", check: Callable[[str], None] | None = None) -> Download:
    allow_private = IngestSettings.of(vault.settings).fetch_private_addresses
    fetched = web.fetch(address, allow_private=allow_private, check=check)
    last_part = unquote(urlsplit(fetched.url).path.rstrip("/").rpartition("/")[2]) or urlsplit(fetched.url).netloc
    media_type, page = PDF if fetched.data.startswith(b"%PDF") else fetched.media_type, None
    if media_type in web_page.HTML_TYPES:
        read = child_process.run(vault.settings.extract_seconds, web_page.main_text, fetched)
        title, page = title or read.title, web_page.with_figures(read, allow_private=allow_private)
    # A server that names no known type has the ending in the address, or nowhere.
    ending = mimetypes.guess_extension(media_type) if media_type != "application/octet-stream" else None
    name = f"{safe_name(title or last_part.removesuffix(ending), 80)}{ending}" if ending else last_part
    return Download(fetched.url, name, fetched.data, media_type == PDF, page)


def fetch_source(
    vault: Vault, address: str, cluster: str, *, title: str = "", kind: str = "", takes_pdfs: bool = True
) -> Filed:
    """Fetch a page or a file into a cluster's raw folder, unless the vault has it."""
    vault.require_home()
    address = checked(vault, address)
    with Index(vault) as index:
        for note in notes_from(index, address):
            if original_link(note) and not note.get("problem"):
                return as_known(index, note)
    got = download(vault, address, title)
    if got.is_pdf and not takes_pdfs:
        raise Refused("It is one PDF more than LOOM_RESEARCH_MAX_PDFS allows.")
    return store(vault, got, address, cluster, title=title, kind=kind)


def store(vault: Vault, got: Download, address: str, cluster: str, *, title: str = "", kind: str = "") -> Filed:
    title = title or (got.page.facts.title if got.page else "")
    return ingest_bytes(
        vault, got.name, got.data, cluster=cluster, title=title, kind=kind, url=address, extracted=got.page
    )[0]


def notes_from(index: Index, address: str) -> Iterator[Note]:
    """Find the notes that have a page's address as a property. Its bytes are no guide: they differ each time."""
    page = page_of(address)
    asked = ((key, each) for key in ADDRESS_KEYS for each in spellings_of(address))
    paths = {path for key, each in asked for path in index.having(key, each[:LONGEST_VALUE])}
    for note in filter(None, map(index.read_if_present, sorted(paths))):
        if any(page_of(note.get(key)) == page for key in ADDRESS_KEYS):  # the index ignores case, and a server may not
            yield note


def as_known(index: Index, note: Note) -> Filed:
    original = original_link(note)
    return Filed((original and index.resolve(original.target, note.path)) or note.path, note.path, None, False)
