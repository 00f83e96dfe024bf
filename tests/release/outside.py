"""The model and the services that the checked-in vault meets. All are fakes on loopback."""

from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path

from tests.release.frozen import NOW
from tests.support import lessons
from tests.support.anki_connect import FakeAnki
from tests.support.fitness import Gym
from tests.support.model import ScriptedModel, answer, call, say
from tests.support.site import Site, article
from tests.support.wiki import writes_up

BASE = "views: [{name: Rooms, groupBy: {property: file.folder}, summaries: {file.size: Sum}, limit: 3}]"
BOILER = {"path": "Home/Boiler.md", "quote": "The boiler was serviced by Ann Lee in January."}
ROOF = {"path": "Home/Roof.md", "quote": "The roof is slate."}
ON_THE_ROOF = "SELECT text FROM sentences WHERE path = 'Home/Roof.md' AND NOT model_wrote"
SHED = {"path": "Home/Shed.md", "quote": "The shed is green."}
YORK, OSLO = "I live in York now.", "I moved to Oslo last spring."
HOME = {"domain": "identity", "field": "home", "value": "York", "quote": YORK}
CARD = {"question": "What do the two nuclei carry?", "answer": "Identical chromosomes", **lessons.ON_MITOSIS}
POINT = {"topic": "Osmosis", "verdict": "wrong", "said": "Salt moves.", "comment": "It is water that moves."}
EXAMINATION = {"subject": "Osmosis", "points": [{**POINT, "citation": lessons.ON_OSMOSIS}], **lessons.ASK_OSMOSIS}
FINDINGS = [{"number": 1, "citation": lessons.ON_OSMOSIS}, {"number": 2}]
CHECKPOINT = {"title": "Heating", "state": "We spoke of the boiler.", "restart": "Go on with the radiators."}
BY_SKILL = {
    "retrieve": answer("Ann Lee.", **BOILER),
    "sift": call("submit_picks", rows=[1]),
    "task": answer("Ann Lee.", **BOILER),
    "tutor": call("submit_turn", **lessons.OPENING),
    "feynman": call("submit_examination", **EXAMINATION),
    "readiness": call("submit_readiness", syllabus="Syllabus", findings=FINDINGS),
    "anki": call("anki_add_cards", topic="Cells", cards=[CARD]),
    "checkpoint": call("save_checkpoint", **CHECKPOINT),
    "contradictions": call("report_contradiction", first=ROOF, second=SHED, about="The colour"),
    "consolidate": call("save_episode", stretch="", plan={"insights": [{"title": "Moved to Oslo", "quote": OSLO}]}),
    "schema-memory": call("loom_build", values=[HOME]),
    "loop-prepare": call("submit_draft", text="Friday suits me."),
    "wiki": writes_up("Lagoon"),
}


@contextmanager
def a_model(monkeypatch, **more):
    """It gives each skill one reply, and then stops."""
    replies = BY_SKILL | more
    with closing(ScriptedModel()) as model, monkeypatch.context() as settings:
        model.respond = lambda request: say("Done.") if request.results else replies.get(request.skill, say("Done."))
        settings.setenv("LOOM_PROVIDER", "claude")
        settings.setenv("LOOM_ANTHROPIC_URL", model.url)
        settings.setenv("LOOM_ANTHROPIC_KEY", "dummy-key-for-tests")
        yield model


@contextmanager
def pages(monkeypatch):
    """The addresses of two pages, and of one that is gone."""
    monkeypatch.setenv("LOOM_FETCH_PRIVATE_ADDRESSES", "1")
    with closing(Site()) as site:
        yield (
            site.put("/lagoons", article("Lagoons", "A lagoon is walled off from the sea.")),
            site.put("/rance", article("Rance", "The Rance barrage makes 240 megawatts.")),
            f"{site.url}/gone",
        )


@contextmanager
def a_ring_and_a_tracker(box, monkeypatch):
    with closing(Gym(box, monkeypatch)) as gym:
        for day in (NOW.date() - timedelta(days=back) for back in range(3)):
            gym.oura.night(day)
            gym.strava.activity(day, average_heartrate=150, distance=8000)
        yield


def said_in_the_terminal(day, words):
    with Path(f"ops/chats/terminal/{day}.md").open("a") as transcript:
        transcript.write(f"\n**You** 09:30\n> {words}\n\n**Loom** 09:30\n> Saved.\n")


def an_empty_anki(box):
    """The vault's record is of another profile, and Loom pushes to no second one."""
    (box.root / "ops/Anki record.md").unlink()
    return FakeAnki(box.root.parent / "collection.anki2")
