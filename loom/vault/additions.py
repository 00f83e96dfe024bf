"""Work out where words join a note, and write them in the style of that place. Nothing here touches the disk."""

import re
from typing import NamedTuple

from loom.core.errors import Refused, Unclear
from loom.vault import markdown
from loom.vault.authorship import LINE_MARK, MARKED, callout, marked_line
from loom.vault.names import fold
from loom.vault.note import Note
from loom.vault.properties import Splice

ITEM = re.compile(
    r"(?P<indent>[ \t]*)(?:(?P<bullet>[-*+])|(?P<number>\d{1,9})(?P<dot>[.)]))(?P<gap>[ \t]+|$)"
    r"(?P<box>\[[^\]]\](?:[ \t]+|$))?(?P<text>.*)"
)
RULE = re.compile(r" {0,3}([-*_])(?:[ \t]*\1){2,}[ \t]*")
LABEL = re.compile(r"^(?:\*\*[^*\n]{1,60}\*\*:?|\w[^\n:]{0,40}:)[ \t\r]*$", re.MULTILINE)  # a heading in all but syntax
OPENS_A_BLOCK = re.compile(r"#{1,6} |[>|]|```|~~~|\$\$")
CALLOUT_TITLE = "Added by Loom"
# What people call a part of a note, or a note, in English and German.
FINISHED = re.compile(r"\b(?:done|completed?|finished|archived?|bought|erledigt|gekauft|archiv)\b", re.IGNORECASE)
FOR_TASKS = re.compile(r"\b(?:tasks?|to[- ]?dos?|actions?|next steps|aufgaben)\b", re.IGNORECASE)
FOR_NOTES = re.compile(r"\b(?:notes?|log|journal|thoughts|inbox|captures?|notizen|gedanken)\b", re.IGNORECASE)
A_LIST = re.compile(r"list|shopping|groceries|packing|einkauf", re.IGNORECASE)


class Addition(NamedTuple):
    note: Note
    heading: str
    lines: list[str]
    line: int  # the number of the first


class _Line(NamedTuple):
    start: int
    end: int  # before its line end
    text: str  # with code blocks and comments blanked


class _List(NamedTuple):
    items: list[tuple[_Line, re.Match[str]]]  # those at its outermost level
    end: int
    length: int  # in lines

    @property
    def has_boxes(self) -> bool:
        return bool(self.items[-1][1]["box"])


class _Section(NamedTuple):
    heading: str
    level: int
    end: int  # of its last line that is not blank
    lists: list[_List]
    length: int  # in lines that are not blank

    @property
    def closing_list(self) -> _List | None:
        return next((each for each in self.lists if each.end == self.end), None)


def added(
    note: Note, text: str, *, under: str = "", as_task: bool = False, by_model: bool = False, is_daily: bool = False
) -> Addition:
    """Add a text to a note. Each line of a task becomes a checkbox."""
    if note.get("excalidraw-plugin"):
        raise Refused(f"{note.path} is a drawing, where added text would not show. Choose another note.")
    given, sections = note, _sections(note)
    if under and not (named := _named(note, sections, under)):
        level = next((each.level for each in reversed(sections) if each.level > 1), 2)
        heading = f"{'#' * level} {' '.join(under.lstrip('# ').split())}"
        note = _inserted(note, sections[-1].end, [marked_line(heading) if by_model else heading], is_block=True)[0]
        named = _sections(note)[-1]
    if under and named:
        section, joined = named, _list_in(named, as_task)
    else:
        section, joined = _place_for_task(sections) if as_task else _place_for_text(note, sections, is_daily)
    starts_a_list = not section.length and (is_daily or bool(under) or bool(A_LIST.search(note.title)))
    at, lines, is_block = _worded(note, text, section, joined, as_task, starts_a_list, by_model)
    edited, start = _inserted(note, at, lines, is_block=is_block)
    if _shown_after(edited, len(note.text) - at) != _shown_after(note, len(note.text) - at):
        raise Refused(f"That text opens a comment or a code block, which would hide the rest of {note.path}. Close it.")
    if edited.front.values != given.front.values or markdown.ends_in_open_fence(note.text[:at]):
        raise Refused(f"Text that is added there would not show as prose in {note.path}. Choose another place.")
    first = edited.line_at(start)
    shown = [each.rstrip("\r") for each in edited.text.split("\n")[first - 1 : first - 1 + len(lines)]]
    return Addition(edited, section.heading, shown, first)


def _shown_after(note: Note, length: int) -> str:
    return markdown.blank(note.text, "fence", "comment")[len(note.text) - length :].strip()


