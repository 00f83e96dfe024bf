"""A filtered sum against a search, as whole processes, in made-up vaults of 6,000 and 60,000 notes."""

import itertools
import json
import random
import shutil
import time
from datetime import date, timedelta

from loom.index.update import STAMP_TRUSTED_AFTER_NS
from tests.bench.data import LOOM, row, unpack_vault
from tests.bench.memory import _words
from tests.bench.speed import QUERIES, Timings

SIZES = (6000, 60_000)
SPENT = "SELECT sum(number) FROM amounts JOIN sentences ON id = sentence WHERE currency = '$' AND"
SUMS = {
    "properties": "SELECT sum(number) FROM properties JOIN tags USING (path) WHERE key = 'cost' AND tag = 'trip'",
    "amounts by word": f"{SPENT} text MATCH 'coffee OR tea'",
    "amounts by date": f"{SPENT} date BETWEEN '2020-01-01' AND '2020-12-31'",
}
PRIVATE_SHARE = 0.03


def measure(data, work):
    words = [word for file in sorted(unpack_vault(data, "jzhao", work).rglob("*.md")) for word in _words(file)]
    results = [_time(build(work / f"queries-{size}", size, words)) for size in SIZES]
    row("", *(f"{size:,} notes: {what}" for size in SIZES for what in ("seconds", "searches")))
    for name in results[0].seconds:
        search = "tool search" if name.startswith("tool") else "search"
        row(name, *(cell for each in results for cell in (f"{each[name]:.3f}", f"{each[name] / each[search]:.1f}")))


def build(root, size, words):
    chance = random.Random(3)
    shutil.rmtree(root, ignore_errors=True)
    for number in range(size):
        start = chance.randrange(len(words) - 200)
        sentences = [f"{' '.join(words[at : at + 15]).capitalize()}." for at in range(start, start + 150, 15)]
        sentences += [
            f"I paid ${chance.randrange(100, 9000) / 100:.2f} for {chance.choice(('coffee', 'lunch', 'tea', 'fuel'))}."
            for _ in range(2)
        ]
        day, tag = date(2016, 1, 1) + timedelta(days=number % 3650), chance.choice(("trip", "home", "work"))
        front = f"---\ndate: {day}\ncost: {chance.randrange(500)}\ntags: [{tag}]\n---\n"
        folder = "Private" if chance.random() < PRIVATE_SHARE else f"Folder {number % 40}"
        (root / folder).mkdir(parents=True, exist_ok=True)
        links = f"See [[Note{chance.randrange(size)}]] and [[Note{chance.randrange(size)}]]."
        (root / folder / f"Note{number}.md").write_text(f"{front}{' '.join(sentences)}\n\n- [ ] {links}\n")
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
    return root


def _time(root):
    timings, command = Timings(), [LOOM, "--json", "--vault", root]
    by_tool = json.dumps({"sql": SUMS["amounts by word"]})
    timings.run("cold index", *command, "index")
    timings.run("cold tables", *command, "query", "SELECT 1")
    timings.run("cold public tables", *command, "tool", "query", by_tool)
    for _, words in itertools.product(range(2), QUERIES):
        timings.run("search", *command, "search", words, LOOM_EMBED="off")
        for name, sql in SUMS.items():
            timings.run(name, *command, "query", sql)
        timings.run("tool search", *command, "tool", "search", json.dumps({"query": words}), LOOM_EMBED="off")
        timings.run("tool query", *command, "tool", "query", by_tool)
    for turn in range(5):
        (root / "Edited.md").write_text(f"Tea was ${turn}.")
        timings.run("a sum after an edit", *command, "query", SUMS["amounts by word"])
    return timings
