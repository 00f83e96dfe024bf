"""Bring pages and PDFs from the web into a cluster's raw folder. It needs no model."""

import mimetypes
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from loom.convert import web_page
from loom.core.errors import LoomError, Refused
from loom.features.ingest.raw_note import original_link
from loom.features.ingest.sources import Filed, ingest_bytes
from loom.features.wiki import WikiSettings
from loom.index.index import Index
from loom.net import web
from loom.operation.request import Progress
from loom.vault.names import safe_name
from loom.vault.vault import Vault

PDF = "application/pdf"


def fetch_source(
    vault: Vault, address: str, cluster: str, *, title: str = "", kind: str = "", takes_pdfs: bool = True
) -> Filed:
    vault.require_home()
    address = str(web.web_address(address))
    if vault.redact(address) != address:
        raise Refused("That address holds one of Loom's secrets, so it is not fetched.")
    if known := _fetched_before(vault, address):
        return known
    allow_private = WikiSettings.of(vault.settings).fetch_private_addresses
    fetched = web.fetch(address, allow_private=allow_private)
    last_part = unquote(urlsplit(fetched.url).path.rstrip("/").rpartition("/")[2]) or urlsplit(fetched.url).netloc
    media_type, extracted = PDF if fetched.data.startswith(b"%PDF") else fetched.media_type, None
    if media_type == PDF and not takes_pdfs:
        raise Refused("It is one PDF more than LOOM_RESEARCH_MAX_PDFS allows.")
    if media_type in web_page.HTML_TYPES:
        read = web_page.main_text(fetched)
        title, extracted = title or read.title, web_page.with_figures(read, allow_private=allow_private)
    # A server that names no known type has the ending in the address, or nowhere.
    ending = mimetypes.guess_extension(media_type) if media_type != "application/octet-stream" else None
    name = f"{safe_name(title or last_part.removesuffix(ending), 80)}{ending}" if ending else last_part
    data = fetched.data
    return ingest_bytes(vault, name, data, cluster=cluster, title=title, kind=kind, url=address, extracted=extracted)[0]


def fetch_all(vault: Vault, addresses: Sequence[str], cluster: str, progress: Progress) -> dict[str, Filed]:
    """Fetch each address. One that fails does not stop the others."""
    results: dict[str, Filed] = {}
    most_pdfs = WikiSettings.of(vault.settings).research_max_pdfs
    for number, address in enumerate(dict.fromkeys(addresses), 1):
        progress(f"Fetching {address} ({number} of {len(addresses)})")
        pdfs = [filed for filed in results.values() if (filed.source or "").lower().endswith(".pdf")]
        try:
            results[address] = fetch_source(vault, address, cluster, takes_pdfs=len(pdfs) < most_pdfs)
        except LoomError as error:
            results[address] = Filed(None, None, str(error), False)
    return results


def _fetched_before(vault: Vault, address: str) -> Filed | None:
    """Find a page by its address, since its bytes differ a little each time."""
    with Index(vault) as index:
        for note in filter(None, map(index.read_if_present, index.having("url", address))):
            original = original_link(note)
            if original and note.get("url") == address and not note.get("problem"):
                return Filed(index.resolve(original.target, note.path), note.path, None, False)
    return None
