"""Lay out what a source says: its source note, its part of each concept note, and its lines in the hub."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from loom.convert import formats
from loom.convert.bibliography import doi_in
from loom.core.errors import NotFound
from loom.features.ingest.places import portable
from loom.features.ingest.raw_note import PROBLEM
from loom.features.wiki.clusters import COVERS
from loom.features.wiki.concept_notes import LONGEST_NAME, ClusterNotes
from loom.features.wiki.prose import LEAD, LEANS_BACK, SOURCES, Sentence
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import ORIGINAL, SOURCE_HASH, marked_keys
from loom.vault.links import find_links, wikilink
from loom.vault.names import one_line, stem
from loom.vault.note import Note
from loom.vault.shown_text import as_shown

CAPTION = re.compile(r"\r?\n(\*[^*\s].*\*)\r?$", re.MULTILINE)
WEB_ADDRESS = re.compile(r"https?://[\w.-]+(?::\d+)?(?:[/?#]\S*)?")
MOST_FIGURES, MOST_AUTHORS = 12, 6


class ConceptText(NamedTuple):
    title: str
    aliases: Sequence[str]
    definition: Sequence[Sentence]  # one or none
    sentences: Sequence[Sentence]
    related: Sequence[str]
    figures: Sequence[str]


def name_of(raw: str) -> str:
    return portable(one_line(stem(raw), LONGEST_NAME))


def facts_of(notes: Gate, raw: Note) -> dict[str, str]:
    """Give what a source's properties say that it is, as plain words. A web clipper has other names for two."""
    # A marked property turns private with the note that it was taken from. Only a raw note takes its summary along.
    is_masked = any(start < raw.front.end for start, _ in notes.withheld_spans(raw.text, raw.path))
    left_out = marked_keys(raw) if is_masked or not raw.get(SOURCE_HASH) else []

    def words(*keys: str) -> list[str]:
        values = next(filter(None, (raw.get_list(key) for key in keys if key not in left_out)), [])
        return [each for each in values if not notes.withheld_spans(each, raw.path)]

    authors = [one_line(as_shown(each), 200) for each in words("author", "authors")]
    if len(authors) > MOST_AUTHORS:
        authors = [f"{authors[0]} et al."]
    return {
        "title": one_line(as_shown(" ".join(words("title"))), 300),
        "author": ("; " if any("," in each for each in authors) else ", ").join(authors),
        "date": re.sub(r"(?<=\d{4}-\d\d-\d\d)[T ].*", "", one_line(as_shown(" ".join(words("date", "published"))))),
        "url": next(filter(WEB_ADDRESS.fullmatch, words("url", "source")), ""),
        "doi": doi_in(" ".join(words("doi"))),
        "problem": one_line(" ".join(words(PROBLEM)), 400) if raw.get(ORIGINAL) else "",
    }


def lay_out(
    notes: Gate, pages: ClusterNotes, raw: str, sections: dict[str, list[Sentence]], concepts: Sequence[ConceptText]
) -> None:
    """Stage the notes for one source. `sections` are those of its source note, by heading."""
    source = pages.create(f"{pages.cluster.folder}/sources/{name_of(raw)} (summary).md", {COVERS: wikilink(raw)})
    placed = [(pages.concept(concept.title, concept.aliases), concept) for concept in concepts]
    linked = {concept.title: path for path, concept in placed if not pages.is_withheld(path)}
    figures, facts = _figures_of(notes, pages, raw), facts_of(notes, notes.read(raw))
    lines: dict[str, Sentence | None] = {}
    pages.add(source, LEAD, [_what_it_is(facts, raw)])
    if facts["problem"]:
        pages.add(source, LEAD, [f"*Not fully read.* {markdown.literal(facts['problem'])}"])
    for heading, sentences in sections.items():
        pages.write(source, heading, sentences)
    for path, concept in placed:
        is_new, sentences = pages.is_empty(path), [*concept.definition, *concept.sentences]
        if concept.title in linked and not lines.get(path):
            lines[path] = _line_on(concept, is_new=is_new)
        if not pages.may_add_to(path):  # the owner's own note on it; the link makes this show among its backlinks
            pages.write(source, "On your notes", sentences, opening=f"**{wikilink(path)}.**")
            continue
        if concept.title not in linked:  # so that models still have what this source says of it
            pages.write(source, "More claims", sentences, opening=f"**{markdown.literal(stem(path))}.**")
        if is_new:
            pages.write(path, LEAD, concept.definition)
        # A note is not told twice what its concept is, unless the source has nothing else on it.
        pages.write(path, "What the sources say", concept.sentences or concept.definition)
        shown = [each for each in figures if each in map(notes.index.resolve, concept.figures)]
        pages.add(path, "Figures", [figures[each] for each in shown])
        related = (linked.get(each) or pages.concept_named(each) or _found(notes, each) for each in concept.related)
        pages.add_links(path, "Related", dict.fromkeys(filter(None, related)))
        pages.add_links(path, SOURCES, [source], facts["title"])
    pages.add(source, "Figures", list(figures.values())[:MOST_FIGURES])
    pages.add_links(source, "Concepts", linked.values())
    pages.list_in_hub(lines)
    pages.put_on_the_map(source, facts["title"], list(lines))


def _what_it_is(facts: dict[str, str], raw: str) -> str:
    title, author, date = (markdown.literal(facts[key]) for key in ("title", "author", "date"))
    named = (
        f"**{title or markdown.literal(stem(raw))}**"
        + (f" by {author}" if author else "")
        + (f" ({date})" if date else "")
    )
    links = [wikilink(raw, "Full text")]
    if url := facts["url"]:
        links.append(f"[{markdown.literal(urlsplit(url).netloc)}]({_address(url)})")
    if doi := facts["doi"]:
        links.append(f"[doi:{markdown.literal(doi)}](https://doi.org/{quote(doi)})")
    return " · ".join([named, *links])


def _address(url: str) -> str:
    """Encode what would end a Markdown link or open a comment."""
    return re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", quote(url, safe="%/:?#&=+,;@!~"))


def _line_on(concept: ConceptText, *, is_new: bool) -> Sentence | None:
    """Choose the sentence that the hub lists a concept with. A new note's first claim does for a definition."""
    first = next(iter(concept.definition or (concept.sentences if is_new else ())), None)
    return first if first and (concept.definition or not LEANS_BACK.match(as_shown(first.text))) else None


def _figures_of(notes: Gate, pages: ClusterNotes, raw: str) -> dict[str, str]:
    """Give each picture's embed, with the caption that the raw note has under it."""
    text = notes.masked(notes.read(raw).text, raw)
    links = ((link, CAPTION.match(text, link.end)) for link in find_links(text))
    captions = {notes.index.resolve(link.target, raw): f"\n{pages.plain(found[1])}" for link, found in links if found}
    pictures = (path for path in notes.links(raw).resolved if path.lower().endswith(formats.PICTURES))
    return {path: f"![[{path}]]{captions.get(path, '')}" for path in pictures}


def _found(notes: Gate, name: str) -> str | None:
    try:
        return notes.find(name)
    except NotFound:
        return None
