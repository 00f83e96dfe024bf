"""Each input that docs/limits.md says is refused, in a child process whose caps only end a runaway."""

import io
import json
import multiprocessing
import os
import re
import resource
import signal
import threading
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.calendars import event, ics
from tests.support.command_line import loom, loom_json
from tests.support.sandbox import CHECKOUT, Sandbox

MOST_MEMORY, MOST_SECONDS = 2_000_000_000, 120
HUGE = 2 * MOST_MEMORY  # of a sparse file, which takes no disk and cannot be read whole under the cap
SWITCHES = ("JOBS", "LOOP", "CALENDAR", "KANBAN", "FITNESS", "TUTOR", "READINESS", "ANKI", "FETCH_PRIVATE_ADDRESSES")
TABLE = (CHECKOUT / "docs/limits.md").read_text()
DOCUMENTED = dict(re.findall(r"(?m)^\| (.+?) \| ([\d,]+(?: [kM]B)?).* \| Refused.*\|$", TABLE))


def said(*arguments, input=b"", **environment):
    os.environ.update(environment)
    ran = loom(*arguments, input=input, status=None)
    return ran.out + ran.err


def refused(*arguments, input=b"", **environment):
    os.environ.update(environment)
    ran = loom(*arguments, input=input, status=None)
    assert ran.status in (1, 2), ran.out
    return ran.out + ran.err


def saved(path, data):
    """Relative to the vault, which is the child's working folder."""
    return Sandbox(Path.cwd()).write(Path(path).expanduser(), data)


def huge(path, *command):
    """The file, or what a command says once it is there."""
    file = saved(path, "Words.\n")
    os.truncate(file, HUGE)
    os.utime(file, (0, 0))
    return said(*command) if command else file


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def claiming_to_be_large(data):
    """Its directory gives each member 200 MB, which is quicker than packing that much."""
    return re.sub(rb"(?s)(PK\x01\x02.{20}).{4}", lambda found: found[1] + (200_000_000).to_bytes(4, "little"), data)


def nested(depth):
    return zipped({"inner.zip": nested(depth - 1)} if depth > 1 else {"Note.txt": "Words."})


def ingested(name, data):
    return said("ingest", saved(f"~/{name}", data))


def too_many_files():
    folder = saved("~/many/first.txt", "").parent
    for number in range(5000):
        os.link(folder / "first.txt", folder / f"{number}.txt")
    return refused("ingest", folder)


def posted(path, megabytes):
    from starlette.testclient import TestClient

    from loom.doors.web.app import make_app

    os.environ["LOOM_SERVE_TOKEN"] = token = "the-owners-token-for-tests"
    client = TestClient(make_app(Sandbox(Path.cwd()).vault, print), "http://127.0.0.1")
    reply = client.post(path, content=bytes(megabytes * 1_000_000 + 1), headers={"Authorization": f"Bearer {token}"})
    assert reply.status_code == 413
    return reply.text


def grafted(path):
    saved("wiki/Tides/raw/Tides.md", "The tide turns twice a day.\n")
    return refused("graft", "--url", url(path), "--into", "Tides")


def url(path):
    return os.environ["SITE"] + path


def injected(text):
    return refused("loop", "inject", saved("~/signals.json", text))


def mailed(*words):
    server = url("").removeprefix("http")
    account = {"LOOM_MAIL_ADDRESS": "owner@example.org", "LOOM_MAIL_PASSWORD": "dummy-password"}
    return refused(
        "send", "ana@example.org", *words, **account, LOOM_IMAP_URL=f"imap{server}", LOOM_SMTP_URL=f"smtp{server}"
    )


def synced(place):
    return said("calendar", "sync", LOOM_CALENDAR_ICS=str(place))


def in_a_lesson(words):
    saved("Tides.md", "The tide turns twice a day.\n")
    return refused("tutor", "Tides", words, LOOM_PROVIDER="claude", LOOM_ANTHROPIC_KEY="dummy-key-for-tests")


