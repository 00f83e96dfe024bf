"""Choose between the English embedder and the multilingual one, by the vault's languages and by what is there."""

from loom.index.database import vectors_made_by
from loom.index.index import Index
from loom.index.languages import is_plainly_foreign
from loom.ondevice.catalogue import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, is_fetched

ENGLISH, MULTILINGUAL = BOTH = (ENGLISH_EMBEDDER.name, MULTILINGUAL_EMBEDDER.name)
SAMPLE = 500  # passages
# Shares of foreign passages. They lie far apart, since each change of the embedder makes all vectors anew.
TO_CHANGE, TO_STAY = 0.1, 0.02
FEWEST = 3  # foreign passages, unless they are half the vault. One or two are quotations


def embedder_for(index: Index) -> str:
    """Name the embedder that suits the vault, whether or not it has been fetched."""
    if named := index.vault.settings.embed_model:
        return str(named)
    sample = index.sample_of_own_text(SAMPLE)
    foreign = sum(map(is_plainly_foreign, sample))
    if vectors_made_by(index.vault).model == MULTILINGUAL:
        return MULTILINGUAL if foreign >= TO_STAY * len(sample) else ENGLISH
    is_mixed = foreign >= max(FEWEST, TO_CHANGE * len(sample))
    return MULTILINGUAL if is_mixed or 2 * foreign >= len(sample) > 0 else ENGLISH


def embedder_to_use(index: Index, *, may_fetch: bool = False) -> str:
    """Name the embedder that makes the vectors: the one that suits the vault, or until it is fetched, the other."""
    suited = embedder_for(index)
    if index.vault.settings.embed_model or is_fetched(suited):
        return suited
    other = ENGLISH if suited == MULTILINGUAL else MULTILINGUAL
    is_first_request = may_fetch and vectors_made_by(index.vault).model != other
    return other if is_fetched(other) and not is_first_request else suited


def why_another_embedder(index: Index) -> str | None:
    """Give one line for the owner if the embedder in use is the English one, and the vault has outgrown it."""
    if embedder_to_use(index) != ENGLISH or embedder_for(index) != MULTILINGUAL:
        return None
    return (
        "Many notes are in a language that the embedder does not know. "
        f"`loom models get` fetches one that does ({MULTILINGUAL_EMBEDDER.megabytes} MB)."
    )
