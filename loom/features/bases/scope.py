"""What an expression is evaluated in."""

from loom.features.bases.files import BaseFile, BaseLink, VaultFiles
from loom.features.bases.limits import Effort
from loom.features.bases.times import BaseDate
from loom.features.bases.values import BaseValue


class BaseScope:
    """One row, or with `this` for its file, all that is the same for every row."""

    __slots__ = ("effort", "file", "files", "formulas", "now", "reached", "variables")

    def __init__(self, files: VaultFiles, file: BaseFile, now: BaseDate, effort: Effort) -> None:
        self.files, self.file, self.now, self.effort = files, file, now, effort
        self.formulas: dict[str, BaseValue] = {}
        self.variables: dict[str, BaseValue] = {}  # `value`, `index`, `acc` and `values`
        self.reached: set[BaseFile] = set()  # other files that its values rest on

    def of(self, file: BaseFile) -> "BaseScope":
        return BaseScope(self.files, file, self.now, self.effort)

    def link(self, value: BaseValue) -> BaseLink:
        if isinstance(value, BaseFile):
            return value.as_link()
        return value if isinstance(value, BaseLink) else self.files.link(value, self.file.path)
