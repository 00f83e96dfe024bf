"""The day's training note: by the rules, by the coach, on a schedule, and kept private."""

from contextlib import closing

import pytest

from loom.features.fitness.day_plan import training_for
from loom.privacy.gate import Gate
from tests.support.chat.fake import Reply
from tests.support.chat.phone import Phone, start_fake
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json, tool
from tests.support.fitness import gym as gym
from tests.support.model import HttpError, call

PLANS = "life/fitness/training"


def train(gym, **night):
    """Every other day for four months."""
    for back in range(2, 122, 2):
        gym.strava.activity(gym.ago(back), "Canal loop", minutes=60, average_heartrate=150)
    if night:
        gym.oura.night(gym.today, **night)
    loom("fitness", "sync")


def todays_training(gym):
    with Gate(gym.box.vault()) as notes:
        return training_for(notes, gym.today)


def make_private(gym, path):
    gym.box.write(path, "---\nloom: private\n---\n" + gym.box.read(path))


@pytest.fixture
def phone(gym, monkeypatch):
    with closing(start_fake("telegram")) as fake:
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield Phone(gym.box, fake)


@pytest.mark.parametrize(
    ("night", "title", "why"),
    [
        ({"readiness": 88}, "Threshold intervals", "well recovered"),
        ({"readiness": 88, "hours": 5}, "Recovery session", "short"),
        ({"readiness": 0}, "Rest day", "readiness is low"),
        ({}, "Endurance session", "Last night's readiness, sleep and HRV"),
    ],
)
def test_with_no_model_the_rules_give_a_session_and_say_why(gym, night, title, why):
    train(gym, **night)
    plan = loom_json("fitness", "plan")
    assert plan["title"] == title and why in plan["text"]
    assert todays_training(gym) == (title, plan["minutes"], plan["path"])


def test_with_no_data_at_all_it_says_what_is_missing(gym):
    assert todays_training(gym) is None
    text = loom_json("fitness", "plan")["text"]
    assert "no earlier activity" in text and "readiness" in text and "CTL" not in text


def test_the_one_note_follows_new_data_until_the_owner_edits_it(gym):
    train(gym)
    path, before = loom_json("fitness", "plan")["path"], gym.box.snapshot()
    assert not loom_json("fitness", "plan")["changed"] and gym.box.snapshot() == before
    gym.oura.night(gym.today, readiness=65)
    loom("fitness", "sync")
    assert loom_json("fitness", "plan")["title"] == "Recovery session"
    gym.edit(path, "- [ ]", "- [x]")
    gym.edit(gym.month(), "| 65 |", "| 95 |")
    ticked = gym.box.read(path)
    assert loom_json("fitness", "plan")["edited"] and tool("fitness_plan", level="rest")["edited"]
    assert gym.box.notes_in(PLANS) == [path] and gym.box.read(path) == ticked


def test_the_coach_may_ease_off_but_gives_no_number_and_is_asked_once(gym, model):
    train(gym, readiness=75)
    model.script(
        call("fitness_status"),
        call("fitness_plan", level="hard"),
        call("fitness_plan", advice="Hold 999 watts."),
        call("fitness_plan", advice="Run for forty minutes."),
        call("fitness_plan", level="recovery", advice="Swap tennis for a spin. ![x](x.png)"),
    )
    plan = loom_json("fitness", "plan")
    status, *refusals = model.requests[-1].results
    assert "Canal loop" in status and "Choose one of" in refusals[0] and all("number" in each for each in refusals[1:])
    text, asked = gym.box.read(plan["path"]), len(model.requests)
    assert plan["minutes"] == 30 and "> Swap tennis" in text and "![x]" not in text
    assert not loom_json("fitness", "plan")["changed"] and len(model.requests) == asked


def test_a_model_that_fails_leaves_the_plain_recommendation(gym, model):
    train(gym, readiness=75)
    model.script(HttpError(529))
    plan = loom_json("fitness", "plan")
    assert plan["title"] == "Endurance session" and "rules alone" in plan["notice"]


def test_the_morning_plans_once_despite_an_outage_and_again_when_the_night_comes(gym, phone):
    train(gym)
    gym.strava.refusal, clock = Reply(503, {}), Clock(gym.box, f"{gym.today} 08:00")
    clock.tick()
    texts = "\n".join(phone.fake.texts())
    assert texts.count("Endurance session") == 1 and texts.count("Strava is down") == 1
    before, asked = gym.box.snapshot(), len(gym.oura.requests)
    clock.tick(minutes=30)
    assert (gym.box.snapshot(), len(gym.oura.requests)) == (before, asked)
    gym.oura.night(gym.today, readiness=50)
    clock.tick(hours=2)
    assert "Rest day" in phone.fake.texts()[-1] and len(gym.box.notes_in(PLANS)) == 1


def test_the_chat_shows_status_and_queues_the_slow_work(gym, phone):
    train(gym, readiness=75)
    phone.replies()  # the morning's plan, if this runs late enough in the day
    assert "readiness 75" in phone.send("/fitness") and "readiness 75" in phone.send("/fitness week")
    assert "/fitness week" in phone.send("/fitness juggle")
    gym.strava.activity(gym.today)
    phone.fake.say("/fitness sync")
    phone.fake.say("/fitness plan")
    replies = "\n".join(phone.replies())
    assert "1 added" in replies and "Endurance session" in replies


@pytest.mark.parametrize(("is_planned_first", "by_folder"), [(False, False), (True, False), (False, True)])
def test_private_notes_reach_no_model_chat_or_tool(gym, phone, request, monkeypatch, is_planned_first, by_folder):
    gym.strava.activity(gym.today, "Clinic treadmill")
    train(gym, readiness=77)
    if is_planned_first:
        loom("fitness", "plan")
    model = request.getfixturevalue("model")
    if by_folder:
        monkeypatch.setenv("LOOM_PRIVATE", "life/fitness")
    else:
        make_private(gym, gym.month())
    plan = loom_json("fitness", "plan")
    assert "readiness 77" in plan["text"] and "Clinic" in loom("fitness", "week").out
    gym.strava.activity(gym.today, "Clinic again")
    shown = [tool("fitness_status"), tool("fitness_query"), tool("fitness_plan", 1), tool("fitness_sync")]
    shown += [tool("read", 1, path=path) for path in (plan["path"], "Fitness overview")]
    assert [each.get("code") for each in shown[-2:]] == ["not_found"] * 2
    shown.append(tool("search", query="readiness fatigue Clinic")["hits"])
    Clock(gym.box, f"{gym.today} 08:00").tick()
    for command in ("/fitness", "/fitness week", "/fitness plan", "/file Fitness overview"):
        phone.fake.say(command)
    shown = str([shown, phone.replies()])
    assert not any(secret in shown for secret in ("Clinic", "readiness 77", "'readiness': 77", gym.month()))
    assert not any(sent.file for sent in phone.fake.sent)
    assert not model.requests and todays_training(gym) is None


def test_a_link_to_a_private_note_in_a_name_is_masked(gym):
    gym.box.write("Private/Affair.md", "x")
    gym.box.write(gym.month(), f"| Date | Name | TSS |\n|-|-|-|\n| {gym.today} | With [[Affair\\|A]] | 5 |\n")
    assert tool("fitness_query")["activities"][0]["name"] == "With [private]"
