"""Each GET that the page makes, through real HTTP, with 5,000 cards and 5,000 changes in the jzhao vault."""

import json
import os
import random
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from statistics import median

import httpx

from loom.changes import journal
from loom.changes.record import Change
from loom.core.settings import load_settings
from loom.features.loop.cards import Cards
from loom.index.index import Index
from loom.vault.edit import Edit
from loom.vault.names import id_for
from loom.vault.scan import STAMP_TRUSTED_AFTER_NS
from loom.vault.vault import Vault
from loom.work import web_server
from loom.work.proposals import APPROVED, Proposals
from tests.bench.data import LOOM, row, unpack_vault
from tests.support.sandbox import eventually

CARDS, CHANGES, PROPOSALS, SENDERS, ROUNDS = 5000, 5000, 300, 300, 7
TOKEN = "a-token-for-the-benchmark"
SETTINGS = {"LOOM_SERVE_TOKEN": TOKEN, "LOOM_LOOP_NOTIFY": "none", "LOOM_LOOP_MAX_CARDS": str(CARDS)}


def measure(data, work):
    for name in ("pending", "mixed"):
        root = _vault(data, work / f"page-{name}", name == "mixed")
        with _served(root) as server:
            print(f"{name}: {server.cold()}")
            print(f"Shown: {server.get('state')['counts']}")
            server.measure()


class Server:
    def __init__(self, root, pid, url):
        self.root, self.clock = root, ~pid << 3 | 2  # Linux's clock of another process's CPU time
        self.client = httpx.Client(base_url=f"{url}/api/", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=300)

    def get(self, route):
        return self.client.get(route).raise_for_status().json()

    def timed(self, route):
        """Milliseconds on the wall, and of the server's CPU."""
        wall, cpu = time.perf_counter(), time.clock_gettime(self.clock)
        self.client.get(route).raise_for_status()
        return 1000 * (time.perf_counter() - wall), 1000 * (time.clock_gettime(self.clock) - cpu)

    def cold(self):
        (wall, cpu), second = self.timed("state"), self.timed("decisions?limit=50")[1]
        with open(f"/proc/{~(self.clock >> 3)}/status") as status:
            megabytes = int(re.search(r"VmRSS:\s*(\d+)", status.read())[1]) // 1024
        return f"the first request took {wall:.0f} ms (CPU {cpu:.0f}), and the second CPU {second:.0f}; {megabytes} MB"

    def measure(self):
        cards = self.get("decisions?limit=5000&source=gmail")["decisions"]
        refs = [ref.strip("[]").partition("|")[0] for card in cards for ref in card["memory_refs"]]
        hub = max(sorted(set(refs)), key=refs.count)
        print(f"The edited note is named by {refs.count(hub)} of the pending mails, which name {len(set(refs))} notes.")
        card, change = next(each for each in cards if each["memory_refs"]), self.get("changes")["changes"][0]
        cards.remove(card)

        def act():
            self.client.post(f"dismiss/{cards.pop()['id']}").raise_for_status()

        def edit():
            with (self.root / f"{hub}.md").open("a") as note:
                note.write("\nOne more line.\n")

        routes = [
            "state",
            *(f"decisions?limit=50&{query}" for query in ("status=pending", "status=done", "status=failed")),
            *(f"decisions?limit=50&{query}" for query in ("q=the+network", "sort=when&offset=1000", "status=all")),
            f"decision/{card['id']}",
            *(f"{feed}?limit=20" for feed in ("changes", "activity", "timeline")),
            *(f"changes/{change['id']}", "unsent", "conversation", "questions"),
            f"note?path={hub}",
        ]
        row("GET: median CPU ms (worst; median wall)", "At rest", "After a dismissal", "After an edit")
        for route in routes:
            time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
            self.get(route)
            row(route, *(self._cell(route, before) for before in (lambda: None, act, edit)))

    def _cell(self, route, before):
        runs = []
        for _ in range(ROUNDS):
            before()
            runs.append(self.timed(route))
        wall, cpu = zip(*runs, strict=True)
        return f"{median(cpu):.0f} ({max(cpu):.0f}; {median(wall):.0f})"