def _sections(note: Note, *, with_labels: bool = False) -> list[_Section]:
    """Cut the body at each heading. The first section is what comes before them."""
    start, shown = note.front.body_start, markdown.blank(note.text, "fence", "comment")
    headings = markdown.headings(note.text, start)
    if with_labels:
        labels = LABEL.finditer(shown, start)
        headings += [markdown.Heading(*each.span(), 2, each[0].strip("*: \t\r")) for each in labels]
        headings.sort()
    # The Kanban plugin's settings have to stay last.
    end = at if (at := note.text.rfind("%% kanban:settings")) >= start else len(note.text)
    heads = [markdown.Heading(start, start, 0, ""), *headings]
    sections = []
    for head, stop in zip(heads, [*(each.start for each in headings), end], strict=True):
        found = re.compile(r"[^\r\n]*\S[^\r\n]*").finditer(note.text, head.end, stop)
        lines = [_Line(*each.span(), shown[each.start() : each.end()]) for each in found]
        while lines and stop < len(note.text) and RULE.fullmatch(lines[-1].text):
            lines.pop()  # a rule before the next heading belongs to neither
        last = lines[-1].end if lines else len(note.text[: head.end].rstrip("\r\n"))
        sections.append(_Section(head.text, head.level, last, _lists(lines), len(lines)))
    return sections


def _lists(lines: list[_Line]) -> list[_List]:
    lists: list[_List] = []
    is_open = False
    for line in lines:
        item = None if RULE.fullmatch(line.text) else ITEM.fullmatch(line.text)
        if is_open and (item or (line.text[0] in " \t" and line.text.strip())):
            items, _, length = lists[-1]
            if item and len(item["indent"]) <= len(items[0][1]["indent"]):
                items.append((line, item))
            lists[-1] = _List(items, line.end, length + 1)
        elif is_open := bool(item):
            assert item
            lists.append(_List([(line, item)], line.end, 1))
    return lists


def _named(note: Note, sections: list[_Section], wanted: str) -> _Section | None:
    """Find a heading by its words. One that is given twice is told apart by its place, as in "Notes (2)"."""
    from difflib import get_close_matches

    def words(text: str) -> str:
        return " ".join(re.findall(r"\w+", fold(text.replace(LINE_MARK, "")))) or text.strip()

    for candidates in (sections[1:], _sections(note, with_labels=True)[1:]):
        labelled: dict[str, _Section] = {}
        for each in candidates:
            count = sum(other.heading == each.heading for other in labelled.values())
            labelled[f"{each.heading} ({count + 1})" if count else each.heading] = each
        key = words(wanted)
        fitting = [name for name in labelled if words(name) == key]
        fitting = fitting or [name for name in labelled if f" {key} " in f" {words(name)} "]
        if not fitting and not re.search(r"\d", key):  # "Week 12" is no slip for "Week 11"
            fitting = [name for name in labelled if get_close_matches(key, [words(name)], cutoff=0.85)]
        if fitting[1:]:
            raise Unclear.among("Under which heading?", "under", {name: name for name in fitting}, [note.path])
        if fitting:
            return labelled[fitting[0]]
    return None


def _list_in(section: _Section, as_task: bool) -> _List | None:
    with_boxes = [each for each in section.lists if each.has_boxes and as_task]
    return next(reversed(with_boxes or section.lists), None)


def _place_for_task(sections: list[_Section]) -> tuple[_Section, _List | None]:
    going = [each for each in sections if not FINISHED.search(each.heading)]
    headed = [each for each in going if FOR_TASKS.search(each.heading) and (each.length or each.level > 1)]
    with_boxes = [each for each in going if any(found.has_boxes for found in each.lists)]
    if section := next(iter(headed or with_boxes), None):
        return section, _list_in(section, True)
    return going[-1], going[-1].closing_list


def _place_for_text(note: Note, sections: list[_Section], is_daily: bool) -> tuple[_Section, _List | None]:
    """Choose the list that a note consists of, or else its part for notes, or else its end."""
    going = [each for each in sections if not FINISHED.search(each.heading)]
    lists = [(section, each) for section in going for each in section.lists]
    if lists and not is_daily:
        is_all_there_is = len(lists) == 1 and lists[0][1].length * 2 >= sum(each.length for each in going)
        if is_all_there_is or A_LIST.search(note.title):
            return lists[0]
    last = next((each for each in reversed(going) if not (is_daily and FOR_TASKS.search(each.heading))), going[-1])
    section = next((each for each in going if each.level > 1 and FOR_NOTES.search(each.heading)), last)
    closing = section.closing_list
    # A remark would turn into a task there.
    is_among_tasks = closing and closing.has_boxes and (is_daily or not all(each.has_boxes for _, each in lists))
    return section, None if is_among_tasks else closing