MAIL = {"source": "gmail", "type": "email", "payload": {"from": "ana@example.org"}}
TEMPLATE = ("memory", "schemas", "templates", "create")
CASES = {
    "`settings.json`": lambda: huge("~/.config/loom/settings.json", "status"),
    "The `env` file": lambda: huge("~/.config/loom/env", "status"),
    "Piped text": lambda: refused("capture", input=b"a" * 4_000_001),
    "A query": lambda: refused("search", "a" * 10_001),
    "A question": lambda: refused("retrieve", "a" * 10_001),
    "A complaint": lambda: refused("complain", "a" * 10_001),
    "A reminder or scheduled prompt": lambda: refused("jobs", "add", "daily 08:00", "a" * 10_001),
    "A capture": lambda: refused("capture", "a" * 1_000_001),
    "An answer to the builder": lambda: refused("answer", loom_json("complain", "No tides")["id"], "a" * 1_000_001),
    "A note": lambda: huge("Long.md", "index"),
    "A record of a change": lambda: huge("ops/history/2026-01/20260101T000000 Long ~abcdefghjk.md", "undo"),
    "A queue note": lambda: huge("builder-inbox/todo/Long.md", "tick"),
    "A schedule note": lambda: said("tick") + huge("ops/schedules/Long.md", "jobs"),
    "A skill's note": lambda: huge(loom_json("skills", "new", "long")["path"], "skills", "run", "long"),
    "A decision type's note": lambda: (
        said("loop", "inject", "-", input=json.dumps(MAIL).encode()) + huge("ops/loop-types/Long.md", "loop", "analyze")
    ),
    "A fitness log": lambda: huge("life/fitness/log/2026-01.md", "fitness", "status"),
    "A tool's JSON": lambda: refused("tool", "capture", "-", input=b" " * 4_000_001),
    "A text in a tool's arguments": lambda: refused("tool", "capture", json.dumps({"text": "a" * 1_000_001})),
    "The hook's JSON": lambda: said(
        "memory", "hint", input=b" " * 4_000_000 + b'{"prompt": "Tides"}', LOOM_CONTEXT_HINT="1"
    ),
    "An HTTP body": lambda: posted("/api/tools/capture", 2),
    "An HTTP upload": lambda: posted("/api/rag/upload", 50),
    "A file to ingest": lambda: said("ingest", huge("~/Long.csv")),
    "Files in one ingest": too_many_files,
    "Files in a zip": lambda: ingested("Many.zip", zipped({f"{number}.txt": "a" for number in range(1001)})),
    "Zips in zips": lambda: ingested("Deep.zip", nested(4)),
    "A zip or Office file, unpacked": lambda: ingested(
        "Large.zip", claiming_to_be_large(zipped(dict.fromkeys(("a.txt", "b.txt", "c.txt"), "Words.")))
    ),
    "A download for the wiki": lambda: grafted("/endless"),
    "A web page": lambda: grafted("/page"),
    "Redirects of a download": lambda: grafted("/circle"),
    "A research topic": lambda: refused("research", "--queue", "a" * 1001),
    "An answer from an outside service": lambda: refused(
        "telegram", "--poll", LOOM_TELEGRAM_URL=url("/endless"), LOOM_TELEGRAM_TOKEN="1:dummy", LOOM_TELEGRAM_ALLOW="1"
    ),
    "A file of signals": lambda: refused("loop", "inject", huge("~/signals.json")),
    "Signals in one file": lambda: injected(json.dumps([MAIL] * 10_001)),
    "One signal": lambda: injected(json.dumps(MAIL | {"payload": {"from": "a@example.org", "parts": [0] * 250_000}})),
    "A mail to send": lambda: mailed("a" * 60_001),
    "The subject of a mail": lambda: mailed("Hello", "--subject", "a" * 201),
    "An RSS feed": lambda: said("loop", "tick", LOOM_RSS_FEEDS=url("/endless")),
    "A calendar file": lambda: synced(huge("~/Long.ics")),
    "A calendar feed": lambda: synced(url("/endless")),
    "Events in a calendar": lambda: synced(saved("~/Many.ics", ics(*[event("A", "20260302T090000")] * 50_001))),
    "Repeats of one event": lambda: synced(
        saved("~/Often.ics", ics(event("A", "20260302T090000", "RRULE:FREQ=SECONDLY")))
    ),
    "Days in a calendar view": lambda: refused(
        *("calendar", "free", "--from", "2020-01-01", "--to", "2030-01-08"),
        LOOM_CALENDAR_ICS=str(saved("~/Empty.ics", ics())),
    ),
    "A syllabus file": lambda: refused("readiness", huge("~/Syllabus.csv")),
    "Items in a syllabus": lambda: refused(
        "readiness", saved("Syllabus.md", "".join(f"- Topic {number}\n" for number in range(301)))
    ),
    "A subject to study": lambda: refused("tutor", "a" * 201),
    "A turn in a lesson": lambda: in_a_lesson("a" * 50_001),
    "An Anki topic or deck": lambda: refused("anki", "--generate", "a" * 201),
    "The title of a task or an insight": lambda: refused("kanban", "add", "a" * 501),
    "The text of a task, an insight or a memory": lambda: refused("memory", "add", "a" * 1_000_001),
    "The name of an entity": lambda: refused("entities", "add", "a" * 201),
    "A schema template": lambda: refused(*TEMPLATE, huge("~/Template.txt")),
    "Fields in a schema template": lambda: refused(
        *TEMPLATE, "wide", "things: " + ", ".join(f"field{number}" for number in range(201))
    ),
    "Questions for `loom eval`": lambda: refused("eval", huge("~/questions.jsonl")),
}


class Excessive(BaseHTTPRequestHandler):
    """It answers without end and with no length, but for a large page and a redirect to itself."""

    def do_GET(self):
        self.send_response(302 if self.path == "/circle" else 200)
        self.send_header("Location", "/circle")
        self.send_header("Content-Type", "text/html" if self.path == "/page" else "application/pdf")
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b" " * 5_000_001)
            while self.path.startswith("/endless"):
                self.wfile.write(b" " * 1_000_000)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Excessive) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def child():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


def under_caps(name, environment):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(environment["LOOM_VAULT"])
    with suppress(ValueError):  # macOS has no such cap
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    signal.alarm(MOST_SECONDS)
    try:
        return CASES[name]()
    finally:
        signal.alarm(0)


@pytest.mark.parametrize("name", DOCUMENTED | CASES)
def test_input_past_a_limit_is_refused_with_the_limit_that_the_docs_give(box, child, site, name):
    services = {"SITE": site, "LOOM_ANKI_URL": site, "LOOM_ANTHROPIC_URL": site, "LOOM_LOOP_NOTIFY": "none"}
    environment = os.environ | services | {f"LOOM_{switch}": "1" for switch in SWITCHES}

    message = child.submit(under_caps, name, environment).result()

    assert re.search(rf"\b{DOCUMENTED[name].replace(',', ',?')}\b", message), message[:500]
    assert len(message) < 2000 and not re.search("Unexpected|Traceback", message)
