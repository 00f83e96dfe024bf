"""Adding, ticking and setting against a search, as whole processes, in made-up vaults with a checkbox in each note."""

import json

from tests.bench.data import LOOM, row, unpack_vault
from tests.bench.memory import _words
from tests.bench.queries import build
from tests.bench.speed import QUERIES, Timings

SIZES = (600, 6000)


def measure(data, work):
    words = [word for file in sorted(unpack_vault(data, "jzhao", work).rglob("*.md")) for word in _words(file)]
    results = [_time(build(work / f"hands-{size}", size, words)) for size in SIZES]
    row("", *(f"{size:,} notes: {what}" for size in SIZES for what in ("seconds", "searches")))
    for name in results[0].seconds:
        row(name, *(cell for each in results for cell in (f"{each[name]:.3f}", f"{each[name] / each['search']:.1f}")))


def _time(root):
    (root / "Shopping list.md").write_text("- tea\n")
    timings, command = Timings(), [LOOM, "--json", "--vault", root]
    timings.run("cold tables", *command, "todo")
    for turn, words in enumerate(QUERIES):
        timings.run("a thought", *command, f"The hall is cold on day {turn}")
        timings.run("add", *command, "add", f"figs {turn}", "--to", "Shopping list")
        timings.run("add, in plain words", *command, f"add rice {turn} to my shopping list")
        timings.run("add, as a tool", *command, "tool", "add", json.dumps({"text": "oil", "to": "Shopping list"}))
        timings.run("set", *command, "set", "Shopping list", "rating", str(turn))
        timings.run("todo --add", *command, "todo", "--add", "Feed the quokka", "--due", "2027-03-01")
        timings.run("todo --due-by", *command, "todo", "--due-by", "2027-03-01")
        timings.run("todo --done", *command, "todo", "--done", "quokka")
        timings.run("search after an edit", *command, "search", words, LOOM_EMBED="off")
        timings.run("search", *command, "search", words, LOOM_EMBED="off")
    return timings
