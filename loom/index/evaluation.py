"""Score search against questions whose relevant notes are known."""

import json
import math
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from loom.core.errors import LoomError, UsageError
from loom.index.index import Index
from loom.index.query import MAX_QUERY_LENGTH
from loom.index.update import Progress
from loom.vault.note import decode

MAX_FILE_BYTES = 50_000_000
DEPTH = 10
SCORES = ("ndcg@10", "recall@5", "recall@10")
ROW = '{"question": "When was the boiler serviced?", "relevant": ["Home/Boiler.md"]}'


class Question(NamedTuple):
    line: int
    text: str
    relevant: list[str]
    folder: str  # the part of the vault that stands for the whole, or nothing


class Result(NamedTuple):
    question: str
    ndcg: float
    recall_at_5: float
    recall_at_10: float
    missed: list[str]


def read_questions(file: Path) -> list[Question]:
    """Rows that are marked `unanswerable` are left out."""
    with file.open("rb") as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{file} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Split it.")
    lines = enumerate(decode(data)[0].replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    questions = [found for number, line in lines if line.strip() and (found := _question(file, number, line))]
    if not questions:
        raise UsageError(f"{file} has no question to score. Each line is one object: {ROW}")
    return questions


def _question(file: Path, number: int, line: str) -> Question | None:
    try:
        row = {key.strip().lower(): value for key, value in json.loads(line).items()}
        if str(row.get("unanswerable")).lower() in ("true", "1"):
            return None
        relevant = [row["relevant"]] if isinstance(row["relevant"], str) else row["relevant"]
        names = [name.strip().replace("\\", "/") for name in relevant]
        if names and 0 < len(row["question"].strip()) <= MAX_QUERY_LENGTH:
            return Question(number, row["question"], names, (row.get("vault") or "").strip("/"))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise UsageError(f"Line {number} of {file} is not a question with its relevant notes. Write it like: {ROW}")


def evaluate(index: Index, questions: Sequence[Question], progress: Progress | None = None) -> list[Result]:
    wanted = [_paths(index, question) for question in questions]  # so that a wrong name stops it before the wait
    results = []
    for folder, asked in groupby(zip(questions, wanted, strict=True), lambda each: each[0].folder):
        is_part = bool(folder) and (index.vault.root / folder).is_dir()
        with Index(index.vault.part(folder)) if is_part else nullcontext(index) as searched:
            for question, relevant in asked:
                matches = searched.search(question.text, DEPTH, private=True)
                found = [f"{folder}/" * is_part + match.hit.path for match in matches]
                results.append(result_of(question.text, found, relevant))
                if progress:
                    progress(len(results), len(questions))
    return results


def result_of(question: str, found: Sequence[str], relevant: set[str]) -> Result:
    gains = [1 / math.log2(rank + 1) for rank in range(1, DEPTH + 1)]
    gained = sum(gain for gain, path in zip(gains, found, strict=False) if path in relevant)
    recalled = [len(relevant.intersection(found[:depth])) / len(relevant) for depth in (5, DEPTH)]
    missed = sorted(relevant.difference(found[:DEPTH]))
    return Result(question, gained / sum(gains[: len(relevant)]), recalled[0], recalled[1], missed)


def averages(results: Sequence[Result]) -> dict[str, float]:
    columns = zip(*(result[1:4] for result in results), strict=True)
    return {name: round(fmean(column), 4) for name, column in zip(SCORES, columns, strict=True)}


def _paths(index: Index, question: Question) -> set[str]:
    try:
        if question.folder.startswith(".") or "/." in question.folder:
            raise UsageError(f"{question.folder} is not a folder in the vault.")
        inside = "" if (index.vault.root / question.folder).is_dir() else f"{question.folder}/"
        return {index.find(name.removeprefix(inside)) for name in question.relevant}
    except LoomError as error:
        raise UsageError(f"Line {question.line}: {error}") from None
