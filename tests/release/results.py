"""The fields of each tool's result, as `loom tool` gives it on the checked-in vault."""

from pathlib import Path

from tests.release import outside
from tests.release.frozen import id_of, run
from tests.release.outside import BOILER, HOME, ROOF, SHED, YORK
from tests.release.snapshot import note_success, titled
from tests.support import lessons, wiki
from tests.support.chat.phone import start_fake
from tests.support.command_line import tool
from tests.support.platforms.serving import serving

NOT_CALLED = {
    "submit_plan_items": "It refuses a host, and in Loom's own run the model is stopped before its result.",
    "calendar_study": "It needs a Google account, with which `loom calendar study` records the same result.",
}


def of_tools(box, monkeypatch):
    facts = {}

    def use(name, case="", /, **arguments):
        result = tool(name, status=None, **arguments)
        note_success(facts, titled(name, case), result)
        return result

    box.write("Home/Gate.md", "The gate is by the [[Shed]] and the [[Pond]]. #Home-Care\n")
    box.write("attachments/Rates.txt", "The rates are due in April.\n")
    box.write("Home/Blank.md", "")
    box.write("Home/Rooms.base", outside.BASE)
    with serving(start_fake("telegram"), monkeypatch):
        for part in (_notes, _hands, _memory, _schemas, _complaints, _garden, _cards_and_jobs, _study, _life):
            part(use)
    with outside.pages(monkeypatch) as pages:
        _wiki(use, *pages)
    with serving(outside.an_empty_anki(box), monkeypatch):
        use("anki_add_cards", topic="Cells", cards=[outside.CARD])
        use("anki_push")
        use("anki_status", topic="Cells")
    with outside.a_ring_and_a_tracker(box, monkeypatch):
        use("fitness_sync")
        use("fitness_status", "synced")
        use("fitness_query", "synced", by="day")
    box.write("ops/queues/tasks/todo/Gate.md", "---\nkind: reminder\nreply_to: host\n---\nShut the gate.\n")
    run("tick")
    use("loom_status", "after a tick")
    with outside.a_model(monkeypatch):
        use("retrieve", "with a model", question="Who serviced the boiler?")
        use("read_all", sql="SELECT id, text FROM sentences WHERE path = 'Home/Roof.md'", wanted="The roof")
        use("tutor", "with a model", subject="Biology/Osmosis.md")
        use("readiness", "with a model", syllabus="Syllabus")
        use("loom_build", "with a model")
        use("wiki", cluster="Tides")
        use("research", topic="Owls")
    return facts


def _notes(use):
    use("search", query="boiler")
    use("query", sql="SELECT path FROM notes")
    use("submit_answer", "with a query", answer="The roof is slate.", queries=[outside.ON_THE_ROOF])
    use("base")
    use("base", "rows", file="Rooms")
    use("base", "a value", expr="file.name", this="Gate")
    use("read", "a base", path="Rooms.base")
    use("links", path="Home/Gate.md")
    use("links", "with backlinks", path="Home/Roof.md")
    use("similar", path="Home/Roof.md")
    use("why", path="Home/Roof.md")
    use("why", "of a source", path="Home/Boiler.md")
    use("retrieve", question="Who serviced the boiler?")
    use("submit_answer", answer="Ann Lee.", citations=[BOILER])
    use("report_gap", question="Who cuts the hedge?")
    use("report_contradiction", first=ROOF, second=SHED, about="The colour")
    path = use("capture", text="Oil the gate.")["path"]
    use("title_capture", path=path, title="Oiling", **_version(use, path))
    edit = {"path": "Home/Gate.md", "action": "alias", "text": "Wicket", **_version(use, "Home/Gate.md")}
    use("edit", summary="Add an alias", reason="It helps.", edits=[edit])
    use("edit", "proposed", summary="Say blue", reason="It helps.", edits=[_rewrite(use, "blue")])
    use("get_skill")
    use("get_skill", "by name", name="retrieve")
    use("propose_skill", name="yearly", description="Sum up the year.", prompt="Sum up.", tools=["search"])
    for name in ("loom_status", "list_proposals", "list_changes"):
        use(name)


def _hands(use):
    use("add", text="The latch is loose.", to="Gate")
    use("todo_add", text="Paint the latch", due="2027-03-01", to="Gate")
    use("todo")
    use("todo_move", task="Paint the latch", due="2027-04-01")
    use("todo_done", task="Paint the latch")
    use("set_property", note="Gate", key="colour", value="green")


def _version(use, path):
    return {"version": use("read", path=path)["version"]}


def _rewrite(use, text):
    return {"action": "rewrite", "path": SHED["path"], "old": "green", "text": text, **_version(use, SHED["path"])}


def _memory(use):
    job = {"title": "Ann works at Crane", "people": ["Ann Lee"], "subject": "employer", "valid_from": "2026-01-01"}
    id = use("insight_add", **job, channels=["work"])["id"]
    use("insight_add", "with evidence", title="The roof is of slate", evidence=[ROOF])
    use("insight_list")
    use("insight_show", id=id_of("The roof is slate"))
    use("insight_update", id=id, details="Design")
    use("save_entity", name="Cy Fox", kind="person", aliases=["Cyril"], addresses=["cy@example.org"], insights=[id])
    use("entities")
    use("task_add", "about someone", title="Pay Ann Lee", text="For [[Ann Lee]].")
    use("insight_add", "to do", title="Ring Ann about the valve", type="action_item", people=["Ann Lee"])
    for each in ("Ann Lee", BOILER["path"]):  # which connects the two
        use("memory_read", "by path", path=each)
    use("entities", "by name", name="Annie")
    use("save_entity", "known", name="Ann Lee", addresses=["telegram:7000000001"])
    use("contacts", name="Annie")
    use("merge_entities", keep="Bo Ray", duplicate="bo")
    path = use("memory_add", text="The well by the [[Shed]] is dry.", title="Well")["path"]
    use("memory_search", query="Ann York tide loft boiler", connections=True)
    use("memory_read")
    for each in (BOILER["path"], ROOF["path"]):
        use("memory_read", "by path", path=each)
    use("memory_related", item="Boiler")
    use("memory_stats")
    use("memory_context")
    use("memory_delete", path=path)
    use("memory_delete", "proposed", path="memory/notes/Loft.md")
    _episode(use)


