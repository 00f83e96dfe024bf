import json
from datetime import datetime

from loom.changes.evidence import cite
from loom.core.caller import Caller
from loom.features.memory.entities.brief import Brief
from loom.features.memory.entities.changes import remember_entity
from loom.features.memory.entities.queries import Entities
from loom.features.memory.insights.changes import add_insight
from loom.index.index import Index
from loom.privacy.gate import Gate
from tests.support.command_line import loom, loom_json, tool

ANNA = "People/Anna Berg.md"


def listed():
    return {each["path"]: each["kind"] for each in loom_json("entities")["entities"]}


def with_properties(properties, body=""):
    return f"---\n{properties}\n---\n{body}"


def test_notes_are_adopted_as_people_keep_them_and_none_changes(box):
    box.settle_names()
    cases = {
        "03 - People/anna.md": ("", "person"),
        "People/Work/Jan van Dijk.md": ("", "person"),
        "People/Bo Li/Bo Li.md": ("", "person"),
        "@Cy Young.md": ("", "person"),
        "Dee.md": ("#person", "person"),
        "Ed Oak.md": ("#people/friend", "person"),
        "Fay.md": (with_properties("type: Person"), "person"),
        "Acme.md": (with_properties('categories: ["[[Kinds/Companies|Firms]]"]'), "company"),
        "Projects/Roof/Roof.md": ("", "project"),
        "Shed.md": ("#project/active", "project"),
        "Choir.md": (with_properties("entity: group"), "group"),
        "memory/entities/Gus.md": ("Written by hand.", "person"),
        "People/People.md": ("#people", None),
        "People/_index.md": ("", None),
        "People/Bo Li/Gifts.md": ("", None),
        "People/2025-03-01 Lunch.md": ("", None),
        "People/Ideas.md": (with_properties("entity: no"), None),
        "Templates/Contact card.md": (with_properties("type: person"), None),
        "Projects/Roof/Kanban.md": ("", None),
        "Tile prices.md": ("#project/roof #people/anna", None),
        "Why people lie.md": ("#people", None),
        "@smith2020.md": ("", None),
        "wiki/people/History.md": ("", None),
        "memory/Projects.md": ("#project", None),
    }
    for path, (text, _) in cases.items():
        box.write(path, text)
    before = box.snapshot()
    assert listed() == {path: kind for path, (_, kind) in cases.items() if kind}
    assert box.snapshot() == before


def test_a_real_vault_gives_its_people_and_not_its_templates(box):
    box.unpack("kepano")
    assert set(listed()) == {
        *(f"References/{name}.md" for name in ("Kevin Kelly", "Obsidian", "Paul Chambers", "Steph Ango")),
        "Notes/Minimal Theme.md",
    }


def test_names_and_addresses_match_and_an_ambiguous_one_is_never_guessed(box):
    box.write(ANNA, with_properties("email: Anna@Example.org, a@work.example\nphone: +44 (0)20 7946-0000"))
    box.write("People/José Ruiz.md", with_properties("aliases: [Pepe]"))
    for given in ("anna", "Berg", "[[Anna Berg]]", ANNA, "A <anna@example.ORG>", "a@work.example", "00442079460000"):
        assert loom_json("entities", "show", given)["path"] == ANNA
    assert {loom_json("entities", "show", given)["name"] for given in ("jose", "PEPE")} == {"José Ruiz"}
    assert loom_json("entities", "show", "Ann", status=1)["code"] == "not_found"
    box.write("People/Anna Cole.md", "")
    refusal = loom_json("entities", "show", "Anna", status=2)
    assert [each["name"] for each in refusal["candidates"]] == ["Anna Berg", "Anna Cole"]


def test_adding_to_a_known_note_only_splices_and_can_be_undone(box):
    text = "\ufeff---\r\nzip: 01234 # home\r\n---\r\nMy dentist.\r\n"
    box.write(ANNA, text)
    assert not loom_json("entities", "add", "anna berg", "--alias", "Annie", "--address", "0123456")["new"]
    assert box.read(ANNA) == text.replace("home\r\n", "home\r\naliases:\r\n- Annie\r\naddresses:\r\n- '0123456'\r\n")
    assert "Anna Berg's" in loom("entities", "add", "Bob", "--address", "012 3456", status=2).err
    assert loom_json("entities", "update", "Annie", "--remove", "annie")["aliases"] == []
    for change in loom_json("changes")["changes"]:
        loom("undo", change["id"])
    assert box.read(ANNA) == text and list(listed()) == [ANNA]


