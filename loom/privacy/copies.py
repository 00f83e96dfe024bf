"""Judge a copy that a sync tool made. It may be from before its original was marked private."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from loom.privacy.standing import IN_DOUBT, PRIVATE, PUBLIC, Standing
from loom.vault.likeness import is_like, pair_keys
from loom.vault.names import SYNC_CONFLICT, has_text, name_key

if TYPE_CHECKING:
    from loom.privacy.judge import Judge

# Where the original's name may end: "Diary 2", "Diary (1)", "Diary copy", "Diary - Copy", "Diary-PHONE".
COPY_SUFFIX = re.compile(
    r"(?= \d{1,3}$| ?\([^()]+\)$|(?: -)? (?:copy|kopie|copie|copia)\b|-\w*[^\W\d][\w’' -]*$)", re.I
)
COPY_PREFIX = re.compile(r"copy of ", re.IGNORECASE)


def may_be_copy(path: str) -> bool:
    return bool(SYNC_CONFLICT.search(path)) or any(_originals(path))


def standing(judge: "Judge", path: str) -> Standing:
    """A name that says "conflict" is enough. Any other name counts only with the contents."""
    if SYNC_CONFLICT.search(path):
        original = re.sub(r" *\0[^/.]*", "", SYNC_CONFLICT.sub("\0", path))
        return min(judge.file(original), IN_DOUBT)
    for original in _originals(path):
        left = judge.departures_from(original)
        if any(each.was_private and not each.went_to and judge.index.may_be_copy_of(path, each) for each in left):
            return IN_DOUBT
        for other in {*judge.index.named(name_key(original)), *(each.went_to for each in left if each.went_to)}:
            if (
                other != path
                and judge.exists(other)
                and judge.own(other) is PRIVATE
                and _is_copy_of(judge, path, other)
            ):
                return IN_DOUBT
    return PUBLIC


def _originals(path: str) -> Iterator[str]:
    folder, name = posixpath.split(path)
    stem, ending = posixpath.splitext(name)
    stems = [stem[: found.start()] for found in COPY_SUFFIX.finditer(stem) if found.start()]
    if COPY_PREFIX.match(stem):
        stems.append(COPY_PREFIX.sub("", stem, count=1))
    return (posixpath.join(folder, each + ending) for each in stems)


def _is_copy_of(judge: "Judge", path: str, other: str) -> bool:
    """Whether a file is like another: a note by its words, and any other file by its size."""
    try:
        if not has_text(path):
            return len({(judge.vault.root / each).stat().st_size for each in (path, other)}) == 1
        copy, original = judge.read(path), judge.read(other)
    except (OSError, ValueError):
        return True
    if not copy or not original:
        return False
    if len(copy.body.split(maxsplit=1)) < 2:
        return copy.body.strip() in original.text.split()
    return is_like(copy.body, pair_keys(original.text))
