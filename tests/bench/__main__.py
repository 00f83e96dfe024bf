"""python -m tests.bench DATA WORK [--embed] [--qmd PROGRAM]: the figures in docs/performance.md."""

import argparse
import os
from pathlib import Path

from tests.bench import (
    calendar,
    chat,
    claims,
    doors,
    evidence,
    fitness,
    hands,
    ingest,
    languages,
    loop,
    memory,
    moving,
    page,
    quality,
    queries,
    recall,
    scale,
    similar,
    speed,
)

FEATURES = {
    part.__name__.rpartition(".")[2]: part
    for part in (doors, queries, recall, hands, ingest, chat, memory, loop, calendar, fitness, moving, page, scale)
}

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds sets/, claims/ and vaults/")
parser.add_argument("work", type=Path, help="a scratch folder; a second run reuses the vectors in it")
parser.add_argument("--embed", action="store_true", help="also with embeddings, which downloads the model")
parser.add_argument("--answers", type=Path, help="labelled answers for the check of claims, as JSON lines")
parser.add_argument("--qmd", help="qmd's program, to compare with")
parser.add_argument(
    "--only", choices=("quality", "languages", "evidence", "signals", "claims", "similar", "speed", *FEATURES)
)
args = parser.parse_args()

data, work = args.data.resolve(), args.work.resolve()
for name in [name for name in os.environ if name.startswith(("LOOM_", "ANVIL_", "XDG_", "PYTHONDONT"))]:
    del os.environ[name]
os.environ["HOME"] = str(work / "home")
(work / "home").mkdir(parents=True, exist_ok=True)

if args.only in (None, "quality"):
    quality.scores(data, work, args.embed)
if args.only == "languages" or (args.embed and not args.only):
    languages.measure(data, work)
if args.only in (None, "evidence"):
    evidence.measure(data, work)
if args.only in (None, "signals"):
    quality.worth_of_signals(data, work)
if args.only in (None, "claims"):
    claims.measure(data, work, args.answers)
if args.only in (None, "similar"):
    similar.measure(data, work, args.embed)
if args.only in (None, "speed"):
    speed.measure(data, work, args.embed, args.qmd)
for name, feature in FEATURES.items():
    if args.only in (None, name):
        feature.measure(data, work)