def test_a_new_note_never_takes_the_name_of_another(box):
    box.write("Deep/Down/Below/Here/Mercury.md", "A planet.\n")
    made = remember_entity(box.vault(), Caller.model(), "company", "Mercury")
    assert made.path == "memory/entities/Mercury (company).md" and made.by_loom
    assert remember_entity(box.vault(), Caller.model(), "company", "mercury") == made
    assert (
        remember_entity(box.vault(), Caller.terminal(), "concept", "Mercury").path == "Deep/Down/Below/Here/Mercury.md"
    )
    for name in ("../AC/DC: live?", "Con"):
        assert loom_json("entities", "add", name)["path"] == loom_json("entities", "show", name)["path"]


def test_the_brief(box):
    box.write(ANNA, with_properties("role: CTO", "# Anna Berg\nRuns the lab. %%hidden%%\n- [ ] Return her book\n"))
    box.write("People/Anna Cole.md", "")
    box.write("Daily/2025-01-05.md", "Lunch with anna berg.\n")
    box.write("Daily/2025-03-01.md", "- [ ] Call [[Anna Berg|her]]\n- [ ] Buy milk\n- [x] Thank [[Anna Berg]]\n")
    box.write("Daily/2025-04-01.md", "Anna Bergman called.\n")
    vault = box.vault(now=lambda: datetime(2025, 6, 1).astimezone())
    add_insight(vault, Caller.terminal(), "Lives in Oslo", people=["Anna Berg"], valid_until="2025-06-01")
    add_insight(vault, Caller.terminal(), "Lives in Rome", people=["[[Anna Berg]]"], valid_from="2025-06-01")
    add_insight(vault, Caller.terminal(), "Send the deck", people=["Berg"], type="action_item")
    add_insight(vault, Caller.terminal(), "Either of them", people=["Anna"])
    add_insight(vault, Caller.terminal(), "Summer party", "At the house of [[Anna Berg]].", valid_from="2025-07-01")
    with Index(vault) as index:
        known = Entities(Gate(index, Caller.terminal()))
        brief = Brief(known, known.find("Berg")).as_json()
    assert (brief["about"], brief["properties"]) == ("Runs the lab.", {"role": "CTO"})
    assert {name: {each["title"] for each in brief[name]} for name in ("past", "current", "actions")} == {
        "past": {"Lives in Oslo"},
        "current": {"Lives in Rome", "Summer party"},
        "actions": {"Send the deck"},
    }
    assert [each["text"] for each in brief["tasks"]] == ["Return her book", "Call [[Anna Berg|her]]"]
    assert [each["date"] for each in brief["mentions"]] == ["2025-03-01", "2025-01-05"]


def test_linking_an_insight_puts_it_in_the_brief_which_is_a_use(box):
    box.write(ANNA, "")
    id = add_insight(box.vault(), Caller.terminal(), "Likes tea").id
    assert loom_json("entities", "link", "Anna", id)["change"]
    assert not loom_json("entities", "link", "Anna", id)["change"]
    assert f"Likes tea  ({id}" in loom("entities", "show", "Anna").out
    assert [event["paths"] for event in box.events("memory.used")] == [[ANNA]]
    assert "no insight" in loom("entities", "link", "Anna", "zzzz", status=1).err


def test_a_tool_sees_nothing_private(box):
    box.write(ANNA, with_properties('org: "[[Zebra]]"\naliases: ["[[Zebra]]"]', "A friend of [[Zebra]].\n"))
    box.write("private/Zebra.md", "Anna Berg knows.")
    box.write("People/Anna Zebra.md", with_properties("loom: private\nemail: z@example.org"))
    add_insight(box.vault(), Caller.model(), "Told of it", "From [[Zebra]]", people=["Anna Berg"])
    brief, everyone = tool("entities", name="Anna"), tool("entities")
    assert "zebra" not in json.dumps([brief, everyone]).lower()
    assert (brief["mentions"], brief["current"], everyone["count"]) == ([], [], 1)
    assert tool("entities", name="z@example.org", status=1)["code"] == "not_found"


