"""How long whole processes take. The commands take turns, so that a busy moment hits them all alike."""

import itertools
import json
import os
import random
import shutil
import sqlite3
import subprocess
import time
from collections import defaultdict
from contextlib import closing
from statistics import median
from unittest.mock import patch

import loom
from loom.core.settings import load_settings
from loom.features.ask.retrieve import retrieve
from loom.index.database import index_cache, vector_cache
from loom.index.update import STAMP_TRUSTED_AFTER_NS
from loom.vault.vault import Vault
from tests.bench.data import LOOM, row, unpack_set, unpack_vault
from tests.support.model import ScriptedModel, gap

QUERIES = (
    "consensus",
    "byzantine fault tolerance",
    "vitamin deficiency",
    "What is a CRDT?",
    "How do stem cells renew themselves?",
    "tumor suppressor gene expression in breast cancer",
    "local-first software",
)
ROUNDS, COLD_ROUNDS, TIMES = 3, 3, 10
GARDENING = ("lint", "cleaner", "glossary", "digest", "sync")
RATIOS = (
    ("search", "rg", "at most 2.5"),
    ("search after an edit", "rg", "at most 3.2"),
    ("retrieve", "rg", "at most 4"),
    ("tool search", "rg", "at most 5"),
    ("cold index", "rg", "at most 57"),
    *((f"{chore} after an edit", "rg", "at most 25") for chore in GARDENING),
    ("to the model's first request", "rg", "at most 20"),
    ("the same, resident", "rg", "at most 5"),
    ("qmd search", "search", "at least 3"),
    ("search with embeddings", "qmd search", "at most 1.2"),
    ("qmd cold index", "cold index", "at least 4"),
    ("resident query", "rg", "under 0.5"),
    ("capture", "rg", "at most 3"),
)


class Timings:
    def __init__(self):
        self.seconds, self.megabytes = defaultdict(list), defaultdict(float)

    def run(self, name, *command, **environment):
        # GNU time starts it, since a child of this process would be charged with this one's memory.
        timed = ["time", "-f", "%M", *command]
        started = time.perf_counter()
        ran = subprocess.run(timed, env=os.environ | environment, capture_output=True, text=True, check=True)
        self.seconds[name].append(time.perf_counter() - started)
        self.megabytes[name] = max(self.megabytes[name], int(ran.stderr.split()[-1]) / 1024)

    def __getitem__(self, name):
        return median(self.seconds[name])


def measure(data, work, embed, qmd):
    small, large = work / "small", work / "large"
    for folder in (small, *(large / str(copy) for copy in range(TIMES))):
        unpack_set(data, "scifact", folder / "scifact")
        unpack_vault(data, "jzhao", folder)
    if embed:
        subprocess.run([LOOM, "--vault", small, "index", "--embed"], check=True, stdout=subprocess.DEVNULL)
        _multiply_vectors(_vault(small), _vault(large))
    once, tenfold = _time_all(small, embed, qmd, COLD_ROUNDS), _time_all(large, embed, None, 1)

    row(
        f"{len(list(small.rglob('*.md'))):,} notes", "median s", "peak MB", f"{TIMES} times the notes: s", "ratio", "MB"
    )
    for name in once.seconds:
        more = [f"{tenfold[name]:.3f}", f"{tenfold[name] / once[name]:.1f}"] if name in tenfold.seconds else ["", ""]
        row(name, f"{once[name]:.3f}", f"{once.megabytes[name]:.0f}", *more, f"{tenfold.megabytes[name]:.0f}")
    row("ratio", "measured", "target")
    for one, other, target in RATIOS:
        if {one, other} <= once.seconds.keys():
            row(f"{one} / {other}", f"{once[one] / once[other]:.2f}", target)


