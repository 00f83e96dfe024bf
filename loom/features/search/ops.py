"""Search, follow links, and update and score the index. Every search imports this, so the rest loads on use."""

import math
import os
from datetime import date
from pathlib import Path
from typing import Annotated

from loom.core.errors import ModelUnavailable, NotFound, UsageError
from loom.core.parameters import Arg, Day, Words
from loom.core.result import Result, bold, dim, markdown, note_link
from loom.core.wording import plural
from loom.index.index import BY_KEYWORDS, Index
from loom.index.query import as_listing
from loom.index.scores import Hit
from loom.index.view import Word
from loom.operation.display import place
from loom.operation.request import Request
from loom.vault.names import one_line

BACKGROUND_SECONDS = 60
MEGABYTE = 1_000_000
MOST_LINKS_FOR_TOOLS = 150
MOST_HITS_IN_A_CHAT = WORST_SHOWN = 5
LONGEST_IN_A_CHAT = 200
Days = tuple[date | None, date | None]


def search(
    request: Request,
    query: Annotated[
        str, Words('Words or a question, with any of tag:x path:x [property:value] "exact phrase".', shown_as="WORDS")
    ] = "",
    *,
    limit: Annotated[int, Arg("How many hits.", least=1)] = 10,
    offset: Annotated[int, Arg("Skip this many hits.", least=0)] = 0,
    since: Annotated[str, Day("Only notes of this time or later, such as 2025-03 or 30d.", terminal_only=True)] = "",
    until: Annotated[str, Day("Only notes of this time or earlier.", terminal_only=True)] = "",
    explain: Annotated[
        str,
        Arg("Say why this note ranks where it does, or why it is not indexed.", shown_as="NOTE", terminal_only=True),
    ] = "",
) -> Result:
    """List the notes that match, best first."""
    days = _days(request, since, until)
    if explain:
        return _explained(request, query, explain, limit, days)
    if not (query or any(days) or (query := request.piped())):
        raise UsageError("There is nothing to search for. Give some words, such as: boiler")
    if not any(days) and as_listing(query, request.vault.now().date()):
        return _lines_of_days(request, query, offset, limit)
    corrections = []
    if request.caller.sees_private:  # it needs no gate, which takes longer to import than a search takes
        with _index(request) as index:
            matches, words = index.ranked(
                lambda ranking: (ranking.matches(), ranking.words),
                query,
                offset + limit,
                private=True,
                days=days,
                guess=True,
            )
        corrections = [word for word in words if word.read_as]
        if index.notice:
            request.warn(index.notice)
    else:
        with request.notes() as notes:
            matches = notes.search(query, offset + min(limit, MOST_HITS_IN_A_CHAT))
    return _listing(request, [match.hit for match in matches[offset:]], corrections)


def _lines_of_days(request: Request, query: str, offset: int, limit: int) -> Result:
    from loom.features.search.pages import page_of

    with request.notes() as notes:
        page = page_of(notes, query, offset=offset, limit=limit)
    return _listing(request, [Hit(*hit[:5]) for hit in page.hits], [], page.more, offset + len(page.hits))


def _listing(request: Request, hits: list[Hit], corrections: list[Word], more: int = 0, next_offset: int = 0) -> Result:
    def text() -> list[str] | str:
        if request.most_listed and hits:  # a phone has no use for line numbers, and no room to indent
            from loom.vault.links import excerpt

            shown = [f"{note_link(hit.path)}\n{markdown(excerpt(hit.snippet, LONGEST_IN_A_CHAT))}" for hit in hits]
            return "\n\n".join([*shown, f"And {more:,} more."] if more else shown)
        lines = [dim(f"No note has “{word.typed}”, so this looks for “{word.read_as}”.") for word in corrections]
        lines += [f"{place(request.vault, hit.path, hit.heading, hit.line)}\n    {hit.snippet}" for hit in hits]
        if more:
            lines.append(dim(f"And {more:,} more. --offset {next_offset} goes on, and --limit shows more at once."))
        return lines if hits else "No note matches."

    corrected = [{"typed": word.typed, "read_as": word.read_as} for word in corrections]
    return Result(
        {"hits": [hit._asdict() for hit in hits], "corrected": corrected} | ({"more": more} if more else {}), text
    )


def _days(request: Request, since: str, until: str) -> Days:
    if not (since or until):
        return None, None
    from loom.when import forms

    first = forms.day(since, request.vault.now(), lean="past") if since else None
    last = forms.day(until, request.vault.now(), lean="past", last=True) if until else None
    if first and last and first > last:
        raise UsageError(f"--since {first} is after --until {last}. Swap them.")
    return first, last


def _index(request: Request) -> Index:
    with request.counting("Indexing") as counter:
        return Index(request.vault, progress=counter)


def _explained(request: Request, query: str, name: str, limit: int, days: Days) -> Result:
    from loom.index.diagnostics import place_in, why_not_indexed
    from loom.privacy.gate import Gate

    with _index(request) as index:
        path = _any_file(index, name)
        reason = why_not_indexed(index, path)
        facts = {"path": path, "indexed": not reason, "reason": reason, "private": not Gate(index).shows(path)}
        if reason:
            return Result(facts, f"{bold(path)} is not indexed: {reason}.")
        lines = [f"{bold(path)} is indexed."]
        if facts["private"]:
            lines.append("It is private, so only your own search shows it.")
        if not (query or any(days)):
            return Result(facts, lines)
        found = index.ranked(lambda ranking: place_in(ranking, path), query, limit, private=True, days=days, guess=True)
    if found["filtered_out"]:
        lines.append("The query's filters or dates leave it out.")
    elif found["rank"]:
        lines.append(f"It ranks {found['rank']}, with a score of {found['score']:.2f}.")
    elif found["has"]:
        lines.append(f"It is not among the {found['ranked']} notes that match best.")
    else:
        lines.append("It is no hit.")
    lines += [f"It {verb}: {', '.join(found[verb])}" for verb in ("has", "lacks") if found[verb]]
    lines += [f"{each['points']:+6.2f}  {each['why']}" for each in found["reasons"]]
    if found["best"] not in (None, path):
        lines.append(dim(f"First is {found['best']}."))
    return Result(facts | found, lines)


