"""Find the links in a note, and resolve them as Obsidian does."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from loom.core.patterns import compiled_on_use
from loom.vault import markdown, properties
from loom.vault.names import fold, is_note, name_key, one_line

# A link's text. An escaped bracket in it is a plain character, unless the link can only end there.
LABEL = (
    r"(?:[^\[\]\\\n]++|\n(?![ \t\r]*\n)|\[[^\[\]\n]*+\]"
    r"|\\(?:\\|\](?!\()|\[(?![^\[\]\\\n]*+\](?![(\[])))?){0,500}+"
)
LINK = compiled_on_use(
    r"\[(?<!\\\[)(?:\[(?!\[[^\[\]\n]*+\]\]\])(?P<wiki>(?:[^\[\]\n]++|\[[^\[\]\n]*+\])++)\]\]"
    rf"|(?P<label>{LABEL})\]\([ \t]*+"
    r"(?:<(?P<angled>[^<>\n]++)>|(?P<plain>(?:\\[()]|[^\s()]|\([^\s()]*+\)){1,2000}+))"
    r"""(?:[ \t]++(?:"[^"\n]*+"|'[^'\n]*+'))?[ \t]*+\))"""
)
# A reference-style link is [text][name], [name][] or [name], and somewhere in its note a line "[name]: address".
NAME = r"(?:[^\[\]\\\n]++|\\.){0,100}+"
REFERENCE = compiled_on_use(
    rf"\[(?<![\\\[]\[)(?=(?P<label>{LABEL})\](?!\()(?:\[(?P<name>{NAME})\](?!\())?(?P<end>))"  # they may nest
)
DEFINITION = compiled_on_use(
    rf"^[ \t>]*+(?:[-*+] +|\d+[.)] +)?(?P<whole>\[(?!\^)(?P<name>{NAME})\]:[ \t]*+(?:\r?\n[ \t>]*+)?"
    r"(?:<(?P<angled>[^<>\n]++)>|(?P<plain>[^\s<>\[][^\s<>]*+))"
    r"""(?:(?:[ \t]*+\r?\n)?[ \t]*+(?:"[^"\n]*+"|'[^'\n]*+'|\([^()\n]*+\))(?=[ \t\r]*+$))?(?P<rest>[^\r\n]*+))""",
    re.MULTILINE,
)
ENDS_A_BLOCK = compiled_on_use(r"[ \t>]*+(?:#{1,6}(?: .*)?|[-=*_ ]*+|```.*|~~~.*|.*(?:%%|-->))[ \t\r]*+")
# Where a checkbox starts, or a speaker's name in a transcript. Both have the form of a reference.
NO_REFERENCE = compiled_on_use(
    r"^[ \t>]*+(?:(?:[-*+]|\d+[.)]) +(?=\[.\] )|(?:(?:[-*+]|\d+[.)]) +)?(?=\[[^\[\]\n]++\]:))", re.MULTILINE
)
# Simpler than `LINK`, and with no group, for use inside other patterns.
WIKILINK = compiled_on_use(r"\[\[[^\[\]\n]++\]\]")
INERT_WIKILINK = compiled_on_use(r"\[\[[^\[\]%<`]++\]\]")  # it cannot open a comment, a tag or code
# No links to Obsidian's graph, yet they name a note: an escaped or quieted link, and an obsidian:// address.
NEAR_LINK = compiled_on_use(
    r"(?:\\\[\\?|\[\u2060)\[(?P<escaped>[^\[\]\n]++)\]\\?\]"
    r"|\\\[(?:[^\[\]\n]++|(?<=\\{3})[\[\]]){0,50}+"
    r"\]\((?![A-Za-z][A-Za-z0-9+.-]*:|//)(?:\\<(?P<angled>[^<>\n]+)\\>|(?P<plain>[^\s()]{1,2000}+))\)"
    r"|(?:\[[^\[\]\n]*+\]\()?obsidian://[^\s)>]{0,500}?[?&](?:file|path)\\?=(?P<address>[^\s&)>]++)\)?"
)
# Nor is an address in HTML.
IN_HTML = compiled_on_use(r"""\b(?:href|src|data-href|data)=(?:"([^"\n]++)"|'([^'\n]++)')""")
# In a property, YAML may fold a long link, double its apostrophes or escape its letters.
IN_YAML = compiled_on_use(r"\[\[[^\[\]]{1,1000}+\]\]")
# What names a file in a base: the text that `link` and its like are given, or a note's path. YAML may escape quotes.
NAME_IN_BASE = compiled_on_use(
    r"""(?P<call>\b(?:link|file|hasLink|linksTo|image)\(\s*+)(?P<quote>\\?"|''?)(?P<name>.{1,500}?)(?<!\\)(?P=quote)"""
    r"""|(?<=")[^"\n]{1,500}\.md(?=\\?")|(?<=')[^'\n]{1,500}\.md(?=')"""
)
ESCAPE = compiled_on_use(r"\\(?=[\W_])")
EXTERNAL = compiled_on_use(r"[A-Za-z][A-Za-z0-9+.-]*:|//")

