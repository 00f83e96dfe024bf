"""The plugin in the real OpenClaw's gateway, beside a real `loom serve`. Only the model is scripted."""

import json
import re

import pytest

from tests.support.model import say
from tests.support.openclaw import GUEST, OpenClaw, needs_openclaw
from tests.support.sandbox import eventually

pytestmark = needs_openclaw
SET = "---\nkind: schema\n---\n## identity\n- **name**: Ada Quill\n- **home**:\n"
WRITE = {"values": [{"domain": "identity", "field": "home", "value": "Lisbon"}]}
BUILD = {"type": "tool_use", "name": "tool_call", "input": {"id": "loom_build", "args": WRITE}}


@pytest.fixture
def openclaw(box, elsewhere):
    host = OpenClaw(elsewhere.url)
    yield host
    host.close()


def test_a_conversation_in_the_real_openclaw(box, elsewhere, openclaw):
    def stored():
        return "".join(map(box.read, box.notes_in("ops/chats")))

    def soon(check):
        return eventually(check, 300)

    box.write("memory/schemas/me.md", SET)
    token = box.json("serve", "token", "--plugin")["token"]
    server = box.json("start", "--port", "0")
    try:
        box.json("index")
        openclaw.start({"loomBaseUrl": server["url"], "token": token, "schemaId": "me"})

        elsewhere.script(BUILD, say("Noted, Ada."))
        openclaw.send("I live in Lisbon now.")
        soon(lambda: "assistant: Noted, Ada." in stored())
        assert "name: Ada Quill" in json.dumps(elsewhere.requests[0].body["system"])
        assert len(set(re.findall(r"\bloom_[a-z]+", elsewhere.requests[0].text))) == 5
        assert "Lisbon" in box.read("memory/schemas/me.md")
        assert stored().count("user: I live in Lisbon now.") == 1

        openclaw.send("/loom templates create travel How I travel\ntrips: seat | Aisle or window")
        soon(lambda: box.notes_in("memory/schemas/templates"))
        assert "Aisle or window" in box.read("memory/schemas/templates/travel.md")

        openclaw.send("Who lives here?", GUEST)
        soon(lambda: elsewhere.saw("Who lives here?"))
        assert "Ada Quill" not in json.dumps(elsewhere.requests[-1].body["system"])

        box.json("stop")
        openclaw.send("I keep bees.")
        soon(lambda: list(openclaw.state.glob("loom-outbox/*.json")))
        assert "Ada Quill" not in json.dumps(elsewhere.requests[-1].body["system"])

        box.json("start", "--port", str(server["port"]))
        elsewhere.script(say("Welcome back."))
        openclaw.send("And two goats.")
        soon(lambda: "Welcome back." in stored())
        assert stored().index("user: I keep bees.") < stored().index("user: And two goats.")
        assert "Who lives here?" not in stored()
        assert "home: Lisbon (by Loom)" in json.dumps(elsewhere.requests[-1].body["system"])

        elsewhere.respond = lambda request: say("The user keeps bees and goats.")
        compacted = openclaw.call("sessions.compact", key="main")
        assert compacted["compacted"], compacted
        assert "quarantin" not in openclaw.log
        assert token not in openclaw.log
    finally:
        box.json("stop")
