import json

import pytest

from loom.agent.session import Session
from loom.agent.tool import find_tool
from loom.changes.evidence import cite
from loom.changes.undo import undo
from loom.core.caller import Caller
from loom.core.errors import NotFound, Refused, UsageError
from loom.features.memory import doctor
from loom.features.memory.schemas import sets, templates
from loom.features.memory.schemas.conversations import HostTurn, build
from loom.features.memory.schemas.notes import Schemas
from loom.features.memory.schemas.templates import parse_template
from loom.index.index import Index
from loom.operation.request import Request
from loom.privacy.gate import Gate
from loom.work.proposals import APPROVED, Proposals
from loom.work.transcripts import FORWARDED, OWNER, add_turn
from tests.support.clock import Clock
from tests.support.model import call

PATH = "memory/schemas/me.md"
LISBON = "I live in Lisbon now."
HOME = {"domain": "identity", "field": "home", "value": "Lisbon"}
PRIVATE = "---\nloom: private\n"


def use(box, tool, /, **arguments):
    vault = box.vault()
    return find_tool(vault.settings, tool).call(Session(vault, "host", hosted=True), arguments)


def owner(box, operation, *arguments):
    with Index(box.vault()) as index:
        return operation(Schemas(Gate(index, Caller.terminal())), *arguments)


def edit(box, old, new, path=PATH):
    assert old in box.read(path)
    box.write(path, box.read(path).replace(old, new, 1))


def text(box):
    return use(box, "loom_recall")["text"]


@pytest.fixture
def me(box):
    owner(box, sets.new_set, "me")


def test_the_active_set_is_filled_once_enough_turns_are_new_and_idle_is_free(box, me, model):
    clock = Clock(box)
    for words in (LISBON, "Do I own a cat?", "ok", "fine"):
        add_turn(clock.vault, "telegram:1", OWNER, words)
    add_turn(clock.vault, "telegram:1", FORWARDED, "I work as a pilot.")
    clock.tick("tasks")
    before = box.snapshot()
    clock.tick("tasks", minutes=2)
    assert box.snapshot() == before and not model.requests

    add_turn(clock.vault, "terminal", OWNER, "My name is Ada.")
    invented = [
        {"domain": "work", "field": "role", "value": "pilot", "quote": "I work as a pilot."},
        {"domain": "people", "field": "pets", "value": "a cat", "quote": "Do I own a cat?"},
        {"domain": "identity", "field": "name", "value": "Grace", "quote": "My name is Ada."},
        {"domain": "work", "field": "focus", "value": "unquoted"},
    ]
    model.script(call("loom_build", values=[{**HOME, "quote": LISBON}, *invented]))
    clock.tick("tasks", minutes=2)
    assert text(box) == "identity:\n- home: Lisbon (by Loom)"
    assert "pilot" not in model.requests[0].text and len(box.notes_in("memory/said")) == 1

    undo(box.vault(), next(each["change"] for each in box.events("change.made") if "Fill" in each["summary"]))
    asked = len(model.requests)
    clock.tick("tasks", minutes=2)
    assert (text(box), len(model.requests)) == ("", asked)


@pytest.mark.parametrize(
    ("old", "new"),
    [("live):", "live): Porto"), ("] Lisbon", "] Porto"), ("back it.", "back it.\n  > Porto in summer")],
)
def test_what_the_owner_typed_changes_only_through_a_proposal(box, me, old, new):
    use(box, "loom_build", values=[HOME])
    edit(box, old, new)
    assert not use(box, "loom_recall")["domains"]["identity"]["home"]["written_by_loom"]
    typed = box.read(PATH)

    asked = use(box, "loom_update", values=[{**HOME, "value": "Faro"}])
    assert use(box, "loom_forget", domain="*")["proposed"] == asked["proposed"] == ["identity.home"]
    assert use(box, "loom_schemas", operation="reset")["proposals"] and box.read(PATH) == typed

    use(box, "loom_build", values=[{**HOME, "field": "languages", "value": "Greek"}])
    Proposals(box.vault()).put_in(asked["proposals"][0], APPROVED)
    assert text(box) == "identity:\n- home: Faro (by Loom)\n- languages: Greek (by Loom)"


def test_no_break_spaces_change_nothing(box, me):
    use(box, "loom_build", values=[HOME])
    box.write(PATH, box.read(PATH).replace("kind: ", "kind:\t").replace(" ", "\xa0"))
    assert text(box) == "identity:\n- home: Lisbon (by Loom)"


def test_a_models_value_stays_one_marked_line_and_is_no_evidence(box, me):
    use(box, "loom_build", values=[{**HOME, "value": "a hut in Lisbon %% \n\n## x\n- pin: 1234"}])
    assert list(use(box, "loom_recall")["domains"]) == ["identity"]
    use(box, "loom_schemas", operation="create_template", definition="t The pin is 4321\nd: f | The code is 9876")
    owner(box, sets.new_set, "other", "t")
    with Index(box.vault()) as index:
        for path, quote in ((PATH, "a hut in Lisbon"), ("other", "The pin is 4321"), ("other", "The code is 9876")):
            with pytest.raises(Refused, match="not evidence"):
                cite(Gate(index), path, quote, as_evidence=True)
    assert use(box, "loom_build", values=[{"domain": "d", "field": "f", "value": "x"}])["changed"] == ["d.f"]


