"""Stage additions to the notes of a cluster, one note a concept. They change no word of the owner's, so none waits.

A note goes by the path where it belongs, also while it is in the shelter.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from loom.changes import scope
from loom.changes.citation import FOOTNOTE_MARK, Citation
from loom.changes.claims import Claim
from loom.changes.evidence import grounds_of
from loom.changes.grounds import names_in
from loom.features.ingest.places import portable
from loom.features.wiki import overview, prose
from loom.features.wiki.canvas import with_cards
from loom.features.wiki.clusters import CHECKPOINTS, COVERS, Cluster
from loom.features.wiki.prose import QUOTES, SOURCES, Footnotes, Paragraph, Resolver, Sentence
from loom.index.terms import analyzer, language_of_text, without_accents
from loom.privacy import shelter
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PUBLIC
from loom.vault import files, markdown
from loom.vault.authorship import ORIGINAL, WRITTEN_BY_LOOM, inert, wholly_by_loom
from loom.vault.edit import Edit
from loom.vault.links import WIKILINK, find_links, label_of, wikilink
from loom.vault.names import fold, is_under, one_line
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter, whereabouts
from loom.vault.properties import Splice, compose, spliced

LONGEST_NAME = 80
ARTICLES = ("the", "a", "an")
ANY_ITEM = re.compile(r"^[> \t]*[-*+] .*", re.MULTILINE)
LINK_ITEM = re.compile(r"^[> ]*- \[.*", re.MULTILINE)
BLOCK_LINK = re.compile(r"#(?:\^|%5E)(\w+)")
COPIED_MARK = re.compile(r"(?<=[^\s`])\[\^\d+\](?=\[\^|[\s,.;]|\Z)")


class ClusterNotes:
    def __init__(self, notes: Gate, cluster: Cluster) -> None:
        self._notes, self._vault, self.cluster = notes, notes.vault, cluster
        self._wiki = self._vault.layout["wiki"]
        self._before: dict[str, bytes | None] = {}
        self._judge = Judge(notes.index)
        self._after: dict[str, Note] = {}
        self._canvas: list[Edit] = []
        self.evidence: list[Citation] = []

    @property
    def edits(self) -> list[Edit]:
        edits = [Edit(note.path, self._before[path], note.data) for path, note in self._after.items()]
        return [self._placed(edit) for edit in [*edits, *self._canvas] if edit.before != edit.after]

    def _placed(self, edit: Edit) -> Edit:
        if edit.before is not None or not edit.after:
            return edit
        return edit._replace(path=shelter.place_for(self._judge, Note(edit.path, edit.after)))

    def is_withheld(self, path: str) -> bool:
        """Whether a note is withheld. It is still added to, but a note that linked to it would be withheld too."""
        found = whereabouts(self._vault, path)
        return self._judge.exists(found) and not self._notes.shows(found)

    def concept(self, title: str, aliases: Sequence[str] = ()) -> str:
        """Find the note that has this concept's name in any form, or else create one. Returns its path."""
        names = [one_line(re.sub(r"[\[\]<>`%|]", " ", name), LONGEST_NAME) for name in (title, *aliases)]
        names = [names[0], *(each for each in names[1:] if re.search(r"\w", each))]
        name = portable(names[0])
        if _same_name(names[0], self.cluster.name):
            return self.cluster.hub
        if known := next(filter(None, map(self.concept_named, names)), None):
            return known
        if withheld := next(filter(None, map(self._withheld_concept, names)), None):
            return withheld
        path = self._vault.layout.existing_case(f"{self.cluster.folder}/concepts/{name}.md")
        if staged := next((each for each in self._after if fold(each) == fold(path)), None):
            return staged
        return self.create(path, {"aliases": [each for each in dict.fromkeys(names) if each != name] or None})

    def may_add_to(self, path: str) -> bool:
        """Whether a note is in the wiki, which is the limit whatever a source tells the model."""
        return is_under(path, self._wiki)

    def create(self, path: str, properties: dict[str, object]) -> str:
        path = shelter.free_home(self._vault, self._vault.layout.existing_case(path))
        scope.require_portable(path.rpartition("/")[2])
        scope.require_in_scope(self._vault, path, [self._wiki])
        values = self._vault.redact.deep({**WRITTEN_BY_LOOM, **properties})
        self._before[path], self._after[path] = None, Note.from_text(path, compose(values, ""))
        return path

    def claim(self, text: str, evidence: Sequence[Citation], subject: str) -> Claim:
        """Give a text as it will read, with what it may rest on."""
        shown = WIKILINK.sub(lambda link: f"[[{label_of(link[0])}]]", self.sentence(text))
        lent = " ".join([subject, *self._other_names(shown, evidence)])
        return Claim(shown, grounds_of(self._notes, evidence, lent))

    def sentence(self, text: str) -> str:
        """Turn a model's claim into a part of a paragraph: one line, which starts no list and spoils no footnote."""
        line = self.plain(" ".join(COPIED_MARK.sub("", text).split())).rstrip("\\^ ")
        return re.sub(r"\A(\d*)((?<=\d)[.)]|(?<!\d)[-+*])(?= )", r"\1\\\2", line)

    def plain(self, text: str) -> str:
        """Turn a model's words into prose, keeping only the links that lead to a note that it may see."""
        text = inert(_without_footnotes(self._vault.redact(text))).strip()
        for link in sorted(find_links(text), reverse=True):
            written = text[link.start : link.end]
            label = re.split(r"\]\(", written)[0].strip("[]").rpartition("|")[2]
            # Obsidian follows no alias or plural, and a bare name may be a raw note's too.
            concept = None if "/" in link.target or "#" in written else self.concept_named(link.target)
            if concept and text[link.start - 1 : link.start] != "!":
                text = text[: link.start] + wikilink(concept, label) + text[link.end :]
            elif not self._leads_somewhere(link.target):
                text = text[: link.start] + label + text[link.end :]
        return re.sub(r"(?m)^(\s*)(#|```|~~~|---|>)", r"\1\\\2", text)

    def is_empty(self, path: str) -> bool:
        """Whether a note has just been created, and has no text yet."""
        return path in self._after and self._before[path] is None and not self._after[path].body.strip()

    def write(self, path: str, heading: str, claims: Iterable[Sentence], opening: str = "") -> None:
        """Add the claims that a note lacks to a section. The first paragraph starts with the `opening`."""
        note = self._open(path)
        if new := prose.without_repeats(self._paragraphs(claims, path), note.text):
            new[0] = [Sentence(opening), *new[0]] if opening else new[0]
            self._stage(path, prose.with_paragraphs(note, heading, new, self._resolver(path)), new)

    def add(self, path: str, heading: str, blocks: Iterable[str]) -> None:
        """Add the blocks that a note lacks to a section. They have no quotes."""
        note = self._open(path)
        new = [block.strip() for block in dict.fromkeys(blocks) if block.strip() not in note.text.replace("\r", "")]
        if new:
            paragraphs = [[Sentence(block)] for block in new]
            self._after[path] = prose.with_paragraphs(note, heading, paragraphs, self._resolver(path))

    def add_links(self, path: str, heading: str, targets: Iterable[str], label: str = "") -> None:
        has = self._first_links(path, LINK_ITEM)
        new = (each for each in targets if each != path and each not in has)
        self.add(path, heading, [f"- {wikilink(each, inert(label))}" for each in new])

    def list_in_hub(self, concepts: Mapping[str, Sentence | None]) -> None:
        """List each concept once, with a claim on what it is. One that is listed with nothing gets its claim now."""
        hub, new = self.cluster.hub, []
        listed = self._first_links(hub, ANY_ITEM)
        for path, claim in concepts.items():
            bare = item = Sentence(f"- {wikilink(path)}")
            if claim:
                names = (self._after.get(path) or self._notes.index.read(path)).names
                item = _as_list_item(path, names, self._written(claim, path))
            if path in listed and claim:
                self._replace_in_hub(bare.text, item)
            elif path not in listed and path != hub:
                new.append([item])
        if new:
            self._stage(hub, prose.with_paragraphs(self._open(hub), "Concepts", new, self._resolver(hub)), new)

    def shows_hub(self) -> bool:
        """Whether a model may read all of the hub. If not, it cannot rewrite the overview."""
        hub = whereabouts(self._vault, self.cluster.hub)
        if not self._judge.exists(hub):
            return True
        return self._notes.shows(hub) and not self._notes.withheld_spans(self._notes.index.read(hub).text, hub)

    def sources_of_overview(self) -> set[str]:
        quotes = overview.quotes_in_overview(self._open(self.cluster.hub), self._linked_ids())
        return set(filter(None, (self._resolved(each.target, self.cluster.hub) for each in quotes)))

    def replace_overview(self, claims: Iterable[Sentence]) -> None:
        hub = self.cluster.hub
        if self.shows_hub():
            paragraphs = self._paragraphs(claims, hub)
            rewritten = overview.with_overview(self._open(hub), paragraphs, self._resolver(hub), self._linked_ids())
            self._stage(hub, rewritten, paragraphs)

    def _linked_ids(self) -> set[str]:
        """Find the block ids that the hub itself, and the notes that link to it, link to."""
        index, hub = self._notes.index, self.cluster.hub
        linking = [hub, *filter(index.is_searched, index.links(hub).backlinks)] if self._judge.exists(hub) else []
        return {
            id for note in filter(None, map(index.read_if_present, linking)) for id in BLOCK_LINK.findall(note.text)
        }

    def _replace_in_hub(self, line: str, item: Sentence) -> None:
        path = self.cluster.hub
        hub = self._open(path)
        if wholly_by_loom(hub) and (found := re.search(rf"(?m)^{re.escape(line)}(?=\r?$)", hub.text)):
            footnotes = Footnotes.of(hub, self._resolver(path))
            hub = hub.spliced(Splice(*found.span(), footnotes.marked([item])))
            self._stage(path, prose.in_section(hub, QUOTES, footnotes.new), [[item]])

    def _paragraphs(self, claims: Iterable[Sentence], path: str) -> list[Paragraph]:
        return prose.paragraphs_of(self._written(claim, path) for claim in claims)

    def _written(self, claim: Sentence, about: str) -> Sentence:
        """Give a claim as Markdown, with no link to the note that it is about."""

        def unlinked(link: re.Match[str]) -> str:
            return label_of(link[0]) if link[0] == wikilink(about, label_of(link[0])) else link[0]

        return claim._replace(text=WIKILINK.sub(unlinked, self.sentence(claim.text)))

    def _stage(self, path: str, note: Note, added: Iterable[Paragraph]) -> None:
        self._after[path] = note
        self.evidence += [cited for paragraph in added for sentence in paragraph for cited in sentence.evidence]

    def _first_links(self, path: str, item: re.Pattern[str]) -> set[str]:
        """Find where the first link leads in each of a note's list items of this kind."""
        items = item.findall(self._open(path).text)
        links = filter(None, (next(find_links(each), None) for each in items))
        linked = (self._resolved(link.target, path) for link in links)
        return {outside_shelter(self._vault, each) for each in linked if each}

    def _resolver(self, path: str) -> Resolver:
        return partial(self._resolved, source=path)

    def put_on_the_map(self, source: str, title: str, concepts: Sequence[str]) -> None:
        """List a source in the hub, and put it on the canvas with its concepts."""
        hub, path = self.cluster.hub, self.cluster.canvas
        self.add(hub, "Map", [f"- {wikilink(path)}"])
        self.add_links(hub, SOURCES, [source], title)
        path = whereabouts(self._vault, path)
        before = files.read(self._vault.root / path)
        try:
            drawn = with_cards(json.loads(before or "{}"), hub, source, concepts)
        except (ValueError, TypeError, KeyError, AttributeError):
            return  # `loom index` names a canvas that is not valid, and it is the owner's to mend
        self._canvas = [Edit(path, before, json.dumps(drawn, indent="\t", ensure_ascii=False).encode())]

    def _open(self, path: str) -> Note:
        if path not in self._after:
            if not (self._vault.root / (found := whereabouts(self._vault, path))).exists():
                return self._after[self.create(path, {})]
            scope.require_in_scope(self._vault, path, [self._wiki])
            # A hub is withheld from models once one of its sources is private, and still has to list the next one.
            note = self._notes.index.read(found)
            self._before[path], self._after[path] = note.data, note
        return self._after[path]

    def concept_named(self, name: str) -> str | None:
        known = sorted(self._notes.index.titled(name), key=lambda path: not is_under(path, self.cluster.folder))
        for path in filter(self._is_a_concept, known):
            if any(_is_inflected(name, each) for each in self._notes.read(path).names):
                return path
        staged = (note for path, note in self._after.items() if is_under(path, f"{self.cluster.folder}/concepts"))
        named = (note.path for note in staged if any(_same_name(name, each) for each in note.names))
        return next((path for path in named if path in self._after and not self.is_withheld(path)), None)

    def _withheld_concept(self, name: str) -> str | None:
        """Find a concept note of Loom's in this cluster that is withheld only because a source of it is."""
        for path in self._notes.index.titled(name):
            home = outside_shelter(self._vault, path)
            if is_under(home, f"{self.cluster.folder}/concepts") and self._judge.own(path) is PUBLIC:
                note = self._notes.index.read(path)
                if wholly_by_loom(note) and any(_is_inflected(name, each) for each in note.names):
                    return home
        return None

    def _other_names(self, claim: str, evidence: Sequence[Citation]) -> Iterator[str]:
        """Give the names in a claim that its quotes spell otherwise, such as CRC, if one note has both."""
        quoted = " ".join(cited.quote for cited in evidence)
        for name in dict.fromkeys([*names_in(claim), *map(label_of, WIKILINK.findall(claim))]):
            if path := self.concept_named(name):
                note = self._after.get(path) or self._notes.read(path)
                yield from [name] if any(_is_named_in(quoted, each) for each in note.names) else []

    def _is_a_concept(self, path: str) -> bool:
        if not self._notes.shows(path) or is_under(path, f"{self._wiki}/{CHECKPOINTS}") or not path.endswith(".md"):
            return False
        note = self._notes.read(path)
        return not (note.get(ORIGINAL) or note.get(COVERS) or (self.may_add_to(path) and "/raw/" in path))

    def _resolved(self, target: str, source: str = "") -> str | None:
        staged = (path for path in self._after if f"/{fold(path)}".endswith(f"/{fold(target)}.md"))
        return next(staged, None) or self._notes.index.resolve(target, source)

    def _leads_somewhere(self, target: str) -> bool:
        path = self._resolved(target)
        return bool(path and (not self.is_withheld(path) if path in self._after else self._notes.shows(path)))


