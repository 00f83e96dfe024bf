"""Have Loom write a vault that holds every kind of note. Its output is kept as it is, and never made again.

For a new format, bring this up to date and run it once: pytest tests/release/make_vault.py
"""

import json
import os
import shutil
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from pytest import MonkeyPatch

from loom.bus import events
from loom.changes import journal
from loom.features.chat import code_sessions
from loom.vault.vault import FORMAT
from loom.work import outbox
from loom.work.tasks import add_task, task_queue
from tests.release.frozen import HERE, NOW, configure, run
from tests.support import lessons, wiki
from tests.support.anki_connect import FakeAnki
from tests.support.calendars import event, ics
from tests.support.cards import SIGNALS, Outside
from tests.support.chat.phone import Phone, start_fake
from tests.support.clock import Clock
from tests.support.model import answer
from tests.support.platforms.gcal import GoogleCalendar
from tests.support.platforms.serving import serving

BOILER, TIDES = "The boiler was serviced by Ann Lee in January.", "A barrage holds the tide back in a basin."
YORK = "I live in York now."
OWNERS_FILES = {
    "Home/Boiler.md": f"---\ntags: [home-care]\n---\n{BOILER} See [[Roof]].\n",
    "Home/Roof.md": "The roof is slate. #home-care\n",
    "Home/Shed.md": "The shed is green. #home_care\n",
    "Home/Old list.md": "Buy nails.\n",
    "Home/Untitled.md": "",
    "Diary.md": "---\nloom: private\n---\nThe surprise is a kayak.\n",
    "Home/Fence.md": "The fence is oak.\n",
    "Biology/Osmosis.md": f"{lessons.OSMOSIS}\n",
    "Biology/Mitosis.md": f"{lessons.MITOSIS}\n",
    "Syllabus.md": "- Osmosis\n- Photosynthesis\n",
    "Biology/Term.ics": ics(event("Biology exam", "20260320T090000Z", "DURATION:PT2H")).replace(b"\r", b""),
    "life/Budgets.md": "- Piano: 3h\n",
    "life/fitness/log/Fitness 2026-03.md": "| Date | Sport | Minutes |\n|---|---|---|\n| 2026-03-01 | Climb | 90 |\n",
    "ops/loop-types/Invoice.md": "---\ndescription: A bill.\nmatch-subject: [invoice]\n---\n",
}


def tool(name, /, **arguments):
    return run("tool", name, json.dumps(arguments))


def test_make_the_vault(box, model, monkeypatch, tmp_path):
    clock = Clock(box, (NOW - timedelta(days=200)).isoformat())

    def now():
        clock.now += timedelta(milliseconds=20)  # so that what is newest is never a tie
        return clock.now

    configure(monkeypatch, now)
    for path, content in OWNERS_FILES.items():
        box.write(path, content)
    tool("insight_add", title="The bins go out on Monday", importance="low")
    clock.now += timedelta(days=60)
    run("insights tidy")
    clock.now = NOW - timedelta(days=2)
    model.script(answer("Ann Lee.", "Home/Boiler.md", BOILER))
    run("retrieve 'Who serviced the boiler?'")
    monkeypatch.setenv("LOOM_PROVIDER", "none")
    anki = FakeAnki(tmp_path / "collection.anki2", "en")
    with serving(anki, monkeypatch), serving(start_fake("telegram"), monkeypatch) as telegram:
        phone = Phone(box, telegram)
        phone.poll()
        for part in (notes, gaps, proposals, memory, study, cards):
            part(box, clock, phone)
        with patch.object(events, "ROLL_BYTES", 0):
            run("capture 'Order more slate.'")
        clock.now = NOW - timedelta(hours=1)
        remembered(clock)
        life(clock)
        left_open(box, clock, phone)
    shutil.copytree(box.root, HERE / f"format-{FORMAT}")


