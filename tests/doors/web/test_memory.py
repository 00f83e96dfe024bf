from loom.core.caller import Caller
from loom.doors.web.server import Errands
from loom.features.memory.insights.changes import add_insight
from loom.work.tasks import add_task, task_queue
from tests.support.model import answer, call, say

BOILER = "The boiler is serviced every October."


def ask(api, question, history=(), **options):
    return list(api.events(api.post("/api/ai/chat", json={"question": question, "history": history}, **options)))


def test_an_insight_from_creation_to_the_trash(api, box):
    made = api.ok("POST", "/api/insights", json={"title": "Tea over coffee", "channels": ["telegram"]})
    one = f"/api/insights/{made['id']}"
    assert api.ok("GET", one)["by_loom"] and not box.events("memory.used")
    api.ok("PATCH", one, json={"details": "Green, mostly."})
    api.ok("PATCH", one, json={"importance": "high"})
    viewed = api.ok("POST", f"{one}/view")
    assert (viewed["details"], viewed["importance"]) == ("Green, mostly.", "high")
    assert [each["uses"] for each in api.ok("GET", "/api/insights/analytics")["insights"]] == [1]
    for query, count in {"insights": 1, "insights?keywords=tea&as_of=today": 1, "insights?type=event": 0}.items():
        assert len(api.ok("GET", f"/api/{query}")["insights"]) == count
    for chat, count in {"telegram": 1, "discord": 0}.items():
        assert len(api.ok("GET", f"/api/insights?channel={chat}")["insights"]) == count
    assert api.ok("DELETE", one)["change"] and api.code("GET", one) == (404, "not_found")


def test_deleting_the_owners_insight_only_proposes_it(api, box):
    own = add_insight(box.vault(), Caller.terminal(), "I take the train")
    assert api.ok("DELETE", f"/api/insights/{own.id}", headers=api.page)["proposal"]
    assert (box.root / own.path).exists()


def test_a_question_is_the_owners_only_from_the_page(api, box):
    api.say("Who won the zither prize?")
    assert ask(api, "Where is my kayak stored?")[-1][1]["status"] == "gap"
    by_loom = {"kayak" in path: "written-by: loom" in box.read(path) for path in box.notes_in("builder-inbox")}
    assert by_loom == {True: True, False: False}


def test_the_stream_holds_steps_and_the_checked_answer_only(api, box, model, monkeypatch):
    box.write("House/Boiler.md", f"{BOILER}\n")
    model.script(
        [say("INVENTED aside"), call("search", query="INVENTED query")],
        answer("INVENTED answer", "House/Boiler.md", "The boiler is serviced every INVENTED."),
        answer(BOILER, "House/Boiler.md", BOILER),
    )
    *steps, (name, given) = told = ask(api, "When is the boiler serviced?")
    assert ("progress", {"text": "Checking the quotes"}) in steps and "INVENTED" not in str(told)
    assert (name, given["status"], given["citations"][0]["quote"]) == ("answer", "answered", BOILER)

    monkeypatch.setenv("LOOM_PRIVATE", "House")
    model.requests.clear()
    model.reviews.clear()
    model.script(call("report_gap", question="Who services it?"))
    ask(api, "By whom?", [{"question": "When is the boiler serviced?", "answer": given["answer"]}])
    assert model.requests and not model.saw("serviced every")


def test_chat_insights_come_from_a_model_and_are_marked_as_its(api, model, monkeypatch):
    plan = {"insights": [{"title": "Moved to Oslo", "quote": (words := "I moved to Oslo last spring.")}]}
    model.script(call("save_episode", stretch="", plan=plan))
    said = {"messages": [{"role": "user", "content": words}]}
    found = api.ok("POST", "/api/chat-insights", json=said)["insights"]
    assert [(each["title"], each["by_loom"]) for each in found] == [("Moved to Oslo", True)]
    monkeypatch.setenv("LOOM_PROVIDER", "none")
    said["key"] = "another"
    assert api.code("POST", "/api/chat-insights", json=said) == (503, "model_unavailable")


def test_an_upload_is_queued_read_and_found(api, box):
    queued = api.ok("POST", "/api/rag/upload", files={"file": ("../../.obsidian/Manual.txt", BOILER.encode())})
    status = f"/api/rag/upload/{queued['id']}"
    assert api.ok("GET", status)["status"] == "queued"
    other = add_task(box.vault(), "reminder", "Call Ann")
    Errands(box.vault, print).work_off()
    done = api.ok("GET", status)
    assert (done["status"], done["problems"]) == ("done", [])
    assert [hit["path"] for hit in api.ok("GET", "/api/rag/search?q=boiler")["hits"]] == done["notes"]
    [document] = [each for each in api.ok("GET", "/api/rag/documents")["documents"] if each["path"] in done["notes"]]
    assert BOILER in api.ok("GET", f"/api/rag/documents/{document['id']}")["text"]
    assert not [path for path in box.snapshot() if path.startswith(".") or path.endswith(".upload")]
    assert task_queue(box.vault()).find(other.id).state == "todo"
    assert api.code("GET", f"/api/rag/upload/{other.id}") == (404, "not_found")


def test_an_upload_that_is_no_source_is_refused_or_explained(api, box):
    for name, data in (("empty.txt", b""), ("Own.md", b"---\nwritten-by: loom\n---\nInvented.\n")):
        assert api.code("POST", "/api/rag/upload", files={"file": (name, data)}) == (400, "usage")
    queued = api.ok("POST", "/api/rag/upload", files={"file": ("odd.xyz", b"\0\1\2 odd bytes")})
    Errands(box.vault, print).work_off()
    assert api.ok("GET", f"/api/rag/upload/{queued['id']}")["problems"]
    assert b"\0\1\2 odd bytes" in box.snapshot().values()


def test_a_host_opens_a_session_hands_in_turns_and_recalls(api, box):
    def plugin(method, path, **options):
        return api.ok(method, f"/api/{path}", headers=api.plugin, **options)

    assert plugin("POST", "sessions", json={"session": "s1", "set": "mine", "every": 2})["set"] == "mine"
    turns = {"session": "s1", "key": "1", "turns": [{"role": "user", "text": "I live in Oslo."}]}
    assert [plugin("POST", "build", json=turns)["stored"] for _ in range(2)] == [1, 0]
    assert plugin("POST", "build", json={"session": "s1"})["task"]
    domain, fields = next(iter(plugin("POST", "tools/loom_inspect", json={"set": "mine"})["domains"].items()))
    value = {"domain": domain, "field": next(iter(fields)), "value": "Lives in Oslo"}
    plugin("POST", "tools/loom_build", json={"set": "mine", "values": [value]})
    assert "Lives in Oslo (by Loom)" in plugin("GET", "schemas/recall-all?session=s1")["text"]
    assert "Lives in Oslo" in plugin("GET", "schemas/recall-all?session=s1&sent_by_the_host=1")["text"]
