"""Count each item's effects from the outside: in the files and at the services, with none of Loom's code."""

import re
from collections import Counter

from tests.bench.soak.items import CHECKED, contents_of, words_of
from tests.bench.soak.owner import SHARED
from tests.bench.soak.world import MARK, reply_about

TURN = re.compile(r"^\*\*(You|Loom)\*\* .*\n((?:>.*\n?)*)", re.MULTILINE)
PROMPTS = ("Proposal ", "Question ")  # of the owner, and no answer to an item


def files_in(root):
    found = {}
    for file in root.rglob("*"):
        try:
            found[file.relative_to(root).as_posix()] = file.read_bytes()
        except (IsADirectoryError, FileNotFoundError):
            continue
    return found


def count_effects(files, messages, posts):
    """By (effect, mark)."""
    counts = Counter()
    for path, data in files.items():
        if not path.rpartition("/")[2].startswith("."):
            counts.update(_effects_in(path, data))
    for effect, texts in (("message", messages), ("post", posts)):
        counts.update((effect, mark) for text in texts if not text.startswith(PROMPTS) and (mark := _mark_in(text)))
    return counts


def _effects_in(path, data):
    text = data.decode(errors="replace")
    if not (mark := _mark_in(text)):
        return
    if path in SHARED:
        for mark, added in re.findall(rf"({MARK.pattern}) is a draft((?:{CHECKED})*)", text):
            yield from [("applied edit", mark)] * added.count(CHECKED)
    elif path.startswith("ops/chats/"):
        for speaker, said in TURN.findall(text):
            if not said[2:].startswith(PROMPTS):
                yield "turn" if speaker == "You" else "answer in transcript", _mark_in(said)
    elif path.startswith("inbox/"):
        yield "capture", mark
        yield from [("verbatim capture", mark)] * (text == f"{words_of(mark)}\n")
        yield from [("stored reply", mark)] * text.count(reply_about(mark))
    elif path.startswith("ops/queues/questions/done/"):
        yield from [("answered question", mark)] * text.count("\n## Answer ")
    elif path.startswith("builder-inbox/done/"):
        yield from [("proved complaint", mark)] * text.count("**Outcome:** proved")
    elif path.startswith("ops/proposals/"):
        yield "card", mark
        yield from [("done proposal", mark)] * path.startswith("ops/proposals/done/")
        yield from [("unknown post", mark)] * ("Whether it went out is unknown" in text)
    elif not path.startswith(("ops/", "drop/", ".trash/")):
        yield from [("stored file", mark)] * (data == contents_of(mark))
        yield from [("extract", mark)] * (path.endswith(".md") and "The committee met." in text)


def _mark_in(text):
    return found[0].lower() if (found := MARK.search(text)) else ""
