"""What a note rests on, and what rests on it."""

from collections.abc import Callable
from typing import Any

from loom.changes.support import Sources, Support, supports_in
from loom.garden.stale import repaired_answers
from loom.index.index import Index
from loom.sources.raw_note import original_link
from loom.work.complaints import Complaints


def why(index: Index, path: str, shows: Callable[[str], bool] | None = None) -> dict[str, Any]:
    """With `shows`, for someone other than the owner: only what it allows, and no private complaint."""
    sources, note, complaints = Sources(index), index.read_if_present(path), Complaints(index.vault)

    def told(support: Support, other: str) -> dict[str, Any]:
        return {"path": other, "line": support.line, "quote": support.quote, "stale": not sources.hold(support)}

    def allowed(*paths: str) -> bool:
        return not shows or all(map(shows, paths))

    own = [each for each in (supports_in(note) if note else ()) if allowed(*sources.of(each))]
    derived = filter(None, (index.read_if_present(each) for each in index.with_looms_text() if allowed(each)))
    resting = [each for other in derived for each in supports_in(other) if path in sources.of(each)]
    answers = (pair for pair in repaired_answers(index.vault) if any(path in sources.of(each) for each in pair[1]))
    for item, supports in answers:
        if not (shows and complaints.is_private(item)):
            resting += [each for each in supports if path in sources.of(each)]
    original = original_link(note) if note else None
    return {
        "path": path,
        "original": original and index.resolve(original.target, path),
        "url": (original and note and note.get("url")) or None,
        "rests_on": [told(each, next(iter(sources.of(each)), each.target)) for each in own],
        "supports": [told(each, each.path) for each in resting],
    }
