"""A card as Anki shows it. Its fields are HTML, with math in `\\(…\\)`."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from loom.features.anki.note_type import ID_FIELD
from loom.features.anki.shelf import Shelved
from loom.vault import markdown
from loom.vault.links import WIKILINK, label_of
from loom.vault.names import stem
from loom.vault.obsidian import obsidian_uri
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CHANGED = "<b>The note no longer says this. Check the card.</b>"
GONE = "<b>This card's note is gone.</b>"
MATH_SLOT = "\ue000"
LINK_OR_EMBED = re.compile(f"!?{WIKILINK.pattern}")


def fields_of(vault: Vault, each: Shelved) -> dict[str, str]:
    """A note that is gone may have been renamed into a private folder, so no more of its card goes out."""
    if not each.source or not each.card.support:
        return {"Source": GONE}
    address = obsidian_uri(vault.root, each.source)
    link = f'<a href="{escape(address)}">{_unread_by_anki(escape(stem(each.source)))}</a>'
    said = CHANGED if each.is_stale else f"“{as_html(each.card.support.quote, inline=True)}”"
    front, back = as_html(each.card.question, inline=True), as_html(each.card.answer)
    return {"Front": front, "Back": back, "Source": f"{said}<br>{link}", ID_FIELD: each.card.id}


def as_html(text: str, *, inline: bool = False) -> str:
    text = text.replace(MATH_SLOT, "")
    found = list(markdown.MATH.finditer(markdown.blank(text, "fence", "span")))
    formulas = [text[slice(*each.span())] for each in found]
    for each in reversed(found):
        text = text[: each.start()] + MATH_SLOT + text[each.end() :]
    for link in reversed(list(LINK_OR_EMBED.finditer(markdown.blank(text, "fence", "span")))):
        text = text[: link.start()] + label_of(text[slice(*link.span())]) + text[link.end() :]
    html: str = _renderer().renderInline(text) if inline else _renderer().render(text).strip()
    if html.startswith("<p>") and html.endswith("</p>") and html.count("<p>") == 1:
        html = html[3:-4]
    return re.sub(MATH_SLOT, lambda slot: _as_mathjax(formulas.pop(0)), _unread_by_anki(html))


def _as_mathjax(formula: str) -> str:
    tex = _unread_by_anki(escape(formula.strip("$").strip(), quote=False))
    return rf"\[{tex}\]" if formula.startswith("$$") else rf"\({tex}\)"


def _unread_by_anki(html: str) -> str:
    """Anki would act on `{{c1::…}}`, `[sound:…]` and `[latex]`."""
    return re.sub(r"\{(?=\{c\d+::)|\[(?=sound:|anki:|latex\]|\$)", lambda found: f"&#{ord(found[0])};", html)


@cache
def _renderer() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"breaks": True}).disable("image")
