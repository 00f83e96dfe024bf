import json
import shutil

import pytest

from loom.core.caller import Caller
from loom.features.loop import notices, signal_files, signals
from loom.features.loop.cards import Cards
from loom.features.loop.tick import analyze
from loom.privacy.gate import Gate
from tests.support.model import HttpError, call

ANNA = "Anna Weber <anna@example.com>"


def mail(sender=ANNA, subject="Lunch", **more):
    return {"source": "gmail", "type": "email", "payload": {"from": sender, "subject": subject, **more}}


def pull(type="github_pr", **more):
    return {"source": "github", "type": type, "payload": {"repo": "a/b", "number": 7, "title": "Fix", **more}}


def event(**more):
    return {"source": "gcal", "type": "calendar_event", "payload": {"id": "e", "title": "Weekly sync", **more}}


def slack(**more):
    return {"source": "slack", "type": "slack_message", "payload": {"channel": "C", "ts": "1.2", "text": "Hi", **more}}


def triage(box, *given):
    signal_files.inject(box.vault(), json.dumps(given).encode())
    return analyze(box.vault())


@pytest.mark.parametrize(
    ("signal", "reason"),
    [
        (mail("Shop <NoReply@example.com>"), "no-reply"),
        (mail("billing-do-not-reply@example.com"), "no-reply"),
        (mail(labels=["INBOX", "CATEGORY_PROMOTIONS"]), "Promotions"),
        (mail(labels="inbox, social"), "Social"),
        (mail(labels=["\\Spam"]), "Spam"),
        (mail(headers={"list-id": "<x>"}), "bulk"),
        (mail(headers={"Precedence": "Bulk"}), "bulk"),
        (mail(headers={"Auto-Submitted": "auto-replied"}), "program"),
        (mail(replied=True), "replied"),
        (event(responseStatus="Accepted", organizer=ANNA, recurring_id="r"), "answered"),
        (pull(draft="true", user_is_reviewer=True, author="anna"), "draft"),
    ],
)
def test_a_rule_skips_before_any_model_and_remembers_nobody(box, model, signal, reason):
    assert not triage(box, signal).cards and not model.requests and not box.notes_in("memory")
    assert reason in signals.stored(Gate(box.vault(), Caller.terminal()))[0]["reason"]


def test_two_rules_can_be_switched_off(box, monkeypatch):
    skipped = mail("noreply@example.com"), mail(labels=["CATEGORY_UPDATES"])
    assert not triage(box, *skipped).cards
    monkeypatch.setenv("LOOM_LOOP_SKIP_NOREPLY", "0")
    monkeypatch.setenv("LOOM_LOOP_SKIP_LABELS", "0")
    assert len(triage(box, *skipped).cards) == 2


def test_rules_classify_and_one_change_remembers(box):
    box.write("ops/loop-types/Paper.md", "---\nmatch-title: CRDT\n---\n")
    feed = [{"source": "rss", "payload": {"id": title, "title": title}} for title in ("CRDTs again", "Cats")]
    report = triage(
        box,
        mail("Bruno Reply <bruno.reply@example.com>", headers={"Auto-Submitted": "no"}),
        event(organizer=ANNA, recurring_id="r"),
        event(id="next week", organizer=ANNA, recurring_id="r"),
        pull(user_is_reviewer=True),
        pull(number=8, user_is_reviewer=False),
        pull("github_issue", number=9, user_is_assignee=True),
        slack(),
        *feed,
    )
    assert [card.type for card in report.cards] == ["draft_reply", "rsvp", "review_pr", "todo", "slack_reply", "paper"]
    assert {card.confidence for card in report.cards} == {0.6} and len(box.events("change.made")) == 1
    assert box.notes_in("memory") == [
        f"memory/entities/{name}.md" for name in ("Anna Weber", "Bruno Reply", "Weekly sync")
    ]
    assert "entity: project" in box.read("memory/entities/Weekly sync.md")
    (card,) = triage(box, mail("ANNA@example.com")).cards
    assert (card.confidence, card.memory_refs) == (0.85, ["[[memory/entities/Anna Weber|Anna Weber]]"])


@pytest.mark.parametrize(
    ("notes", "confidence", "refs"),
    [
        ({"People/A W.md": "---\nemail: anna@example.com\n---\n"}, 0.85, 1),
        ({"People/Anna Weber.md": "A friend"}, 0.85, 1),
        ({"Anna Weber.md": "A friend"}, 0.85, 1),
        ({"People/Anna Weber.md": "---\nemail: real@example.org\n---\n"}, 0.6, 0),
        ({"People/Anna Weber.md": "Mail: real@example.org"}, 0.6, 0),
        ({"People/Anna Weber.md": "One", "Work/People/Anna Weber.md": "Another"}, 0.6, 0),
        ({"People/Anna Weber.md": "---\nloom: private\nemail: anna@example.com\n---\n"}, 0.85, 0),
    ],
)
def test_who_is_known(box, notes, confidence, refs):
    for path, text in notes.items():
        box.write(path, text)
    before = box.snapshot(bookkeeping=False)
    for subject in ("Lunch", "Dinner"):
        (card,) = triage(box, mail(subject=subject)).cards
        assert (card.confidence, len(card.memory_refs)) == (confidence, refs)
    assert box.snapshot(bookkeeping=False) == before


