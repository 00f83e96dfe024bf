import io
from base64 import b64decode

import pytest
from PIL import Image

from tests.doors.web.conftest import TOKEN
from tests.support import samples

ROUTES = ("note", "file", "pdf-page")
BOILER = """---
Up: "[[Loft]]"
also: [[Diary]]
code: 01234
when: {{date}}
parts: {pump: [a, b]}
rating: 4
loom-wrote: [rating]
aliases: [Heater]
---
See [[Loft#Roof|it]], [[Nowhere]] and [the plan](../Plan%20B.pdf). %% two
lines %% `%%code%%`
> [!loom] Summary
> It rests on
> [[Diary]].

A line of Loom's. %%loom%%
The last line.
"""


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_a_note_comes_with_its_links_and_looms_lines_and_keeps_its_line_numbers(api, box, saved):
    box.write("Home/Boiler.md", saved(BOILER))
    for path in ("Home/Loft.md", "Attic/Loft.md", "private/Diary.md", "Plan B.pdf"):
        box.write(path, "Words.\n")
    note = api.ok("GET", "/api/note", params={"path": "Boiler#Roof"})
    assert "Diary" not in str(note) and "rests on" not in str(note) and "two" not in note["markdown"]
    lines = note["markdown"].split("\n")
    assert (note["body_line"], lines[11], lines[17]) == (11, " `%%code%%`", "The last line.")
    assert note["looms_lines"] == [[7, 7], [8, 8], [13, 15], [17, 17]] and not note["written_by_loom"]
    assert {each["target"]: each["path"] for each in note["links"]} == {
        "Loft": "Home/Loft.md",
        "Nowhere": None,
        "../Plan B.pdf": "Plan B.pdf",
    }
    assert [(each["key"], each["values"]) for each in note["properties"][:5]] == [
        ("Up", ["[[Loft]]"]),
        ("also", ["[private]"]),
        ("code", ["01234"]),
        ("when", ["{{date}}"]),
        ("parts", ["pump: a", "pump: b"]),
    ]
    assert note["obsidian"].endswith("&file=Home%2FBoiler.md")
    box.write("Json.md", saved('---\n{"a": 1, "b": ["x"]}\n---'))
    assert [each["values"] for each in api.ok("GET", "/api/note?path=Json")["properties"]] == [["1"], ["x"]]


def test_a_link_to_a_private_note_is_withheld_however_yaml_spells_it(api, box):
    box.write("private/Ann's café diary.md", "Mine.\n")
    box.write("Ann's café.md", "Open.\n")
    spellings = (
        "'[[Ann''s café{}]]'",
        '"[[Ann\'s\r\n  café{}]]"',
        '"[[Ann\'s caf\\xE9{}]]"',
        '"[[Ann\'s\\\n \\ café{}]]"',
    )
    for spelt in spellings:
        box.write("Hub.md", f"---\nup: {spelt.format(' diary')}\nsee: {spelt.format('')}\n---\n")
        note = api.ok("GET", "/api/note?path=Hub")
        assert "diary" not in str(note) + api.post("/api/tools/read", json={"path": "Hub"}).text, spelt
        assert [each["values"] for each in note["properties"]] == [["[private]"], ["[[Ann's café]]"]]
        assert {"target": "Ann's café", "path": "Ann's café.md"} in note["links"]


def test_a_note_that_is_not_searched_is_shown_or_says_why_not(api, box):
    box.settle_names()
    box.write(".obsidian/app.json", '{"userIgnoreFilters": ["Archive/"]}')
    box.write("Archive/Old.md", "Kept.\n")
    box.write("Map.md", "---\nloom: page\n---\nquokka\n")
    box.write("ops/chats/terminal/2026-01-01.md", "quokka\n")
    (box.root / "Linked").symlink_to(box.write("../Outside/Far.md", "quokka\n").parent)
    assert api.ok("GET", "/api/note?path=Old")["markdown"] == "Kept.\n"
    for path, why in {"Map": "for Obsidian", "ops/chats/terminal/2026-01-01": "records", "Far": "outside"}.items():
        told = api.ok("GET", "/api/note", params={"path": path})
        assert told["kind"] == "unshown" and why in told["why"] and "quokka" not in str(told)


def test_only_a_public_file_in_the_vault_is_served_and_never_as_something_that_runs(api, box):
    box.settle_names()
    box.write("Page.html", "<script>alert(1)</script>")
    served = api.get("/api/file?path=Page.html")
    assert served.text == "<script>alert(1)</script>" and served.headers["Content-Type"] == "application/octet-stream"
    assert (served.headers["Content-Disposition"], served.headers["X-Content-Type-Options"]) == (
        "attachment",
        "nosniff",
    )
    assert api.get("/api/file?path=Page.html", headers=api.plugin).status_code == 403
    assert api.get(f"/api/file?path=Page.html&token={TOKEN}", headers={"Authorization": ""}).status_code == 401

    box.write("private/Diary.md", "![[Scan.pdf]]\n")
    hidden = ["Scan.pdf", "private/Own.pdf", ".obsidian/Key.pdf", ".trash/Old.pdf", "ops/history/Kept.pdf"]
    for path in hidden:
        box.write(path, samples.pdf(path))
    outside = box.write("../Outside/Far.pdf", samples.pdf("Far"))
    (box.root / "Link.pdf").symlink_to(outside)
    (box.root / "Bin").symlink_to(box.root / ".trash")
    leaving = ["../Outside/Far.pdf", str(outside), "Link.pdf", "Bin/Old.pdf", "ops/chats/../../private/Diary.md"]
    for path in (*hidden, *leaving, "Diary", "events.jsonl", "x" * 900, "ops/chats/" + "x" * 900):
        for route in ROUTES:
            assert api.code("GET", f"/api/{route}", params={"path": path}) == (404, "not_found"), (route, path)
    for route in ROUTES:
        private, absent = (api.get(f"/api/{route}?path={name}.pdf").text for name in ("Own", "None"))
        assert private == absent.replace("None", "Own")

    (box.root / "Linked").symlink_to(outside.parent)
    box.write("Index.md", "[[Diary]]\n")
    box.write("All.base", 'filters: file.hasLink("Diary")\n')
    for path in ("Linked/Far.pdf", "Index.md", "All.base"):
        assert api.code("GET", "/api/file", params={"path": path}) == (404, "not_found"), path
    for encoding in ("utf-8", "utf-16", "utf-16-be"):
        box.write("Keys.txt", f"token={TOKEN}".encode(encoding))
        assert api.code("GET", "/api/file?path=Keys.txt") == (403, "refused"), encoding


def test_a_page_of_a_pdf_is_drawn_and_a_bad_one_names_its_cause(api, box):
    box.write("Manual.pdf", samples.pdf("", "The pressure is 1.5 bar."))
    box.write("Locked.pdf", samples.locked_pdf())
    box.write("Torn.pdf", b"%PDF-1.4 and no more")
    pages = [api.ok("GET", f"/api/pdf-page?path=Manual.pdf&page={number}") for number in (1, 2)]
    darkest = [Image.open(io.BytesIO(b64decode(page["png"]))).convert("L").getextrema()[0] for page in pages]
    assert (darkest, pages[1]["pages"]) == ([255, 0], 2)
    for query, cause in {
        "Manual.pdf&page=3": "last page is 2",
        "Locked.pdf": "password",
        "Torn.pdf": "damaged",
    }.items():
        assert cause in api.get(f"/api/pdf-page?path={query}").json()["error"]
