"""`loom search`, `loom links` and `loom index`. These are the owner's own view, so they show private notes."""

import math
import os
from datetime import date

from loom.cli.call import Call, positive
from loom.cli.progress import progress_bar
from loom.cli.terminal import note_link
from loom.core.errors import ModelUnavailable, NotFound, UsageError
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.index.index import Index
from loom.operation.display import place

BACKGROUND_SECONDS = 60
Days = tuple[date | None, date | None]


def search(call: Call) -> None:
    call.add("query", nargs="*", help='words or a question, with any of tag:x path:x [property:value] "exact phrase"')
    call.add("--limit", type=positive, default=10, metavar="N", help="how many notes (default 10)")
    call.add("--since", metavar="DATE", help="only notes of this time or later: 2025-03-14, 2025-03, yesterday, 30d")
    call.add("--until", metavar="DATE", help="only notes of this time or earlier")
    call.add("--explain", metavar="NOTE", help="say why this note ranks where it does, or why it is not indexed")
    args = call.parse()
    since, until = _day(call, args.since), _day(call, args.until, last=True)
    if since and until and since > until:
        raise UsageError(f"--since {since} is after --until {until}. Swap them.")
    query = call.text(args.query) if args.query or not (args.explain or since or until) else ""
    if args.explain:
        return explain(call, query, args.explain, args.limit, (since, until))
    if not (args.query or query or since or until):
        raise UsageError("There is nothing to search for. Try: loom search boiler")
    return show_hits(call, query, args.limit, (since, until))


def _day(call: Call, text: str | None, *, last: bool = False) -> date | None:
    if text is None:
        return None
    from loom.when import forms

    return forms.day(text, call.vault.now(), lean="past", last=last)


def show_hits(call: Call, query: str, limit: int = 10, days: Days = (None, None)) -> None:
    with progress_bar("Indexing") as progress, Index(call.vault, progress=progress) as index:
        matches, words = index.ranked(
            lambda ranking: (ranking.matches(), ranking.words), query, limit, private=True, days=days, guess=True
        )
    hits, corrections = [match.hit for match in matches], [word for word in words if word.read_as]
    if index.notice:
        call.warn(index.notice)
    lines = [dim(f"No note has “{word.typed}”, so this looks for “{word.read_as}”.") for word in corrections]
    lines += () if call.as_json else (f"{place(call.vault, *hit[:3])}\n    {hit.snippet}" for hit in hits)
    corrected = [{"typed": word.typed, "read_as": word.read_as} for word in corrections]
    shown = "\n".join(lines) if hits else "No note matches."
    call.report({"hits": [hit._asdict() for hit in hits], "corrected": corrected}, shown)


def explain(call: Call, query: str, name: str, limit: int, days: Days) -> None:
    from loom.index.diagnostics import place_in, why_not_indexed

    with progress_bar("Indexing") as progress, Index(call.vault, progress=progress) as index:
        path = _any_file(index, name)
        reason = why_not_indexed(index, path)
        from loom.privacy.gate import Gate  # a plain search has no use for it

        facts = {"path": path, "indexed": not reason, "reason": reason, "private": not Gate(index).shows(path)}
        lines = [f"{bold(path)} is " + (f"not indexed: {reason}." if reason else "indexed.")]
        lines += ["It is private, so only your own search shows it."] * bool(facts["private"] and not reason)
        if reason or not (query or any(days)):
            return call.report(facts, "\n".join(lines))
        found = index.ranked(lambda ranking: place_in(ranking, path), query, limit, private=True, days=days, guess=True)
    if found["filtered_out"]:
        lines.append("The query's filters or dates leave it out.")
    elif found["rank"]:
        lines.append(f"It ranks {found['rank']}, with a score of {found['score']:.2f}.")
    else:
        lines.append(
            f"It is not among the {found['ranked']} notes that match best." if found["has"] else "It is no hit."
        )
    lines += [f"It {verb}: {', '.join(found[verb])}" for verb in ("has", "lacks") if found[verb]]
    lines += [f"{each['points']:+6.2f}  {each['why']}" for each in found["reasons"]]
    lines += [dim(f"First is {found['best']}.")] * (found["best"] not in (None, path))
    return call.report(facts | found, "\n".join(lines))


def _any_file(index: Index, name: str) -> str:
    """Also one that links cannot reach, since that may be the very thing to explain."""
    try:
        return index.find(name)
    except NotFound:
        path = os.path.relpath(index.vault.root / name, index.vault.root)
        on_disk = (each for each in (path, f"{path}.md") if os.path.lexists(index.vault.root / each))
        if found := next(on_disk, None):
            return found
        raise


def links(call: Call) -> None:
    call.add("note", help="a path, a name or a [[link]]")
    name = call.parse().note
    with progress_bar("Indexing") as progress, Index(call.vault, progress=progress) as index:
        path = index.find(name)
        found = index.links(path)
    lines = []
    for title, paths in zip(("Links", "Broken links", "Backlinks"), found, strict=True):
        shown = paths if paths is found.broken else [note_link(call.vault, each) for each in paths]
        lines += [bold(title), *(f"  {each}" for each in shown or [dim("none")])]
    call.report({"path": path, **found._asdict()}, "\n".join(lines))


def index(call: Call) -> None:
    call.add("--embed", action="store_true", help="also make the vectors for search by meaning")
    call.add("--background", action="store_true", help="with --embed: at the lowest priority, for a minute at most")
    args = call.parse()
    if args.embed and call.settings.embed == "off":
        raise UsageError("LOOM_EMBED is off, so no search would use the vectors. Set it to auto first.")
    with progress_bar("Indexing") as progress:
        index = Index(call.vault, progress=progress)
    with index:
        if index.unsaved:
            raise index.unsaved
        notes, changed, problems = len(index.notes()), index.changed, index.problems()
        vectors, notice = _embed(index, in_background=args.background) if args.embed else (None, None)
    if notice:
        call.warn(notice)
    lines = [f"{plural(notes, 'note')} indexed, {changed:,} changed."]
    lines += [f"{plural(vectors['made'], 'vector')} made, {vectors['missing']:,} to go."] if vectors else []
    lines += [f"{bold(path)}: {reason}" for path, reason in problems.items()]
    listed = [{"path": path, "reason": reason} for path, reason in problems.items()]
    facts = {"notes": notes, "changed": changed, "problems": listed, "vectors": vectors, "notice": notice}
    call.report(facts, "\n".join(lines))


def _embed(index: Index, *, in_background: bool) -> tuple[dict[str, int] | None, str | None]:
    from loom.index.vector_store import embed

    if in_background:
        os.nice(19)
    seconds, threads = (BACKGROUND_SECONDS, 1) if in_background else (math.inf, os.cpu_count() or 1)
    try:
        with progress_bar("Making vectors") as progress:
            return embed(index, progress, seconds=seconds, threads=threads)._asdict(), None
    except ModelUnavailable as error:
        return None, f"{error}, so search is by keywords alone. Check the network and LOOM_EMBED_MODEL."
