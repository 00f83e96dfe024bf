import os
import random
import shutil
import sys

import pytest

import loom
from loom.index import update
from loom.vault import scan
from tests.support.command_line import loom_json


def test_a_resident_process_sees_every_change_at_once(box):
    chance, words = random.Random(5), {}
    with loom.open_vault(box.root) as vault:
        for turn in range(150):
            path = f"{chance.choice(['A', 'A/B', 'C'])}/{chance.randrange(4)}.md"
            if chance.random() < 0.1 and (box.root / "A").exists():
                shutil.rmtree(box.root / "A")
                words = {each: word for each, word in words.items() if not each.startswith("A/")}
            else:
                box.write(path, f"common w{turn:03}")
                words[path] = f"common w{turn:03}"
            assert {hit.path: hit.snippet for hit in vault.search("common", 99)} == words


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can vouch")
def test_with_no_change_a_resident_process_does_not_scan(box, monkeypatch):
    box.write("A.md", "walrus")
    box.write(".obsidian/app.json", "{}")
    scans, real = [], scan.Scan
    monkeypatch.setattr(scan, "Scan", lambda *given, **options: scans.append(1) or real(*given, **options))
    monkeypatch.setattr(scan, "TRUSTED_SECONDS", 3600)
    with loom.open_vault(box.root) as vault:
        assert all(vault.search("walrus") for _ in range(5)) and len(scans) == 2
        box.write(".obsidian/app.json", '{"userIgnoreFilters": ["A.md"]}')
        assert vault.search("walrus") == []


def test_many_notes_are_indexed_whole_by_several_processes(box):
    for number in range(update.WORTH_IT + 50):
        box.write(f"N{number}.md", f"common w{number}")
    assert box.json("index")["notes"] == update.WORTH_IT + 50
    hits = loom_json("search", "common", "--limit", "999")["hits"]
    assert sorted(hit["path"][1:-3] for hit in hits if hit["snippet"] == f"common w{hit['path'][1:-3]}") == sorted(
        map(str, range(update.WORTH_IT + 50))
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_work_of_a_process_that_dies_is_still_done(monkeypatch):
    monkeypatch.setattr(update.threading, "active_count", lambda: 1)
    parent = os.getpid()

    def double(number):
        return os._exit(9) if number == 100 and os.getpid() != parent else number * 2

    assert list(update.mapped(double, range(500))) == list(range(0, 1000, 2))