def _any_file(index: Index, name: str) -> str:
    """Find a file, also one that links cannot reach, since that may be the very thing to explain."""
    try:
        return index.find(name)
    except NotFound:
        path = os.path.relpath(index.vault.root / name, index.vault.root)
        on_disk = (each for each in (path, f"{path}.md") if os.path.lexists(index.vault.root / each))
        if found := next(on_disk, None):
            return found
        raise


def links(request: Request, path: Annotated[str, Arg("A note's path, name or [[link]].", shown_as="NOTE")]) -> Result:
    """Show a note's links, its broken links, and the notes that link to it."""
    with request.notes() as notes:
        if request.caller.sees_private:  # Loom's own notes and attachments have links too
            path = notes.index.find(path)
            found = notes.index.links(path)
        else:
            path = notes.find(path)
            found = notes.links(path)
    request.progress(f"Following the links of {path}")
    most = MOST_LINKS_FOR_TOOLS if request.is_tool_call else None
    lines = []
    for title, shown in (
        ("Links", [*map(note_link, found.resolved)]),
        ("Broken links", found.broken),
        ("Backlinks", [*map(note_link, found.backlinks)]),
    ):
        lines += [bold(title), *(f"  {each}" for each in shown or [dim("none")])]
    listed = {name: paths[:most] for name, paths in found._asdict().items()}
    return Result({"path": path, **listed, "more": listed != found._asdict()}, lines)


def update_index(
    request: Request,
    *,
    embed: Annotated[bool, Arg("Also make the vectors for search by meaning.")] = False,
    background: Annotated[bool, Arg("With --embed: as the hourly job does it, for a minute at most.")] = False,
) -> Result:
    """Update the search index, and name the notes that have problems."""
    if embed and request.settings.embed == "off":
        raise UsageError("LOOM_EMBED is off, so no search would use the vectors. Set it to auto first.")
    with _index(request) as index:
        if index.unsaved:
            raise index.unsaved
        notes, changed, problems = len(index.notes()), index.changed, index.problems()
        vectors, notice = _embed(request, index, in_background=background) if embed else (None, None)
    if notice:
        request.warn(notice)
    lines = [f"{plural(notes, 'note')} indexed, {changed:,} changed."]
    if vectors:
        lines.append(f"{plural(vectors['made'], 'vector')} made, {vectors['missing']:,} to go.")
    lines += [f"{bold(path)}: {reason}" for path, reason in problems.items()]
    listed = [{"path": path, "reason": reason} for path, reason in problems.items()]
    return Result({"notes": notes, "changed": changed, "problems": listed, "vectors": vectors, "notice": notice}, lines)


def _embed(request: Request, index: Index, *, in_background: bool) -> tuple[dict[str, int] | None, str | None]:
    from loom.index.embedder_choice import why_another_embedder
    from loom.index.vector_store import embed, fetch_embedder
    from loom.ondevice.catalogue import NotFetched

    if in_background:
        os.nice(19)
    seconds, threads = (BACKGROUND_SECONDS, 1) if in_background else (math.inf, os.cpu_count() or 1)
    try:
        if not in_background or request.settings.embed == "on":
            with request.counting("Downloading the embedder, in MB") as counter:
                fetch_embedder(index, lambda done, total: counter and counter(done // MEGABYTE, total // MEGABYTE))
        with request.counting("Making vectors") as counter:
            vectors = embed(index, counter, seconds=seconds, threads=threads)._asdict()
    except NotFetched as error:
        return None, f"{error}, so search is by keywords alone. {error.advice}"
    except ModelUnavailable as error:
        return None, BY_KEYWORDS.format(error)
    return vectors, None if in_background else why_another_embedder(index)


def evaluate(
    request: Request,
    file: Annotated[
        Path, Arg('On each line: {"question": "When?", "relevant": ["Home/Boiler.md"]}', shown_as="QUESTIONS.jsonl")
    ],
    *,
    plain: Annotated[bool, Arg("Score a plain search, without the reranker that a question gets.")] = False,
) -> Result:
    """Score search on questions whose answers you know."""
    from loom.index import diagnostics
    from loom.ondevice.models import Models

    questions, models = diagnostics.read_questions(file), Models(request.settings)
    with _index(request) as index, request.counting("Asking") as counter:
        results = diagnostics.evaluate(index, questions, counter, None if plain else models.reranker)
    if notice := index.notice or models.notice:
        request.warn(notice)
    scores, missing = diagnostics.averages(results), [result for result in results if result.missed]
    lines = [plural(len(results), "question")]
    lines += [f"{bold(name.ljust(11))}{value:.3f}" for name, value in scores.items()]
    for result in sorted(missing, key=lambda result: result.ndcg)[:WORST_SHOWN]:
        lines.append(f"{one_line(result.question)} {dim('misses ' + ', '.join(result.missed))}")
    misses = [{"question": result.question, "missed": result.missed} for result in missing]
    return Result({"questions": len(results), **scores, "misses": misses}, lines)
