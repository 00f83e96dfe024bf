import re

import pytest

from loom.work.steps import all_workers, enabled_workers
from loom.work.tasks import add_task, declared_kinds
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json

SWITCHED = {name: kind for name, kind in declared_kinds().items() if kind.switch}


def test_the_workers_run_in_order_and_only_when_switched_on(box, monkeypatch):
    assert all_workers() == ["retrieve", "builder", "tasks", "loop", "telegram", "whatsapp", "imessage", "discord"]
    assert enabled_workers(box.vault().settings) == ["retrieve", "builder", "tasks"]
    monkeypatch.setenv("LOOM_LOOP", "1")
    monkeypatch.setenv("LOOM_DISCORD_TOKEN", "token")
    assert enabled_workers(box.vault().settings) == ["retrieve", "builder", "tasks", "loop", "discord"]


def test_an_idle_tick_says_so_from_the_first(box):
    box.write("Boiler.md", "Serviced in May.\n")
    assert [loom("tick").out for _ in range(2)] == ["Nothing to do.\n"] * 2


def test_a_tick_that_only_stores_late_words_does_not_say_that_it_had_nothing_to_do(box):
    loom("complain", "Where is the stopcock?")
    loom("tick")
    (path,) = box.notes_in("builder-inbox/waiting")
    box.write(path, box.read(path) + "The stopcock is under\n")
    loom("tick")
    (path,) = box.notes_in("builder-inbox/done")
    box.write(path, box.read(path).replace("is under\n", "is under the sink.\n"))

    ran = loom("tick")
    assert "as it stands now" in ran.err and "Nothing to do" not in ran.out


def test_a_tick_that_only_undoes_a_change_does_not_say_that_it_had_nothing_to_do(box):
    loom("capture", "Oil the gate.")
    loom("tick")
    box.write("Loom.md", box.read("Loom.md").replace("- [ ] Undo", "- [x] Undo"))

    assert "Nothing to do" not in loom("tick").out and box.notes_in("inbox") == []


def test_every_task_whose_feature_is_off_fails_at_once_and_tells_who_asked(box):
    ids = [add_task(box.vault(), name, "Do it", {"reply_to": "terminal"}).id for name in SWITCHED]

    assert any(kind.needs_model for kind in SWITCHED.values())
    assert loom_json("tasks")["failed"] == len(ids)
    told = "\n".join(Clock(box).sent("terminal"))
    for id, kind in zip(ids, SWITCHED.values(), strict=True):
        assert re.search(rf"needs LOOM_{kind.switch[0].upper()}\b.*loom queue retry {id}", told)


def test_such_a_task_is_done_once_its_feature_is_on_and_it_is_retried(box, monkeypatch):
    id = add_task(box.vault(), "dayplan-asked", "Plan the day", {"day": f"{box.vault().now():%F}"}).id
    assert "LOOM_DAYPLAN=1" in loom("tick").err
    assert "LOOM_DAYPLAN=1" in loom("queue").out and "1 failed in tasks" in box.read("Loom.md")
    monkeypatch.setenv("LOOM_DAYPLAN", "1")
    loom("queue", "retry", id)

    assert loom_json("tasks")["done"] == 1


def test_build_in_a_chat_starts_no_worker(box, phone):
    loom("complain", "Where is the stopcock?")
    phone.fake.say("/build")

    assert phone.replies("retrieve", "telegram") == ["The workers do that by themselves, as soon as anything is due."]
    assert len(box.notes_in("builder-inbox/todo")) == 1


@pytest.mark.parametrize(
    "typed", ["tasks --state done", "--state done tasks", "--state done list tasks", "list --state=done"]
)
def test_each_way_of_listing_a_queue_means_the_same(box, typed):
    id = add_task(box.vault(), "reminder", "Stretch").id
    loom("tasks")
    assert [item["id"] for item in loom_json("queue", *typed.split())["items"]] == [id]


def test_a_flags_value_is_never_taken_for_an_action(box, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written = loom_json("service", "--dir", "remove", "--manager", "systemd", "install")
    assert written["dir"] == "remove" and (tmp_path / "remove" / "loom-tasks.service").exists()
