"""Bring pages and PDFs from the web into a cluster's raw folder. It needs no model."""

from collections.abc import Sequence

from loom.core.errors import LoomError
from loom.features.ingest.fetching import fetch_source
from loom.features.ingest.sources import Filed
from loom.features.wiki import WikiSettings
from loom.operation.request import Progress
from loom.vault.vault import Vault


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
