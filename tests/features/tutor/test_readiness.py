import pytest

from loom.features.tutor import learner
from loom.features.tutor.syllabus import items_in
from tests.support import samples
from tests.support.command_line import loom, loom_json
from tests.support.lessons import MITOSIS, ON_OSMOSIS, fill, refusal, standings, use
from tests.support.model import HttpError, call

SYLLABUS = "# Cells\n- Describe osmosis\n- Mitosis\n- The Krebs cycle\n"
RESULT = "study/readiness/Syllabus.md"


@pytest.fixture(autouse=True)
def biology(box, monkeypatch):
    fill(box, monkeypatch)
    box.write("Syllabus.md", SYLLABUS)


def statuses(report):
    return [item["status"] for item in report["items"]]


def know(box, topic):
    learner.record(box.vault(), "Biology", [learner.Topic(topic, "known", 0, "2026-01-01")])


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("Intro.\n\n- Cells\n\t- [x] [[Osmosis|Water]]\n\t- **Mitosis**\n- Genes", ["Water", "Mitosis", "Genes"]),
        ("1. Cells\n1.1 Osmosis\n1.2 Mitosis\n2. Genes", ["Osmosis", "Mitosis", "Genes"]),
        (
            "Answer all.\nQ1. Why do cells\nswell? [4 marks]\nPage 1 of 2\nQ2 Define a gene.",
            ["Why do cells swell?", "Define a gene."],
        ),
        (
            "1. (a) Define it. (2 marks)\n(b) Then:\n(i) Draw it\n(ii) Name it\n2) Genes",
            ["Define it.", "Draw it", "Name it", "Genes"],
        ),
        ("## Question 1\n\nWhy swell?\n\n## Question 2\nWhy divide?", ["Why swell?", "Why divide?"]),
        ("| Week | Topic | Reading |\n|--|--|--|\n| 1 | Genes | A very long book |", ["Genes"]),
        ("Osmosis\nMitosis\nosmosis\n", ["Osmosis", "Mitosis"]),
        ("```md\n- Osmosis\n```\n", ["Osmosis"]),
        ("| Week | Topic |\n|--|--|\n", []),
        ("# Osmosis\n# Mitosis\n", ["Osmosis", "Mitosis"]),
        ("#\xa0Cells\n-\xa0Osmosis\n*\u202fMitosis\n\u200b-&nbsp;Meiosis\n", ["Osmosis", "Mitosis", "Meiosis"]),
        ("1.\xa0Cells\n\xa0\xa0○\u2003Osmosis\n\xa0\xa0○\u2003Mi\xadtosis\n", ["Osmosis", "Mitosis"]),
    ],
)
def test_items_are_found_in_every_layout(text, items):
    assert [item.text for item in items_in(text)] == items


def test_with_no_model_each_item_is_marked_and_the_limits_are_told(box):
    know(box, "Mitosis")
    report = loom_json("readiness", "Syllabus")
    assert statuses(report) == ["not_recalled", "known", "missing"] and "shared words" in report["notice"]
    assert MITOSIS in box.read(RESULT) and "shared words" in box.read(RESULT)
    assert standings(box, "Syllabus") == {"Describe osmosis": ("untried", 0)}
    assert "Biology/Osmosis.md" in use("tutor", subject="Syllabus")["notes"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Copy.md", SYLLABUS),
        ("Made.md", "---\nwritten-by: loom\n---\nThe Krebs cycle oxidises acetyl groups inside mitochondria."),
        ("Added.md", "> [!loom] Added\n> The Krebs cycle oxidises acetyl groups inside mitochondria."),
        ("private/Mine.md", "The Krebs cycle oxidises acetyl groups inside mitochondria."),
        ("Krebs cycle.md", "# The Krebs cycle\n"),
        ("Index.md", "- [[Krebs cycle]]\n- [[Enzymes]]\n- [[Lipids]]\n- [[Sugars]]\n- [[Proteins]]\n"),
        ("Todo.md", "- [ ] Read about the Krebs cycle before Monday morning lecture starts\n"),
    ],
)
def test_what_does_not_cover_an_item(box, path, text):
    box.write(path, text)
    assert statuses(loom_json("readiness", "Syllabus"))[2] == "missing"


def test_gaps_are_filed_once_and_capped_and_the_owners_lines_stay(box, monkeypatch):
    monkeypatch.setenv("LOOM_READINESS_GAPS", "2")
    box.write("Syllabus.md", "- Quasars\n- Pulsars\n- Nebulae\n")
    assert len(loom_json("readiness", "Syllabus")["gaps"]) == 2
    box.write(RESULT, box.read(RESULT).replace("- Pulsars\n", "- Pulsars\nAsk Dr Rao.\n"))
    assert loom_json("readiness", "Syllabus")["gaps"] == []
    done = box.notes_in("builder-inbox")[0]
    box.write(done.replace("/todo/", "/done/2026-01/"), box.read(done))
    (box.root / done).unlink()
    assert len(loom_json("readiness", "Syllabus")["gaps"]) == 1
    assert len(box.notes_in("builder-inbox")) == 3 and "Ask Dr Rao." in box.read(RESULT)


