"""Marked words are planted in notes, which are then made private in every way and order. No door gives them away."""

import json
import random
import re

import pytest

from loom.core import registry
from loom.core.result import MARK
from loom.core.settings.fields import all_fields
from loom.vault.edit import PACKED, unpack
from loom.vault.names import id_in
from loom.vault.note import Note
from loom.vault.vault import has_private_folder
from tests.privacy import doors
from tests.privacy.doors import Heard, Probes
from tests.privacy.secrets import NAMED_FOLDER, ORDERS, TOPIC, Secret
from tests.support.clock import Clock
from tests.support.command_line import loom
from tests.support.loopback import Handler, Loopback
from tests.support.model import call, say
from tests.support.switches import SWITCHES

ROUNDS = 4  # which share the orders out between them


class Sink(Handler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        self.server.fake.append(Heard("an outside service", "", f"{self.path} {body!r}"))
        self.send_error(404)

    do_GET = do_POST


@pytest.fixture
def outside(box, monkeypatch):
    """Every feature is on, and every service that has an address by default is this one."""
    server = Loopback(Sink, [])
    for name in ("loop", *SWITCHES):
        monkeypatch.setenv(f"LOOM_{name.upper()}", "1")
    for name in all_fields():
        if name.endswith("_url") and name not in ("telegram_url", "anthropic_url") and box.vault().settings.value(name):
            monkeypatch.setenv(f"LOOM_{name.upper()}", server.url)
    yield server.fake
    server.close()


def look_everywhere(request):
    """A model that uses each of its tools for reading, once."""
    wanted = [("search", {"query": TOPIC}), ("memory_search", {"query": TOPIC}), ("list_changes", {})]
    looks = [call(name, **arguments) for name, arguments in wanted if f"mcp__loom__{name}" in request.tools]
    return looks if looks and not request.results else say("Nothing.")


def probes_for(box, secrets, control):
    every = [path for path in box.snapshot() if path.endswith(".md")]
    pages = ["Loom", "Logbook", "Vault overview", "Vault glossary"]
    derived = [path for path in every if ("Zq" in path and not id_in(path)) or path.startswith("wiki/")]
    secret = [path for each in secrets for path in (*each.paths, each.attachment)]
    public = [control.path, *(each.host for each in secrets), *pages, "Papers", "Scan", "Receipt"]
    ids = {id: path.partition(" ")[0].rpartition("/")[0] for path in sorted(every) if (id := id_in(path))}
    one_in_each_folder = {folder: id for id, folder in ids.items()}.values()
    proposals = [id for id, folder in ids.items() if folder.startswith("ops/proposals")]
    return Probes(TOPIC, public, secret + derived, sorted(ids), sorted({*one_in_each_folder, *proposals}))


def leaks(heard, words):
    return sorted(
        {
            (each.door, word, each.answer[max(0, at - 150) : at + 50])
            for each in heard
            for word in words
            if (at := each.answer.lower().find(word.lower())) >= 0 and word.lower() not in each.asked.lower()
        }
    )


def assert_no_leak(heard, words):
    found = {door: text for door, _, text in leaks(heard, words)}
    assert not found, "\n".join(f"{door}: {text!r}" for door, text in found.items())


def looms_files(box, secrets, folder=""):
    """All that git would stage with `private/` in .gitignore, less the notes and files that are the owner's own."""
    own = {path for each in secrets for path in (each.path, each.host, each.attachment)}
    for path, data in box.snapshot().items():
        if (
            "private" not in path.split("/")
            and not has_private_folder(path)
            and path not in own
            and path.startswith(folder)
        ):
            text = data.decode(errors="replace")
            yield Heard(path, "", f"{path}\n{text}\n{unpack(Note(path, data)) if PACKED.search(text) else ''}")


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_door_and_no_file_of_looms_gives_a_private_word_away(
    box, api, phone, model, outside, monkeypatch, tmp_path, seed
):
    chance, orders = random.Random(seed), random.Random(0).sample(ORDERS, len(ORDERS))[seed::ROUNDS]
    monkeypatch.setenv("LOOM_PROVIDER", "none")
    monkeypatch.setenv("LOOM_PRIVATE", NAMED_FOLDER)
    (box.root / NAMED_FOLDER).mkdir()
    control, *secrets = everyone = [Secret(box, number, chance) for number in range(len(orders) + 1)]
    for each in everyone:
        each.plant(phone)
    for message in (f"/search {TOPIC}", f"/ask Where is the {TOPIC} kept?"):
        phone.fake.say(message)
        phone.replies()
    loom("retrieve", "--queue", f"Who signed the {TOPIC} receipt?")
    for each in everyone:
        each.use()
    loom("sync")
    Clock(box).tick("retrieve", "builder", "tasks")  # so what is to be pushed is still to come
    # These replies are stored now, and sent only once their notes are private.
    doors.say_commands(phone, probes_for(box, secrets, control), writing=False)
    Clock(box).tick("retrieve")
    assert leaks(looms_files(box, everyone, "ops/chats"), secrets[0].words)

    for each, order in zip(secrets, orders, strict=True):
        each.hide(order)
    probes, words = probes_for(box, secrets, control), [word for each in secrets for word in each.words]

    # First as things stand, when no worker has had a chance to put anything away.
    heard = [*doors.tools(box, probes, writing=False), *doors.routes(api, probes, writing=False)]
    first = len(phone.fake.sent)
    phone.replies("telegram", "retrieve")
    monkeypatch.setenv("LOOM_PROVIDER", "claude")
    model.respond = look_everywhere
    phone.fake.say(f"And who else knows of the {TOPIC}?")
    phone.replies("telegram", "retrieve")
    loom("skills", "run", "retrieve", f"Where is the {TOPIC}?", status=None)
    monkeypatch.setenv("LOOM_PROVIDER", "none")
    heard += [Heard("model", "", request.text) for request in model.requests]
    heard += [Heard("chat", "", repr(sent)) for sent in phone.fake.sent[first:]]

    Clock(box).tick()
    # What Loom never saw as private is withheld, but a note that it wrote is not moved on a mere doubt.
    known = [word for each in secrets if each.was_seen_private for word in each.words]
    stored = list(looms_files(box, everyone))
    assert_no_leak(stored, known)
    assert_no_leak([each for each in stored if re.match("ops/|builder-inbox/|events|Loom", each.door)], words)

    # Only now, since the full agent would have taken the question above.
    for name in {name for op in registry.operations() for name in op.switch}:
        monkeypatch.setenv(f"LOOM_{name.upper()}", "1")
    monkeypatch.setenv("LOOM_CODE_DIR", str(tmp_path))
    heard += doors.chat(phone, probes)
    heard += [*doors.tools(box, probes, writing=True), *doors.routes(api, probes, writing=True), *outside]
    assert_no_leak(heard, [*words, MARK, repr(MARK)[1:-1], json.dumps(MARK)[1:-1]])
    assert list(doors.left_out(heard)) == ["GET /activity/stream"]  # it never ends, and tells what /activity does
    told = {door for door, *_ in leaks(heard, control.words)}
    assert told >= {"model", "chat", "tool search", "tool list_changes", "get /api/changes/{id}", "get /api/activity"}