def _time_all(root, embed, qmd, cold_rounds):
    timings, command = Timings(), [LOOM, "--json", "--vault", root]
    _settle()
    for _ in range(cold_rounds):
        index_cache(_vault(root)).file.unlink(missing_ok=True)
        timings.run("cold index", *command, "index")
        if qmd:
            for folder in (".cache/qmd", ".config/qmd"):
                shutil.rmtree(os.path.expanduser(f"~/{folder}"), ignore_errors=True)
            timings.run("qmd cold index", qmd, "collection", "add", root, "--name", "v")

    edited = next(root.rglob("CRDT.md"))
    original = edited.read_bytes()
    for turn, query in itertools.product(range(ROUNDS), QUERIES):
        timings.run("rg", "rg", "-il", max(query.rstrip("?").split(), key=len), root)
        timings.run("search", *command, "search", query, LOOM_EMBED="off")
        timings.run("retrieve", *command, "--read-only", "retrieve", query, LOOM_EMBED="off")
        timings.run("tool search", *command, "tool", "search", json.dumps({"query": query}), LOOM_EMBED="off")
        if embed:
            timings.run("search with embeddings", *command, "search", query)
        if qmd:
            timings.run("qmd search", qmd, "search", query, "-n", "10", "--json")
        edited.write_bytes(original + f"\nAn edit, “{turn}”, about {query}\n".encode())
        timings.run("search after an edit", *command, "search", query, LOOM_EMBED="off")
        timings.run("capture", *command, "capture", f"A thought about {query}")
        _settle()
        timings.run("catching up", *command, "index")
    edited.write_bytes(original)
    shutil.rmtree(root / "inbox")
    del timings.seconds["catching up"]
    _time_resident(root, timings)
    _time_first_request(root, timings)
    _time_gardening(root, timings, cold_rounds)
    return timings


def _time_resident(root, timings):
    _settle()
    os.environ["LOOM_EMBED"] = "off"
    with loom.open_vault(root) as vault:
        for query in QUERIES * ROUNDS:
            started = time.perf_counter()
            assert vault.search(query)
            timings.seconds["resident query"].append(time.perf_counter() - started)
    del os.environ["LOOM_EMBED"]


def _time_first_request(root, timings):
    """Time a question until a scripted model hears of it: from a shell, and then in a process that stays."""
    model = ScriptedModel()
    settings = {"LOOM_PROVIDER": "claude", "LOOM_ANTHROPIC_URL": model.url, "LOOM_ANTHROPIC_KEY": "a-dummy-key"}
    settings |= {"LOOM_READ_ONLY": "1", "LOOM_EMBED": "off", "LOOM_DAILY_BUDGET": "1000"}

    def hear(name, ask):
        for query in QUERIES:
            heard = []
            model.respond = lambda request, heard=heard: (heard.append(time.perf_counter()), gap())[1]
            started = time.perf_counter()
            ask(query)
            timings.seconds[name].append(heard[0] - started)
            time.sleep(2)  # as a person would

    with patch.dict(os.environ, settings), closing(model):
        command = [LOOM, "--vault", root, "retrieve"]
        hear("to the model's first request", lambda query: subprocess.run([*command, query], capture_output=True))
        hear("the same, resident", lambda query: retrieve(_vault(root), query))


def _time_gardening(root, timings, rounds):
    """These write, so they get a copy."""
    copy = shutil.copytree(root, root.with_name(f"{root.name}-tended"))
    edited, command = next(copy.rglob("CRDT.md")), [LOOM, "--json", "--vault", copy]
    _settle()
    for chore in GARDENING:
        subprocess.run([*command, chore], capture_output=True)
    for turn, chore in itertools.product(range(rounds), GARDENING):
        edited.write_bytes(edited.read_bytes() + f"\nAn edit, {turn}.\n".encode())
        timings.run(f"{chore} after an edit", *command, chore, LOOM_EMBED="off")
    shutil.rmtree(_vault(copy).cache_folder)
    shutil.rmtree(copy)


def _multiply_vectors(small, large):
    """Copies of a note share their vectors, so random ones stand in for those of ten times the text."""
    large.cache_folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(vector_cache(small).file, vector_cache(large).file)
    with closing(sqlite3.connect(vector_cache(large).file)) as database, database:
        count, length = database.execute("SELECT count(*), length(vector) FROM vectors").fetchone()
        chance, small_values = random.Random(1), bytes((byte % 21 - 10) % 256 for byte in range(256))
        rows = ((chance.getrandbits(56), chance.randbytes(length).translate(small_values)) for _ in range(count * 9))
        database.executemany("INSERT INTO vectors VALUES (?, ?)", rows)


def _vault(root):
    return Vault(load_settings(vault=str(root)))


def _settle():
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
