"""Triage of a thousand signals with no model, against a cold index of a thousand notes, as whole processes."""

import json
import os
import random
import resource
import shutil
import subprocess
import time
from collections import Counter
from statistics import median

from loom.core.settings import load_settings
from loom.index.update import STAMP_TRUSTED_AFTER_NS
from loom.vault.names import id_for
from loom.vault.vault import Vault
from tests.bench.data import LOOM, row, unpack_set
from tests.support.model import ScriptedModel

SIGNALS, NOTES, SENDERS, KNOWN, ROUNDS = 1000, 1000, 300, 50, 3


def measure(data, work, rounds=ROUNDS):
    notes = sorted(unpack_set(data, "scifact", work / "loop-notes").rglob("*.md"))[:NOTES]
    file = work / "loop-signals.json"
    file.write_text(json.dumps(_signals([note.read_text().split() for note in notes], random.Random(7))))
    indexed, triaged = [], []
    for _ in range(rounds):
        root = _vault_of(notes, work / "loop")
        indexed.append(_timed(root, ["index"]))
        triaged.append(_timed(root, ["loop", "inject", file], ["loop", "analyze"]))
    report = triaged[-1][2]
    print(f"{report['signals']} signals, {len(report['skipped'])} with no card, {report['remembered']} remembered")
    print(dict(Counter(card["type"] for card in report["cards"])))
    row("median", f"cold index of {len(notes):,} notes, s", "inject and analyze, s", "ratio (at most 5)")
    for at, name in enumerate(("wall", "CPU")):
        index, triage = (median(each[at] for each in runs) for runs in (indexed, triaged))
        row(name, f"{index:.2f}", f"{triage:.2f}", f"{triage / index:.1f}")

    model = ScriptedModel()
    try:
        with_model = {"LOOM_PROVIDER": "claude", "LOOM_ANTHROPIC_URL": model.url, "LOOM_ANTHROPIC_KEY": "dummy-key"}
        seconds, _, again = _timed(root, ["loop", "inject", file], ["loop", "tick"], **with_model)
    finally:
        model.close()
    print(f"Again, with a model: {len(again['cards'])} new cards, {len(model.requests)} requests, {seconds:.2f} s")


def _timed(root, *commands, **variables):
    """Seconds on the wall and of CPU, and the last command's report. No account of the owner's is in reach."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("LOOM_", "ANVIL_"))}
    environment = kept | {"XDG_CONFIG_HOME": str(root.parent / "loop-config"), "LOOM_LOOP_NOTIFY": "none"} | variables
    cpu, started = _cpu(), time.perf_counter()
    for command in commands:
        out = subprocess.check_output([LOOM, "--json", "--vault", root, *command], env=environment)
    return time.perf_counter() - started, _cpu() - cpu, json.loads(out)


def _cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _name(number):
    return f"{id_for('first', number)[:6].title()} {id_for('last', number)[:8].title()}"


def _vault_of(notes, root):
    shutil.rmtree(root, ignore_errors=True)
    (root / "People").mkdir(parents=True)
    for note in notes[KNOWN:]:
        shutil.copy(note, root)
    for number in range(KNOWN):
        (root / f"People/{_name(number)}.md").write_text(f"---\nemail: person{number}@example.com\n---\n")
    vault = Vault(load_settings(vault=str(root)))
    for folder in (vault.cache_folder, vault.state_folder):
        shutil.rmtree(folder, ignore_errors=True)
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
    return root


def _signals(texts, chance):
    """Each is a thread of its own, with a subject in the words of the notes. A quarter are for the rules to skip."""
    signals = []
    for number in range(SIGNALS):
        words, who, is_skipped = chance.choice(texts), chance.randrange(SENDERS), chance.random() < 0.25
        at, sender = chance.randrange(max(1, len(words) - 6)), f"{_name(who)} <person{who}@example.com>"
        subject, body = " ".join(words[at : at + 6]), " ".join(words[:120])
        mail = {"from": sender, "subject": subject, "body": body, "message_id": f"<{number}@example.com>"}
        pull = {"repo": "acme/app", "number": number + 1, "title": subject, "author": f"dev{who % 40}", "body": body}
        event = {"id": str(number), "title": subject, "organizer": sender, "start": "2027-06-01T10:00:00Z"}
        slack = {"channel": "C1", "ts": f"1766000000.{number:06}", "user": f"U{who % 40}", "text": subject}
        kinds = [
            ("gmail", "email", mail | {"labels": ["CATEGORY_PROMOTIONS" if is_skipped else "INBOX"]}),
            ("github", "github_pr", pull | {"user_is_reviewer": True, "draft": is_skipped}),
            ("gcal", "calendar_event", event | {"response_status": "accepted" if is_skipped else "needsAction"}),
            ("slack", "slack_message", slack | {"replied": is_skipped}),
        ]
        signals.append(dict(zip(("source", "type", "payload"), chance.choices(kinds, (11, 3, 3, 3))[0], strict=True)))
    return signals
