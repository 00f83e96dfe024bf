import json

import pytest

from loom.convert import bibliography
from loom.convert.bibliography import is_csl, read_bibliography, references_in
from loom.convert.formats import Extracted, Facts

ZOTERO = r"""
@string{nat = "Nature"}
@article{muller_tidal_2020,
	title = {Tidal power at {Saint}-{Malo}},
	doi = {10.1000/tide\_1},
	abstract = {Yields rose.},
	journal = nat # " Energy",
	author = {M{\"u}ller, J{\"o}rg and van der Berg, Anna and {Rivers and Seas Trust}},
	month = jan,
	year = {2020},
	annote = {First note},
	annote = {Second note},
	file = {Full Text:files/12/Müller - 2020.pdf:application/pdf;Snapshot:C\:\\Users\\ann\\x.html:text/html},
}
"""
CSL = {
    "id": "http://zotero.org/users/1/items/AB12",
    "type": "article-journal",
    "title": "Tidal power at <i>Saint-Malo</i>",
    "DOI": "https://doi.org/10.1000/tide_1",
    "note": "Citation Key: muller_tidal_2020",
    "author": [
        {"family": "Müller", "given": "Jörg"},
        {"family": "Berg", "given": "Anna", "non-dropping-particle": "van der"},
        {"literal": "Rivers and Seas Trust"},
    ],
    "issued": {"date-parts": [["2020", 1]]},
}
AUTHORS = ["Jörg Müller", "Anna van der Berg", "Rivers and Seas Trust"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [ZOTERO, ZOTERO.replace("\n", "\r\n"), json.dumps([CSL], ensure_ascii=False)])
def test_each_export_gives_the_same_entry(text, encoding):
    ((entry,), odd) = references_in(text.encode(encoding))

    assert entry.facts == Facts("Tidal power at Saint-Malo", AUTHORS, "2020-01", "", "10.1000/tide_1")
    assert (entry.citekey, odd) == ("muller_tidal_2020", [])
    assert is_csl(text.encode(encoding)[:1024]) == text.startswith("[")


def test_the_note_has_all_of_an_entry_but_the_folders_of_its_files():
    text = read_bibliography(ZOTERO.encode()).text

    assert all(part in text for part in ("Nature Energy", "First note", "Second note", "Abstract: Yields rose."))
    assert "Users" not in text and references_in(ZOTERO.encode()).references[0].files == ["Müller - 2020.pdf"]


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"10\textsuperscript{5} and 50 {\textmu}g", "10<sup>5</sup> and 50 µg"),
        (r"p {\textless} 0.05 in 30% \& 40\% of R&D", "p < 0.05 in 30% & 40% of R&D"),
        (r"$10^{-5}$ of \mkbibemph{E. coli} in \texttt{R}", "$10^{-5}$ of E. coli in R"),
        (r"It cost $5 {\'e}", "It cost $5 é"),
        (r"5 \unknownunit at \url{http://a.example/~b}", r"5 \unknownunit at http://a.example/~b"),
    ],
)
def test_latex_reads_as_it_would_print(latex, text):
    assert references_in(f"@misc{{a, abstract = {{{latex}}}}}".encode()).references[0].abstract == text


@pytest.mark.parametrize("odd", ["@book{odd, title = {Open, year = 1", "@book{odd, title = {A}\n year = {1}}"])
def test_an_odd_entry_costs_only_itself(odd):
    read = read_bibliography(f"@book{{a, title={{Before}}}}\n{odd}\n@book{{b, title={{After}}}}".encode())

    assert "## Before" in read.text and "## After" in read.text and "odd at line 2" in read.problem


def test_an_odd_csl_entry_costs_only_itself():
    read = read_bibliography(json.dumps([{"id": "odd", "issued": {"date-parts": 7}}, CSL, None]).encode())

    assert "## Tidal power" in read.text and "entry 1 (odd), entry 3" in read.problem


def test_other_json_is_read_as_text():
    text = '[{"id": 1, "abstract": "Not a paper", "price": 5}]'

    assert read_bibliography(text.encode()) == Extracted(text)


def test_abstracts_give_way_before_any_entry_does(monkeypatch):
    monkeypatch.setattr(bibliography, "MOST_CHARACTERS", 1000)
    entries = (f"@book{{k{number}, title={{T{number}}}, abstract={{{'word ' * 40}}}}}" for number in range(20))

    read = read_bibliography("\n".join(entries).encode())

    assert read.text.count("Citekey") == 20 and read.text.count("Abstract") == 2 and "18 entries" in read.problem
