"""What routes ask for in their signatures, and the one way in which they open the notes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Path, Query, Request

from loom.core.caller import Caller
from loom.doors.web.guard import Bearer
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.vault import Vault

ACTOR = "api"


async def _bearer(request: Request) -> Bearer:
    bearer: Bearer = request.scope["bearer"]
    return bearer


async def _vault(request: Request) -> Vault:
    return (await _bearer(request)).vault


TheBearer = Annotated[Bearer, Depends(_bearer)]
TheVault = Annotated[Vault, Depends(_vault)]
Id = Annotated[str, Path(max_length=200)]
Limit = Annotated[int, Query(ge=1, le=1000)]


@contextmanager
def public_notes(vault: Vault) -> Iterator[Gate]:
    """Not a dependency, since SQLite must be used in the thread that opened it."""
    with Index(vault) as index:
        yield Gate(index, Caller.remote_owner())
