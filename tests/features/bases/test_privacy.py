import json

import pytest

from loom.core.caller import Caller
from loom.features.bases.ops import base
from loom.operation.request import Request
from loom.privacy.gate import Gate
from tests.support.command_line import loom_json, tool


@pytest.fixture
def clinic(box, monkeypatch):
    monkeypatch.setenv("LOOM_PRIVATE", "Locked")
    box.write("Biopsy.md", "---\nprivate: true\ncost: 900\n---\n[[Errands]] ![[scan.png]] ![[Labs.base]]\n")
    box.write("Locked/Divorce.md", "---\ncost: 5000\n---\n[[Errands]]\n")
    box.write("Errands.md", '---\ncost: 4\nup: "[[Biopsy]]"\nsee: [[Divorce]]\n---\n[[Biopsy|a visit]] ![[map.png]]\n')
    for path in ("scan.png", "map.png", "Locked/deed.pdf", "Labs.base"):
        box.write(path, "")
    columns = "[file.name, up, see, file.links, file.backlinks, file.properties]"
    box.write("All.base", f"views: [{{order: {columns}, summaries: {{cost: Sum}}}}]")
    return box


def test_only_the_terminal_gets_private_notes_and_their_files(clinic, phone):
    own, shown = loom_json("base", "All"), tool("base", file="All")

    assert (own["total"], own["summaries"][0]["value"]) == (8, 5904)
    assert [row["path"] for row in shown["rows"]] == ["All.base", "Errands.md", "map.png"]
    assert (shown["total"], shown["matched"], shown["summaries"][0]["value"]) == (3, 3, 4)
    said = json.dumps([shown, tool("base"), tool("read", path="All.base"), phone.send("/base All")])
    assert "Errands" in said
    assert [word for word in ("Biopsy", "visit", "Divorce", "scan", "deed", "Labs") if word in said] == []


@pytest.mark.parametrize(("private", "missing"), [("Biopsy", "Nobody"), ("scan.png", "none.png"), ("Labs", "Nope")])
def test_a_private_file_is_told_of_exactly_as_a_missing_one(clinic, private, missing):
    def answers(name):
        probes = [
            f'[file("{name}"), link("{name}"), link("{name}").asFile(), file("{name}.base")]',
            f'[file.hasLink("{name}"), up == link("{name}"), up == "[[{name}]]", link("{name}").linksTo(this)]',
        ]
        calls = [{"file": name}, {"file": "All", "this": name}, *({"expr": each, "this": "Errands"} for each in probes)]
        results = [tool("base", status=None, **each) for each in calls]
        return json.dumps([*results, tool("read", status=None, path=f"{name}.base")]).replace(name, "NAME")

    assert answers(private) == answers(missing)


def test_a_note_tells_nothing_of_the_private_names_in_it(clinic):
    clinic.write("A.md", "[[Biopsy]]")
    clinic.write("B.md", "[[Locked/Divorce]]")

    found = tool("base", expr='[file("A").size == file("B").size, file.backlinks, file.links]', this="Errands")

    assert found["value"] == [True, [], ["map.png"]]


@pytest.mark.parametrize(
    "text",
    [
        "formulas: {a: 'link(\"Biopsy\")'}\nviews: [{order: [formula.a]}]",
        'formulas: {a: "link(\\"Biopsy\\")"}\nviews: [{order: [formula.a]}]',
        "formulas: {a: 'link(''Biopsy'')'}\nviews: [{order: [formula.a]}]",
        "formulas: {a: '\"Locked/Divorce.md\"'}\nviews: [{order: [formula.a]}]",
        'views: [{name: "Before [[Biopsy]]"}]',
        'filters: file.hasLink("Biopsy") && shout()',
    ],
)
def test_a_base_does_not_give_away_a_note_that_it_names(clinic, text):
    clinic.write("Names.base", text)

    own = json.dumps(loom_json("base", "Names", status=None))
    shown = json.dumps([tool("base", status=None, file="Names"), tool("read", status=None, path="Names.base")])

    assert ("Biopsy" in own or "Divorce" in own) and "[private]" in shown
    assert "Biopsy" not in shown and "Divorce" not in shown
    with Gate(clinic.vault(), Caller.remote_owner()) as notes:
        assert notes.lets_out("All.base") and not notes.lets_out("Names.base")


def test_two_withheld_links_are_not_taken_for_the_same(clinic):
    clinic.write("Up.base", 'filters: up == "[[Divorce]]" || up == link("Divorce")')

    result = tool("base", file="Up")

    assert result["total"] == 0 and "withheld" in result["problems"][0]


def test_the_notes_behind_the_rows_count_as_read(shelf):
    shelf.write(
        "Hub.base", "filters: pages > 200\nformulas: {a: 'author.asFile().size'}\nviews: [{order: [formula.a]}]"
    )

    def read_by(name, **options):
        caller = Caller.model()
        base(Request(shelf.vault(), caller), name, **options)
        return caller.read

    assert read_by("Hub", offset=1) == {"Hub.base", "Books/Part 10.md", "People/Ann Lee.md"}
    assert read_by("Books", limit=1) >= {f"Books/{name}.md" for name in ("Émile", "Part 2", "Part 10", "Zoo")}