def test_a_name_cannot_pose_as_an_address_or_as_markup(box):
    box.write("People/Anna Weber.md", "---\nemail: anna@example.com\n---\n")
    report = triage(box, mail('"<anna@example.com>" <x@example.org>'), mail('"../[[Evil]]\nloom: x" <y@example.org>'))
    assert [card.confidence for card in report.cards] == [0.6, 0.6]
    assert box.notes_in("memory") == ["memory/entities/Evil loom x.md", "memory/entities/x@example.org.md"]


def test_memory_refs_are_public_notes_that_bear_on_it(box):
    box.write("People/Anna Weber.md", "A friend")
    box.write("memory/insights/Tea.md", '---\nkind: insight\npeople: ["[[Anna Weber]]"]\n---\nShe likes tea.')
    box.write("Kitchen renovation.md", "Tiles")
    box.write("Money.md", "The budget for the kitchen renovation is 9,000.")
    box.write("Soup.md", "Made in the kitchen, on a budget.")
    box.write("private/Kitchen renovation budget.md", "The kitchen renovation budget")
    box.write("Links.md", "See [[Kitchen renovation budget]]")
    (card,) = triage(box, mail(subject="Re: Kitchen renovation budget")).cards
    assert card.sources == ["People/Anna Weber.md", "memory/insights/Tea.md", "Kitchen renovation.md", "Money.md"]


@pytest.mark.parametrize(
    ("first", "settling"),
    [
        (mail(message_id="<1@x>"), mail("me@example.com", message_id="<2@x>", in_reply_to="<1@x>", labels=["SENT"])),
        (mail(), mail("me@example.com", "Re: Lunch", to=ANNA, from_me=True)),
        (mail(), mail(replied=True)),
        (pull(user_is_reviewer=True), pull(user_is_reviewer=True, state="CLOSED")),
        (pull(), pull(user_is_reviewer=False)),
        (event(), event(response_status="declined")),
        (slack(), slack(replied=True)),
    ],
)
def test_a_card_settled_elsewhere_closes_itself(box, first, settling):
    (card,) = triage(box, first).cards
    report = triage(box, settling)
    assert report.closed == [card.id] and not report.cards and Cards(box.vault()).find(card.id).status == "done"
    assert not triage(box, first).cards


def test_a_thread_is_one_card_for_its_newest_message(box):
    def message(day, **more):
        return mail(body=str(day), thread_id="t", date=f"2024-01-0{day}T09:00:00Z", **more)

    (card,) = triage(box, message(3), message(2)).cards
    assert card.facts["body"] == "3" and triage(box, message(5)).updated == [card.id]
    triage(box, message(1), message(4, from_me=True))
    (card,) = Cards(box.vault()).all("pending")
    assert card.facts["body"] == "5"


def test_losing_all_that_is_outside_the_vault_brings_no_card_back(box, tmp_path):
    (card,) = triage(box, event(recurring_id="r")).cards
    (box.root / card.path).unlink()
    shutil.rmtree(tmp_path / "home")
    assert not triage(box, event(recurring_id="r"), event(id="later", recurring_id="r")).cards


def test_a_model_picks_a_fitting_type_or_none_for_a_batch(box, model):
    choices = [("todo", "Anna wants the form."), ("none", "Only thanks."), ("rsvp", "It does not fit a mail.")]
    model.script(
        call("classify_signals", choices=[{"id": str(n), "type": t, "why": w} for n, (t, w) in enumerate(choices, 1)])
    )
    given = [mail(subject=subject) for subject in ("Form", "Thanks", "Party")]
    report = triage(box, *given)
    assert [(card.type, card.confidence) for card in report.cards] == [("todo", 0.6), ("draft_reply", 0.6)]
    assert report.cards[0].why == "Anna wants the form." and report.skipped[0]["reason"] == "Only thanks."
    assert not triage(box, *given).records
    assert [(each.skill, each.tools) for each in model.requests] == [("loop-classify", ["mcp__loom__classify_signals"])]


def test_an_outage_of_the_model_falls_back_to_rules(box, model):
    model.respond = lambda request: HttpError(401, "authentication_error")
    report = triage(box, mail())
    assert [card.type for card in report.cards] == ["draft_reply"] and "Rules classified" in report.problems[0]


def test_new_cards_raise_one_notice_whose_text_is_an_argument(box, tmp_path, monkeypatch):
    (program := tmp_path / "notify-send").write_text('#!/bin/sh\nprintf "%s\\n" "$@" >> "$0.log"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    triage(box, mail(), mail(subject="Tea"), slack())
    analyze(box.vault())
    notices.notify(box.vault(), "--help $(id)", "<b>")
    assert (tmp_path / "notify-send.log").read_text().splitlines() == [
        *("--app-name=Loom", "--", "3 new cards need you"),
        "2 draft reply, 1 slack reply. See them with: loom loop inbox",
        *("--app-name=Loom", "--", "--help $(id)", "&lt;b&gt;"),
    ]
    assert [each["via"] for each in notices.recent(box.vault())] == ["desktop"] * 2


def test_the_notice_goes_to_the_home_chat_without_a_strangers_words(box, monkeypatch):
    for name, value in {"TOKEN": "1:dummy-token", "URL": "http://127.0.0.1:9", "ALLOW": "5"}.items():
        monkeypatch.setenv(f"LOOM_TELEGRAM_{name}", value)
    triage(box, mail())
    (message,) = map(box.read, box.notes_in("ops/queues/to-telegram"))
    assert "1 new card needs you" in message and "unprompted: true" in message and "Lunch" not in message
    assert "See them with: /proposals" in message
