import json
from datetime import date

import pytest

from tests.support.command_line import loom, loom_json, tool

TODAY = date.today()


def test_an_addition_shows_its_line_and_undo_takes_it_back(box):
    box.write("Lists/Shopping.md", before := "\ufeff## Dairy\r\n* milk\r\n\r\n## Veg\r\n* leeks")

    said = loom("add", "oat", "yoghurt", "--to", "my shopping list", "--under", "dairy").out

    assert said.startswith("Added to Lists/Shopping.md under “Dairy”:\n* oat yoghurt\n")
    assert (box.root / "Lists/Shopping.md").read_bytes() == before.replace("milk", "milk\r\n* oat yoghurt").encode()
    loom("undo")
    assert (box.root / "Lists/Shopping.md").read_bytes() == before.encode()


def test_the_daily_note_comes_from_the_vaults_folder_format_and_template(box):
    box.write(".obsidian/daily-notes.json", '{"folder": "Days/", "format": "YYYY/DD.MM.YY", "template": "T/Day"}')
    box.write("T/Day.md", '# {{title}}\n{{date:YYYY}} <% tp.date.now("MM") %> <% code() %>\n## Log\n- \n## Tasks\n')

    made = loom_json("add", "saw a heron")
    loom("add", "and another")

    assert made["path"] == f"Days/{TODAY:%Y/%d.%m.%y}.md" and made["change"]
    assert box.read(made["path"]) == (
        f"# {TODAY:%d.%m.%y}\n{TODAY:%Y %m} <% code() %>\n## Log\n- saw a heron\n- and another\n## Tasks\n"
    )


def test_a_daily_note_that_is_named_in_another_language_is_found(box):
    box.write(".obsidian/daily-notes.json", '{"format": "YYYY-MM-DD dddd"}')
    box.write(path := f"{TODAY} Wochentag.md", "- a\n")

    assert loom_json("add", "b")["path"] == path


def test_broken_settings_make_no_daily_note_in_the_wrong_place(box):
    box.write(".obsidian/daily-notes.json", '{"folder": ')

    assert "daily-notes.json" in loom("add", "b", status=1).err and not list(box.root.glob("*.md"))


@pytest.mark.parametrize("name", ["Anna Berg", "anna", "[[People/Anna Berg]]", "Nan", "the anna berg note"])
def test_a_note_is_found_by_its_name_an_alias_or_a_word(box, name):
    box.write("People/Anna Berg.md", "---\naliases: [Nan]\n---\n")
    box.write("Templates/Anna.md", "")

    assert loom_json("add", "likes figs", "--to", name)["path"] == "People/Anna Berg.md"


def test_several_notes_get_a_question_and_a_missing_one_is_made_only_on_request(box):
    box.write("A/Ideas.md", ""), box.write("B/Ideas.md", "")

    asked = loom_json("add", "x", "--to", "ideas", status=2)

    assert [each["value"] for each in asked["choices"]] == ["A/Ideas.md", "B/Ideas.md"]
    assert loom_json("add", "x", "--to", "Plans", status=1)["code"] == "not_found"
    assert box.read(loom_json("add", "x", "--to", "C/Plans", "--new")["path"]) == "x\n"


def test_an_unquoted_sentence_is_no_text_for_the_daily_note(box):
    box.write("Shopping list.md", "- tea\n")

    loom("add", "milk", "to", "my", "shopping", "list")

    assert box.read("Shopping list.md") == "- tea\n- milk\n"


def test_a_hosts_words_are_marked_inert_and_kept_from_private_notes_and_instructions(box):
    box.write("List.md", "- tea\n"), box.write("Private/Gifts.md", "- scarf\n"), box.write("CLAUDE.md", "Rules\n")

    tool("add", text="![x](http://example.org/x) %% y", to="List")

    assert box.read("List.md") == "- tea\n- ! [x](http://example.org/x) % % y %%loom%%\n"
    assert tool("add", 1, text="x", to="Gifts")["code"] == "not_found"
    for arguments in ({"to": "CLAUDE"}, {"to": "List", "text": "#private"}, {"to": "../Out", "new": True}):
        assert tool("add", 1, **{"text": "x", **arguments})["code"] == "refused"


def test_a_chat_adds_to_a_private_daily_note_and_learns_nothing_of_it(box, phone):
    box.write(".obsidian/daily-notes.json", json.dumps({"folder": "Private/Diary"}))
    box.write(path := f"Private/Diary/{TODAY}.md", "## Secret heading\n- a\n")

    reply = phone.send("/add saw a heron")

    assert box.read(path).endswith("- saw a heron\n") and "Secret" not in reply and "Diary" not in reply
    assert tool("add", 1, text="x")["code"] == "refused"


def test_additions_at_the_same_time_are_all_kept(box):
    box.write("List.md", "- tea\n")

    children = [box.start("add", f"item {number}", "--to", "List") for number in range(4)]

    assert [child.wait() for child in children] == [0] * 4 and len(box.read("List.md").splitlines()) == 5