def _worded(
    note: Note, text: str, section: _Section, joined: _List | None, as_task: bool, starts_a_list: bool, by_model: bool
) -> tuple[int, list[str], bool]:
    """Give the place, the lines, and whether blank lines set them off."""
    lines = re.split(r"\r\n|\r|\n", text)
    is_prose = any(not line.strip() or OPENS_A_BLOCK.match(line) for line in lines)
    if as_task or (not is_prose and (joined or starts_a_list)):
        lines = _as_items([line for line in lines if line.strip()], joined, as_task)
    else:
        joined = None
    has_box = any((item := ITEM.fullmatch(line)) and item["box"] for line in lines)
    if by_model and (is_prose or has_box or not (joined or starts_a_list)):
        return _as_callout(note, lines, joined.end if joined else section.end)
    lines = [marked_line(line) for line in lines] if by_model else lines
    if not joined:
        is_a_row = lines[0].startswith("|") and note.text[: section.end].endswith("|")
        return section.end, lines, not is_a_row and (bool(section.length) or not section.level)
    line, last = joined.items[-1]
    if line.end == joined.end and not note.text[line.start + last.start("text") : line.end].strip():
        return line.end, _filling(last, lines), False
    return joined.end, lines, False


def _as_items(lines: list[str], joined: _List | None, as_task: bool) -> list[str]:
    last = joined.items[-1][1] if joined else None
    step = 1
    if joined and last and last["number"]:
        step = 0 if joined.items[1:] and joined.items[-2][1]["number"] == last["number"] else 1  # 1. 1. 1.
    number = int(last["number"]) - (0 if last["text"] else step) if last and last["number"] else None
    items: list[str] = []
    for line in lines:
        indent, gap = (last["indent"], last["gap"] or " ") if last else ("", " ")
        if items and line[0] in " \t":
            items.append(f"{indent}{line}")
            continue
        typed = ITEM.fullmatch(line)
        is_typed = typed and typed["text"] and (typed["bullet"] or lines[1:])  # "3. Mai" alone is no list
        words = typed["text"] if typed and is_typed else line.strip()
        box = (typed["box"] if typed and is_typed else "") or ("[ ] " if as_task or (last and last["box"]) else "")
        if last and number is not None:
            number += step
            items.append(f"{indent}{number}{last['dot']}{gap}{box}{words}")
        else:
            items.append(f"{indent}{last['bullet'] if last else '-'}{gap}{box}{words}")
    return items


def _filling(empty: re.Match[str], lines: list[str]) -> list[str]:
    """Write into the empty item that a template has left. A first line that starts with a NUL continues its line."""
    begun = empty.string
    return [f"\0{lines[0][len(begun) :]}", *lines[1:]] if lines[0].startswith(begun) else lines


def _as_callout(note: Note, lines: list[str], at: int) -> tuple[int, list[str], bool]:
    """Mark a model's block. A task goes into one too, since a mark in its line would break its dates."""
    head, *quoted = callout(CALLOUT_TITLE, "\n".join(lines)).splitlines()
    for found in MARKED.finditer(note.text):
        is_next = found.end() >= at and not note.text[at : max(at, found.start())].strip()
        written = found[0].splitlines()
        if is_next and written[0] == head and all(ITEM.fullmatch(each[2:]) for each in (*written[1:], *quoted)):
            return len(note.text[: found.end()].rstrip("\r")), quoted, False
    return at, [head, *quoted], True


def _inserted(note: Note, at: int, lines: list[str], *, is_block: bool) -> tuple[Note, int]:
    """Put lines after the line that ends at `at`. Returns the note, and where they start."""
    rest = note.text[at:].replace("\r", "")
    before = "\n\n" if is_block and at > note.front.body_start else "\n"
    if not at or lines[0].startswith("\0"):
        before = ""
    after = "" if rest.startswith("\n") else "\n"
    if is_block and rest.strip() and not f"{after}{rest}".startswith("\n\n"):
        after += "\n"
    text = "\n".join(lines).removeprefix("\0")
    edited = note.spliced(Splice(at, at, f"{before}{text}{after}"))
    return edited, len(note.spliced(Splice(at, at, before)).text) - len(note.text) + at