def test_what_a_model_adds_is_no_evidence(box):
    box.write(ANNA, "My dentist.\n")
    tool("save_entity", name="Anna", addresses=["anna@example.org"], description="She owns a yacht.")
    with Index(box.vault()) as index:
        quotes = ("My dentist.", "anna@example.org", "She owns a yacht.")
        assert [cite(Gate(index), ANNA, quote).by_loom for quote in quotes] == [False, True, True]


def test_a_merge_moves_everything_and_one_undo_brings_it_back(box):
    box.write(ANNA, with_properties("role: CTO\ntags: [work]", "Runs the lab.\n"))
    box.write(
        "People/Old/Annie.md",
        with_properties("role: Cook\ntags: [choir]\nphone: 555 0100\nborn: 1980-01-02", "Sings. [Map](../../Map.md)\n"),
    )
    box.write("Map.md", "See [[Annie]], [[Annie|her]] and `[[Annie]]`.\r\n")
    before = box.snapshot(bookkeeping=False)
    assert loom_json("entities", "merge", "Annie", "--into", "Anna Berg")["relinked"] == ["Map.md"]
    assert box.read("Map.md") == "See [[Anna Berg]], [[Anna Berg|her]] and `[[Annie]]`.\r\n"
    assert box.read(ANNA) == with_properties(
        'role: CTO\ntags: [work, "choir"]\naliases:\n- Annie\naddresses:\n- 555 0100\nborn: 1980-01-02',
        "Runs the lab.\n\n## From Annie\n\n- role: Cook\n\nSings. [Map](../Map.md)\n",
    )
    loom("undo")
    assert {path: data for path, data in box.snapshot(bookkeeping=False).items() if path[0] != "."} == before


def test_a_model_merges_only_its_own_and_the_owners_words_stay_theirs(box):
    for name in ("A Berg", "Ann B"):
        tool("save_entity", name=name, kind="person", description=f"{name} sails.")
    assert tool("merge_entities", keep="A Berg", duplicate="Ann B")["change"]
    box.write(ANNA, "My dentist.\n")
    proposal = tool("merge_entities", keep="A Berg", duplicate="Anna Berg")["proposal"]
    assert box.read(ANNA) == "My dentist.\n"
    loom("approve", proposal)
    assert list(listed()) == ["memory/entities/A Berg.md"]
    with Index(box.vault()) as index:
        quotes = ("My dentist.", "A Berg sails.", "Ann B sails.")
        assert [cite(Gate(index), "A Berg", quote).by_loom for quote in quotes] == [False, True, True]


def test_a_merge_that_would_expose_or_lose_words_is_refused(box):
    box.write(ANNA, "")
    box.write("People/Hidden.md", with_properties("loom: private", "Secret."))
    box.write("People/Torn.md", with_properties("role: [a\nx: 1"))
    for name, why in (("Hidden", "is private"), ("Torn", "not valid YAML"), ("Anna", "nothing to merge")):
        assert why in loom("entities", "merge", name, "--into", "Anna", status=None).err
    assert box.read(ANNA) == ""


def test_a_merge_tells_only_the_terminal_which_notes_it_relinks(box):
    for name in ("Ann Oak", "Annie Oak"):
        tool("save_entity", name=name, kind="person")
    box.write("private/Zebra.md", "Met [[Annie Oak]].")

    assert "Zebra" not in json.dumps(tool("merge_entities", status=None, keep="Ann Oak", duplicate="Annie Oak"))

    tool("save_entity", name="Nan Oak", kind="person")
    box.write("private/Zebra.md", "Met [[Nan Oak]].")
    assert loom_json("entities", "merge", "Nan Oak", "--into", "Ann Oak")["relinked"] == ["private/Zebra.md"]
