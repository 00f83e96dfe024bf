"""Find bases, in their own files and in notes, and read their YAML."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import yaml

from loom.core.errors import LoomError, NotFound, UsageError
from loom.features.bases.files import BaseFile, VaultFiles
from loom.privacy.gate import WITHHELD, masked_by_line
from loom.vault import files, markdown
from loom.vault.links import find_links
from loom.vault.names import fold, is_base, is_note
from loom.vault.note import Note, decode
from loom.vault.properties import MAX_BLOCK, is_safe_to_load
from loom.vault.yaml_text import TEXT_LOADER

if TYPE_CHECKING:
    from loom.privacy.gate import Gate

OPENING_FENCE = re.compile(r"(?P<lead>[^`~\n]*)(?P<rule>`{3,}|~{3,})[ \t]*base[ \t\r]*\n")
MOST_ENTRIES = 20_000  # a YAML alias can repeat a list without end
QUOTE_IT = "An expression needs quotes around it if it starts with a sign or holds a colon."
ODD_STARTS = {"\t": "Indent with spaces, not tabs.", "`": "A .base file has no code fence around it."}
NO_BREAK_SPACE = re.compile(r"(?m)^[ -]*+(?:[\w.]++:)?\xa0")  # YAML would take it for part of a name
NOTHING = ("", "~", "null")


class BaseSource(NamedTuple):
    """A base, where someone has put it to use."""

    this: BaseFile
    file: BaseFile | None  # None for a code block
    block: str = ""
    view: str = ""
    line: int = 0  # in the note

    @property
    def title(self) -> str:
        return self.file.path if self.file else f"{self.this.path}:{self.line}"


class BaseOrder(NamedTuple):
    property: str
    is_descending: bool


class BaseView(NamedTuple):
    name: str
    filters: list[Any]  # the base's, and its own
    columns: dict[str, str]  # the heading of each property
    sort: list[BaseOrder]
    group: BaseOrder | None
    group_order: list[str] | None
    limit: int | None
    summaries: dict[str, str]  # the name of the summary of each property


def sources_named(notes: "Gate", vault_files: VaultFiles, name: str, view: str = "") -> list[BaseSource]:
    """Find the base that was typed, with or without `.base` and `#View`, or else those in the note of that name."""
    name = name.strip().removeprefix("!").removeprefix("[[").removesuffix("]]")
    path, _, named_view = (name, "", "") if name in vault_files.by_path else name.partition("#")
    found, view = vault_files.find(f"{path}.base") or vault_files.find(path), view or named_view
    if found and is_base(found.path):
        return [BaseSource(found, found, view=view)]
    if not (note := notes.read_if_shown(found.path) if found and is_note(found.path) else None):
        raise NotFound(f"There is no base {path[:200]!r}. With no name, you get a list of them.")
    if not (sources := sources_in(notes, vault_files, note)):
        raise NotFound(f"{note.path} has no base in it.")
    if view and len(sources) > 1:
        sources = [each for each in sources if _has_view(notes, vault_files, each, view)] or sources
    return [each._replace(view=view or each.view) for each in sources]


def _has_view(notes: "Gate", vault_files: VaultFiles, source: BaseSource, view: str) -> bool:
    try:
        return fold(view) in map(fold, BaseDefinition(notes, vault_files, source).view_names)
    except (LoomError, RecursionError):
        return False  # one broken base must not hide the others


def sources_in(notes: "Gate", vault_files: VaultFiles, note: Note) -> list[BaseSource]:
    if not (this := vault_files.by_path.get(note.path)):
        return []
    shown = Note.from_text(note.path, masked_by_line(note.text, notes.withheld_spans(note.text, note.path)))
    sources = [BaseSource(this, None, block, line=shown.line_at(start)) for start, block in _blocks(shown.text)]
    for start, end, target in find_links(markdown.visible(shown.text, shown.front.body_start)):
        if is_base(target) and shown.text[start - 1 : start] == "!":
            link = vault_files.written_link(shown.text[start:end], note.path)
            file = link.file or BaseFile(vault_files, target, 0, 0)
            sources.append(BaseSource(this, file, view=link.target.partition("#")[2], line=shown.line_at(start)))
    return sorted(sources, key=lambda source: source.line)


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    for start, end in markdown.spans(text, "fence"):
        if opening := OPENING_FENCE.match(text, start, end):
            lead = opening["lead"]  # of a block in a quote or a list
            indent = rf"(?:[ \t]*> ?){{{lead.count('>')}}}" if ">" in lead else rf"[ \t]{{0,{len(lead)}}}"
            block = re.sub(f"(?m)^{indent}", "", text[opening.end() : end])
            yield start, re.sub(rf"(?m)^[ \t]*{opening['rule']}[`~]*[ \t\r]*\Z", "", block)


class BaseDefinition:
    def __init__(self, notes: "Gate", vault_files: VaultFiles, source: BaseSource) -> None:
        self._notes, self._path, self._entries = notes, (source.file or source.this).path, 0
        # A block is masked as its note is, or the difference would tell which of its words name a private note.
        self._mask = notes.masked_base if source.file else notes.masked
        self.is_masked = False  # it names a note that the caller may not see
        if source.file and not (source.file.path in vault_files.by_path and notes.shows(source.file.path)):
            raise NotFound("There is no such base.")
        self._base = _mapping(self._masked(_loaded(self._text() if source.file else source.block)), "A base")
        self.formulas = _texts(self._base.get("formulas"), "formulas")
        self.summaries = _texts(self._base.get("summaries"), "summaries")
        views = [_mapping(each, "A view") for each in _sequence(self._base.get("views"), "views")] or [{}]
        self._views = [(_text(each.get("name"), "name") or "Table", each) for each in views]
        self.view_names = [name for name, _ in self._views]

    def view(self, name: str) -> BaseView:
        exact = [each for each in self._views if not name or each[0] == name]
        if not (found := exact or [each for each in self._views if fold(each[0]) == fold(name.strip())]):
            raise NotFound(f"There is no view {name[:80]!r}. The views are: {', '.join(self.view_names)}.")
        name, view = found[0]
        order = [_text(each, "order") for each in _sequence(view.get("order"), "order")] or ["file.name"]
        group, limit = view.get("groupBy") or view.get("group_by"), _text(view.get("limit"), "limit")
        if limit and not re.fullmatch(r"[0-9]{1,18}", limit):
            raise UsageError(f"`limit` must be a whole number, and is {limit[:40]!r}.")
        groups = [_text(each, "groupOrder") for each in _sequence(view.get("groupOrder"), "groupOrder")]
        return BaseView(
            name,
            [each["filters"] for each in (self._base, view) if each.get("filters", "") not in NOTHING],
            {property_id(each): self._headings().get(property_id(each)) or each for each in order},
            [_order(each, "sort") for each in _sequence(view.get("sort"), "sort")],
            _order(group, "groupBy") if group and group not in NOTHING else None,
            groups if isinstance(view.get("groupOrder"), list) else None,
            int(limit or 0) or None,
            {property_id(key): each for key, each in _texts(view.get("summaries"), "summaries").items() if each},
        )

    def _headings(self) -> dict[str, str]:
        headings = _texts(self._base.get("display"), "display")  # as it was written before Obsidian 1.9.2
        for key, settings in _mapping(self._base.get("properties"), "`properties`").items():
            headings[key] = _text(_mapping(settings, "Each of the `properties`").get("displayName"), "displayName")
        return {property_id(key): heading for key, heading in headings.items()}

    def _text(self) -> str:
        try:
            return decode(files.read_note(self._notes.vault.root / self._path, 4 * MAX_BLOCK))[0].rstrip("\0\x1a")
        except (OSError, ValueError) as error:
            raise UsageError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from None

    def _masked(self, value: Any) -> Any:
        self._entries += 1 + (len(value) // 100 if isinstance(value, str) else 0)
        if self._entries > MOST_ENTRIES:
            raise UsageError(f"It has more than {MOST_ENTRIES:,} entries.")
        if isinstance(value, dict):
            return {self._masked(key): self._masked(each) for key, each in value.items()}
        if isinstance(value, list):
            return [*map(self._masked, value)]
        masked = self._mask(value, self._path)
        self.is_masked = self.is_masked or WITHHELD in masked
        return masked


def property_id(written: str) -> str:
    kind, dot, name = written.partition(".")
    if dot and kind in ("note", "file", "formula"):
        return written
    return f"note.{name if dot and kind == 'property' else written}"


def _loaded(text: str) -> Any:
    if not is_safe_to_load(text):
        raise UsageError(f"It has more than {MAX_BLOCK:,} characters, or is nested too deeply.")
    if odd := NO_BREAK_SPACE.search(text):
        raise UsageError(f"Line {text.count(chr(10), 0, odd.end()) + 1} has a no-break space. Type a plain one.")
    try:
        tokens = yaml.scan(text, TEXT_LOADER) if "!" in text else ()
        if tag := next((each for each in tokens if isinstance(each, yaml.TagToken)), None):
            raise UsageError(f"YAML would drop the `!` in line {tag.start_mark.line + 1}. {QUOTE_IT}")
        return yaml.load(text, TEXT_LOADER) or ""
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.line if error.problem_mark else 0
        start = "".join(text.splitlines()[at : at + 1]).lstrip(" ")[:1]
        advice = ODD_STARTS.get(start, QUOTE_IT)
        raise UsageError(f"It is not valid YAML at line {at + 1}: {error.problem}. {advice}") from None
    except (yaml.YAMLError, ValueError):
        raise UsageError("It is not valid YAML: it holds a character that YAML forbids.") from None


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if value is None or value in NOTHING:
        return {}
    raise UsageError(f"{what} must be a set of `name: value` lines.")


def _sequence(value: Any, key: str) -> list[Any]:
    if isinstance(value, list):
        return value
    if value is None or value in NOTHING:
        return []
    raise UsageError(f"`{key}` must be a list.")


def _text(value: Any, key: str) -> str:
    if isinstance(value, list | dict):
        raise UsageError(f"`{key}` must be text. Put it in quotes.")
    return "" if value is None or value in NOTHING else str(value)


def _texts(value: Any, key: str) -> dict[str, str]:
    return {name: _text(each, name) for name, each in _mapping(value, f"`{key}`").items()}


def _order(entry: Any, key: str) -> BaseOrder:
    entry = {"property": entry} if isinstance(entry, str) else _mapping(entry, f"Each entry of `{key}`")
    name = _text(entry.get("property") or entry.get("column"), "property")
    direction = _text(entry.get("direction"), "direction").upper() or "ASC"
    if not name or direction not in ("ASC", "DESC"):
        raise UsageError(f"`{key}` needs a `property`, and a `direction` of ASC or DESC.")
    return BaseOrder(property_id(name), direction == "DESC")
