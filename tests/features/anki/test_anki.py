import json
import socket
import unicodedata
from datetime import timedelta

import pytest

from loom.changes.citation import Citation
from loom.features.anki.flashcards import compose_card
from loom.features.anki.note_type import as_html
from loom.features.anki.overview import export
from loom.features.anki.tasks import queue_cards
from tests.support.anki_connect import FakeAnki
from tests.support.chat.phone import Phone, start_fake
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.model import call, refusing, say
from tests.support.platforms.serving import serving

SOURCE, CARDS = "Biology/Cells & more.md", "study/anki/Cells cards.md"
ATP, DAYS = "Mitochondria make ATP by respiration.", "A red blood cell lives for 120 days."
MAKE = {"question": "What do mitochondria make?", "answer": "ATP", "path": SOURCE, "quote": ATP}
LIVE = {"question": "How long does a red blood cell live?", "answer": "120 days", "path": SOURCE, "quote": DAYS}


@pytest.fixture
def closed():
    """An address that is held, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(autouse=True)
def anki(box, tmp_path, monkeypatch, request):
    box.write(SOURCE, f"{ATP}\n\n{DAYS}\n")
    language, rolls_back = getattr(request, "param", ("en", True))
    with serving(FakeAnki(tmp_path / "collection.anki2", language, rolls_back=rolls_back), monkeypatch) as fake:
        yield fake


def add(*cards, topic="Cells", **more):
    return loom_json("tool", "anki_add_cards", json.dumps({"topic": topic, "cards": cards, **more}))


def push():
    return loom_json("anki", "--push")


def edit(box, path, old, new):
    assert old in box.read(path)
    box.write(path, box.read(path).replace(old, new, 1))


def review(anki, note):
    card = note.cards()[0]
    card.start_timer()
    anki.collection.sched.answerCard(card, 4)


def deck_of(anki, note):
    return anki.collection.decks.name(note.cards()[0].did)


@pytest.mark.parametrize("anki", [("en", True), ("de", False)], indirect=True)
def test_cards_reach_anki_in_any_language_with_a_link_and_one_duplicate_costs_no_other(box, anki, request):
    assert ("Einfach" in anki.do_modelNames()) == (request.node.callspec.params["anki"][0] == "de")
    add(MAKE, deck="Bio 101::Zellen")
    assert push()["added"] == 1 and anki.actions()[-1] == "sync"
    (note,) = anki.notes()
    assert (note["Front"], note["Back"], deck_of(anki, note)) == (MAKE["question"], "ATP", "Bio 101::Zellen")
    assert 'href="obsidian://open?vault=My%20vault&amp;file=Biology%2FCells%20%26%20more.md"' in note["Source"]
    assert ATP in note.cards()[0].answer() and note.tags == ["loom"]
    add({**MAKE, "question": "What do *mitochondria* make?", "answer": "ATP by respiration"}, LIVE)
    pushed = push()
    assert (pushed["added"], pushed["skipped"], len(anki.notes())) == (1, 1, 2) and "duplicate" in pushed["warnings"][0]


def test_a_card_needs_real_evidence_and_the_good_ones_are_kept(box):
    box.write("wiki/Cells.md", "---\nwritten-by: loom\n---\nRibosomes make proteins.\n")
    box.write("private/Diary.md", "My blood type is rare.\n")
    result = add(
        {**MAKE, "quote": "Mitochondria make sugar."},
        {**LIVE, "answer": "90 days"},
        {**MAKE, "answer": "Glucose"},
        {
            "question": "What do ribosomes make?",
            "answer": "proteins",
            "path": "wiki/Cells.md",
            "quote": "Ribosomes make",
        },
        {"question": "My blood type?", "answer": "rare", "path": "private/Diary.md", "quote": "My blood type is rare."},
        {**MAKE, "answer": "ATP\n## ATP"},
        {**MAKE, "answer": "```\nATP"},
        LIVE,
    )
    assert result["added"] == 1 and [fault[:6] for fault in result["refused"]] == [f"Card {n}" for n in range(1, 8)]
    assert box.read(CARDS).count("\n## ") == 1


def test_duplicates_are_skipped_and_cards_stay_out_of_recall(box):
    result = add(MAKE, {**MAKE, "question": "what do  Mitochondria make"}, {**MAKE, "question": "Respiration gives?"})
    assert (result["added"], result["duplicates"], add(MAKE, topic="Other")["duplicates"]) == (1, 2, 1)
    assert [hit["path"] for hit in loom_json("search", MAKE["question"])["hits"]] == [SOURCE]
    assert {cited["path"] for cited in loom_json("retrieve", MAKE["question"])["citations"]} == {SOURCE}


@pytest.mark.parametrize(
    "text, html",
    [
        ("$a<b$ and $x_1 * y_2 * z$", r"\(a&lt;b\) and \(x_1 * y_2 * z\)"),
        (r"$$\frac{{a}}{b} \\ c$$", r"\[\frac{{a}}{b} \\ c\]"),
        ("$5 or $10, and $5-$10", "$5 or $10, and $5-$10"),
        ("`$HOME/$x` and <vector>", "<code>$HOME/$x</code> and &lt;vector&gt;"),
        ("one\n**two**", "one<br>\n<strong>two</strong>"),
        (
            "{{c1::x}} [sound:a.mp3] [[Note|label]] `a[[1]]`",
            "&#123;{c1::x}} &#91;sound:a.mp3] label <code>a[[1]]</code>",
        ),
    ],
)
def test_markdown_becomes_ankis_html(text, html):
    assert as_html(text) == html


def test_math_and_angle_brackets_survive_the_whole_way(box, anki):
    quote = "The header <vector> holds when $a<b$ and x<y too, for $5 or $10."
    box.write("C.md", quote)
    add({"question": "<vector>", "answer": "$a<b$ and x<y too, for $5 or $10", "path": "C.md", "quote": quote})
    push()
    (note,) = anki.notes()
    assert (note["Front"], note["Back"]) == ("&lt;vector&gt;", r"\(a&lt;b\) and x&lt;y too, for $5 or $10")
    assert "## \\<vector>\n" in box.read(CARDS) and r"\(a&lt;b\)" in note["Source"]


def test_the_owners_edits_win_in_both_places(box, anki):
    add(MAKE)
    push()
    (note,) = anki.notes()
    note["Back"] = "ATP, my way"
    anki.collection.update_note(note)
    edit(box, CARDS, "What do mitochondria make?", "Product of mitochondria? %%easy%%")
    edit(box, CARDS, "Loom::Cells", "Exam")
    assert push()["updated"] == 1 and add(MAKE)["duplicates"] == 1
    (now,) = anki.notes()
    assert (now.id, now["Front"], now["Back"]) == (note.id, "Product of mitochondria?", "ATP, my way")
    assert deck_of(anki, now) == "Exam"


def test_a_card_deleted_in_the_vault_is_suspended_and_not_made_again(box, anki):
    add(MAKE, LIVE)
    push()
    whole = box.read(CARDS)
    box.write(CARDS, whole.partition("## How long")[0])
    assert push()["suspended"] == 1 and add(LIVE)["added"] == 0
    assert [note.cards()[0].queue for note in anki.notes()] == [0, -1]
    box.write(CARDS, whole)
    push()
    assert [note.cards()[0].queue for note in anki.notes()] == [0, 0]


def test_a_mangled_card_is_reported_and_left_in_anki(box, anki):
    add(MAKE)
    push()
    edit(box, CARDS, "- “", "“")
    assert push()["suspended"] == 0
    assert "line 9: this card needs a line like" in loom("anki").out


def test_a_card_deleted_in_anki_does_not_come_back(box, anki, tmp_path):
    add(MAKE, LIVE)
    push()
    anki.collection.remove_notes([anki.notes()[0].id])
    edit(box, CARDS, "\nATP\n", "\nATP, mostly\n")
    assert add(MAKE)["added"] == push()["added"] == push()["added"] == 0 and len(anki.notes()) == 1
    assert loom_json("anki")["deleted"] == loom_json("anki", "--export", tmp_path / "a.apkg", "--all")["cards"] == 1


def test_another_profile_is_not_taken_for_deletion(box, anki, tmp_path, monkeypatch):
    add(MAKE)
    push()
    with serving(FakeAnki(tmp_path / "other.anki2"), monkeypatch):
        assert "profile" in loom("anki", "--push", status=1).err
        assert loom_json("anki")["sent"] == 1


def test_with_no_model_a_changed_source_flags_the_card_until_a_host_corrects_it(box, anki):
    add(LIVE)
    push()
    (note,) = anki.notes()
    review(anki, note)
    edit(box, SOURCE, "120", "115")
    Clock(box).tick("tasks")
    assert "==stale== ^" in box.read(CARDS) and "no longer says" in anki.notes()[0]["Source"]
    (stale,) = loom_json("tool", "anki_status")["correctable"]
    add({**LIVE, "answer": "115 days", "quote": DAYS.replace("120", "115"), "replaces": stale["id"]})
    push()
    (now,) = anki.notes()
    assert (now.id, now["Back"], now.cards()[0].reps) == (note.id, "115 days", 1)
    assert "stale" not in box.read(CARDS) and "no longer" not in now["Source"]


def test_a_model_corrects_a_stale_card_once_and_never_one_that_the_owner_edited(box, anki, model):
    add(LIVE, MAKE)
    push()
    edit(box, CARDS, "\nATP\n", "\nATP, my way\n")
    box.write(SOURCE, "A red blood cell lives for 115 days. Mitochondria make heat.")
    new = {**LIVE, "answer": "115 days", "quote": DAYS.replace("120", "115")}
    theirs = {**MAKE, "answer": "heat", "quote": "Mitochondria make heat."}
    cards = [card | {"replaces": note["LoomId"]} for card, note in zip([new, theirs], anki.notes(), strict=True)]
    model.script(call("anki_add_cards", topic="Cells", cards=cards), say("Done."))
    (clock := Clock(box)).tick("tasks")
    assert [note["Back"] for note in anki.notes()] == ["115 days", "ATP, my way"] and not model.saw("my way")
    clock.tick("tasks", hours=1)
    assert len(model.requests) == 2 and box.read(CARDS).count("==stale==") == 1


@pytest.mark.parametrize("how", ["marked", "moved", "renamed", "the cards"])
def test_a_card_that_turns_private_goes_nowhere(box, anki, tmp_path, how):
    box.write("Other.md", DAYS)
    add(MAKE)
    add({**LIVE, "path": "Other.md"}, topic="Blood")
    if how == "marked":
        box.write(SOURCE, f"---\nloom: private\n---\n{ATP}")
    elif how == "the cards":
        edit(box, CARDS, "loom: page", "loom: private")
    else:
        (box.root / SOURCE).rename(box.write(f"private/{SOURCE if how == 'moved' else 'New.md'}", ""))
    assert push()["added"] == loom_json("anki", "--export", tmp_path / "a.apkg", "--all")["cards"] == 1
    told = loom("tool", "anki_status").out + "".join(request.body.decode() for request in anki.requests)
    assert "itochondria" not in told and "more" not in told


def test_cards_wait_while_anki_is_closed_and_idle_ticks_do_nothing(box, anki, closed, monkeypatch):
    monkeypatch.setenv("LOOM_ANKI_URL", closed)
    add(MAKE)
    assert "Anki is closed" in loom("anki", "--push", status=1).err
    (clock := Clock(box)).tick("tasks")
    before = box.snapshot()
    clock.tick("tasks", minutes=15)
    assert box.snapshot() == before and loom_json("anki")["waiting"] == 1
    monkeypatch.setenv("LOOM_ANKI_URL", anki.url)
    clock.tick("tasks", minutes=15)
    before, asked = box.snapshot(), len(anki.requests)
    clock.tick("tasks", minutes=15)
    assert len(anki.notes()) == 1 and (box.snapshot(), len(anki.requests)) == (before, asked)


def test_a_failed_sync_is_a_warning_and_a_lost_reply_doubles_nothing(anki):
    add(MAKE, LIVE)
    anki.fault = lambda request: "lost" if request.json()["action"] == "addNote" else None
    loom("anki", "--push", status=1)
    anki.fault, anki.errors = lambda request: None, {"sync": "sync: auth not configured"}
    pushed = push()
    assert len(anki.notes()) == 2 and not pushed["synced"] and len(pushed["warnings"]) == 1


def test_a_missing_key_names_the_fix(anki, monkeypatch):
    add(MAKE)
    anki.key = "open-sesame-key"
    assert "LOOM_ANKI_KEY" in loom("anki", "--push", status=1).err
    assert "LOOM_ANKI_KEY" in loom("doctor", status=None).out
    monkeypatch.setenv("LOOM_ANKI_KEY", anki.key)
    assert push()["added"] == 1


@pytest.mark.parametrize("anki", [("de", True)], indirect=True)
def test_an_export_imports_updates_in_place_and_is_not_doubled_by_a_push(box, anki, tmp_path):
    add(MAKE, LIVE)
    loom("anki", "--export", file := tmp_path / "cards.apkg")
    anki.import_package(file)
    ids = [note.id for note in anki.notes()]
    edit(box, CARDS, "\nATP\n", "\nATP, mostly\n")
    clock = Clock(box)
    clock.now += timedelta(minutes=1)
    export(clock.vault, file)
    anki.import_package(file)
    assert [(note.id, note["Back"]) for note in anki.notes()] == list(
        zip(ids, ["ATP, mostly", "120 days"], strict=True)
    )
    assert push()["added"] == 0 and [deck_of(anki, note) for note in anki.notes()] == ["Loom::Cells"] * 2
    loom("anki", "--export", box.root / SOURCE, status=2)
    assert "no folder" in loom("anki", "--export", tmp_path / "typo" / "a.apkg", status=1).err


def test_generate_holds_cards_until_they_are_pushed(box, anki, model):
    model.script(call("anki_add_cards", topic="Ignored", cards=[MAKE]), say("Done."))
    made = loom_json("anki", "--generate", "Cells", "--deck", "Exam", "--no-push")
    assert (made["added"], made["paths"], model.requests[0].skill) == (1, [CARDS], "anki")
    Clock(box).tick("tasks")
    assert anki.requests == [] and push()["added"] == 1 and deck_of(anki, anki.notes()[0]) == "Exam"
    assert "No note is about" in loom("anki", "--generate", "zebras", status=1).err


def test_chat_queues_the_cards_and_reports(box, anki, model, monkeypatch):
    model.script(call("anki_add_cards", topic="Cells", cards=[MAKE, LIVE]), say("Done."))
    with serving(start_fake("telegram"), monkeypatch) as telegram:
        phone = Phone(box, telegram)
        phone.poll()
        telegram.say("/anki Cells")
        assert "In Anki: 2 added" in phone.replies()[-1]
        assert "2 in Anki" in phone.send("/anki")


def test_it_is_off_until_switched_on_and_queues_once(box, monkeypatch):
    assert len({queue_cards(box.vault(), "Cells", reply_to="vault", key="k").path for _ in range(2)}) == 1
    assert "LOOM_PROVIDER" in loom("anki", "--generate", "Cells", status=1).err
    monkeypatch.delenv("LOOM_ANKI")
    assert "LOOM_ANKI=1" in loom("anki", status=1).err and "anki_add_cards" not in loom("tool").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_note_saved_on_another_system_changes_no_card(box, anki, encoding):
    add({**MAKE, "question": "Was gibt's für mitochondria?"}, LIVE)
    assert push()["added"] == 2
    box.write(CARDS, unicodedata.normalize("NFD", box.read(CARDS)).replace("\n", "\r\n").encode(encoding))
    assert "up to date" in loom("anki", "--push").out


def test_cards_follow_a_source_that_loom_renames(box, anki):
    add(MAKE)
    push()
    loom("move", SOURCE, "Organelles.md")
    push()
    assert "file=Organelles.md" in anki.notes()[0]["Source"] and "stale" not in box.read(CARDS)


def test_undone_cards_can_be_made_again_but_not_once_they_are_deleted(box, anki):
    add(MAKE)
    add(LIVE)
    push()
    loom("undo")
    assert push()["suspended"] == 1 and add(LIVE)["added"] == 1
    push()
    assert [note.cards()[0].queue for note in anki.notes()] == [0, 0]
    box.write(CARDS, box.read(CARDS).partition("## How long")[0])
    assert add(LIVE)["duplicates"] == 1


def test_an_import_doubles_no_card_that_was_pushed_or_is_about_to_be(box, anki, tmp_path):
    add(MAKE)
    push()
    file = tmp_path / "a.apkg"
    assert "--all" in loom("anki", "--export", file, status=1).err
    add(LIVE)
    assert loom_json("anki", "--export", file)["cards"] == 1
    Clock(box).tick("tasks")
    anki.import_package(file)
    assert push()["added"] == 0 and len(anki.notes()) == loom_json("anki")["sent"] == 2


def composed(answer):
    return compose_card("What?", answer, Citation(SOURCE, "", 1, ATP))[0].answer


@pytest.mark.parametrize(
    "answer", ['Use `<div class="a">`', "`vec![1]` or `<!-- x -->`", '```html\n<a href="b">100%%</a>\n```']
)
def test_code_on_a_card_is_unchanged(answer):
    assert composed(answer) == answer


@pytest.mark.parametrize(
    "answer",
    [
        "\\`<img src=x>`",
        "$`$ <img src=x> `",
        "a|b\n-|-\n`|<img src=x>`",
        "```ad-note\n<img src=x>\n```",
        "`<% tp.x %>`",
        "`$= dv.x`",
    ],
)
def test_what_may_not_be_shown_as_code_stays_inert(answer):
    assert not any(active in composed(answer) for active in ("<img", "<%", "`$="))


def test_one_review_reads_each_answer_with_its_question_and_a_refused_card_costs_no_other(box, model):
    model.referee = refusing("Respiration")
    written = add(MAKE, MAKE | {"question": "What does ATP make?", "answer": "Respiration"}, LIVE)
    assert written["added"] == 2 and [fault[:26] for fault in written["refused"]] == ["Card 2: It does not follow"]
    (review,) = model.reviews
    assert "What does ATP make?" in review.text and "What does ATP make?" not in box.read(CARDS)
