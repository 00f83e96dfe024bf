"""Unpack the question sets and vaults."""

import gzip
import json
import resource
import sys
import tarfile
from pathlib import Path

LOOM = str(Path(sys.executable).with_name("loom"))
SETS = ("locomo", "scifact", "hotpotqa", "xquad-de")


def unpack_set(data, name, folder):
    if not folder.exists():
        with gzip.open(data / "sets" / name / "notes.jsonl.gz") as lines:
            for note in map(json.loads, lines):
                (folder / note["path"]).parent.mkdir(parents=True, exist_ok=True)
                (folder / note["path"]).write_bytes(note["text"].encode())
    return folder


def unpack_vault(data, name, parent):
    if not (parent / name).exists():
        with tarfile.open(data / "vaults" / f"{name}.tar.gz") as archive:
            archive.extractall(parent, filter="data")
    return parent / name


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
