"""The OpenClaw plugin in plain Node, against the real server."""

import json
import re
import socket

import pytest

from tests.support.openclaw import PLUGIN, PlainHost, needs_node

pytestmark = needs_node
ME = "memory/schemas/me.md"
SET = "---\nkind: schema\n---\n## identity\n- **name**: Ada Quill\n- **home**:\n"
LISBON = [{"domain": "identity", "field": "home", "value": "Lisbon"}]
MAIN = {"sessionId": "one", "sessionKey": "agent:main:main"}


def user(text, **more):
    return {"role": "user", "content": text, "timestamp": 1, **more}


def assistant(text, reason="stop"):
    content = [{"type": "thinking", "thinking": "THINKING"}, {"type": "text", "text": text}]
    return {"role": "assistant", "content": content, "stopReason": reason}


def commit(host, key, *messages, **more):
    return host("commitTurn", **{**MAIN, **more}, advancementKey=key, messages=messages)["status"]


def recalled(host, **more):
    return host("assemble", **{**MAIN, **more}, messages=[]).get("systemPromptAddition", "")


def stored(box):
    return re.findall(r"\b(?:user|assistant): .*", "".join(map(box.read, box.notes_in("ops/chats"))))


@pytest.fixture
def start(box, api, tmp_path):
    box.write(ME, SET)
    token, hosts = api.plugin["Authorization"].split()[1], []

    def started(wait_ms=60_000, **settings):
        settings = {"loomBaseUrl": str(api.base_url), "token": token, "schemaId": "me", **settings}
        hosts.append(PlainHost(tmp_path / "state", settings, wait_ms))
        return hosts[-1]

    yield started
    for each in hosts:
        each.close()


@pytest.fixture
def host(start):
    return start()


