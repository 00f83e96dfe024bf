"""A feature as the doctor sees it: its switch, the settings that it needs, and its checks."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from loom.core.finding import Finding
from loom.core.settings import Settings
from loom.vault.vault import Vault

Check = Callable[[Vault], Iterable[Finding]]


class Feature(NamedTuple):
    name: str
    checks: Sequence[Check] = ()
    is_on: Callable[[Settings], bool] = lambda settings: True
    switch: str = ""  # how to turn it on
    needs: Sequence[str] = ()  # settings that must be set
    may_use: Sequence[str] = ()  # settings that are shown as set or empty
