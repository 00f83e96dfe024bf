"""Stage additions to the notes of a cluster, one note a concept. Each is an addition, so none waits for approval.

A note goes by the path where it belongs, also while it is in the shelter.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from loom.changes import citation, scope
from loom.changes.citation import Citation
from loom.changes.claims import Claim
from loom.changes.evidence import grounds_of
from loom.changes.grounds import names_in
from loom.core.errors import Refused
from loom.features.ingest.places import portable
from loom.features.wiki.clusters import CHECKPOINTS, COVERS, Cluster
from loom.index.terms import analyzer, language_of_text, without_accents
from loom.privacy import shelter
from loom.privacy.gate import Gate
from loom.privacy.judge import Judge
from loom.privacy.standing import PUBLIC
from loom.vault import files, markdown
from loom.vault.authorship import ORIGINAL, WRITTEN_BY_LOOM, callout, inert, wholly_by_loom
from loom.vault.edit import Edit
from loom.vault.links import WIKILINK, find_links, label_of, wikilink
from loom.vault.names import digest, fold, is_under, one_line
from loom.vault.note import Note
from loom.vault.private_folders import outside_shelter, whereabouts
from loom.vault.properties import Splice, compose

SOURCES = "Sources"
LONGEST_NAME = 80
WIDTH, HEIGHT, GAP = 400, 240, 60  # of the cards on a canvas
HUB_X, CONCEPT_X, SOURCE_X = 0, 700, 1400
ARTICLES = ("the", "a", "an")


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
        shown = WIKILINK.sub(lambda link: f"[[{label_of(link[0])}]]", self.plain(text))
        lent = " ".join([subject, *self._other_names(shown, evidence)])
        return Claim(shown, grounds_of(self._notes, evidence, lent))

    def sourced(self, text: str, evidence: Sequence[Citation]) -> str:
        """Write a claim that has passed its check, with its quotes folded under it."""
        self.evidence += evidence
        return f"{self.plain(text)}\n\n> [!quote]- Evidence\n{markdown.quoted(citation.as_markdown(evidence))}"

    def plain(self, text: str) -> str:
        """Turn a model's words into prose, keeping only the links that lead to a note that it may see."""
        text = inert(self._vault.redact(text)).strip()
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

    def add(self, path: str, heading: str, blocks: Iterable[str]) -> None:
        """Add what the section lacks. In a note that is not Loom's own, it goes at the end, in a callout."""
        note = self._open(path)
        new = [block.strip() for block in dict.fromkeys(blocks) if block.strip() not in note.text.replace("\r", "")]
        if not new:
            return
        is_list = all(block.startswith("- ") for block in new)
        text = ("\n" if is_list else "\n\n").join(new) + "\n"
        if markdown.ends_in_open_fence(note.text):
            raise Refused(f"{path} ends inside a code block, so nothing can be added to it. Leave it out.")
        if not wholly_by_loom(note):
            self._after[path] = note.appended(callout(heading, text))
            return
        headings = [each for each in markdown.headings(note.text, note.front.body_start) if each.level <= 2]
        names = [each.text for each in headings]
        if heading in names:
            end = next((each.start for each in headings[names.index(heading) + 1 :]), len(note.text))
            end = len(note.text[:end].rstrip())
            self._after[path] = note.spliced(Splice(end, end, ("\n" if is_list else "\n\n") + text.rstrip()))
        elif SOURCES in names:
            start = headings[names.index(SOURCES)].start
            self._after[path] = note.spliced(Splice(start, start, f"## {heading}\n{text}\n"))
        else:
            self._after[path] = note.appended(f"## {heading}\n{text}")

    def add_links(self, path: str, heading: str, targets: Iterable[str]) -> None:
        note = self._open(path)
        listed = (found[1] for found in re.finditer(r"(?m)^[> ]*- (\[.*)", note.text))
        linked = (self._resolved(link.target, path) for line in listed for link in find_links(line))
        has = {outside_shelter(self._vault, each) for each in linked if each}
        self.add(path, heading, [f"- {wikilink(each)}" for each in targets if each != path and each not in has])

    def put_on_the_map(self, source: str, concepts: Sequence[str]) -> None:
        """List a source and its concepts in the hub and on the canvas."""
        hub, path = self.cluster.hub, self.cluster.canvas
        self.add(hub, "Map", [f"- {wikilink(path)}"])
        self.add_links(hub, "Concepts", concepts)
        self.add_links(hub, SOURCES, [source])
        path = whereabouts(self._vault, path)
        before = files.read(self._vault.root / path)
        try:
            drawn = _with_cards(json.loads(before or "{}"), hub, source, concepts)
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


def _with_cards(canvas: dict[str, Any], hub: str, source: str, concepts: Sequence[str]) -> dict[str, Any]:
    """Add cards to a JSON Canvas. None is moved or removed, so the owner's own arrangement stays."""
    nodes, edges = canvas.setdefault("nodes", []), canvas.setdefault("edges", [])

    def card(path: str, x: int) -> str:
        if found := next((node for node in nodes if node.get("file") == path), None):
            return str(found["id"])
        column = (node for node in nodes if node["x"] < x + WIDTH and node["x"] + node["width"] > x)
        y = max((int(node["y"] + node["height"]) + GAP for node in column), default=0)
        place = {"x": x, "y": y, "width": WIDTH, "height": HEIGHT}
        nodes.append({"id": digest(f"{path} {len(nodes)}".encode()), "type": "file", "file": path, **place})
        return str(nodes[-1]["id"])

    def join(start: str, end: str) -> None:
        if start != end and not any({edge["fromNode"], edge["toNode"]} == {start, end} for edge in edges):
            ends = {"fromNode": start, "fromSide": "right", "toNode": end, "toSide": "left"}
            edges.append({"id": digest(f"{start} {end}".encode()), **ends})

    centre, cited = card(hub, HUB_X), card(source, SOURCE_X)
    for concept in [card(path, CONCEPT_X) for path in concepts] or [centre]:
        join(centre, concept)
        join(concept, cited)
    return canvas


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