Candidates = Callable[[str], Iterable[str]]
"""Gives the paths of the files whose `name_key` is the one asked for."""


class Link(NamedTuple):
    start: int
    end: int
    target: str  # without heading, block id or label


class Address(NamedTuple):
    """The part of a link that names the file, which is all that a move rewrites."""

    start: int
    end: int
    target: str
    form: str  # the group of `LINK` that it stands in: wiki, angled or plain


def find_addresses(text: str, offset: int = 0) -> Iterator[Address]:
    for found in LINK.finditer(text) if "[[" in text or "](" in text else ():
        if not found["wiki"]:
            yield from find_addresses(found["label"], offset + found.start("label"))
        yield from _address_in(found, offset)
    if definitions := _definitions(text):
        lookalikes = {found.end() for found in NO_REFERENCE.finditer(text)}
        used = {name for name, link in _references(text, definitions) if link.start not in lookalikes}
        allowed_end = -3
        for found in definitions:
            if is_allowed := found.start() - allowed_end < 3 or _starts_a_block(found):
                allowed_end = found.end()
            # "[Ann]: Yes" in a transcript has the form of one, but nothing refers to it.
            if (is_allowed and _name_of(found["name"]) in used) or is_note(_target_of(found)):
                yield from _address_in(found, offset)


def _starts_a_block(definition: re.Match[str]) -> bool:
    """Tell whether a definition stands where Markdown allows one. Inside a paragraph it is text."""
    text, end = definition.string, max(definition.start() - 1, 0)
    is_item = text[definition.start() : definition.start("whole")].strip(" \t>")
    return bool(is_item or ENDS_A_BLOCK.fullmatch(text, text.rfind("\n", 0, end) + 1, end))


def _address_in(found: re.Match[str], offset: int) -> Iterator[Address]:
    if target := _target_of(found):
        form = "angled" if found["angled"] else "plain" if found["plain"] else "wiki"
        written = target if form == "wiki" else re.split(r"\\?#", found[form], maxsplit=1)[0].strip()
        start = offset + found.start(form) + found[form].index(written)
        yield Address(start, start + len(written), target, form)


def _target_of(link: re.Match[str]) -> str:
    address = link["angled"] or link["plain"]
    return _file_in(ESCAPE.sub("", address)) if address else _before_label(link["wiki"])


def _file_in(address: str) -> str:
    return "" if EXTERNAL.match(address) else unquote(address.partition("#")[0]).strip()


def find_links(text: str) -> Iterator[Link]:
    """Find the links. A reference-style one is where its text is, and counts if the same text defines it."""
    if definitions := _definitions(text):
        return iter(sorted([*_inline_links(text), *(link for _, link in _references(text, definitions))]))
    return _inline_links(text)


def _inline_links(text: str) -> Iterator[Link]:
    if "[[" not in text and "](" not in text:
        return
    for found in LINK.finditer(text):
        if not found["wiki"]:
            at = found.start("label")  # it may hold an image
            yield from (Link(at + start, at + end, inner) for start, end, inner in _inline_links(found["label"]))
        if target := _target_of(found):
            yield Link(*found.span(), target)


def _definitions(text: str) -> list[re.Match[str]]:
    """List the definitions of reference-style links, if any of them names a file."""
    if "]:" not in text:
        return []
    every = [found for found in DEFINITION.finditer(text) if found["name"].strip() and not found["rest"].strip()]
    return every if any(map(_target_of, every)) else []


def definitions_in(text: str) -> str:
    """Give the lines without which a part of this text would lose its reference-style links."""
    return "".join(f"\n\n{found['whole']}" for found in _definitions(text))


def _references(text: str, definitions: list[re.Match[str]]) -> Iterator[tuple[str, Link]]:
    """Yield each use of a definition, with its name. If two have one name, the first holds."""
    targets = {_name_of(found["name"]): _target_of(found) for found in reversed(definitions)}
    passed = {found.start("whole") for found in definitions}
    for found in REFERENCE.finditer(text):
        if found.start() not in passed and (target := targets.get(name := _name_of(found["name"] or found["label"]))):
            yield name, Link(found.start(), found.end("end"), target)
        if found["name"] and _name_of(found["name"]) in targets:
            passed.add(found.start("name") - 1)


def _name_of(written: str) -> str:
    return " ".join(written.casefold().split())


def as_inline(text: str, link: Link) -> str:
    """Spell one of a text's links so that it needs no definition."""
    written = text[link.start : link.end]
    found = None if LINK.fullmatch(written) else REFERENCE.match(written)
    return f"[{found['label']}](<{link.target}>)" if found else written