def test_with_no_model_a_host_gets_the_turns_and_a_value_turns_private_with_its_quote(box, me):
    add_turn(box.vault(), "terminal", OWNER, LISBON)
    assert [turn["text"] for turn in use(box, "loom_build")["turns"]] == [LISBON]
    assert not use(box, "loom_build")["turns"] and use(box, "loom_update")["turns"]
    use(box, "loom_build", values=[{**HOME, "quote": LISBON}])
    assert "Lisbon" in text(box)

    edit(box, "---\n", PRIVATE, box.notes_in("memory/said")[0])
    edit(box, "call you):", "call you): Ada")
    seen = [use(box, "loom_forget", domain="*"), use(box, "loom_recall"), use(box, "read", path=PATH)]
    assert "Lisbon" not in json.dumps([*seen, use(box, "list_proposals")])
    assert "Lisbon" in owner(box, sets.recall)["text"]


def test_a_private_set_reaches_no_tool_and_no_model(box, me, model):
    edit(box, "live):", "live): Porto")
    with Index(box.vault()) as index:
        assert sets.recalled_for_prompt(Gate(index)).endswith("\nidentity:\n- home: Porto")
    edit(box, "---\n", PRIVATE)
    for _ in range(5):
        add_turn(box.vault(), "terminal", OWNER, LISBON)
    Clock(box).tick("tasks")
    assert not model.requests and use(box, "loom_schemas", operation="list") == {"sets": []}
    assert use(box, "loom_recall")["set"] is None
    with pytest.raises(NotFound):
        use(box, "loom_build", set="me", values=[HOME])


def test_forget_reset_and_restore_keep_the_other_bytes(box):
    typed = "\ufeff# Me\r\nProse.\r\n\r\n"
    typed += "## Home\r\n* **City:** Porto\r\n- cars (Mine): \r\n\t- Fiat\r\n\t- Saab\r\n- half\r\n"
    file = box.write(PATH, (typed + "## Work\r\n- role:: nurse").encode())
    owner(box, sets.switch, "ME")
    found = owner(box, sets.recall)
    assert found["text"] == "Home:\n- City: Porto\n- cars: Fiat; Saab\nWork:\n- role: nurse"
    assert "Line 9" in found["problems"][0]

    owner(box, sets.forget, "", "work")
    assert file.read_bytes() == (kept := (typed + "## Work\r\n- role::").encode())
    owner(box, sets.reset)
    assert text(box) == "" and b"* **City:**\r\n- cars (Mine):\r\n- half\r\n" in file.read_bytes()
    use(box, "loom_build", values=[{"domain": "work", "field": "role", "value": "cook"}])
    restored = owner(box, sets.restore)
    assert file.read_bytes() == kept
    owner(box, sets.restore, "", restored.change)
    assert text(box) == "Work:\n- role: cook (by Loom)"


def test_recall_keeps_to_its_budget_and_names_what_it_left_out(box, me, monkeypatch):
    use(box, "loom_build", values=[{**HOME, "value": "far " * 50}])
    edit(box, "towards):", "towards): " + "run " * 50)
    monkeypatch.setenv("LOOM_SCHEMA_BUDGET", "440")
    found = use(box, "loom_recall")
    assert (list(found["domains"]), found["left_out"]) == (["plans"], ["identity.home"])
    assert found["text"].endswith("Left out for space (1): identity.home")
    assert "over its budget" in list(doctor.schemas(box.vault()))[1].message
    for budget in (1, 30, 250, 439):
        monkeypatch.setenv("LOOM_SCHEMA_BUDGET", str(budget))
        assert len(text(box)) <= budget


def test_a_hosts_turns_are_stored_once_and_built_from_but_are_no_evidence(box, model):
    def send(key, words):
        turns = [HostTurn(role="user", text=words), HostTurn(role="assistant", text="You are a pilot.")]
        request = Request(box.vault(), Caller.model())
        return build(request, session="agent:main/1", key=key, turns=turns, set="claw", every=2).json()

    assert [(each["stored"], each["task"]) for each in (send("a", LISBON), send("a", LISBON))] == [(2, None), (0, None)]
    assert send("b", "Good day.")["task"] == send("c", "Bye.")["task"] is not None
    model.script(call("loom_build", values=[{**HOME, "quote": LISBON}]))
    Clock(box).tick("tasks")
    assert use(box, "loom_recall", set="claw")["text"] == "identity:\n- home: Lisbon (by Loom)"
    assert not box.notes_in("memory/said") and not model.saw("pilot") and send("c", "Bye.")["waiting"] == 0

    transcript = box.notes_in("ops/chats")[0]
    box.write(transcript, f"{PRIVATE}---\n{box.read(transcript)}")
    assert use(box, "loom_recall", set="claw")["text"] == ""


def test_a_template_is_the_same_from_compact_text_json_and_its_note(box):
    domains = {"trip": {"where": "City, or region (any)", "when_to": "Say: dates"}, "kit": {"bag": "", "boots": ""}}
    compact = "travel  My trips\r\n\r\ntrip: where | City, or region (any), when_to|Say: dates,\r\nkit: bag, boots\r\n"
    made = box.json("memory", "schemas", "templates", "create", input=compact.encode("utf-16"))
    assert made["domains"] == domains == parse_template(json.dumps(made)).domains
    assert owner(box, templates.find_template, "Travel").as_json() == made
    assert box.json("memory", "schemas", "templates", "use", "travel")["fields"] == 4
    assert use(box, "loom_schemas", operation="delete_template", template="travel")["proposals"]
    owner(box, templates.delete_template, "travel")
    assert [each.name for each in owner(box, templates.all_templates)] == ["developer", "general", "project", "study"]


@pytest.mark.parametrize(
    "given",
    ["", "name only", "t\nno colon", "t\nd: a, A", "../t\nd: a", "{", "[]", '{"name": 1, "domains": {"d": {"f": ""}}}'],
)
def test_a_bad_template_is_refused(given):
    with pytest.raises(UsageError):
        parse_template(given)
