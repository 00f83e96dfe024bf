"""The JSON fields of the commands that need a model, an account or a server, on the checked-in vault."""

from contextlib import ExitStack

from loom.ondevice.catalogue import SETTING
from tests.release import outside
from tests.release.reported import lines_of, result_of
from tests.release.snapshot import note_success
from tests.support.chat.phone import FAKES, start_fake
from tests.support.command_line import tool
from tests.support.encoders import write_encoder
from tests.support.model import call
from tests.support.platforms.gcal import GoogleCalendar
from tests.support.platforms.github import FakeGitHub
from tests.support.platforms.serving import serving

NOT_CALLED = {
    "loom demo": "It starts many processes on a vault of its own.",
    "loom loop web": "It opens a browser.",
    "loom mcp": "It speaks MCP, and prints no object.",
    "loom up": "It runs until it is stopped, and prints no object.",
    "loom serve run": "It runs until it is stopped. The responses are recorded from it.",
}
# A name in braces stands for the address of a page.
WITH_A_MODEL = """\
retrieve 'Who serviced the boiler?'; rows; checkpoint Heating; lint --agent; skills run weekly
graft --url {page} --into Tides; wiki Tides; research Barrages; ingest ../Weirs.txt --into Weirs
tutor Biology; feynman Osmosis 'Salt moves.'; readiness Syllabus; anki --generate Cells
memory consolidate; memory schemas build; memory schemas update; loop run [Bo Ray Invoice]"""
WITH_ACCOUNTS = """\
accounts status; loop tick; send o/r#7 'It is fixed.' --via github; accounts disconnect github
calendar sync; calendar study Biology --hours 2; approve [Add 1 study block]; calendar study Biology --clear
fitness sync; fitness status; fitness query; anki --push; anki --status
start --port 0; serve status; stop; serve start --port 0; serve stop; serve token
init --yes; entities list; skills new daily; skills run weekly --queue; tool search --schema"""


def with_a_model(box, monkeypatch):
    (box.root.parent / "Weirs.txt").write_text("A weir raises the level of a river.\n")
    outside.said_in_the_terminal("2026-03-01", outside.OSLO)
    outside.said_in_the_terminal("2026-03-04", "The boiler is loud.")
    tool("submit_answer", answer="The roof is slate.", queries=[outside.ON_THE_ROOF])
    with outside.pages(monkeypatch) as (page, other_page, gone):
        found = call("submit_sources", topic="Barrages", urls=[other_page, gone])
        anki = outside.an_empty_anki(box)
        with serving(anki, monkeypatch), outside.a_model(monkeypatch, **{"deep-research": found}):
            return _fields(lines_of(WITH_A_MODEL), page=page)


def _with_tiny_models(box, monkeypatch):
    with monkeypatch.context() as settings:
        settings.setenv("XDG_CACHE_HOME", str(box.root.parent / "cache with models"))
        for job, setting in SETTING.items():
            settings.setenv(f"LOOM_{setting.upper()}", str(write_encoder(box.root.parent / job, job, "bert")))
        return _fields(["models get"])


def with_accounts(box, monkeypatch):
    facts = _with_tiny_models(box, monkeypatch)
    for name in FAKES:
        with monkeypatch.context() as settings, serving(start_fake(name), settings) as fake:
            result_of(f"{name} --poll")
            fake.say("The gate is oiled.")
            facts |= _fields(f"{name} {flag}" for flag in ("--check", "--list-chats", "--poll"))
    with ExitStack() as stack:
        fakes = FakeGitHub(), GoogleCalendar(), outside.an_empty_anki(box)
        github, google, _ = (stack.enter_context(serving(fake, monkeypatch)) for fake in fakes)
        stack.enter_context(outside.a_ring_and_a_tracker(box, monkeypatch))
        stack.callback(result_of, "stop")
        monkeypatch.setenv("LOOM_CALENDAR_WRITE", "1")
        google.sign_in()
        github.add(9, reviewers=["octocat"])
        monkeypatch.delenv("LOOM_GITHUB_TOKEN")
        note_success(facts, "loom connect github", result_of("connect github", input=github.secret.encode()))
        line, template = "memory schemas templates create", b"garden How I garden\nbeds: soil | Clay or sand"
        note_success(facts, f"loom {line}", result_of(line, input=template))
        return facts | _fields(lines_of(WITH_ACCOUNTS))


def _fields(lines, **addresses):
    facts = {}
    for line in lines:
        note_success(facts, f"loom {line}", result_of(line.format(**addresses), status=None))
    return facts
