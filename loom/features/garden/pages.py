"""Write the glossary and the overview. As pages they are not searched, so they are never evidence."""

import re
from collections.abc import Callable
from typing import Any

from loom.core.caller import Caller
from loom.features.garden.digest import digest_content
from loom.features.garden.glossary import glossary_content, terms_in
from loom.features.garden.survey import Survey
from loom.privacy.gate import Gate
from loom.vault.links import find_links
from loom.vault.note import Note, note_at
from loom.vault.vault import Vault
from loom.work.page import looms_lines, read_page, write_page

# Names of their own, which a link to the owner's Glossary or Overview cannot lead to.
GLOSSARY, OVERVIEW = "Vault glossary.md", "Vault overview.md"
CONTENTS: dict[str, Callable[[Survey], str]] = {
    GLOSSARY: lambda survey: glossary_content(terms_in(survey)),
    OVERVIEW: digest_content,
}


def page_path(vault: Vault, name: str) -> str:
    return vault.layout.existing_case(f"{vault.layout['wiki']}/{name}")


def keep_glossary(survey: Survey) -> dict[str, Any]:
    terms = terms_in(survey)
    return {**_keep(survey.vault, GLOSSARY, glossary_content(terms)), "terms": [term._asdict() for term in terms]}


def keep_digest(survey: Survey) -> dict[str, Any]:
    content = digest_content(survey)
    return {**_keep(survey.vault, OVERVIEW, content), "text": content}


def redraw(vault: Vault) -> None:
    """Write a page anew if it shows a note that is no longer public. That takes a reading of the whole vault."""
    with Gate(vault, Caller.remote_owner()) as gate:
        for name, content_of in CONTENTS.items():
            page = note_at(vault.root, page_path(vault, name))
            if page and not _shows_only_public(gate, page):
                _keep(vault, name, content_of(Survey(gate.index)))


def _shows_only_public(gate: Gate, page: Note) -> bool:
    """Whether a page's lines are all from public notes. Each links to its note, but for those that count a tag."""
    text, index = "\n".join(page.text[start:end] for start, end in looms_lines(page)), gate.index
    named = [index.resolve(link.target, page.path) for link in find_links(text)]
    tagged = (index.having("#", tag.replace("\\", "")) for tag in re.findall(r"^- \\#(\S+):", text, re.MULTILINE))
    return all(path and gate.shows(path) for path in named) and all(any(map(gate.shows, paths)) for paths in tagged)


def _keep(vault: Vault, name: str, content: str) -> dict[str, Any]:
    vault.require_home()
    path = page_path(vault, name)
    with vault.lock("pages"):
        return {"path": path, "changed": write_page(vault, path, read_page(vault, path), content)}