def test_weak_items_go_to_anki_once(box, monkeypatch):
    monkeypatch.setenv("LOOM_ANKI", "1")  # the cards are only queued, so Anki is asked nothing
    box.write("Syllabus.md", f"{SYLLABUS}- {'Describe and explain osmosis. ' * 10}\n")
    for _ in range(2):
        assert loom_json("readiness", "Syllabus")["card_topics"][:2] == ["Describe osmosis", "Mitosis"]
    assert ["Loom::Syllabus" in box.read(task) for task in box.notes_in("ops/queues/tasks")] == [True] * 3


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("paper.pdf", samples.pdf("1. Describe osmosis. [3 marks]", "2. Outline the Krebs cycle.")),
        ("plan.csv", b"Week;Topic\r\n1;Osmosis\r\n2;Krebs cycle\r\n"),
        ("list.docx", samples.docx("1. Osmosis</w:t></w:r></w:p><w:p><w:r><w:t>2. Krebs cycle")),
    ],
    ids=["pdf", "csv", "docx"],
)
def test_a_file_is_read(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert statuses(loom_json("readiness", tmp_path / name)) == ["not_recalled", "missing"]
    assert "no note" in refusal("readiness", syllabus=str(tmp_path / name))


def test_bad_syllabuses_are_refused(box):
    box.write("Empty.md", "\n")
    box.write("Huge.md", "".join(f"- topic{number}\n" for number in range(301)))
    box.write("private/Mine.md", SYLLABUS)
    assert "no items" in loom("readiness", "Empty", status=2).err
    assert "300 items" in loom("readiness", "Huge", status=2).err
    assert "private" in loom("readiness", "Mine", status=1).err
    assert "no note" in refusal("readiness", syllabus="Mine")
    assert box.notes_in("study") == []


def test_a_model_sees_through_other_words_and_is_checked(box, model):
    box.write("Syllabus.md", "- Why raisins swell\n- Mitosis in plants\n")
    know(box, "Osmosis")
    good = [{"number": 1, "citation": ON_OSMOSIS, "recalled_as": ["Osmosis"]}, {"number": 2}]
    own = {"number": 2, "citation": {"path": "Syllabus.md", "quote": "Mitosis in plants"}}
    bad = [good[0] | {"recalled_as": ["Raisins"]}, own]
    model.script(*(call("submit_readiness", syllabus="", findings=each) for each in (bad, good[:1], good)))
    report = loom_json("readiness", "Syllabus")
    assert statuses(report) == ["known", "missing"] and report["notice"] is None
    first, second = model.requests[-1].results
    assert "known_topics" in first and "own wording" in first and "every item" in second


def test_when_the_model_fails_words_decide(model):
    model.respond = lambda request: HttpError(401, "authentication_error")
    assert {item["judged_by"] for item in loom_json("readiness", "Syllabus")["items"]} == {"words"}


def test_a_host_corrects_the_first_guess(box):
    assert statuses(use("readiness", syllabus="Syllabus"))[1] == "not_recalled"
    assert statuses(use("submit_readiness", syllabus="Syllabus", findings=[{"number": 2}]))[1] == "missing"


def test_syllabuses_of_one_name_are_kept_apart_and_found_again(box):
    box.write("Uni/Term 1/Plant life/Plan.md", SYLLABUS)
    assert loom_json("readiness", "Plan")["path"] == loom_json("readiness", "Plan")["path"]
    box.write("Physics/Plan.md", "- Osmosis\n")
    assert "Say which" in loom("readiness", "Plan", status=2).err
    assert loom_json("readiness", "Physics/Plan")["subject"] == "Physics - Plan"
    assert use("tutor", subject="Physics - Plan")["weak_spots"] == ["Osmosis"]


def test_files_of_one_name_each_keep_their_own_result_and_learner_note(box, tmp_path):
    for course, item in (("a", "Osmosis"), ("b", "Mitosis")):
        (tmp_path / course).mkdir()
        (tmp_path / course / "Syllabus.txt").write_text(f"- {item}\n")
    asked = ["Syllabus", tmp_path / "a/Syllabus.txt", tmp_path / "b/Syllabus.txt"]
    assert [loom_json("readiness", each)["subject"] for each in asked * 2] == [
        "Syllabus",
        "Syllabus 2",
        "Syllabus 3",
    ] * 2
    assert "Krebs" in box.read(RESULT) and "b/Syllabus.txt" in box.read("study/readiness/Syllabus 3.md")
    assert use("tutor", subject="Syllabus 3")["weak_spots"] == ["Mitosis"]


def test_math_in_a_quote_stays_math_and_prices_do_not_become_it(box):
    box.write("Krebs.md", r"The Krebs cycle yields $2 \times x_1$ units at $5 or $10 for *each* turn.")
    loom("readiness", "Syllabus")
    assert r"yields $2 \times x_1$ units at \$5 or \$10 for \*each\* turn" in box.read(RESULT)