@pytest.fixture
def silent():
    """A port of our own that refuses connections, or after `listen` takes them and says nothing."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound, f"http://127.0.0.1:{bound.getsockname()[1]}"


def test_it_declares_what_the_host_needs_and_leaves_compaction_to_it(host):
    manifest, package = (json.loads((PLUGIN / name).read_text()) for name in ("openclaw.plugin.json", "package.json"))
    info = host("info")

    assert (manifest["id"], manifest["kind"]) == (info["id"], "context-engine")
    assert manifest["contracts"]["tools"] == [tool["name"] for tool in host("tools")]
    assert (PLUGIN / package["openclaw"]["extensions"][0]).exists()
    assert info["transcriptSemantics"] == {
        "currentTurnFence": "before-current-turn-entry-v1",
        "turnAdvancementIdempotency": "atomic-idempotent-v1",
    }
    assert info["ownsCompaction"] is False
    assert host("compact", force=True) == {"delegated": {"force": True}}
    assert host("ingest", **MAIN, message=user("Hello")) == {"ingested": False}


def test_bootstrap_makes_the_set_from_the_template(box, start):
    host = start(schemaId="work", schemaTemplate="developer")

    assert (recalled(host), host.warnings) == ("", [])
    assert host("bootstrap", **MAIN) == {"bootstrapped": True}
    domains = re.findall(r"^## (.+)", box.read("memory/schemas/work.md"), re.M)
    assert domains == re.findall(r"^(\w+):$", host.command("templates show developer"), re.M) != []


def test_the_set_reaches_the_prompt_until_it_is_made_private(box, host):
    assembled = host("assemble", **MAIN, messages=[user("Hello")])
    assert assembled["messages"] == [user("Hello")]
    assert "name: Ada Quill" in assembled["systemPromptAddition"]

    box.write(ME, SET.replace("kind:", "loom: private\nkind:"))
    assert recalled(host) == ""
    assert "Ada" not in json.dumps(host.tool("loom_recall")) + host.command("recall")


def test_a_turn_is_stored_once_and_without_its_tools_or_thinking(box, start):
    result = {"role": "toolResult", "content": [{"type": "text", "text": "A PAGE"}]}
    asked = user([{"type": "text", "text": "I keep bees 🐝"}, {"type": "image", "data": "AAAA"}])
    turn = (asked, assistant("Looking.", "toolUse"), result, assistant("Noted."))

    assert [commit(start(), "a", *turn), commit(start(), "a", *turn)] == ["committed", "duplicate"]
    assert stored(box) == ["user: I keep bees 🐝", "assistant: Noted."]
    assert not re.search(b"THINKING|A PAGE|AAAA", b"".join(box.snapshot().values()))


def test_after_turn_stores_only_the_new_turn_though_it_is_called_between_tools(box, host):
    messages = [user("Old"), assistant("Older"), user("New"), assistant("Looking.", "toolUse"), assistant("Done.")]
    for seen, length in ((2, 4), (4, 5), (2, 5), (2, 5)):
        host("afterTurn", **MAIN, messages=messages[:length], prePromptMessageCount=seen)

    assert stored(box) == ["user: New", "assistant: Done."]


def test_a_turn_too_long_for_loom_is_cut_and_holds_up_no_other(box, host):
    commit(host, "a", user("x" * 99_999 + "🐝" * 600_000))
    commit(host, "b", user("Next"))

    assert [len(each) for each in stored(box)] == [len("user: ") + 100_000, len("user: Next")]


def test_a_fill_is_queued_after_every_n_turns(box, model, start):
    host = start(buildEveryNTurns=2, sessionId="desk")
    commit(host, "a", user("One"), assistant("Yes"))
    assert not box.notes_in("ops/queues")

    commit(host, "b", user("Two"), assistant("Yes"))
    [task] = box.notes_in("ops/queues")
    assert "session: desk" in box.read(task)


def test_only_the_owner_hears_the_set_or_adds_to_it(box, host):
    group = {"sessionKey": "agent:main:telegram:group:-100"}
    commit(host, "a", user("Heartbeat"), isHeartbeat=True)
    commit(host, "b", user("In a group"), **group)
    commit(host, "c", user("A stranger", __openclaw={"senderIsOwner": False}), assistant("Hello"))
    commit(host, "e", user("A guest", __openclaw={"transport": {"clients": [{"id": "cli"}]}}))
    commit(host, "d", user("An agent", provenance={"kind": "inter_session"}))

    assert stored(box) == []
    assert host("tools", **group) is host("tools", senderIsOwner=False) is None
    assert recalled(host, **group) == recalled(host, availableTools=["read"]) == ""
    assert "Ada" in recalled(host, availableTools=["loom_recall"])


def test_while_loom_is_down_nothing_throws_and_turns_wait_on_disk(box, start, silent, tmp_path):
    down = start(loomBaseUrl=silent[1])

    assert down("bootstrap", **MAIN) == {"bootstrapped": False}
    assert down("assemble", **MAIN, messages=[user("Hi")]) == {"messages": [user("Hi")], "estimatedTokens": 0}
    assert [commit(down, key, user(key)) for key in "aab"] == ["committed", "duplicate", "committed"]
    down("afterTurn", **MAIN, messages=[user("c")], prePromptMessageCount=0)
    assert "loom start" in down.tool("loom_recall")["error"]
    assert "loom start" in down.command("list")
    assert len(down.warnings) == 1
    outbox = tmp_path / "state" / "loom-outbox"
    assert [file.stat().st_mode & 0o777 for file in outbox.iterdir()] == [0o600] * 3

    (outbox / "0.json").write_text('{"key": "to')
    commit(start(), "d", user("d"))
    assert stored(box) == ["user: a", "user: b", "user: c", "user: d"]
    assert [file.name for file in outbox.iterdir()] == ["0.json.damaged"]


def test_a_loom_that_hangs_is_waited_for_once(start, silent):
    listener, url = silent
    listener.listen()
    host = start(loomBaseUrl=url, wait_ms=500)

    assert [recalled(host), commit(host, "a", user("Hi")), recalled(host)] == ["", "committed", ""]
    listener.setblocking(False)
    listener.accept()[0].close()
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_an_outbox_that_cannot_be_written_is_reported_and_not_thrown(host, tmp_path):
    (tmp_path / "state").write_text("not a folder")

    assert commit(host, "a", user("Hi")) == "committed"
    assert "loom-outbox" in host.warnings[0]


@pytest.mark.parametrize("token", ["", "SECRET-but-wrong", "SECRET\nbroken"])
def test_a_bad_token_is_named_but_not_shown_and_loses_no_turn(box, start, token):
    host = start(token=token)
    assert (recalled(host), commit(host, "a", user("Hi"))) == ("", "committed")
    [warning] = host.warnings
    assert "loom serve token --plugin" in warning
    assert "SECRET" not in warning

    assert "New turns: 1" in start().command("build")
    assert stored(box) == ["user: Hi"]


def test_the_tools_take_what_looms_own_take(api, host):
    served = {tool["name"]: tool["schema"] for tool in api.ok("GET", "/api/tools", headers=api.plugin)["tools"]}

    def shape(schema):
        return set(schema["properties"]), schema.get("required", [])

    for tool in host("tools"):
        assert shape(tool["parameters"]) == shape(served[tool["name"]])
        if values := tool["parameters"]["properties"].get("values"):
            assert shape(values["items"]) == shape(served[tool["name"]]["$defs"]["Value"])


def test_the_five_tools_work_on_the_set_in_use(box, host):
    assert host.tool("loom_build", values=LISBON)["changed"]
    assert host.tool("loom_inspect")["filled"] == 2
    assert host.tool("loom_update", values=[{**LISBON[0], "value": "Porto"}])["changed"]
    assert "home: Porto (by Loom)" in host.tool("loom_recall", domain="identity")["text"]
    assert host.tool("loom_forget", domain="*")["proposals"]
    assert "Ada Quill" in box.read(ME)
    assert "Porto" not in box.read(ME)
    assert "identity" in host.tool("loom_recall", domain="nothing")["error"]

    commit(host, "a", user("I keep bees."))
    assert host.tool("loom_build")["openclaw_turns"]["task"]


def test_with_no_schema_id_it_follows_the_active_set(start):
    host = start(schemaId="")
    assert host.command("status").startswith("general: 0 of")

    host.command("switch me")
    assert "Ada Quill" in recalled(host)
    host.command('new "Day job" —template developer')
    assert recalled(host) == ""
    assert re.search(r"Day job: .*\(active\)", host.command("list"))
    assert "stays on me" in start().command("switch general")


def test_the_command_has_each_operation_on_a_set(box, host):
    host.tool("loom_build", values=LISBON)
    assert "- name: filled by you\n- home: filled by Loom" in host.command("inspect")
    assert "Lisbon" in host.command("recall identity --set me")
    assert host.command("build") == "There are no new turns."
    assert "no model" in host.command("update")
    assert "loom undo" in host.command("forget identity")
    assert "Lisbon" not in box.read(ME)
    assert "loom approve" in host.command("forget --all")
    assert "loom approve" in host.command("reset")
    assert box.read(ME).count("Ada Quill") == 1

    host.command("new spare")
    host.tool("loom_build", values=LISBON, set="spare")
    assert "loom undo" in host.command("reset --set spare")
    backup = host.command("restore --list --set spare").split()[1]
    [proposal] = re.findall(r"loom approve (\w+)", host.command(f"restore {backup} --set spare"))
    box.json("approve", proposal)
    assert "Lisbon" in host.command("recall --set spare")


def test_the_command_has_each_operation_on_a_template(box, host):
    host.command('templates create travel How I --really travel\ntrips: seat | "Aisle" or window')
    assert "travel: How I --really travel" in host.command("templates")
    assert 'seat: "Aisle" or window' in host.command("templates show travel")
    host.command("templates use travel")
    assert "seat" in box.read("memory/schemas/travel.md")
    assert "built in" in host.command("templates delete general")
    [proposal] = re.findall(r"loom approve (\w+)", host.command("templates delete travel"))
    box.json("approve", proposal)
    assert "travel" not in host.command("templates list")


def test_a_mistyped_command_shows_its_usage_and_changes_nothing(box, host):
    host.tool("loom_build", values=LISBON)
    before = box.snapshot()

    for typed in ("reset work", "reset --all", "forget", "forget identity --all", "new", "switch", "templates use"):
        assert host.command(typed).startswith(f"Usage: /loom {typed.split()[0]}")
    for typed in ("", "help", "constructor", "templates burn"):
        assert "/loom templates delete T" in host.command(typed)
    assert "too long" in host.command(("templates create cut It\na: " + "b | c, " * 900)[:4096])
    assert box.snapshot() == before
