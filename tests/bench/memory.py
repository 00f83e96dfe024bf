"""Queries of memory against a plain search, as whole processes, on a made-up vault with a long event log."""

import itertools
import random
import shutil
import time
from datetime import UTC, datetime, timedelta

import orjson

from loom.bus.events import ROLL_BYTES
from loom.core.settings import load_settings
from loom.features.memory import usage
from loom.index.update import STAMP_TRUSTED_AFTER_NS
from loom.vault.names import id_for, name_with_id
from loom.vault.properties import compose
from loom.vault.vault import Vault
from tests.bench.data import LOOM, row, unpack_vault
from tests.bench.speed import QUERIES, Timings

INSIGHTS, ENTITIES, EVENTS, YEARS, ROUNDS = 20_000, 300, 1_000_000, 5, 3
TYPES = ("decision", "action_item", "note", "preference", "relationship", "event")


def measure(data, work, scale=1):
    root, chance, now = work / "memory", random.Random(7), datetime.now(UTC).replace(microsecond=0)
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    vault, start = Vault(load_settings(vault=str(root))), now - timedelta(days=365 * YEARS)
    shutil.rmtree(vault.cache_folder, ignore_errors=True)
    words = [word for file in sorted(unpack_vault(data, "jzhao", work).rglob("*.md")) for word in _words(file)]
    people = _write_entities(root, max(len(QUERIES), int(ENTITIES * scale)))
    paths = _write_insights(root, int(INSIGHTS * scale * 1.01), words, people, start, chance)
    _write_events(root, int(EVENTS * scale), paths, start, now, chance)
    for path in paths[20::101]:  # a real log also names insights that are gone
        (root / path).unlink()
        paths.remove(path)
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)

    timings, command = Timings(), [LOOM, "--json", "--vault", root]
    timings.run("cold index", *command, "index")
    timings.run("building the usage cache", *command, "memory", "related", paths[0])
    for _, (turn, query) in itertools.product(range(ROUNDS), enumerate(QUERIES)):
        day = (now - timedelta(days=250 * turn)).date().isoformat()
        timings.run("search", *command, "search", query, LOOM_EMBED="off")
        timings.run("insights list --as-of", *command, "insights", "list", "--as-of", day)
        # The first people and insights are the most linked and the most used, so these are the hard cases.
        timings.run("entities show", *command, "entities", "show", people[turn])
        timings.run("memory related", *command, "memory", "related", paths[turn])

    row(f"{len(paths):,} insights, {int(EVENTS * scale):,} events", "median s", "peak MB", "to search (at most 2)")
    for name, seconds in timings.seconds.items():
        ratio = f"{timings[name] / timings['search']:.2f}" if len(seconds) > 1 else "once"
        row(name, f"{timings[name]:.3f}", f"{timings.megabytes[name]:.0f}", ratio)
    [(connections,)] = usage.query(vault, "SELECT count(*) FROM connections")
    print(f"{connections:,} connections in {(vault.cache_folder / usage.FILE).stat().st_size / 1e6:.0f} MB")


def _words(file):
    return [word for word in file.read_text().split() if word.isalpha()]


def _skewed(among):
    """Cumulative weights by which the nth is chosen 1/n as often as the first."""
    return list(itertools.accumulate(1 / rank for rank in range(1, len(among) + 1)))


def _write_entities(root, count):
    (root / "memory/entities").mkdir(parents=True)
    names = [f"Person {id_for(number).title()}" for number in range(count)]
    for number, name in enumerate(names):
        properties = {"entity": "person", "addresses": [f"person{number}@example.com"]}
        (root / f"memory/entities/{name}.md").write_text(compose(properties, ""))
    return names


def _write_insights(root, count, words, people, start, chance):
    (root / "memory/insights").mkdir()
    paths, weights = [], _skewed(people)
    for number in range(count):
        at, made = chance.randrange(len(words) - 40), start + timedelta(days=365 * YEARS * chance.random())
        id, title = id_for("insight", number), " ".join(words[at : at + 6])
        ended = made + timedelta(days=chance.randrange(1, 700))
        properties = {
            "kind": "insight",
            "id": id,
            "title": title,
            "type": chance.choice(TYPES),
            "written-by": "loom",
            "people": [f"[[{name}]]" for name in chance.choices(people, cum_weights=weights)],
            "created": made.isoformat(timespec="seconds"),
            "valid-from": made.date().isoformat(),
            "valid-until": ended.date().isoformat() if chance.random() < 0.5 else None,
        }
        paths.append(f"memory/insights/{name_with_id(title, id)}")
        (root / paths[-1]).write_text(compose(properties, " ".join(words[at + 6 : at + 40]) + ".\n"))
    return paths


def _write_events(root, count, paths, start, end, chance):
    """Every one is a use, which costs most. They come in sittings of five."""
    (root / "ops/events").mkdir(parents=True)
    part, weights = bytearray(), _skewed(paths)
    for number in range(count):
        at = start + (end - start) * ((number - number % 5) / count) + timedelta(seconds=20 * (number % 5))
        event = {"id": f"{number:016x}", "ts": at.isoformat(timespec="milliseconds"), "actor": "owner"}
        if number % 5:
            event |= {"type": "memory.used", "paths": chance.choices(paths, cum_weights=weights)}
        else:
            event |= {"type": "question.answered", "cited": chance.choices(paths, cum_weights=weights, k=2)}
        line = orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)
        if len(part) + len(line) > ROLL_BYTES:
            (root / f"ops/events/{at:%Y%m%dT%H%M%S%f}.jsonl").write_bytes(part)
            part.clear()
        part += line
    (root / "events.jsonl").write_bytes(part)
