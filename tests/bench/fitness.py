"""Fitness against a plain search, as whole processes, with five years of daily data in a real vault."""

import itertools
import os
import shutil
import time
from contextlib import closing
from datetime import date, timedelta
from unittest.mock import patch

from loom.core.caller import Caller
from loom.core.settings import load_settings
from loom.features.fitness.sync import sync
from loom.index.update import STAMP_TRUSTED_AFTER_NS
from loom.vault.vault import Vault
from tests.bench.data import LOOM, row, unpack_vault
from tests.bench.speed import QUERIES, Timings
from tests.support.fitness import ATHLETE, FakeOura, FakeStrava, live

DAYS, ROUNDS = 5 * 365 + 1, 3


def measure(data, work):
    plain, root, today = unpack_vault(data, "jzhao", work), work / "fitness", date.today()
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(plain, root)
    switches = {"LOOM_FITNESS": "1"} | {f"LOOM_FITNESS_{key}": value for key, value in ATHLETE.items()}
    with closing(FakeOura()) as ring, closing(FakeStrava()) as tracker:
        live(ring, tracker, today, DAYS, rest_days=False)
        # Its own config folder keeps the fakes' tokens away from real ones.
        with patch.dict(
            os.environ, ring.env | tracker.env | switches | {"XDG_CONFIG_HOME": str(work / "fitness-config")}
        ):
            ring.sign_in()
            tracker.sign_in()
            vault = Vault(load_settings(vault=str(root)))
            rows = sync(vault, today - timedelta(days=DAYS)).report(vault, Caller.terminal())["added"]
    assert rows == 2 * DAYS + 1
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)

    timings, fitness = Timings(), [LOOM, "--json", "--vault", root, "fitness"]
    Timings().run("index", LOOM, "--vault", plain, "index")
    for _, query in itertools.product(range(ROUNDS), QUERIES):
        with next((root / "life/fitness/log").iterdir()).open("a") as note:
            note.write("\n")
        timings.run("fitness status after an edit", *fitness, "status", **switches)
        timings.run("search", LOOM, "--json", "--vault", plain, "search", query, LOOM_EMBED="off")
        timings.run("fitness status", *fitness, "status", **switches)
        timings.run("fitness query run --by month", *fitness, "query", "run", "--by", "month", **switches)

    row(f"{rows:,} rows over five years", "median s", "peak MB", "to search (at most 3)")
    for name in timings.seconds:
        row(name, f"{timings[name]:.3f}", f"{timings.megabytes[name]:.0f}", f"{timings[name] / timings['search']:.2f}")
