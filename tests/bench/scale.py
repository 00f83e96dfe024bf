"""An idle tick and `loom status` against a search, as whole processes, in a made-up vault of many years."""

import itertools
import random
import shutil
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import median

from loom.core.settings import load_settings
from loom.index.update import STAMP_TRUSTED_AFTER_NS
from loom.vault.names import id_for, name_with_id
from loom.vault.properties import compose
from loom.vault.vault import Vault
from tests.bench.data import LOOM, cpu_of_children, row, unpack_vault
from tests.bench.memory import YEARS, _words, _write_entities, _write_events, _write_insights
from tests.bench.speed import QUERIES, Timings
from tests.support.model import ScriptedModel

NOTES, INSIGHTS, ENTITIES, EVENTS, FINISHED = 60_000, 2000, 300, 1_000_000, 20_000
FEATURES = ("jobs", "cleaner", "loop", "calendar", "kanban", "fitness", "tutor", "feynman", "readiness", "anki")
SWITCHED_ON = {f"LOOM_{name.upper()}": "1" for name in FEATURES}
WITH_A_MODEL = {"LOOM_PROVIDER": "claude", "LOOM_ANTHROPIC_KEY": "unused-by-an-idle-tick"}
FINISHED_IN = {
    "builder-inbox/done": {"kind": "gap", "outcome": "repaired"},
    "ops/proposals/done": {"type": "edit"},
    "ops/queues/tasks/done": {"kind": "reminder"},
    "ops/queues/questions/done": {},
    "ops/tasks/done": {},
}


def measure(data, work, scale=1):
    root = work / "scale"
    build(root, unpack_vault(data, "jzhao", work), scale)
    time_idle(root)


def build(root, words_from, scale):
    chance, now = random.Random(7), datetime.now(UTC).replace(microsecond=0)
    start = now - timedelta(days=365 * YEARS)
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    vault = Vault(load_settings(vault=str(root)))
    for folder in (vault.cache_folder, vault.state_folder):
        shutil.rmtree(folder, ignore_errors=True)
    words = [word for file in sorted(words_from.rglob("*.md")) for word in _words(file)]
    people = _write_entities(root, int(ENTITIES * scale))
    insights = _write_insights(root, int(INSIGHTS * scale), words, people, start, chance)
    _write_notes(root, int(NOTES * scale) - len(people) - len(insights), words, chance)
    _write_finished(root, int(FINISHED * scale), start)
    _write_events(root, int(EVENTS * scale), insights, start, now, chance)
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
    Timings().run("cold index", LOOM, "--vault", root, "index")


def time_idle(root):
    model, timings, cpu = ScriptedModel(), Timings(), defaultdict(list)
    command = [LOOM, "--json", "--vault", root]
    features = SWITCHED_ON | WITH_A_MODEL | {"LOOM_ANTHROPIC_URL": model.url, "LOOM_ANKI_URL": model.url}

    def run(name, *words, **environment):
        before = cpu_of_children()
        timings.run(name, *command, *words, **environment)
        cpu[name].append(cpu_of_children() - before)

    # The first ticks are not idle: they do the daily and weekly rounds, which read every note.
    run("first tick", "tick")
    run("first tick, features on", "tick", **features)
    for query in QUERIES:
        run("search", "search", query, LOOM_EMBED="off")
        for name, (label, environment) in itertools.product(
            ("tick", "status"), (("", {}), (", features on", features))
        ):
            # The other settings have rewritten Loom.md, which counts as an edit.
            run(f"{name} after an edit{label}" if name == "tick" else name + label, name, **environment)
        for name in ("tick after an hour and an edit", "tick after an hour"):
            _let_an_hour_pass(root)
            run(f"{name}, features on", "tick", **features)
    for _ in QUERIES:
        time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
        run("idle tick, features on", "tick", **features)
    model.close()

    row("", "median s", "CPU s", "peak MB", "to search (at most 2)", "in CPU time")
    for name, seconds in cpu.items():
        ratios = (timings[name] / timings["search"], median(seconds) / median(cpu["search"]))
        shown = [f"{ratio:.2f}" if len(seconds) > 1 else "once" for ratio in ratios]
        row(name, f"{timings[name]:.3f}", f"{median(seconds):.3f}", f"{timings.megabytes[name]:.0f}", *shown)
    print(f"{len(model.requests)} requests to the model")


def _let_an_hour_pass(root):
    """The Loop and the frequent upkeep are due again, and look through the notes to find nothing to do."""
    vault = Vault(load_settings(vault=str(root)))
    (vault.state_folder / "loop.json").unlink()
    for kind in ("stale", "embed", "schemas", "anki", "calendar"):
        (vault.cache_folder / "upkeep" / kind).unlink()


def _write_notes(root, count, words, chance):
    for number in range(count):
        at, folder = chance.randrange(len(words) - 100), root / f"Topic {number % 200}"
        folder.mkdir(exist_ok=True)
        text = f"{' '.join(words[at : at + 100])}. See [[Note {chance.randrange(count)}]].\n"
        (folder / f"Note {number}.md").write_text(text)


def _write_finished(root, count, start):
    for number, (place, properties) in zip(range(count), itertools.cycle(FINISHED_IN.items()), strict=False):
        id, made = id_for("item", number), start + timedelta(days=365 * YEARS * number / count)
        folder = root / place / f"{made:%Y-%m}"
        folder.mkdir(parents=True, exist_ok=True)
        note = compose({"id": id, "created": made.isoformat(timespec="seconds"), **properties}, f"Item {number}\n")
        (folder / name_with_id(f"Item {number}", id)).write_text(note)
