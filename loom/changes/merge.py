"""Carry an edit over to a note that has been edited since, or find that the two collide."""

import re
from collections import Counter
from itertools import accumulate, pairwise
from typing import NamedTuple

from loom.changes.citation import FOOTNOTE_MARK, stored_quotes
from loom.core.errors import Conflict
from loom.vault.authorship import listed_keys, with_listed_keys
from loom.vault.edit import Edit
from loom.vault.line_matcher import LineMatcher
from loom.vault.note import Note
from loom.vault.properties import Splice

LINE = re.compile(r"[^\n]*\n|[^\n]+")
Opcode = tuple[str, int, int, int, int]


class Hunk(NamedTuple):
    """A replacement of the lines from `start` to `end` by `lines`."""

    start: int
    end: int
    lines: list[str]


def carried_over(edit: Edit, current: bytes | None) -> Edit:
    """Redo an edit from `current`. Every line that it does not touch stays as it is now."""
    path, before, after = edit.path, edit.before, edit.after
    if current in (before, after):
        return Edit(path, current, after)
    if before is not None and after is not None and current is not None:
        base, wanted, now = (Note(path, data) for data in (before, after, current))
        if merged := _merge_with_marks(base, wanted, now):
            _require_quotes_kept(now, merged)
            return Edit(path, current, merged.data)
    what = "has been moved or deleted" if current is None else "has since been edited in the same place"
    raise Conflict(f"{path} {what}, so Loom changed nothing. Make this edit by hand.")


def _require_quotes_kept(current: Note, merged: Note) -> None:
    """Refuse to take out a footnote that text from another change still rests on."""
    had, has = ({each.label for each in stored_quotes(note.text)} for note in (current, merged))
    if (had - has).intersection(FOOTNOTE_MARK.findall(merged.text)):
        raise Conflict(
            f"Later text in {current.path} uses a footnote that would go, so Loom changed nothing. Undo that first."
        )


def shows_in(edit: Edit, current: bytes | None) -> bool:
    """Whether the edit was made, even if the note has been edited again since."""
    if current in (edit.before, edit.after) or current is None or edit.after is None:
        return current == edit.after
    sides = (edit.before or b"", edit.after, current)
    before, after, now = (Counter(filter(str.strip, _lines(Note(edit.path, data)))) for data in sides)
    added, removed = after - before, before - after
    has_added = all(now[line] >= after[line] for line in added)
    return bool(added or removed) and has_added and all(now[line] <= after[line] for line in removed)


def _lines(note: Note) -> list[str]:
    # Compared as text, since the owner's editor may have changed the encoding or the line ends.
    return [line.rstrip("\r\n") for line in LINE.findall(note.text)]


def _merge_with_marks(before: Note, after: Note, current: Note) -> Note | None:
    """Merge `loom-wrote` by key and not by line, since one entry in it can stand for the words of several edits."""
    base, wanted, now = listed = [listed_keys(note) for note in (before, after, current)]
    sides = [with_listed_keys(note, ()) if base != wanted else note for note in (before, after, current)]
    if not (merged := _merge(*sides)) or not _keeps_properties(sides[0], sides[1], sides[2], merged):
        return None

    def stays_marked(key: str) -> bool:
        if key not in base or (key in wanted and key in now):
            return True
        unmarked = after if key in now else current  # taking a mark off vouches only for the value that it had there
        return merged.front.values.get(key) != unmarked.front.values.get(key)

    return with_listed_keys(merged, filter(stays_marked, [*now, *wanted])) if any(listed) else merged


