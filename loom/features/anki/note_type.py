"""Loom's note type in Anki, and a card as its HTML fields. Both are the same whether pushed or imported."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from loom.features.anki.flashcards import FiledCard
from loom.vault import markdown
from loom.vault.links import WIKILINK, label_of
from loom.vault.names import stem
from loom.vault.obsidian import obsidian_uri
from loom.vault.vault import Vault

NOTE_TYPE, TEMPLATE, TAG, ID_FIELD = "Loom card", "Recall", "loom", "LoomId"
FIELDS = ("Front", "Back", "Source", ID_FIELD)
FRONT = "{{Front}}"
BACK = '{{FrontSide}}<hr id="answer">{{Back}}<div class="source">{{Source}}</div>'
CSS = """\
.card { font: 20px/1.5 system-ui, sans-serif; max-width: 36em; margin: 1em auto; padding: 0 1em; }
.source { margin-top: 2em; font-size: 14px; opacity: 0.75; }
pre { overflow-x: auto; }
"""


if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CHANGED = "<b>The note no longer says this. Check the card.</b>"
GONE = "<b>This card's note is gone.</b>"
MATH_SLOT = "\ue000"
LINK_OR_EMBED = re.compile(f"!?{WIKILINK.pattern}")


def fields_of(vault: Vault, each: FiledCard) -> dict[str, str]:
    """Render a card's fields. If its note is gone, it may have moved to a private folder, so no text goes out."""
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
    """Escape `{{c1::…}}`, `[sound:…]` and `[latex]`, on which Anki would act."""
    return re.sub(r"\{(?=\{c\d+::)|\[(?=sound:|anki:|latex\]|\$)", lambda found: f"&#{ord(found[0])};", html)


@cache
def _renderer() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"breaks": True}).disable("image")
