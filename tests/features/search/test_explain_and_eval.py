import json

import pytest

from tests.support.command_line import loom, loom_json


@pytest.fixture
def notes(box):
    return lambda texts: [box.write(f"{name}.md", text) for name, text in texts.items()]


def test_the_reasons_add_up_to_the_score(notes):
    notes({"Boiler": "Serviced by [[Odile]].", "Odile": "Her phone is 555 0100.", "Roof": "Slates."})
    hits = loom_json("search", "boiler serviced phone")["hits"]
    told = loom_json("search", "boiler serviced phone", "--explain", "Odile")

    assert (told["rank"], told["has"], told["lacks"]) == (2, ["phone"], ["boiler", "serviced"])
    assert sum(reason["points"] for reason in told["reasons"]) == pytest.approx(hits[1]["score"], abs=0.01)
    assert "Boiler.md links to it" in loom("search", "boiler serviced phone", "--explain", "Odile").out
    assert "no hit" in loom("search", "boiler", "--explain", "Roof").out
    assert "filters" in loom("search", "slates tag:x", "--explain", "Roof").out


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("Old/A.md", "Excluded files"),
        (".trash/A.md", "hidden"),
        ("builder-inbox/todo/A.md", "bookkeeping"),
        ("A.sync-conflict-20250101-120000.md", "sync-conflict"),
        ("A.pdf", "only Markdown"),
    ],
)
def test_it_says_why_a_file_is_not_indexed(box, path, why):
    box.write(".obsidian/app.json", '{"userIgnoreFilters": ["Old/"]}')
    box.write(path, "walrus")
    told = loom_json("search", "--explain", path)
    assert not told["indexed"] and why in told["reason"]


def questions(tmp_path, *rows, encoding="utf-8"):
    lines = (row if isinstance(row, str) else json.dumps(row, ensure_ascii=False) for row in rows)
    (tmp_path / "q.jsonl").write_text("\r\n".join(lines), encoding=encoding)
    return tmp_path / "q.jsonl"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_eval_gives_the_scores_that_the_formula_does(notes, tmp_path, encoding):
    notes({"Café": "café café", "B": "A café is in the long street.", "C": "other", "Part/Café": "", "Part/D": "x"})
    file = questions(
        tmp_path,
        {"question": "street", "relevant": ["B.md", "[[C]]"]},
        "",
        {"question": "café", "relevant": ["Part/Café.md"], "vault": "Part"},
        {"question": "never", "relevant": ["C.md"], "unanswerable": True},
        encoding=encoding,
    )
    result = loom_json("eval", file)
    assert (result["questions"], result["recall@5"], result["recall@10"]) == (2, 0.75, 0.75)
    assert result["ndcg@10"] == pytest.approx((1 / (1 + 0.63093) + 1) / 2, abs=1e-4)
    assert result["misses"] == [{"question": "street", "missed": ["C.md"]}]


@pytest.mark.parametrize("row", ["{", "[]", {"question": "x"}, {"question": "x", "relevant": ["Nowhere.md"]}])
def test_eval_names_the_line_that_is_wrong(notes, tmp_path, row):
    notes({"A": "x"})
    assert "Line 2" in loom("eval", questions(tmp_path, {"question": "x", "relevant": "A"}, row), status=2).err