def _merge(before: Note, after: Note, current: Note) -> Note | None:
    base, wanted, now = map(_lines, (before, after, current))
    moved_to = {
        line: line - start + other
        for tag, start, end, other, _ in _opcodes(base, now)
        if tag == "equal"
        for line in range(start, end)
    }
    hunks = [Hunk(start, end, wanted[a:b]) for tag, start, end, a, b in _opcodes(base, wanted) if tag != "equal"]
    placed = [found for hunk in hunks if (found := _placed(hunk, base, now, moved_to))]
    if len(placed) < len(hunks) or any(first.end > second.start for first, second in pairwise(placed)):
        return None
    offsets = [0, *accumulate(map(len, LINE.findall(current.text)))]
    merged = current
    reaches_end = bool(placed) and placed[-1].end == len(now)
    if reaches_end and now and not current.text.endswith("\n"):
        merged = merged.spliced(Splice(offsets[-1], offsets[-1], "\n"))
        offsets[-1] = len(merged.text)
    merged = merged.spliced(
        *(Splice(offsets[start], offsets[end], "".join(f"{line}\n" for line in lines)) for start, end, lines in placed)
    )
    if reaches_end and not after.text.endswith("\n") and (last_end := re.search(r"\r?\n\Z", merged.text)):
        return merged.spliced(Splice(*last_end.span(), ""))
    return merged


def _placed(hunk: Hunk, base: list[str], now: list[str], moved_to: dict[int, int]) -> Hunk | None:
    """Move a hunk to where its lines are now, provided that they are unchanged and still together."""
    written = [line for line in range(hunk.start, hunk.end) if base[line].strip()]
    if written:
        if written[0] not in moved_to:
            return None
        core = base[written[0] : written[-1] + 1]
        start = moved_to[written[0]]
        end, above, below = start + len(core), written[0] - hunk.start, hunk.end - written[-1] - 1
        if now[start:end] != core or moved_to.get(written[-1]) != end - 1:
            return None
    elif (anchor := _anchor(hunk, len(base), len(now), moved_to)) is not None:
        start, end, above, below = anchor, anchor, 0, hunk.end - hunk.start
    else:
        return None
    # One blank line is like another, so the hunk's own are taken from beside it, and not from where they matched.
    first, last = start, end
    while first > max(0, start - above) and not now[first - 1].strip():
        first -= 1
    while last < min(len(now), end + below) and not now[last].strip():
        last += 1
    sides = _sides(now, first, last)
    if not hunk.lines and all(sides) and sides != _sides(base, hunk.start, hunk.end):
        return Hunk(start, end, [])  # the blank lines now keep two of the owner's paragraphs apart
    return Hunk(first, last, hunk.lines)


def _anchor(hunk: Hunk, old_length: int, new_length: int, moved_to: dict[int, int]) -> int | None:
    if hunk.start - 1 in moved_to:
        return moved_to[hunk.start - 1] + 1
    return moved_to.get(hunk.end, 0 if not hunk.start else new_length if hunk.end == old_length else None)


def _sides(lines: list[str], start: int, end: int) -> tuple[str, str]:
    return lines[start - 1].strip() if start else "", lines[end].strip() if end < len(lines) else ""


def _keeps_properties(before: Note, after: Note, current: Note, merged: Note) -> bool:
    """Whether a merge leaves other properties intact. Without its key, a list item would join the property above."""
    base, wanted, now, result = (note.front.values for note in (before, after, current, merged))
    untouched = (key for key in {*now, *result} if base.get(key) == wanted.get(key))
    dropped = (key for key in now if key not in result and key in base)
    return (
        all(result.get(key) == now.get(key) for key in untouched)
        and all(now[key] == base[key] for key in dropped)
        and not (merged.front.problem and not current.front.problem and not after.front.problem)
    )


def _opcodes(old: list[str], new: list[str]) -> list[Opcode]:
    # Equal ends are cut off first, since most of a long note is unchanged.
    shortest = min(len(old), len(new))
    head = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    tail = next((at for at in range(shortest - head) if old[-1 - at] != new[-1 - at]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = LineMatcher(old[head:old_end], new[head:new_end], skip_common_lines=False).get_opcodes()
    return [
        ("equal", 0, head, 0, head),
        *((tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in middle),
        ("equal", old_end, len(old), new_end, len(new)),
    ]
