"""Explain why a note ranks where it does, and score search against questions whose answers are known."""

import json
import math
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

from loom.core.errors import LoomError, UsageError
from loom.index.index import Index
from loom.index.query import MAX_QUERY_LENGTH
from loom.index.reranking import Rater
from loom.index.search import Ranking
from loom.index.update import Progress
from loom.vault.names import has_text
from loom.vault.note import decode

if TYPE_CHECKING:
    from loom.ondevice.jobs import Reranker

MEANINGS = {
    "passage": "its best passage has the words",
    "note": "the note as a whole has the words",
    "nearness": "the words stand near each other",
    "order": "they come in the query's order",
    "wording": "it has the query's own wording",
    "line": "they share a line",
    "title": "the query names its title or an alias",
    "meaning": "a passage is near in meaning",
    "subject": "the note as a whole is near in meaning",
    "language": "it is among the nearest in meaning, and in another language",
    "answer": "the reranker finds that a passage answers",
    "time": "it is of the time that the query names",
    "valid": "it is valid at the time asked about",
    "lapsed": "it is not valid at the time asked about",
    "archived": "it is an archived insight",
    "link": "{led_from} links to it or names it",
    "source": "{led_from}, which Loom wrote, rests on it",
    "template": "it is a template",
    "derived": "Loom wrote the passage",
    "filters": "it passes the filters",
}

MAX_FILE_BYTES = 50_000_000
DEPTH = 10
SCORES = ("ndcg@10", "recall@5", "recall@10")
ROW = '{"question": "When was the boiler serviced?", "relevant": ["Home/Boiler.md"]}'


def why_not_indexed(index: Index, path: str) -> str | None:
    if index.is_searched(path):
        return None
    if any(part.startswith(".") for part in path.split("/")):
        return "it is hidden or outside the vault, so Obsidian does not show it either"
    if index.vault.layout.is_bookkeeping(path):
        return "it is Loom's own bookkeeping"
    if reason := index.why_unsearched(path):
        return reason
    if not has_text(path):
        return "only Markdown notes and canvases are searched"
    return "it is a page that Loom keeps up to date (`loom: page`)"


def place_in(ranking: Ranking, path: str) -> dict[str, Any]:
    ranked = [note.path for note in ranking.in_order()]
    note = ranking.score(ranking.file_of(path))
    has = note.fit.words if note else []
    return {
        "rank": ranked.index(path) + 1 if path in ranked else None,
        "ranked": len(ranked),
        "filtered_out": note is None,
        "score": round(note.score, 3) if note else 0,
        "best": ranked[0] if ranked else None,
        "has": [word.read_as or word.typed for word in has],
        "lacks": [word.typed for word in ranking.words if word not in has],
        "reasons": [
            {"signal": name, "points": round(points, 3), "why": MEANINGS[name].format(led_from=note.led_from)}
            for name, points in sorted(note.reasons.items(), key=lambda each: -abs(each[1]))
            if round(points, 3)
        ]
        if note
        else [],
    }


class JudgedQuestion(NamedTuple):
    line: int
    text: str
    relevant: list[str]
    folder: str  # the part of the vault that stands for the whole, or nothing


class Graded(NamedTuple):
    question: str
    ndcg: float
    recall_at_5: float
    recall_at_10: float
    missed: list[str]


def read_questions(file: Path) -> list[JudgedQuestion]:
    """Read a JSON Lines file of questions, leaving out those that are marked `unanswerable`."""
    with file.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{file} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Split it.")
    lines = enumerate(decode(data)[0].replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    questions = [found for number, line in lines if line.strip() and (found := _question(file, number, line))]
    if not questions:
        raise UsageError(f"{file} has no question to score. Each line is one object: {ROW}")
    return questions


def _question(file: Path, number: int, line: str) -> JudgedQuestion | None:
    try:
        row = {key.strip().lower(): value for key, value in json.loads(line).items()}
        if str(row.get("unanswerable")).lower() in ("true", "1"):
            return None
        relevant = [row["relevant"]] if isinstance(row["relevant"], str) else row["relevant"]
        names = [name.strip().replace("\\", "/") for name in relevant]
        if names and 0 < len(row["question"].strip()) <= MAX_QUERY_LENGTH:
            return JudgedQuestion(number, row["question"], names, (row.get("vault") or "").strip("/"))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise UsageError(f"Line {number} of {file} is not a question with its relevant notes. Write it like: {ROW}")


def evaluate(
    index: Index,
    questions: Sequence[JudgedQuestion],
    progress: Progress | None = None,
    reranker: "Reranker | None" = None,
) -> list[Graded]:
    wanted = [_paths(index, question) for question in questions]  # so that a wrong name stops it before the wait
    results = []
    for folder, asked in groupby(zip(questions, wanted, strict=True), lambda each: each[0].folder):
        is_part = bool(folder) and (index.vault.root / folder).is_dir()
        with Index(index.vault.part(folder)) if is_part else nullcontext(index) as searched:
            for question, relevant in asked:
                rater = Rater(reranker) if reranker else None
                matches = searched.search(question.text, DEPTH, private=True, rater=rater)
                found = [f"{folder}/{match.hit.path}" if is_part else match.hit.path for match in matches]
                results.append(result_of(question.text, found, relevant))
                if progress:
                    progress(len(results), len(questions))
    return results


def result_of(question: str, found: Sequence[str], relevant: set[str]) -> Graded:
    gains = [1 / math.log2(rank + 1) for rank in range(1, DEPTH + 1)]
    gained = sum(gain for gain, path in zip(gains, found, strict=False) if path in relevant)
    recalled = [len(relevant.intersection(found[:depth])) / len(relevant) for depth in (5, DEPTH)]
    missed = sorted(relevant.difference(found[:DEPTH]))
    return Graded(question, gained / sum(gains[: len(relevant)]), recalled[0], recalled[1], missed)


def averages(results: Sequence[Graded]) -> dict[str, float]:
    columns = zip(*(result[1:4] for result in results), strict=True)
    return {name: round(fmean(column), 4) for name, column in zip(SCORES, columns, strict=True)}


def _paths(index: Index, question: JudgedQuestion) -> set[str]:
    try:
        if question.folder.startswith(".") or "/." in question.folder:
            raise UsageError(f"{question.folder} is not a folder in the vault.")
        inside = "" if (index.vault.root / question.folder).is_dir() else f"{question.folder}/"
        return {index.find(name.removeprefix(inside)) for name in question.relevant}
    except LoomError as error:
        raise UsageError(f"Line {question.line}: {error}") from None