def notes(box, clock, phone):
    phone.fake.say(YORK)
    phone.fake.say("Bees swarm in May.", forward=True)
    phone.fake.say(files=[("Meter.txt", b"The meter read 4711.\n")])
    phone.poll()
    clock.tick()
    (box.root.parent / "Tides.txt").write_text(f"{TIDES}\n")
    raw = run("ingest --into Tides --no-wiki", box.root.parent / "Tides.txt")["files"][0]["note"]
    tool("write_wiki", **wiki.written(raw, TIDES, "Barrage"))
    tool("save_checkpoint", title="Tidal plans", state="We compared barrages.", restart="Go on with lagoons.")
    passage = {"text": BOILER, "evidence": [{"path": "Home/Boiler.md", "quote": BOILER}]}
    edit("Note the service", action="passage", path="Home/Roof.md", **passage)
    nails = {"text": "Buy nails.", "evidence": [{"path": "Home/Old list.md", "quote": "Buy nails."}]}
    edit("Note the nails", action="passage", path="Home/Shed.md", **nails)
    run("undo", edit("Add an alias", action="alias", path="Home/Shed.md", text="Hut")["change"])


def edit(summary, **edit):
    version = tool("read", path=edit["path"])["version"]
    return tool("edit", summary=summary, reason="It helps.", edits=[{**edit, "version": version}])


def gaps(box, clock, phone):
    for question in ("Where is the stopcock?", "Who sells firewood?", "What is the wifi called?"):
        run("retrieve --queue", question)
    run("complain 'Too blunt.' --kind dislike --target Diary")
    box.write("ops/queues/tasks/todo/Odd job.md", "---\nkind: juggling\n---\nJuggle.\n")
    run("jobs add 'once 2026-03-02 10:10' 'Water the ferns'")
    run("jobs add 'daily 08:00' 'Feed the cat'")
    run("jobs pause", run("jobs add 'mon 09:00' 'Sum up the week' --prompt")["id"])
    clock.tick(minutes=11)
    waiting = {each["title"]: each["id"] for each in run("queue builder --state waiting")["items"]}
    run("answer", waiting["Where is the stopcock?"], "The stopcock is under the sink.")
    run("answer --skip", waiting["Who sells firewood?"])
    clock.tick()


def proposals(box, clock, phone):
    def rewrite(old, new):
        return edit(f"Say {new}", action="rewrite", path="Home/Old list.md", old=old, text=new)["proposal"]

    run("approve", rewrite("nails", "screws"))
    run("dismiss", rewrite("screws", "bolts"))
    outrun = rewrite("screws", "rivets")
    box.write("Home/Old list.md", "Buy glue.\n")
    run("approve", outrun, status=None)
    rewrite("glue", "tape")
    run("approve", edit("Drop the fence", action="trash", path="Home/Fence.md")["proposal"])
    run("sync")
    skill = {"description": "Sum up the week.", "prompt": "Search the notes, and sum up.", "tools": ["search"]}
    run("approve", tool("propose_skill", name="weekly", **skill)["proposal"])
    tool("propose_skill", name="monthly", **skill)
    run("approve", run("send", phone.address, "The ferns are fine.")["id"])
    clock.tick()


def memory(box, clock, phone):
    run("entities add 'Ann Lee' --alias Annie --address ann@example.org --description 'Services boilers.'")
    for title, start in (("Ann works at Acme", "2018-01-01"), ("Ann works at Bolt", "2023-06-01")):
        run("insights add --person 'Ann Lee' --subject employer --valid-from", start, "--title", title)
    for ending in ("", " now"):
        tool("insight_add", title=f"The spare key to the garden shed hangs behind the kitchen door{ending}")
    tool("insight_add", title="The roof is slate", evidence=[{"path": "Home/Roof.md", "quote": "The roof is slate."}])
    run("memory add 'The loft ladder sticks.' --title Loft")
    run("memory schemas templates create", "travel How I travel\ntrips: seat | Aisle or window")
    run("memory schemas new me")
    tool("loom_build", values=[{"domain": "identity", "field": "home", "value": "York", "quote": YORK}])


def remembered(clock):
    fact = {"quote": YORK}
    plan = {
        "title": "Moving",
        "summary": "The owner lives in York.",
        "insights": [{"title": "Lives in York", **fact}],
        "lasting": [{"note": "profile", "text": "Lives in York.", **fact}],
    }
    tool("save_episode", stretch=tool("older_turns")["stretch"], plan=plan)


