"""Write the glossary and the overview. As pages they are not searched, so they are never evidence."""

from contextlib import suppress
from typing import Any

from loom.errors import Refused
from loom.garden.digest import digest_content
from loom.garden.glossary import glossary_content, terms_in
from loom.garden.survey import Survey
from loom.index.index import Index
from loom.vault.vault import Vault
from loom.work.page import read_page, write_page

# Names of their own, which a link to the owner's Glossary or Overview cannot lead to.
GLOSSARY, OVERVIEW = "Vault glossary.md", "Vault overview.md"


def page_path(vault: Vault, name: str) -> str:
    return vault.layout.existing_case(f"{vault.layout['wiki']}/{name}")


def keep_glossary(survey: Survey) -> dict[str, Any]:
    terms = terms_in(survey)
    return {**_keep(survey.vault, GLOSSARY, glossary_content(terms)), "terms": [term._asdict() for term in terms]}


def keep_digest(survey: Survey) -> dict[str, Any]:
    content = digest_content(survey)
    return {**_keep(survey.vault, OVERVIEW, content), "text": content}


def redraw(vault: Vault) -> None:
    """Write anew those of the two pages that are there."""
    keepers = {GLOSSARY: keep_glossary, OVERVIEW: keep_digest}
    if there := [keep for name, keep in keepers.items() if (vault.root / page_path(vault, name)).exists()]:
        with Index(vault) as index:
            survey = Survey(index)
            for keep in there:
                with suppress(Refused):  # the note is the owner's own
                    keep(survey)


def _keep(vault: Vault, name: str, content: str) -> dict[str, Any]:
    vault.require_home()
    path = page_path(vault, name)
    with vault.lock("pages"):
        return {"path": path, "changed": write_page(vault, path, read_page(vault, path), content)}
