"""The domains and fields that a set starts with, from JSON or from compact text."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from loom.core.errors import UsageError
from loom.features.memory.schemas.layout import field_line
from loom.vault.authorship import inert, marked_line
from loom.vault.names import fold

LONGEST_TEXT, LONGEST_NAME, LONGEST_DESCRIPTION, MOST_FIELDS = 100_000, 60, 300, 200
COMPACT = "a first line `name description`, then lines of `domain: field | description, field | description`"
AS_JSON = '{"name": "…", "description": "…", "domains": {"domain": {"field": "description"}}}'

Row = tuple[str, str, str]  # a domain, a field and its description


class Template(NamedTuple):
    name: str
    description: str
    rows: Sequence[Row]
    path: str = ""  # empty for a built-in one
    by_loom: bool = False

    @property
    def domains(self) -> dict[str, dict[str, str]]:
        domains: dict[str, dict[str, str]] = {}
        for domain, field, description in self.rows:
            domains.setdefault(domain, {})[field] = description
        return domains

    def as_json(self) -> dict[str, Any]:
        about = {"name": self.name, "description": self.description, "path": self.path or None}
        return {**about, "built_in": not self.path, "domains": self.domains}

    def as_markdown(self) -> str:
        """A model's descriptions stay marked in a set, or they would pass for the owner's words."""
        lines = [inert(self.description).lstrip("#>-*+`~ "), ""] if self.description else []
        for domain, fields in self.domains.items():
            lines += [f"## {domain}", *(field_line(*field) for field in fields.items()), ""]
        return "\n".join(map(marked_line, lines) if self.by_loom else lines)


def checked_name(name: str, what: str) -> str:
    """One that serves as a file's name on any device, and as a heading."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    is_plain = all(unicodedata.category(char)[0] in "LMN" or char in " -_'&" for char in name)
    if not (is_plain and name[:1].isalnum() and len(name) <= LONGEST_NAME):
        rule = f"Use up to {LONGEST_NAME} letters, digits, spaces, - and _"
        raise UsageError(f"{name[:LONGEST_NAME]!r} cannot be the name of a {what}. {rule}.")
    return name


def parse_template(text: str) -> Template:
    if len(text) > LONGEST_TEXT:
        raise UsageError(f"A template can have {LONGEST_TEXT:,} characters at most. Split it.")
    if "\0" in text:
        raise UsageError("The template is binary data, or UTF-16 with no byte-order mark. Save it as UTF-8.")
    text = text.strip("\ufeff\x1a \t\r\n")
    name, description, rows = _from_json(text) if text.startswith(("{", "[")) else _from_compact(text)
    if not 0 < len(rows) <= MOST_FIELDS:
        raise UsageError(f"A template needs from 1 to {MOST_FIELDS} fields. Give {COMPACT}.")
    return Template(checked_name(name, "template"), _described(description), list(_checked(rows)))


def _checked(rows: Iterable[Row]) -> Iterable[Row]:
    seen = set()
    for domain, field, description in rows:
        domain, field = checked_name(domain, "domain"), checked_name(field, "field")
        if (key := fold(f"{domain}.{field}")) in seen:
            raise UsageError(f"The domain {domain} has the field {field} twice. Remove one.")
        seen.add(key)
        yield domain, field, _described(description)


def _described(text: str) -> str:
    if len(text) > LONGEST_DESCRIPTION:
        raise UsageError(f"A description can have {LONGEST_DESCRIPTION} characters at most. Shorten {text[:30]!r}….")
    return " ".join(text.split())


def _from_compact(text: str) -> tuple[str, str, list[Row]]:
    first, *lines = text.splitlines() or [""]
    name, description = [*first.split(maxsplit=1), "", ""][:2]
    rows: list[Row] = []
    for number, line in enumerate(lines, 2):
        domain, colon, fields = line.partition(":")
        if line.strip() and not (colon and fields.strip(" \t,")):
            raise UsageError(f"Line {number} of the template has no domain with fields. Give {COMPACT}.")
        rows += [(domain, *field) for field in _fields_in(fields)]
    return name, description, rows


def _fields_in(text: str) -> list[tuple[str, str]]:
    """A comma that no `field |` follows is part of the description before it."""
    fields: list[tuple[str, str]] = []
    for part in filter(str.strip, text.split(",")):
        name, bar, description = part.partition("|")
        if not bar and fields and fields[-1][1].strip():
            fields[-1] = (fields[-1][0], f"{fields[-1][1]},{part}")
        else:
            fields.append((name, description))
    return fields


def _from_json(text: str) -> tuple[str, str, list[Row]]:
    try:
        given = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The template is not valid JSON ({error}). Give {AS_JSON}.") from None
    try:
        name, description, domains = given["name"], given.get("description") or "", given["domains"].items()
        rows = [(domain, field, about or "") for domain, fields in domains for field, about in fields.items()]
        if re.search("[\ud800-\udfff]", "".join([name, description, *(part for row in rows for part in row)])):
            raise UsageError("The template has a \\u escape that is half a character. Correct it.")
    except (KeyError, TypeError, AttributeError):
        raise UsageError(f"The template's JSON has another shape than {AS_JSON}. Correct it.") from None
    return name, description, rows


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return values
