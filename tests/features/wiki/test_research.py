import pytest

from loom.agent import runner
from loom.agent.session import Session
from loom.agent.skill import Skill
from loom.agent.tool import for_hosts, for_skills
from loom.core.errors import Refused
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.model import HttpError, answer, call, gap, say
from tests.support.site import article
from tests.support.wiki import writes_up

FACT, QUESTION = "The Rance barrage makes 240 megawatts.", "How many megawatts does the Rance barrage make?"
MINE = "MY-OWN-NOTE says that tidal power is dear."


@pytest.fixture
def world(box, model, site):
    """A model that finds one page and two PDFs, writes up the page, and answers from it once it is there."""
    box.write("Tidal power costs.md", MINE)
    urls = [site.put("/rance", article("Rance", FACT)), site.url + "/gone"]
    urls += [site.put(f"/{name}", b"%PDF-1.4 " + name.encode(), "application/octet-stream") for name in "ab"]

    def respond(request):
        if request.skill == "deep-research":
            found = call("submit_sources", topic="t", urls=urls, questions=[QUESTION, "Who paid for it?"])
            return found if request.results else call("read_page", url=urls[0])
        if request.skill == "builder":
            return call("ask_owner", id="x", diagnosis="Absent.", question=QUESTION)
        raw = next((path for path in box.notes_in("wiki") if path.endswith("raw/Rance.md")), None)
        if request.skill == "retrieve":
            return answer("240 megawatts.", raw, FACT) if raw and QUESTION in request.prompt else gap()
        return writes_up("Barrage")(request)

    model.respond = respond
    return model


def searches(model):
    return [request for request in model.requests if request.skill == "deep-research"]


def test_research_finds_fetches_builds_and_says_what_is_unanswered(box, world, monkeypatch):
    monkeypatch.setenv("LOOM_RESEARCH_MAX_PDFS", "1")
    monkeypatch.setenv("LOOM_RESEARCH_MODEL", "claude-haiku-4-5")
    result = loom_json("research", "Tidal", "power")

    assert [bool(file["note"]) for file in result["files"]] == [True, False, True, False]
    assert FACT in box.read("wiki/Tidal power/concepts/Barrage.md")
    assert result["unanswered"] == ["Who paid for it?"] and "Who paid" in box.read("wiki/Tidal power/Tidal power.md")
    assert FACT in searches(world)[1].results[0] and "haiku" in searches(world)[0].body["model"]
    for request in world.requests:
        has_web = request.skill == "deep-research"
        assert has_web == (set(request.tools) == {"WebSearch", "mcp__loom__read_page", "mcp__loom__submit_sources"})
        assert has_web == ("WebSearch" in request.tools) and not (has_web and "MY-OWN-NOTE" in request.text)


def test_no_run_can_have_both_the_notes_and_the_web(box, model):
    tools = for_hosts(box.vault().settings).values()
    with pytest.raises(Refused, match="both"):
        runner.run(Session(box.vault(), "test"), Skill("mine", "", "p", ("search", "graft"), ()), tools, "go")
    assert not any(tool.open_world for tool in for_skills(box.vault().settings).values())


def test_a_queued_research_does_not_pay_for_its_search_twice(box, world):
    respond = world.respond
    world.respond = lambda request: HttpError(529, "overloaded_error") if request.skill == "wiki" else respond(request)
    loom("research", "Tidal power", "--queue")
    Clock(box).tick("tasks")
    world.respond, world.requests[:] = respond, []
    (clock := Clock(box)).tick("tasks")
    assert not searches(world) and "Still unanswered: Who paid for it?" in clock.sent("terminal")[-1]


def test_with_no_model_the_given_sources_are_still_stored(box, site, tmp_path):
    (tmp_path / "Memo.txt").write_text("Ebb generation is usual.")
    page = site.put("/rance", article("Rance", FACT))
    loom("research", "Tides", "--source", page, "--source", tmp_path / "Memo.txt")
    assert box.notes_in("wiki") == ["wiki/Tides/raw/Memo.md", "wiki/Tides/raw/Rance.md"]
    assert "no model" in loom("research", "Tides", status=1).err


def test_a_topic_that_names_a_private_note_is_refused(box, world):
    box.write("Private/Quillon.md", "x")
    assert "private" in loom("research", "about [[Quillon]]", status=1).err and not world.requests


@pytest.mark.parametrize(
    ("allowed", "by", "state"), [("1", "owner", "done"), ("0", "owner", "waiting"), ("1", "model", "waiting")]
)
def test_the_builder_researches_only_the_owners_own_question_and_only_if_allowed(
    box, world, use, monkeypatch, allowed, by, state
):
    monkeypatch.setenv("LOOM_BUILDER_ALLOW_RESEARCH", allowed)
    loom("complain", QUESTION) if by == "owner" else use("complain", text=QUESTION)
    loom("builder")
    (complaint,) = box.notes_in("builder-inbox")
    assert f"/{state}/" in complaint and bool(searches(world)) == (state == "done")
    assert ("outcome: proved" in box.read(complaint)) == (state == "done")
    assert not any("MY-OWN-NOTE" in request.text for request in searches(world))


@pytest.mark.parametrize("as_file", [True, False])
def test_a_fruitless_search_still_builds_the_given_source(box, world, site, tmp_path, as_file):
    respond = world.respond
    world.respond = lambda request: say("Nothing.") if request.skill == "deep-research" else respond(request)
    assert "no sources" in loom("research", "Tides", status=1).err
    (tmp_path / "Rance.txt").write_text(FACT)
    told = loom("research", "Tides", "--source", tmp_path / "Rance.txt" if as_file else site.url + "/rance")
    assert "only your sources" in told.err and FACT in box.read("wiki/Tides/concepts/Barrage.md")


def test_research_waits_with_its_given_addresses_for_a_model_that_is_away(box, world, site):
    respond, world.respond = world.respond, lambda request: HttpError(529, "overloaded_error")
    page = site.put("/sihwa", article("Sihwa", "The Sihwa barrage is in Korea."))
    assert loom_json("research", "Tides", "--source", page)["id"]
    world.respond = respond
    Clock(box).tick("tasks")
    assert "in Korea" in box.read("wiki/Tides/concepts/Barrage.md")