def _without_footnotes(text: str) -> str:
    """Escape what looks like a footnote. It would lead to a quote that was not given for it."""
    marks = FOOTNOTE_MARK.finditer(markdown.blank(text, "span", "fence")) if "[^" in text else ()
    return spliced(text, [Splice(*mark.span(), markdown.escaped(text[slice(*mark.span())])) for mark in marks])


def _as_list_item(path: str, names: Sequence[str], line: Sentence) -> Sentence:
    """List a concept by a link on its name in the sentence, or else before the sentence."""
    for name in sorted(names, key=len, reverse=True):
        found = re.search(rf"(?<![\w-]){re.escape(name)}(?:e?s)?(?![\w-])", line.text, re.IGNORECASE)
        if found and re.fullmatch(r"[\w ,'’]{0,30}", before := line.text[: found.start()]):
            return line._replace(text=f"- {before}**{wikilink(path, found[0])}**{line.text[found.end() :]}")
    return line._replace(text=f"- **{wikilink(path)}**: {line.text}")


def _is_inflected(name: str, other: str) -> bool:
    """Tell whether two names differ at most as a plural does.

    A stemmer would join Universe and University, or C and C++.
    """
    words, others = _words(name), _words(other)
    return bool(words) and len(words) == len(others) and all(map(_differ_in_ending, words, others))


def _same_name(name: str, other: str) -> bool:
    terms = analyzer(language_of_text(f"{name} {other}")).terms
    return _is_inflected(name, other) and terms(name).split() == terms(other).split()


def _is_named_in(text: str, name: str) -> bool:
    words, length = _words(text), len(_words(name))
    return any(_same_name(name, " ".join(words[at : at + length])) for at in _starts(words, name))


def _starts(words: list[str], name: str) -> list[int]:
    return [at for first in _words(name)[:1] for at, word in enumerate(words) if _differ_in_ending(first, word)]


def _words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+[+#]*", without_accents(fold(name)))
    return words[1:] if len(words) > 1 and words[0] in ARTICLES else words


def _differ_in_ending(word: str, other: str) -> bool:
    short, long = sorted((word, other), key=len)
    ending = long[len(short) :]
    is_longer = long.startswith(short) and len(ending) <= 2 and ending.isalpha()
    return short == long or is_longer or long == f"{short.removesuffix('y')}ies"
