"""A feature as the doctor sees it: its switch, the settings that it needs, and its checks."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from loom.core import feature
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

    def as_checks(self) -> "list[_Check]":
        return [_Check(self, function) for function in self.checks or [lambda vault: ()]]


class _Check(feature.Check):
    def __init__(self, row: Feature, function: Check) -> None:
        super().__init__(row.name, "old", only_if=(row.is_on, row.switch), needs=row.needs, may_use=row.may_use)
        self._function = function

    def load(self) -> Check:
        return self._function
