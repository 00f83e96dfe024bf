"""What became of each card. It outlives the card, so that one which was deleted, here or in Anki, stays deleted."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from loom.features.anki.shelf import Shelved
from loom.vault import files
from loom.vault.note import Note
from loom.vault.tables import join_row, split_row
from loom.vault.vault import Vault

WAITING, HELD, SENT, REFUSED, SUSPENDED, DELETED = "waiting", "held", "sent", "refused", "suspended", "deleted"
HEAD = """\
---
loom: page
written-by: loom
---
Loom's record of your Anki cards, by the id at the end of each. Delete a row to let that card be made or sent again.

| Card | State | Fact | Wording | Sent | Rewrite |
|---|---|---|---|---|---|
"""


class CardRecord(NamedTuple):
    """All but the state are digests, so that nothing here can turn private."""

    state: str = WAITING
    fact: str = ""
    wording: str = ""  # as a model wrote it; any other is the owner's
    sent: str = ""  # a digest for each field, and one for the deck
    rewrite: str = ""  # of the stale quote that a model has been asked about


def may_rewrite(each: Shelved, rows: dict[str, CardRecord]) -> bool:
    is_as_written = rows.get(each.card.id, CardRecord()).wording == each.card.wording
    return each.is_stale and bool(each.source) and is_as_written and not each.is_withheld


def ledger_path(vault: Vault) -> str:
    return f"{vault.layout['ops']}/Anki record.md"


def read_ledger(vault: Vault) -> dict[str, CardRecord]:
    text = Note("", files.read(vault.root / ledger_path(vault)) or b"").text
    rows = ([cell.strip() for cell in split_row(line)] for line in text.splitlines())
    states = (WAITING, HELD, SENT, REFUSED, SUSPENDED, DELETED)
    return {
        row[0]: CardRecord(*row[1:]) for row in rows if len(row) == len(CardRecord._fields) + 1 and row[1] in states
    }


@contextmanager
def open_ledger(vault: Vault) -> Iterator[dict[str, CardRecord]]:
    """Be the only one who works on the cards. What was done is kept even when an error cuts the work short."""
    vault.require_home()
    with vault.lock("anki"):
        before = read_ledger(vault)
        rows = dict(before)
        try:
            yield rows
        finally:
            if rows != before:
                file = vault.root / ledger_path(vault)
                text = HEAD + "".join(f"{join_row((id, *row))}\n" for id, row in rows.items())
                files.write(file, text.encode(), files.read(file))
