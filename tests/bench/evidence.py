"""How much of a question's evidence one call of the `search` tool shows, and how often it finds the relevant notes."""

import json
import re
import time
from datetime import datetime
from functools import cache
from statistics import fmean, median

from loom.agent.session import Session
from loom.core.settings import load_settings
from loom.features.search import tools
from loom.vault.vault import Vault
from tests.bench.data import SETS, row, unpack_set

TODAY = datetime(2026, 1, 1, 12).astimezone()
BUDGETS = (8000, 3500)
FORMS = {"Loom's own runs": False, "hosts": True}
MOST_QUESTIONS = 300  # of each of the other sets, spread evenly


def measure(data, work):
    folder = unpack_set(data, "lifebench", work / "lifebench")
    questions = [each for each in questions_of(data, "lifebench") if each.get("evidence")]
    row("LifeBench", "form", *(f"lines / their text in {each:,}" for each in BUDGETS), "characters", "hits", "ms")
    for person in sorted({each["vault"] for each in questions}):
        for form, hosted in FORMS.items():
            asked = [each for each in questions if each["vault"] == person]
            row(f"{person}, {len(asked)} questions", form, *evidence_shown(folder, asked, hosted))
    row("Relevant notes", "8 passages", "characters", *(f"{form} | characters" for form in FORMS))
    for name in SETS:
        asked = [each for each in questions_of(data, name) if each["relevant"] and not each.get("unanswerable")]
        asked = asked[:: -(-len(asked) // MOST_QUESTIONS)]
        row(f"{name}, {len(asked)} questions", *notes_found(unpack_set(data, name, work / name), asked))


def questions_of(data, name):
    return [json.loads(line) for line in (data / "sets" / name / "questions.jsonl").read_text().splitlines()]


@cache
def vault_at(folder):
    return Vault(load_settings(vault=str(folder), embed="off"), now=lambda: TODAY)


def search(folder, question, hosted):
    session = Session(vault_at(folder / question.get("vault", "")), "bench", hosted=hosted)
    return tools.search(session, question["question"])


def size_of(value):
    return len(json.dumps(value, ensure_ascii=False))


def parts_of(hit):
    if isinstance(hit, dict):
        return hit["path"], hit["line"], hit["snippet"]
    path, line, text = re.fullmatch(r"(.*?\.md):(\d+) ?(.*)", hit).groups()
    return path, int(line), text


def evidence_shown(folder, questions, hosted):
    shares, sizes, counts, seconds = {budget: [] for budget in BUDGETS}, [], [], []
    for question in questions:
        started = time.process_time()
        result = search(folder, question, hosted)
        seconds.append(time.process_time() - started)
        sizes.append(size_of(result))
        counts.append(len(result["hits"]))
        for budget in BUDGETS:
            shares[budget].append(share_within(folder / question["vault"], question["evidence"], result, budget))
    cells = (" / ".join(f"{fmean(column):.3f}" for column in zip(*shares[each], strict=True)) for each in BUDGETS)
    return *cells, round(fmean(sizes)), round(fmean(counts)), round(1000 * median(seconds))


def share_within(folder, evidence, result, budget):
    """The share of the evidence lines that a hit is of, and the share of their text that is shown."""
    shown, size = dict.fromkeys((line.strip() for line in evidence), 0), size_of(result | {"hits": []})
    for hit in result["hits"]:
        if (size := size + size_of(hit) + 2) > budget:
            break
        path, number, text = parts_of(hit)
        if (line := (folder / path).read_text().split("\n")[number - 1].strip()) in shown:
            shown[line] += len(text)
    return fmean(map(bool, shown.values())), fmean(min(1, length / len(line[2:])) for line, length in shown.items())


def notes_found(folder, questions):
    def passages(question):
        with Session(vault_at(folder / question.get("vault", "")), "bench").notes() as notes:
            return {"hits": tools.passages_for(notes, question["question"])}

    for ask in (passages, *(lambda each, hosted=hosted: search(folder, each, hosted) for hosted in FORMS.values())):
        results = list(map(ask, questions))
        found = [
            {f"{question.get('vault', '')}/{parts_of(hit)[0]}".lstrip("/") for hit in result["hits"]}
            for question, result in zip(questions, results, strict=True)
        ]
        shares = (
            fmean(path in paths for path in each["relevant"]) for each, paths in zip(questions, found, strict=True)
        )
        yield f"{fmean(shares):.3f}"
        yield round(fmean(map(size_of, results)))
