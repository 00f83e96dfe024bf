"""What a question gets from the on-device models: how often it is right, and how long it takes."""

import json
import re
import subprocess
import time
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import median, quantiles

from loom.core.settings import load_settings
from loom.features.ask.unaided import answer_unaided
from loom.privacy.gate import Gate
from loom.vault.vault import Vault
from tests.bench.data import LOOM, row, unpack_set, unpack_vault

HERE = Path(__file__).parent
TIMED = 20  # questions from the shell


def measure(data, work):
    household = rows_of(HERE / "household.jsonl")
    for note in (each for each in household if "path" in each):
        (work / "household" / note["path"]).parent.mkdir(parents=True, exist_ok=True)
        (work / "household" / note["path"]).write_text(note["text"])
    jzhao, held_out = unpack_vault(data, "jzhao", work), slice(1, None, 2)
    sets = {
        "gaps": (unpack_set(data, "../gaps", work / "gaps"), rows_of(data / "gaps/questions.jsonl")[held_out]),
        "LoCoMo": (
            unpack_set(data, "locomo", work / "locomo"),
            rows_of(data / "sets/locomo/questions.jsonl")[held_out],
        ),
        "jzhao": (jzhao, rows_of(HERE / "jzhao-questions.jsonl")),
        "household": (work / "household", [each for each in household if "question" in each]),
    }
    row(
        "Set",
        "answerable",
        "right",
        "wrong",
        "passages",
        "gap",
        "others",
        "answered",
        "passages",
        "gap",
        "median, p95 s",
    )
    for name, (folder, questions) in sets.items():
        subprocess.run([LOOM, "--vault", folder, "models", "get"], check=True, capture_output=True)
        subprocess.run([LOOM, "--vault", folder, "index", "--embed"], check=True, capture_output=True)
        row(name, *outcomes(folder, questions))
    row("From the shell", "median s", "slowest s", "peak MB")
    for name, (folder, questions) in sets.items():
        row(name, *from_the_shell(folder, questions[:TIMED]))


def rows_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


@cache
def vault_at(folder, part):
    whole = Vault(load_settings(vault=str(folder)))
    return whole.part(part) if part else whole


def outcomes(folder, questions):
    counts, seconds = {True: Counter(), False: Counter()}, []
    for question in questions:
        started = time.perf_counter()
        with Gate(vault := vault_at(folder, question.get("vault", ""))) as notes:
            answer = answer_unaided(notes, question["question"])
        seconds.append(time.perf_counter() - started)
        is_answerable = not question.get("unanswerable")
        is_good = is_answerable and answer.status == "answered" and is_right(vault, question, answer)
        counts[is_answerable]["right" if is_good else answer.status] += 1
    for is_answerable, kinds in (
        (True, ("right", "answered", "passages", "gap")),
        (False, ("answered", "passages", "gap")),
    ):
        yield (total := counts[is_answerable].total())
        yield from (f"{counts[is_answerable][kind]} ({counts[is_answerable][kind] / total:.1%})" for kind in kinds)
    yield f"{median(seconds):.2f}, {quantiles(seconds, n=20)[-1]:.2f}"


def is_right(vault, question, answer):
    """Compare the marked words with the label. Where a label is only a place, the quote must be from there."""
    (cited,), marked = answer.citations, words_of(re.search(r"\*\*(.*?)\*\*", answer.answer)[1])
    for label in map(words_of, question.get("answers") or [question.get("answer", "")]):
        if (shared := len(marked & label)) and (
            marked <= label or label <= marked or 4 * shared >= len(marked) + len(label)
        ):
            return True
    if "evidence" not in question:
        return cited.path in question.get("relevant", ())
    lines = (vault.root / cited.path).read_text().split("\n")[: cited.line]
    turn = sum(line.startswith("**") for line in lines)
    return f"D{int(re.search(r'[0-9]+', cited.path)[0])}:{turn}" in question["evidence"]


def words_of(text):
    return set(re.findall(r"\w+", str(text).lower())) - {"a", "an", "the"}


def from_the_shell(folder, questions):
    seconds, peaks = [], []
    for question in questions:
        command = [LOOM, "--vault", folder, "--read-only", "retrieve", question["question"]]
        started = time.perf_counter()
        process = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, check=True)
        peaks.append(int(process.stderr.split()[-1]) // 1024)
        seconds.append(time.perf_counter() - started)
    return f"{median(seconds):.2f}", f"{max(seconds):.2f}", max(peaks)