def study(box, clock, phone):
    tool("tutor", subject="Biology")
    tool("submit_turn", **lessons.OPENING)
    tool("tutor", subject="Biology", answer="Water moves in.")
    tool("submit_turn", **lessons.judging("right", **lessons.ASK_MITOSIS))
    tool("feynman", subject="Osmosis", explanation="Salt moves.")
    point = {"topic": "Osmosis", "verdict": "wrong", "said": "Salt moves.", "comment": "It is water that moves."}
    points = [{**point, "citation": lessons.ON_OSMOSIS}]
    tool("submit_examination", subject="Osmosis", points=points, **lessons.ASK_OSMOSIS)
    tool("feynman", subject="Osmosis", end=True)
    run("readiness Syllabus")
    tool(
        "anki_add_cards",
        topic="Cells",
        cards=[{"question": "What moves in osmosis?", "answer": "Water", **lessons.ON_OSMOSIS}],
    )
    run("anki --push")


def cards(box, clock, phone):
    def mail(subject):
        payload = {"from": "Bo Ray <bo@example.org>", "subject": subject, "body": f"{subject}?", "thread_id": subject}
        return "gmail", "email", {**payload, "message_id": f"<{subject}@example.org>"}

    for_owner = {"user_is_reviewer": True, "user_is_assignee": True, "is_dm": True}
    inject(*((source, type, payload | for_owner) for source, type, payload in SIGNALS.values()))
    inject(*map(mail, ("Invoice", "Dinner", "Tea", "Supper")))
    box.write("ops/signals/Torn.json", '{"source": ')
    run("loop analyze", status=None)
    ids = {each["title"].split()[-1]: each["id"] for each in run("loop inbox")["decisions"]}
    with MonkeyPatch.context() as monkeypatch:
        outside = Outside(monkeypatch)
        for meal in ("Lunch", "Dinner", "Supper"):
            run("loop run --text 'Friday suits me.'", ids[meal])
        run("loop approve", ids["Dinner"])
        outside.error = TimeoutError()
        run("loop approve", ids["Supper"], status=1)
    run("loop dismiss", ids["Tea"])


def inject(*signals):
    signals = [dict(zip(("source", "type", "payload"), each, strict=True)) for each in signals]
    run("loop inject -", input=json.dumps(signals).encode())


def life(clock):
    run("kanban add Renew the passport --due 2026-03-06 --priority high --minutes 45")
    for title, column in (("Paint the shed", "working"), ("Pay the rent", "done")):
        run("kanban add", title)
        run("kanban move", title, column)
    run("fitness plan")
    run("fitness overview")
    run("dayplan")
    run("loop plan 'dentist at 3pm for 45 min'")
    clock.tick()
    with MonkeyPatch.context() as monkeypatch, serving(GoogleCalendar(), monkeypatch) as google:
        monkeypatch.setenv("LOOM_CALENDAR_WRITE", "1")
        google.sign_in()
        run("calendar study Biology --hours 1")


def left_open(box, clock, phone):
    card = {"question": "What does mitosis divide?", "answer": "One nucleus", **lessons.ON_MITOSIS}
    tool("anki_add_cards", topic="Cells", cards=[card])
    tool("move", path="Syllabus.md", to="Biology/")
    tool("restore", path="Home/Fence.md")
    for command in ("normalize", "cleaner", "insights tidy", "complain 'When is the chimney swept?'"):
        run(command)
    run("send", phone.address, "The roof is mended.")
    with patch.object(code_sessions, "_folder", lambda vault: Path("/projects/garden")):
        code_sessions.propose(clock.vault, "Sort the seed list", phone.address, "seeds")
    run("retrieve --queue 'Where is the stopcock?'")
    run("research 'Tidal lagoons' --queue")
    run("jobs add 'once 2026-03-04 09:30' 'Call the roofer' --chat")
    inject(("other", "note", {"id": "1", "title": "Return the ladder"}))
    phone.fake.say("The gate needs oil.")
    phone.poll()
    outbox.deliver(clock.vault, phone.address, "The gutter is clear.", "gutter")
    id = edit("Say grey", action="rewrite", path="Home/Shed.md", old="green", text="grey")["proposal"]
    with patch.dict(os.environ, LOOM_MACHINE="phone"):
        run("approve", id)
    # The rest is as a crash leaves it.
    task_queue(clock.vault).move(add_task(clock.vault, "reminder", "Bleed the radiators"), "working")
    with patch.object(journal, "_finish"):
        edit("Add another alias", action="alias", path="Home/Boiler.md", text="Furnace")