def find_mentions(text: str) -> Iterator[Link]:
    """The links, and whatever else names a note in the way that a link does."""
    yield from find_links(text)
    if "\\[" in text or "[\u2060" in text or "obsidian://" in text:
        for found in NEAR_LINK.finditer(text):
            named = ESCAPE.sub("", found[found.lastindex or 0]).rstrip("\\")
            if target := _before_label(named if found["escaped"] else unquote(named)):
                yield Link(*found.span(), target)
    if "```base" in text or "~~~base" in text:
        for found in NAME_IN_BASE.finditer(text):
            if target := _before_label(ESCAPE.sub("", found["name"] or found[0]).strip("[]")):
                yield Link(*found.span("name" if found["call"] else 0), target)
    for found in DEFINITION.finditer(text) if "]:" in text else ():
        with_spaces = _file_in(found["plain"] + found["rest"]) if found["plain"] else ""  # not valid, yet meant
        for target in dict.fromkeys(filter(None, (_target_of(found), with_spaces))):
            yield Link(*found.span("whole"), target)
    for found in IN_HTML.finditer(text) if "<" in text and ('="' in text or "='" in text) else ():
        if target := _file_in(found[found.lastindex or 0]):
            yield Link(*found.span(), target)
    yield from _links_respelt_by_yaml(text)


def _links_respelt_by_yaml(text: str) -> Iterator[Link]:
    block = properties.BLOCK.match(text)
    for found in IN_YAML.finditer(text, *block.span(1)) if block else ():
        meant = re.sub(r"\s*\n\s*", " ", found[0])
        if "\\" in meant:
            meant = properties.parse(f'---\nlink: "{found[0]}"\n---\n').values.get("link", meant)
        if (meant := meant.replace("''", "'")) != found[0]:
            yield from (Link(*found.span(), link.target) for link in _inline_links(meant))


def _before_label(wiki: str) -> str:
    return re.split(r"\\?\||#", wiki, maxsplit=1)[0].strip()


def label_of(wikilink: str) -> str:
    """The words that a wikilink shows: its label, or else all that it holds."""
    inner = wikilink.removeprefix("!")[2:-2]
    return inner.partition("|")[2] or inner


def resolve(target: str, source: str, candidates: Candidates) -> str | None:
    folder = posixpath.dirname(source)
    linkable = (path for path in candidates(name_key(target)) if "." in posixpath.basename(path))
    paths = sorted(linkable, key=lambda path: (len(path), path))
    beside = posixpath.normpath(posixpath.join(folder, target))
    is_relative = target.startswith(("./", "../"))
    for wanted in [beside] if is_relative else [target.lstrip("/"), beside]:
        matches = [path for path in paths if fold(path) in (fold(wanted), f"{fold(wanted)}.md")]
        if matches:
            # Linux lets two names differ only in case.
            return next((path for path in matches if path in (wanted, f"{wanted}.md")), matches[0])
    if is_relative or target.startswith("/"):
        return None
    return next((path for path in paths if fold(path).endswith((f"/{fold(target)}", f"/{fold(target)}.md"))), None)


def spelt_path(target: str, source: str) -> str:
    """The path that a link spells, whether or not a file is there."""
    folder = posixpath.dirname(source) if target.startswith(("./", "../")) else ""
    return posixpath.normpath(posixpath.join(folder, target.lstrip("/")))


def wikilink(path: str, label: str = "") -> str:
    """A link by full path, for Loom's own notes, which move between folders."""
    target = path[:-3] if is_note(path) else path
    label = re.sub(r"[\[\]|`\\\r\n]|%(?=%)", " ", label or target.rpartition("/")[2])
    if re.search(r"[#|^\[\]`\r\n]|%%", target) or target != target.strip():
        return f"[{label}]({quote(path)})"
    return f"[[{target}]]" if label == target else f"[[{target}|{label}]]"


def link_to(path: str, source: str, candidates: Candidates, *, style: str, as_markdown: bool) -> str:
    """A link for one of the owner's notes, in the style that the vault's settings ask for."""
    name = posixpath.basename(path)
    target = path
    if style == "relative":
        target = posixpath.relpath(path, posixpath.dirname(source) or ".")
        target = target if resolve(target, source, candidates) == path else f"./{target}"
    elif style != "absolute" and set(candidates(name_key(path))) <= {path}:
        target = name
    return f"[{markdown.literal(name.removesuffix('.md'))}]({quote(target)})" if as_markdown else wikilink(target)


def without_links(text: str) -> str:
    """Blank out the links, for a file's name. A link may be to a private note, and a name cannot be masked."""
    return markdown.blanked(text, [link[:2] for link in find_mentions(text)])


def excerpt(text: str, longest: int) -> str:
    """Quote a note's words on one line. Its links stay links, so they read as names and can be judged private later."""
    link_or_word = rf"!?({WIKILINK.pattern})|\S(?:(?!!?\[\[)\S)*"
    return re.sub(link_or_word, lambda found: found[1] or markdown.literal(found[0]), one_line(text, longest))
