"""Gather what the owner would want to know of someone before a meeting. It needs no model."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any

from loom.features.memory.entities.entity import ADDRESS_KEYS, ALIAS_KEYS, KIND, PERSON, Entity, name_form, plain_name
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.insight import Insight
from loom.features.memory.insights.queries import MOST_NAMES, Insights
from loom.features.memory.usage import related
from loom.index.folder_queries import links_inside, mentions_outside, naming_inside
from loom.index.terms import is_unspaced
from loom.privacy.gate import WITHHELD
from loom.privacy.judge import SAID_IN
from loom.vault import markdown
from loom.vault.authorship import LOOM_WROTE, MARKED, WRITTEN_BY_LOOM, stale_spans, wholly_by_loom
from loom.vault.links import WIKILINK, find_links
from loom.vault.names import is_under, name_key, one_line, stem
from loom.vault.note import Note
from loom.work.conventions import Templates

SECTIONS = ("actions", "current", "past")
OPENING_LENGTH, LINE_LENGTH, MOST_FACTS, MOST_BODY_LINKS = 500, 200, 12, 50
NO_FACTS = (LOOM_WROTE, KIND, "loom", "tags", "title", "categories", *WRITTEN_BY_LOOM, *ALIAS_KEYS, *ADDRESS_KEYS)
HOUSEKEEPING = re.compile(r"created|modified|updated|^cssclass|^linter-")
OPEN_TASK = re.compile(r"^[ \t>]*[-*+] \[ \] +(\S.*)", re.MULTILINE)
NO_WORDS = re.compile(rf"^[ \t]*(?:>[ \t]*\[!.*|[-*_]{{3,}}[ \t]*)$|!{WIKILINK.pattern}", re.MULTILINE)


class Brief:
    def __init__(self, entities: Entities, entity: Entity, limit: int = 10) -> None:
        self._entities, self._entity, self._limit = entities, entity, limit
        self._notes, self._index, self._vault = entities.notes, entities.index, entities.vault
        self.insights = Insights(entities.notes)

    def as_json(self) -> dict[str, Any]:
        note, (insights, cut) = self._index.read(self._entity.path), self._insights()
        mentions = list(islice(self._mentions(), self._limit))
        tasks = [{"path": note.path, "text": task} for task in OPEN_TASK.findall(self._words_of(note))]
        for _, other, lines in mentions:
            tasks += [{"path": other.path, "text": task} for task in OPEN_TASK.findall("\n".join(lines))]
        connections = related(self._notes, note.path, self._limit)
        return {
            **self._entity.as_json(),
            "about": self._opening(note),
            "properties": self._facts(note),
            **{name: list(map(_summary, found)) for name, found in insights.items()},
            "more": cut,
            "tasks": [{**task, "text": one_line(task["text"], LINE_LENGTH)} for task in tasks[: self._limit]],
            "mentions": [
                {"path": other.path, "date": day.isoformat(), "text": one_line("".join(lines[:1]), LINE_LENGTH)}
                for day, other, lines in mentions
            ],
            "related": [each.as_json() for each in connections],
        }

    @cached_property
    def _names(self) -> list[str]:
        """The entity's names that fit nobody else."""
        names = dict.fromkeys([self._entity.name, plain_name(self._entity.name), *self._entity.aliases])
        return [name for name in names if self._is_meant(name)]

    def _is_meant(self, name: str) -> bool:
        return self._entities.matching(name, 2) == [self._entity]

    def _insights(self) -> tuple[dict[str, list[Insight]], list[str]]:
        """Sort its insights into sections, and name the sections that the limit cut short."""
        entity, insights, today = self._entity, self.insights, self._vault.now().date()
        parts = [word for word in entity.name.split() if entity.kind == PERSON and self._is_meant(word)]
        names = [stem(entity.path), *self._names, *parts, *entity.addresses]
        rows = naming_inside(self._index, insights.folder, "people", names[:MOST_NAMES], today)
        meant = set(filter(self._is_meant, {row.value for row in rows}))  # two people may share a name
        theirs = {row.path: _section(row.type, row.is_over) for row in rows if row.value in meant}
        found = {
            name: list(islice(self._shown(path for path in theirs if theirs[path] == name), self._limit + 1))
            for name in SECTIONS
        }
        linking = (path for path in links_inside(self._index, insights.folder, entity.path) if path not in theirs)
        for insight in islice(filter(None, map(insights.at, linking)), MOST_BODY_LINKS):
            if self._links_here(f"{insight.title} {insight.description} {insight.details}", insight.path):
                is_over = insight.archived or (insight.valid_until or date.max) <= today
                found[_section(insight.type, is_over)].append(insight)
        for section in found.values():
            section.sort(key=lambda each: each.created.timestamp() if each.created else 0, reverse=True)
        cut = [name for name, section in found.items() if len(section) > self._limit]
        return {name: section[: self._limit] for name, section in found.items()}, cut

    def _shown(self, paths: Iterable[str]) -> Iterator[Insight]:
        insights = filter(None, map(self.insights.at, paths))
        return (insight for insight in insights if any(map(self._is_meant, insight.people)))

    def _mentions(self) -> Iterator[tuple[date, Note, list[str]]]:
        templates, layout = Templates(self._vault), self._vault.layout
        for day, path in mentions_outside(
            self._index, self.insights.folder, self._entity.path, self._names[:MOST_NAMES]
        ):
            is_wanted = path != self._entity.path and path not in templates and not is_under(path, layout["drop"])
            if is_wanted and self._notes.shows(path) and (note := self._index.read_if_present(path)):
                lines = [line.strip() for line in self._words_of(note).splitlines() if self._is_in(line, path)]
                lines += [f"{key}: {value}" for key, value in self._properties(note) if self._is_in(value, path)]
                if lines or self._is_in(note.title, path):
                    yield day, note, lines

    def _is_in(self, line: str, source: str) -> bool:
        if self._links_here(line, source):
            return True
        text = name_form(markdown.blanked(line, [link[:2] for link in find_links(line)]))
        return any(pattern.search(text) for pattern in self._patterns)

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        forms = {name: re.escape(name_form(name)) for name in self._names}
        return [re.compile(form if is_unspaced(name) else rf"(?<!\w){form}(?!\w)") for name, form in forms.items()]

    def _links_here(self, text: str, source: str) -> bool:
        path = self._entity.path
        targets = (link.target for link in find_links(text) if name_key(link.target) == name_key(path))
        return any(self._index.resolve(target, source) == path for target in targets)

    def _words_of(self, note: Note) -> str:
        body = self._notes.masked(markdown.blanked(note.text, stale_spans(note)), note.path, note.front.body_start)
        return markdown.blank(body, "fence", "comment").replace("\r", "")

    def _opening(self, note: Note) -> str:
        """Give the start of a note with its headings, since "Likes" and "Dislikes" give a list its meaning."""
        text = NO_WORDS.sub("", self._words_of(note) if wholly_by_loom(note) else _with_marks(self._words_of(note)))
        text = OPEN_TASK.sub("", text)
        headings = markdown.headings(text)
        starts = [("", 0), *((each.text, each.end) for each in headings)]
        parts = []
        for (heading, start), end in zip(starts, [*(each.start for each in headings), len(text)], strict=True):
            if words := " ".join(line.lstrip("> ") for line in text[start:end].splitlines()).strip():
                parts.append(f"{heading}: {words}" if heading and not self._is_meant(heading) else words)
        return one_line(" / ".join(parts), OPENING_LENGTH)

    def _properties(self, note: Note) -> Iterator[tuple[str, str]]:
        for key in (key for key in note.front.values if key != SAID_IN):
            values = (self._notes.masked(value, note.path) for value in note.get_list(key))
            if shown := ", ".join(value for value in values if value != WITHHELD):
                yield self._notes.masked(key, note.path), shown

    def _facts(self, note: Note) -> dict[str, str]:
        told = ((key, value) for key, value in self._properties(note) if not HOUSEKEEPING.search(key))
        facts = ((key, one_line(value, LINE_LENGTH)) for key, value in told if key not in NO_FACTS)
        return dict(islice(facts, MOST_FACTS))


def _with_marks(text: str) -> str:
    return MARKED.sub(lambda found: f"(Loom wrote:)\n{found[0]}", text)


def _section(type: str | None, is_over: bool) -> str:
    return "past" if is_over else "actions" if type == "action_item" else "current"


def _summary(insight: Insight) -> dict[str, Any]:
    whole = insight.as_json()
    keys = ("id", "path", "title", "type", "importance", "valid_from", "valid_until", "by_loom")
    description = one_line(insight.description, LINE_LENGTH)
    return {**{key: whole[key] for key in keys}, "description": description, "validity": insight.validity}
