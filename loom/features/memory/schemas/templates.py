"""The domains and fields that a set starts with. A template is built in or a note, and is given as JSON or text."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from loom.core.errors import NotFound, Refused, UsageError
from loom.features.memory.changes import placed
from loom.features.memory.schemas.notes import Schemas, SchemaSet, SetChanges, field_line
from loom.shipped import shipped
from loom.vault.authorship import WRITTEN_BY_LOOM, inert, marked_line, wholly_by_loom
from loom.vault.edit import Edit
from loom.vault.names import fold, stem
from loom.vault.note import Note
from loom.vault.private_folders import as_told
from loom.vault.properties import compose

LONGEST_TEXT, LONGEST_NAME, LONGEST_DESCRIPTION, MOST_FIELDS = 100_000, 60, 300, 200
COMPACT = "a first line `name description`, then lines of `domain: field | description, field | description`"
AS_JSON = '{"name": "…", "description": "…", "domains": {"domain": {"field": "description"}}}'

TemplateField = tuple[str, str, str]  # a domain, a field and its description
GENERAL = "general"


class Template(NamedTuple):
    name: str
    description: str
    fields: Sequence[TemplateField]
    path: str = ""  # empty for a built-in one
    by_loom: bool = False

    @property
    def domains(self) -> dict[str, dict[str, str]]:
        domains: dict[str, dict[str, str]] = {}
        for domain, field, description in self.fields:
            domains.setdefault(domain, {})[field] = description
        return domains

    def as_json(self) -> dict[str, Any]:
        about = {"name": self.name, "description": self.description, "path": self.path or None}
        return {**about, "built_in": not self.path, "domains": self.domains}

    def as_markdown(self) -> str:
        """Lay out a set's note. A model's descriptions stay marked, or they would pass for the owner's words."""
        lines = [inert(self.description).lstrip("#>-*+`~ "), ""] if self.description else []
        for domain, fields in self.domains.items():
            lines += [f"## {domain}", *(field_line(*field) for field in fields.items()), ""]
        return "\n".join(map(marked_line, lines) if self.by_loom else lines)


def checked_name(name: str, what: str) -> str:
    """Check that a name serves as a file's name on any device, and as a heading."""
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
    return Template(checked_name(name, "template"), _described(description), list(_checked_fields(rows)))


def _checked_fields(rows: Iterable[TemplateField]) -> Iterable[TemplateField]:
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


def _from_compact(text: str) -> tuple[str, str, list[TemplateField]]:
    first, *lines = text.splitlines() or [""]
    name, description = [*first.split(maxsplit=1), "", ""][:2]
    rows: list[TemplateField] = []
    for number, line in enumerate(lines, 2):
        domain, colon, fields = line.partition(":")
        if line.strip() and not (colon and fields.strip(" \t,")):
            raise UsageError(f"Line {number} of the template has no domain with fields. Give {COMPACT}.")
        rows += [(domain, *field) for field in _fields_in(fields)]
    return name, description, rows


def _fields_in(text: str) -> list[tuple[str, str]]:
    """Split a line into fields. A comma that no `field |` follows is part of the description before it."""
    fields: list[tuple[str, str]] = []
    for part in filter(str.strip, text.split(",")):
        name, bar, description = part.partition("|")
        if not bar and fields and fields[-1][1].strip():
            fields[-1] = (fields[-1][0], f"{fields[-1][1]},{part}")
        else:
            fields.append((name, description))
    return fields


def _from_json(text: str) -> tuple[str, str, list[TemplateField]]:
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


def built_in() -> list[Template]:
    return [parse_template(file.read_text("utf-8")) for file in sorted(shipped("schemas").glob("*.txt"))]


def all_templates(schemas: Schemas) -> list[Template]:
    """List the templates. A note that has the name of a built-in one stands in for it."""
    custom = map(_as_template, filter(None, map(schemas.read, schemas.paths_in(_templates_folder(schemas)))))
    return list({fold(each.name): each for each in (*built_in(), *custom)}.values())


def find_template(schemas: Schemas, name: str) -> Template:
    templates = {fold(each.name): each for each in all_templates(schemas)}
    if not (found := templates.get(fold(name.strip()))):
        raise NotFound(f"There is no template {name[:60]!r}. Use one of: {', '.join(templates)}.")
    return found


def create_template(schemas: Schemas, text: str) -> Template:
    template = parse_template(schemas.vault.redact(text))
    taken = [*(each.name for each in built_in()), *map(stem, schemas.paths_in(_templates_folder(schemas)))]
    if fold(template.name) in map(fold, taken):
        raise Refused(f"The name {template.name} is taken. Choose another, or delete that template first.")
    caller, path = schemas.notes.caller, f"{_templates_folder(schemas)}/{template.name}.md"
    text = compose({"kind": "schema-template", **(WRITTEN_BY_LOOM if caller.is_model else {})}, template.as_markdown())
    note = placed(schemas.vault, Note.from_text(path, text))
    schemas.commit(f"Add the schema template {template.name}", [Edit(note.path, None, note.data)])
    return template._replace(path=as_told(schemas.vault, caller, note.path), by_loom=caller.is_model)


def delete_template(schemas: Schemas, name: str) -> SetChanges:
    template = find_template(schemas, name)
    if not (found := template.path and schemas.read(template.path)):
        raise Refused(f"{template.name} is built in, so it cannot be deleted.")
    summary, edits = f"Trash the schema template {template.name}", [Edit(found.path, found.note.data, None)]
    # Even a model's own template may have been edited by the owner since.
    return (schemas.propose if schemas.notes.caller.is_model else schemas.commit)(summary, edits)


def _as_template(found: SchemaSet) -> Template:
    fields = [(entry.domain, entry.name, entry.description) for entry in found.entries]
    return Template(found.name, found.description, fields, found.path, wholly_by_loom(found.note))


def _templates_folder(schemas: Schemas) -> str:
    return schemas.vault.layout.existing_case(f"{schemas.folder}/templates")
