"""How well search finds, through `loom eval`, and what each of its techniques adds."""

import json
import os
import subprocess
from unittest.mock import patch

from loom.core.settings import load_settings
from loom.index import diagnostics, search, view
from loom.index.index import Index
from loom.vault.vault import Vault
from tests.bench.data import LOOM, SETS, row, unpack_set

WITHOUT = {
    "nothing": lambda: patch.dict(search.WEIGHTS),
    "the whole-note score": lambda: patch.dict(search.WEIGHTS, note=0),
    "the best-passage score": lambda: patch.dict(search.WEIGHTS, passage=0),
    "nearness, order, wording and line": lambda: patch.dict(search.WEIGHTS, nearness=0, order=0, wording=0, line=0),
    "named titles": lambda: patch.dict(search.WEIGHTS, title=0),
    "the hop": lambda: patch.object(search, "MOST_SOURCES", 0),
    "time": lambda: patch.object(search, "MOST_TIMES", 0),
    "typos and compounds": lambda: patch.object(view, "MOST_CORRECTED", 0),
    "words that start alike": lambda: patch("loom.index.scores.AS_RELATIVE", 0),
    "lighter framing words": lambda: patch.object(view, "FRAMING_WORDS", ()),
}


def scores(data, work, embed):
    row("nDCG@10 / recall@5 / recall@10", *SETS)
    for setting in ("off", "on") if embed else ("off",):
        row(f"embeddings {setting}", *(_score(data, work, name, setting) for name in SETS))
    if embed:
        reranked(data, work)


def reranked(data, work):
    """Score the half of each set on which the reranker's weight was not chosen."""
    row("nDCG@10, held out", "questions", "plain", "reranked")
    for name in (*SETS, "lifebench"):
        loom = [LOOM, "--json", "--vault", unpack_set(data, name, work / name)]
        lines = (data / "sets" / name / "questions.jsonl").read_text().splitlines()[1::2]
        (half := work / "half.jsonl").write_text("\n".join(line for line in lines if json.loads(line)["relevant"]))
        commands = (["models", "get"], ["index", "--embed"], ["eval", half, "--plain"], ["eval", half])
        *_, plain, rated = (json.loads(subprocess.check_output([*loom, *command])) for command in commands)
        row(name, plain["questions"], f"{plain['ndcg@10']:.3f}", f"{rated['ndcg@10']:.3f}")


def _score(data, work, name, setting):
    loom = [LOOM, "--json", "--vault", unpack_set(data, name, work / name)]
    options = {"env": {**os.environ, "LOOM_EMBED": setting}, "stdout": subprocess.PIPE, "check": True}
    if setting == "on":
        assert json.loads(subprocess.run([*loom, "index", "--embed"], **options).stdout)["vectors"]
    result = json.loads(
        subprocess.run([*loom, "eval", "--plain", data / "sets" / name / "questions.jsonl"], **options).stdout
    )
    return " / ".join(f"{result[score]:.3f}" for score in diagnostics.SCORES)


def worth_of_signals(data, work):
    def ndcg(name):
        vault = Vault(load_settings(vault=str(unpack_set(data, name, work / name)), embed="off"))
        with Index(vault) as index:
            questions = diagnostics.read_questions(data / "sets" / name / "questions.jsonl")
            return diagnostics.averages(diagnostics.evaluate(index, questions))["ndcg@10"]

    row("nDCG@10 without", *SETS)
    for technique, switched_off in WITHOUT.items():
        with switched_off():
            row(technique, *(f"{ndcg(name):.3f}" for name in SETS))
