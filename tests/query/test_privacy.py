"""The tables of a caller that is not the terminal hold what the gate shows, and nothing else."""

import random

import pytest

from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.query.tables import COLUMNS
from tests.support.command_line import loom_json, tool

MARK = "---\nloom: private\n---\n"


def everything():
    return repr([tool("query", sql=f"SELECT * FROM {table}") for table in COLUMNS] + [tool("query")])


@pytest.mark.parametrize("how", ["mark", "folder", "setting"])
def test_a_note_leaves_the_tables_as_it_turns_private(box, monkeypatch, how):
    text = "- [ ] Biopsy $900 #oncology [[Dr Rao]] [stage:: two]\n"
    file = box.write("Health/Clinic.md", text)
    box.write("Errands.md", "---\nsee: '[[Clinic]]'\n---\nMilk $2.\nGo to [[Clinic|the biopsy]] at nine.\nEggs $3.")
    assert "Biopsy" in everything()

    if how == "mark":
        file.write_text(MARK + text)
    elif how == "folder":
        file.parent.rename(box.root / "Private")
    else:
        monkeypatch.setenv("LOOM_PRIVATE", "Health")

    shown = everything().lower()
    assert [word for word in ("biopsy", "900", "oncology", "rao", "stage", "clinic") if word in shown] == []
    assert tool("query", sql="SELECT line, text FROM sentences")["rows"] == [
        *([4, "Milk $2."], [5, "Go to [private] at nine."], [6, "Eggs $3."])
    ]
    assert tool("query", sql="SELECT resolve('Clinic', ''), resolve('Errands', '')")["rows"] == [[None, "Errands.md"]]
    assert loom_json("query", "SELECT sum(number) FROM amounts")["rows"] == [[905]]


def test_a_secret_cannot_be_read_in_pieces(box, monkeypatch):
    box.write("Keys.md", "The token is hunter2hunter2.")
    assert "hunter" in everything()
    monkeypatch.setenv("LOOM_TELEGRAM_TOKEN", "hunter2hunter2")

    assert tool("query", sql="SELECT substr(text, 14, 6) FROM sentences")["rows"] == [["[secre"]]


def test_a_missing_private_folder_closes_the_tables(box, monkeypatch):
    box.write("A.md", "Tea.")
    monkeypatch.setenv("LOOM_PRIVATE", "Journal")

    assert tool("query", status=1, sql="SELECT * FROM notes")["code"] == "private_folder_missing"


@pytest.mark.parametrize("seed", range(12))
def test_screening_withholds_just_what_the_gate_would_note_by_note(box, monkeypatch, seed):
    chance = random.Random(seed)
    names = [f"Note{letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]

    def mention():
        name = chance.choice(names)
        forms = "[[N]] [[Sub/N|x]] [x](N.md) `[[N]]` [[Private/N2]] [[../Journal/N]] [[alias-N]] ![[N.png]] [[N-copy]]"
        return chance.choice([*forms.split(), f'<a href="{name}.md">', "nothing"]).replace("N", name, 1)

    def text_of(name):
        properties = ["", "", "", "", "loom: private", "written-by: loom", f"said-in: '[[{chance.choice(names)}]]'"]
        quote = f"> [!loom] Added\n> - “words of it” — [[{chance.choice(names)}]]\n" if chance.random() < 0.2 else ""
        front = f"---\naliases: [alias-{name}]\n{chance.choice(properties)}\n---\n"
        return f"{front}All about {name} here {mention()}\n\n{quote}"

    box.write("Journal/Keep.md", "")
    monkeypatch.setenv("LOOM_PRIVATE", "Journal")
    notes = [
        box.write(f"{chance.choice(['', '', '', 'Sub/', 'Private/', 'Journal/'])}{name}.md", text_of(name))
        for name in names
    ]
    for name in names:
        box.write(f"{name}.png", name)
    for file in chance.sample(notes, 4):
        box.write(f"{file.stem}-copy.md", file.read_text().replace("loom: private", ""))

    for step in ("trash", "delete", "rename", "nothing"):
        with Index(box.vault()) as index:
            gate, read = Gate(index), {path: index.read(path) for path in index.notes()}
            hidden = {path for path, note in read.items() if not gate.shows_note(note)}
            spans = {path: gate.withheld_spans(note.text, path) for path, note in read.items() if path not in hidden}
            found_hidden, found_spans = Gate(index).withheld_in_all()
        assert found_hidden & read.keys() == hidden != set()
        assert found_spans == {path: found for path, found in spans.items() if found}
        for file in (notes.pop(chance.randrange(len(notes))) for _ in range(2)):
            (box.root / ".trash").mkdir(exist_ok=True)
            file.rename(box.root / {"trash": f".trash/{file.name}", "rename": f"New {file.name}"}.get(step, ".gone"))