@contextmanager
def _served(root):
    vault, command = Vault(load_settings(vault=str(root))), [LOOM, "--vault", root, "serve", "--port", "0"]
    with subprocess.Popen(command, env=os.environ | SETTINGS, stdout=subprocess.DEVNULL) as process:
        try:
            yield Server(root, process.pid, eventually(lambda: web_server.running(vault)).url)
        finally:
            process.terminate()


def _vault(data, parent, is_mixed):
    """Make the vault, or reuse the one of an earlier run, in which some more cards are dismissed by now."""
    root, chance = parent / "jzhao", random.Random(7)
    if (parent / "ready").exists():
        return root
    shutil.rmtree(parent, ignore_errors=True)
    notes = sorted(unpack_vault(data, "jzhao", parent).rglob("*.md"))
    texts = [words for note in notes if len(words := re.findall(r"[A-Za-z]+", note.read_text())) > 50]
    for number in range(SENDERS):
        person = root / f"People/{_name(number)}.md"
        person.parent.mkdir(exist_ok=True)
        person.write_text(f"---\nemail: person{number}@example.com\n---\nWe met at a talk.\n")
    for start in range(0, CARDS, 1000):
        (parent / "signals.json").write_text(json.dumps([_signal(start + at, texts, chance) for at in range(1000)]))
        _run(root, "loop", "inject", parent / "signals.json")
        _run(root, "loop", "analyze")
    vault = Vault(load_settings(vault=str(root)))
    _make_changes(vault, notes, PROPOSALS if is_mixed else 0, chance)
    if is_mixed:
        cards = Cards(vault)
        for card in cards.all():
            if state := chance.choices(["", "done", "dismissed", "failed"], (50, 30, 18, 2))[0]:
                cards.store.queue.move(card.item, state)
        for note in chance.sample(notes, 20) + chance.sample(sorted((root / "People").iterdir()), 15):
            note.write_text(f"{note.read_text()}\n#private\n")
    _run(root, "index")
    time.sleep(STAMP_TRUSTED_AFTER_NS / 1e9)
    (parent / "ready").touch()
    return root


def _make_changes(vault, notes, proposed, chance):
    def change(number):
        note = chance.choice(notes)
        edit = Edit(vault.relative(note), note.read_bytes(), note.read_bytes() + f"\nRemark {number}.\n".encode())
        return Change("builder", f"Add a remark to {note.stem}", [edit])

    with Index(vault) as index:
        for number in range(proposed, CHANGES):
            journal.commit(vault, change(number), index=index)
    proposals = Proposals(vault)
    for number in range(proposed):
        proposals.put_in(proposals.file(change(number)).id, APPROVED)


def _run(root, *command):
    subprocess.run([LOOM, "--vault", root, *command], env=os.environ | SETTINGS, check=True, capture_output=True)


def _name(number):
    return f"{id_for('first', number)[:6].title()} {id_for('last', number)[:8].title()}"


def _signal(number, texts, chance):
    """A thread of its own, in the words of a note. A few senders write most of them."""
    words, who = chance.choice(texts), int(SENDERS * chance.random() ** 3)
    at, sender = chance.randrange(len(words) - 6), f"{_name(who)} <person{who}@example.com>"
    subject, day = " ".join(words[at : at + 6]), f"2027-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
    if number % 5:
        mail = {"from": sender, "subject": subject, "body": " ".join(words[:200]), "date": f"{day}T09:00:00Z"}
        return {"source": "gmail", "type": "email", "payload": mail | {"message_id": f"<{number}@example.com>"}}
    event = {"id": str(number), "title": subject, "organizer": sender, "start": f"{day.replace('2027', '2099')}"}
    return {"source": "gcal", "type": "calendar_event", "payload": event | {"response_status": "needsAction"}}