def _episode(use):
    outside.said_in_the_terminal("2026-03-01", outside.OSLO)
    fact = {"quote": outside.OSLO}
    plan = {
        "title": "Oslo",
        "summary": "The owner moved to Oslo.",
        "insights": [{"title": "Moved to Oslo", **fact}],
        "lasting": [{"note": "profile", "text": "Moved to Oslo.", **fact}],
    }
    use("save_episode", stretch=use("older_turns")["stretch"], plan=plan)


def _schemas(use):
    def manage(operation, **arguments):
        use("loom_schemas", operation, operation=operation, **arguments)

    use("loom_inspect")
    use("loom_recall")
    use("loom_forget", domain="identity")
    for name in ("loom_build", "loom_update"):
        use(name)
        use(name, "with values", values=[HOME, {**HOME, "field": "no such field", "quote": YORK}])
    for operation in ("list", "templates", "reset", "backups", "restore"):
        manage(operation)
    manage("create_template", definition="garden How I garden\nbeds: soil | Clay or sand")
    manage("show_template", template="garden")
    manage("delete_template", template="garden")
    manage("new", set="work")
    manage("switch", set="me")


def _complaints(use):
    def claimed(text, **more):
        id = use("complain", text=text, **more)["id"]
        use("claim_complaint", more.get("kind", ""), id=id)
        return {"id": id, "diagnosis": "It is as the owner says."}

    use("finish_complaint", **claimed("Who serviced the boiler?"), edits=[], answer="Ann Lee.", citations=[BOILER])
    use("ask_owner", **claimed("Who built the shed?"), question="Who built the shed?")
    use("drop_gap", id=claimed("What is two and two?")["id"], why="General knowledge.")
    dislike = claimed("The shed is red.", kind="dislike", target=SHED["path"])
    use("propose_rewrite", **dislike, summary="Say red", edits=[_rewrite(use, "red")])
    use("answer", id=id_of("What is the wifi called"), text="The wifi is called Heron.")
    use("inbox_status")


def _garden(use):
    for title in ("Trash 1 empty note", "Tidy the tags"):  # nothing is proposed while its like is pending
        run("dismiss", id_of(title))
    Path("Home/Old list.md").write_text("---\nRoom: shed\n---\nBuy glue.\n")
    for name in ("Hall", "Porch"):
        Path(f"Home/{name}.md").write_text(f"---\nroom: {name}\n---\nIt is cold.\n")
    Path("wiki/Tides/raw/Tides.md").write_text("The tide is out.\n")  # what was built on it is now stale
    for name in ("lint", "schema", "clean_preview", "clean", "normalize", "glossary", "digest", "sync", "restore"):
        use(name)
    use("restore", "by path", path="Home/Fence.md")
    use("move", path="Home/Roof.md", to="Home/Slates.md")


def _cards_and_jobs(use):
    use("list_cards")
    use("read_card", id=id_of("Ana Lunch"))
    use("prepare_card", id=id_of("Planning"), response="accepted")
    use("propose_send", to="telegram:7000000001", text="The gate is oiled.")
    id = use("add_job", when="daily 07:00", text="Stretch")["id"]
    use("list_jobs")
    use("remove_job", id=id)


def _study(use):
    use("tutor", subject="Biology")
    use("submit_turn", **lessons.OPENING)
    use("tutor", "answered", subject="Biology", answer="Water moves in.")
    use("submit_turn", "judging", **lessons.judging("right", **lessons.ASK_MITOSIS))
    use("tutor", "ended", subject="Biology", end=True)
    use("feynman", subject="Osmosis", explanation="Salt moves.")
    use("submit_examination", **outside.EXAMINATION)
    use("feynman", "ended", subject="Osmosis", end=True)
    use("readiness", syllabus="Syllabus")
    use("submit_readiness", syllabus="Syllabus", findings=outside.FINDINGS)


def _life(use):
    for view in ("events", "busy", "free", "exams"):
        use("calendar_agenda", view, view=view, first="2026-03-18", last="2026-03-21")
    id = use("task_add", title="Sweep", due="2026-03-05", minutes=30, priority="high")["id"]
    use("task_list")
    use("task_move", id=id, state="done")
    use("day_plan")
    use("plan_add", text="Vet at 5pm\nPaint the house for 12 hours")
    use("fitness_status")
    use("fitness_plan")
    use("fitness_query")
    use("fitness_query", "by month", by="month")


def _wiki(use, page, other_page, gone):
    use("ingest")
    use("ingest", "by path", paths=["attachments/Rates.txt"], cluster="Tides")
    raw = use("graft", url=page, into="Tides")["note"]
    use("submit_sources", topic="Tides", urls=[other_page, gone])
    use("wiki_sources")
    use("write_wiki", **wiki.written(raw, "A lagoon is walled off from the sea.", "Lagoon"))
    use("save_checkpoint", **outside.CHECKPOINT, knowledge=[{"concept": "Boiler", **wiki.claim(**BOILER)}])
    use("resume_checkpoint")
