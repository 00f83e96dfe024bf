"""`loom move` and its undo, as whole processes, when one long note links to the moved one."""

import random
import shutil
from collections import defaultdict
from statistics import median

from tests.bench.data import LOOM, cpu_of_children, row
from tests.bench.speed import Timings

ROUNDS, TIMES = 3, 10
WORDS = [f"{start}{end}" for start in ("ba", "ke", "lo", "mi", "nu", "ra", "so") for end in ("ter", "ling", "den", "p")]


def prose(size):
    chance = random.Random(7)
    paragraphs = (" ".join(chance.choices(WORDS, k=16)) + "." for _ in range(10_000 * size))
    return "".join(f"{text} [[Boiler]]\n\n" if at % 100 == 50 else f"{text}\n\n" for at, text in enumerate(paragraphs))


def quotes(size):
    block = "> [!loom] Added by Loom\n> Fact {0}.\n>\n> - “Fact {0} of \\[\\[Boiler\\]\\]” — [[Source]]\n\n"
    return "".join(map(block.format, range(2000 * size)))


CASES = {
    "2,000 links, a paragraph each": lambda size: "".join(f"Day {at}: [[Boiler]]\n\n" for at in range(2000 * size)),
    "2,000 equal lines with a link": lambda size: "- [[Boiler]]\n- other\n" * 2000 * size,
    "2,000 links on one line": lambda size: "[[Boiler]] " * 2000 * size + "\n",
    "2,000 quotes with a link, in Loom's text": quotes,
    "1 MB of prose, a link in every 100th paragraph": prose,
}


def measure(data, work):
    row("Note", "Command", "CPU s", "peak MB", "ten times: CPU s", "peak MB", "ratio of time (at most 12)", "of memory")
    for case, text_of in CASES.items():
        small, large = (_costs(work / "moving", text_of(size)) for size in (1, TIMES))
        for name, (seconds, megabytes) in small.items():
            more_seconds, more_megabytes = large[name]
            figures = (f"{seconds:.2f}", f"{megabytes:.0f}", f"{more_seconds:.2f}", f"{more_megabytes:.0f}")
            row(case, name, *figures, f"{more_seconds / seconds:.1f}", f"{more_megabytes / megabytes:.1f}")


def _costs(root, text):
    timings, cpu = Timings(), defaultdict(list)
    note = root / "Long.md"

    def run(name, *words):
        before = cpu_of_children()
        timings.run(name, LOOM, "--vault", root, *words)
        cpu[name].append(cpu_of_children() - before)

    def edited(text):
        return f"A new first line.\n\n{text}\nA new last line.\n"

    for _ in range(ROUNDS):
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        for name in ("Boiler.md", "Source.md"):
            (root / name).write_text("Serviced in May.\n")
        note.write_text(text)
        for name in ("undo", "undo after an edit"):
            Timings().run("index", LOOM, "--vault", root, "index")
            run("move", "move", "Boiler", "Gas boiler")
            assert note.read_text() == text.replace("Boiler", "Gas boiler")
            if name != "undo":
                note.write_text(edited(note.read_text()))
            run(name, "undo")
        assert note.read_text() == edited(text)
    return {name: (median(seconds), timings.megabytes[name]) for name, seconds in cpu.items()}
