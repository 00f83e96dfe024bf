"""The built-in templates, and the owner's, which are notes."""

from loom.core.errors import NotFound, Refused
from loom.features.memory.schemas.shelf import Done, SchemaSet, Shelf
from loom.features.memory.schemas.template import Template, parse_template
from loom.features.memory.writing import as_told, placed
from loom.shipped import shipped
from loom.vault.authorship import WRITTEN_BY_LOOM, wholly_by_loom
from loom.vault.edit import Edit
from loom.vault.names import fold, stem
from loom.vault.note import Note
from loom.vault.properties import compose

GENERAL = "general"


def built_in() -> list[Template]:
    return [parse_template(file.read_text("utf-8")) for file in sorted(shipped("schemas").glob("*.txt"))]


def all_templates(shelf: Shelf) -> list[Template]:
    """A note that has the name of a built-in template stands in for it."""
    custom = map(_as_template, filter(None, map(shelf.read, shelf.paths_in(_folder(shelf)))))
    return list({fold(each.name): each for each in (*built_in(), *custom)}.values())


def find_template(shelf: Shelf, name: str) -> Template:
    templates = {fold(each.name): each for each in all_templates(shelf)}
    if not (found := templates.get(fold(name.strip()))):
        raise NotFound(f"There is no template {name[:60]!r}. Use one of: {', '.join(templates)}.")
    return found


def create_template(shelf: Shelf, text: str) -> Template:
    template = parse_template(shelf.vault.redact(text))
    taken = [*(each.name for each in built_in()), *map(stem, shelf.paths_in(_folder(shelf)))]
    if fold(template.name) in map(fold, taken):
        raise Refused(f"The name {template.name} is taken. Choose another, or delete that template first.")
    caller, path = shelf.notes.caller, f"{_folder(shelf)}/{template.name}.md"
    text = compose({"kind": "schema-template", **(WRITTEN_BY_LOOM if caller.is_model else {})}, template.as_markdown())
    note = placed(shelf.vault, Note.from_text(path, text))
    shelf.commit(f"Add the schema template {template.name}", [Edit(note.path, None, note.data)])
    return template._replace(path=as_told(shelf.vault, caller, note.path), by_loom=caller.is_model)


def delete_template(shelf: Shelf, name: str) -> Done:
    template = find_template(shelf, name)
    if not (found := template.path and shelf.read(template.path)):
        raise Refused(f"{template.name} is built in, so it cannot be deleted.")
    summary, edits = f"Trash the schema template {template.name}", [Edit(found.path, found.note.data, None)]
    # Even a model's own template may have been edited by the owner since.
    return (shelf.propose if shelf.notes.caller.is_model else shelf.commit)(summary, edits)


def _as_template(found: SchemaSet) -> Template:
    rows = [(entry.domain, entry.name, entry.description) for entry in found.entries]
    return Template(found.name, found.description, rows, found.path, wholly_by_loom(found.note))


def _folder(shelf: Shelf) -> str:
    return shelf.vault.layout.existing_case(f"{shelf.folder}/templates")
