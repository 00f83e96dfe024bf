import pytest

from tests.support.command_line import loom, loom_json

USUAL = "---\ndue-date: 1\ntags: [deep-work, work/plans, book]\n---\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("#Deep_Work #Work/new #deepwork's", "#deep-work #work/new #deep-work's"),
        ("---\r\nDue Date: 01234 # soon\r\nz: no\r\n---\r\n", "---\r\ndue-date: 01234 # soon\r\nz: no\r\n---\r\n"),
        ('\ufeff---\ntags:\n  - "#Book" # why\n  - x\n---\n', '\ufeff---\ntags:\n  - "#book" # why\n  - x\n---\n'),
        ("---\ntags: [book, Book, x]\n---\n", "---\ntags: [book, x]\n---\n"),
        ("---\ntags:\n- book\n- Book\nb: 1\n---\n", "---\ntags:\n- book\nb: 1\n---\n"),
        (
            "---\ntag: Book, no # c\nalias: A b, 1984\n---\n",
            '---\ntags: [book, "no"] # c\naliases: [A b, "1984"]\n---\n',
        ),
        ("---\ntags:\n  - a\ntag: b\n---\nText", '---\ntags:\n  - a\n  - "b"\n---\nText'),
        ("`#Book` [[A #Book]] <a b='x #Book'> $a #Book$ x#Book %% #Book %%\n\n    #Book\n", None),
        ("#books #v1-2 #v12 #FFF #fff #fff\n", None),
        ("---\ndue-date: 1\ndue_date: 2\ntitle: Book\n---\n", None),
        ("---\ntag: a: b\n---\n", None),
        ("---\nwritten_by: loom\n---\n", None),
    ],
)
def test_only_the_spelling_changes(box, before, after):
    for path in ("A.md", "B.md"):
        box.write(path, USUAL.replace("due", "written-by: x\ndue"))
    box.write("Note.md", before)
    snapshot = box.snapshot()

    proposal = loom_json("normalize")["proposal"]

    assert (bool(proposal), box.snapshot(bookkeeping=False)) == (bool(after), snapshot)
    if after:
        loom("approve", proposal)
        assert box.snapshot(bookkeeping=False) == snapshot | {"Note.md": after.encode()}
        assert loom_json("normalize")["proposal"] is None
        loom("undo")
        assert box.snapshot(bookkeeping=False) == snapshot


def test_a_spelling_that_a_query_needs_stays_and_plurals_are_opt_in(box):
    for path in ("A.md", "B.md"):
        box.write(path, USUAL)
    box.write("C.md", "---\ndue_date: 2\n---\n#deep_work #books\n```dataview\nlist from #deep_work\n```\n")
    box.write("View.base", "filters: due_date > 1\n")

    result = loom_json("normalize", "--plurals")

    assert (result["tags"], result["left"]) == ({"books": "book"}, ["#deep_work", "due_date"])


def test_a_large_job_is_proposed_in_parts(box, monkeypatch):
    monkeypatch.setattr("loom.features.garden.normalize.MOST_BYTES", 10)
    for name in "abc":
        box.write(f"{name}.md", "#book #Book")

    result = loom_json("normalize")

    assert (result["paths"], result["more"]) == (["a.md"], 2)


def test_one_proposal_waits_at_a_time_and_only_the_owner_asks_twice(box):
    box.write("A.md", "#book #Book")
    first = loom_json("normalize")["proposal"]
    assert loom_json("normalize")["proposal"] == first
    loom("dismiss", first)

    assert loom_json("tool", "normalize")["state"] == "dismissed"
    assert loom_json("normalize")["proposal"] not in (None, first)
