import pytest

from loom.vault.links import find_links, link_to, resolve, wikilink
from loom.vault.names import name_key
from loom.vault.note import Note, targets_in

FILES = [
    *("Ideas.md", "Work/Ideas.md", "Work/Budget.md", "Home/Budget.md", "Old/Home/Budget.md", "Old/Home/Rent.md"),
    *(
        "v1.2 plan.md",
        "img/pic.png",
        "Cafe\u0301.md",
        "case.md",
        "Case.md",
        "LICENSE",
        "Work/Makefile",
        "a/Makefile.md",
    ),
    *("C# notes.md", "Work/50% (draft).md", "[2020] Paper.md"),
]


def candidates(key):
    return [path for path in FILES if name_key(path) == key]


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("[[A]] [[B.md|b]] ![[C#^id]] [[D#x#y]] [[#here]] [[ E ]] [[A]]", ["A", "B.md", "C", "D", "E"]),
        ("| [[A\\|a]] | ![[p.png\\|200]] |", ["A", "p.png"]),
        ("[[A%20B]] [a](C%20D.md#x) [a](<E F.md>) [a](G(1).md 'title')", ["A%20B", "C D.md", "E F.md", "G(1).md"]),
        ("[a](A\\(1.md)", ["A(1.md"]),
        ("[a](https://x.org/A.md) [a](mailto:a@b) [a](//x.org) [a](#top) [a]()", []),
        ("[![badge](p.png)](https://x.org) [![b](q.png)](A.md)", ["p.png", "q.png", "A.md"]),
        ("[wrapped\nlabel](A.md) [no\n\nlink](B.md)", ["A.md"]),
        ("\\[[A]] `[[B]]` ``a ` [[C]]`` %% [[D]]\n[[E]] %% [[F]]", ["F"]),
        ("`%%` [[A]] `%%`", ["A"]),
        ("````\n```\n[[A]]\n```\n````\n[[B]]\n~~~\n[[C]]\n~~~\n[[D]]", ["B", "D"]),
        ("- ```\n  [[A]]\n  ```\n1) ```\n   [[B]]\n   ```\n[[C]]", ["C"]),
        ("> ```\n> [[A]]\n> ```\n> [[B]]", ["B"]),
        ("> ```\n> [[A]]\n\n[[B]]", ["B"]),
        ("```\n> ```\n[[A]]\n```\n[[B]]", ["B"]),
        ("```x``` [[A]]\n[[B]]", ["A", "B"]),
        ('---\nup: "[[A]]"\nsee:\n  - "[b](B.md)"\nbare: [[C]]\n---\n', ["A", "B.md"]),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_counts_as_a_link(text, targets, line_end):
    assert targets_in(Note.from_text("N.md", text.replace("\n", line_end))) == targets


@pytest.mark.parametrize(
    ("target", "source", "path"),
    [
        ("ideas", "Work/N.md", "Ideas.md"),
        ("./Ideas", "Work/N.md", "Work/Ideas.md"),
        ("Budget", "Work/N.md", "Work/Budget.md"),
        ("Budget.md", "N.md", "Home/Budget.md"),
        ("Home/Budget", "Old/N.md", "Home/Budget.md"),
        ("Home/Rent", "N.md", "Old/Home/Rent.md"),
        ("ome/Rent", "N.md", None),
        ("../Home/Budget", "Work/N.md", "Home/Budget.md"),
        ("./Rent", "Work/N.md", None),
        ("../Ideas", "N.md", None),
        ("/Work/Ideas", "Home/N.md", "Work/Ideas.md"),
        ("/Rent", "N.md", None),
        ("v1.2 plan", "N.md", "v1.2 plan.md"),
        ("pic.PNG", "N.md", "img/pic.png"),
        ("pic", "N.md", None),
        ("CAFÉ", "N.md", "Cafe\u0301.md"),
        ("case", "N.md", "case.md"),
        ("Case", "N.md", "Case.md"),
        ("LICENSE", "N.md", None),
        ("Makefile", "Work/N.md", "a/Makefile.md"),
    ],
)
def test_where_a_link_leads(target, source, path):
    assert resolve(target, source, candidates) == path


@pytest.mark.parametrize("as_markdown", [False, True])
@pytest.mark.parametrize("style", ["shortest", "relative", "absolute"])
def test_every_link_that_loom_writes_leads_back(style, as_markdown):
    for path in (path for path in FILES if "." in path):
        for source in ("N.md", "Work/N.md", "Old/Home/N.md"):
            (link,) = find_links(link_to(path, source, candidates, style=style, as_markdown=as_markdown))
            assert resolve(link.target, source, candidates) == path


def test_a_link_to_a_note_not_yet_written_avoids_its_namesake():
    assert link_to("New/Rent.md", "N.md", candidates, style="shortest", as_markdown=False) == "[[New/Rent|Rent]]"


@pytest.mark.parametrize("label", ["a]] [[Other", "two\nlines", "50%% `off", "ends in \\"])
@pytest.mark.parametrize("path", ["Work/Ideas.md", "C# notes.md"])
def test_a_label_stays_inside_its_link(path, label):
    (target,) = targets_in(Note.from_text("N.md", f"{wikilink(path, label)} `%%`"))

    assert resolve(target, "N.md", candidates) == path
