"""The status and the fields of each route's response, from a real `loom serve` on the checked-in vault."""

import json
from contextlib import contextmanager

import httpx

from tests.release import frozen, outside
from tests.release.frozen import id_of, run
from tests.release.snapshot import note_fields, note_success, titled
from tests.support import samples
from tests.support.model import HttpError, call, gap
from tests.support.platforms.github import FakeGitHub
from tests.support.platforms.serving import serving
from tests.support.sandbox import CHECKOUT, eventually

NOBODY = "zzzzzzzzzz"


class Recorder:
    """A route is named as in the OpenAPI document. `at` fills the braces in its path."""

    def __init__(self, client):
        self.client, self.facts = client, {}

    def ask(self, route, at="", case="", **options):
        body = self._reply(route, at, case, options)
        note_success(self.facts, titled(route, case), body)
        return body

    def refused(self, route, at="", *, case, **options):
        body = self._reply(route, at, case, options)
        note_fields(self.facts, titled(route, case), body)
        self.facts[f"{titled(route, case)} > code"].add(f"={body['code']}")

    def download(self, route, **options):
        self._note_head(route, self.client.request(*route.split(), **options).raise_for_status())

    def listen(self, route, case="", *, until, **options):
        with self.client.stream(*route.split(), **options) as reply:
            self._note_head(titled(route, case), reply)
            for line in reply.iter_lines():
                field, _, value = line.partition(": ")
                if field == "event":
                    event = value
                elif field == "data":
                    note_fields(self.facts, titled(route, case), {event: json.loads(value)})
                    if event == until:
                        return json.loads(value)
        raise AssertionError(f"{route} ended with no {until} event")

    def _reply(self, route, at, case, options):
        method, path = route.split()
        reply = self.client.request(method, path.format(id=at, name=at), **options)
        self._note_head(titled(route, case), reply)
        return reply.json()

    def _note_head(self, owner, reply):
        self.facts[owner] = {f"={reply.status_code}", reply.headers["Content-Type"].partition(";")[0]}


def of_routes(box, monkeypatch):
    with (
        outside.a_model(monkeypatch) as model,
        serving(FakeGitHub(), monkeypatch),
        served(box, monkeypatch) as client,
    ):
        api = Recorder(client)
        box.write("Leaflet.pdf", samples.pdf("Bleed the radiators."))
        for part in (_notes, _decisions, _changes, _insights, _with_the_model, _conversation, _refusals):
            part(api)
        _with_a_figure(api, model)
        _with_no_answer(api, model)
        _schemas(api)  # last, since the server goes on to fill the set
    return api.facts


@contextmanager
def served(box, monkeypatch):
    run("serve token --plugin")
    headers = {"Authorization": f"Bearer {run('serve token')['token']}"}
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    server = box.start("serve", "--port", "0", "--json", command=frozen.PROGRAM)
    with httpx.Client(base_url=json.loads(server.stdout.readline())["url"], headers=headers, timeout=120) as client:
        yield client
    server.terminate()
    server.wait()


def _notes(api):
    api.ask("GET /api/rag/search", params={"q": "boiler"})
    api.ask("GET /api/rag/documents/{id}", api.ask("GET /api/rag/documents")["documents"][0]["id"])
    for route in ("GET /api/memory", "GET /api/source"):
        api.ask(route, params={"path": "Boiler"})
    api.ask("GET /api/note", params={"path": "Boiler"})
    id = api.ask("POST /api/rag/upload", files={"file": ("Rates.txt", b"The rates are due in April.\n")})["id"]
    eventually(lambda: api.client.get(f"/api/rag/upload/{id}").json()["status"] in ("done", "failed"))
    api.ask("GET /api/rag/upload/{id}", id)
    api.download("GET /api/file", params={"path": "Leaflet.pdf"})
    api.ask("GET /api/pdf-page", params={"path": "Leaflet.pdf"})
    api.ask("POST /api/add", json={"text": "The latch is loose."})
    api.ask("POST /api/todo", json={"text": "Paint the latch", "due": "2027-03-01"})
    api.ask("GET /api/todo")
    api.ask("POST /api/todo/move", json={"task": "Paint the latch", "due": "2027-04-01"})
    api.ask("POST /api/todo/done", json={"task": "Paint the latch"})
    api.ask("POST /api/set", json={"note": "Loft", "key": "colour", "value": "green"})
    api.ask("GET /api/tools")
    api.ask("POST /api/tools/{name}", "search", json={"query": "boiler"})


def _decisions(api):
    api.ask("POST /api/notify", json={"title": "The post is here", "body": "Two letters."})
    for route in ("state", "signals", "timeline", "notifications", "integrations"):
        api.ask(f"GET /api/{route}")
    api.ask("GET /api/decisions", params={"status": "all"})
    api.ask("GET /api/decision/{id}", id_of("Bo Ray Invoice"))
    api.ask("GET /api/decision/{id}", id_of("Say tape"), "proposal")
    api.ask("POST /api/run/{id}", id_of("Planning"), json={"response": "accepted"})
    api.ask("POST /api/run/{id}", id_of("Someone"), "dry", params={"dry": 1}, json={"words": "Yes."})
    api.refused("POST /api/approve/{id}", id_of("Planning"), case="wrong seal", json={"seal": "wrong"})
    api.ask("POST /api/approve/{id}", id_of("Crash"))
    api.ask("POST /api/approve/{id}", id_of("Say tape"), "proposal")
    api.ask("POST /api/done/{id}", id_of("Fix"))
    api.ask("POST /api/dismiss/{id}", id_of("Someone"))
    api.ask("POST /api/dismiss/{id}", id_of("New skill monthly"), "proposal")
    api.ask("POST /api/reopen/{id}", id_of("Fix"))
    api.ask("GET /api/unsent")
    run("worker loop")
    api.ask("GET /api/state", case="after a tick")


def _changes(api):
    api.ask("POST /api/undo/{id}", id_of("Note the service"))
    api.ask("GET /api/changes")
    api.ask("GET /api/changes/{id}", id_of("Note the service"))
    earlier = api.ask("GET /api/activity")["events"][1]["id"]
    api.listen("GET /api/activity/stream", until="activity", params={"after": earlier})


def _insights(api):
    job = {"title": "Ann works at Crane", "people": ["Ann Lee"], "subject": "employer", "valid_from": "2026-01-01"}
    id = api.ask("POST /api/insights", json={**job, "channels": ["work"]})["id"]
    api.ask("POST /api/insights", case="similar", json={"title": "The roof is of slate", "evidence": [outside.ROOF]})
    api.ask("GET /api/insights")
    api.ask("GET /api/insights/{id}", id_of("The roof is slate"))
    api.ask("POST /api/insights/{id}/view", id)
    api.ask("GET /api/insights/analytics")
    for case, each in (("", id), ("the owner's", id_of("Ann works at Acme"))):
        api.ask("PATCH /api/insights/{id}", each, case, json={"title": "Ann works in design"})
        api.ask("DELETE /api/insights/{id}", each, case)


def _with_the_model(api):
    api.listen("POST /api/ai/chat", until="answer", json={"question": "Who serviced the boiler?"})
    api.ask("POST /api/chat-insights", json={"messages": [{"role": "user", "content": outside.OSLO}]})


def _conversation(api):
    page = {"Origin": str(api.client.base_url).rstrip("/")}
    message = {"key": "one", "text": "Who serviced the boiler?"}
    api.listen("POST /api/conversation", until="conversation", data=message, headers=page)
    api.ask("GET /api/conversation")
    api.ask("POST /api/conversation/stop")
    api.ask("GET /api/questions")


def _with_a_figure(api, model):
    model.script(call("submit_answer", answer="The roof is slate.", queries=[outside.ON_THE_ROOF]))
    reply = api.listen("POST /api/ai/chat", "with a query", until="answer", json={"question": "What is the roof?"})
    api.ask("GET /api/rows/{id}", reply["queries"][0]["id"])


def _with_no_answer(api, model):
    for case, reply in (("gap", gap()), ("the model fails", HttpError(400, "invalid_request_error"))):
        model.script(reply)
        api.listen("POST /api/ai/chat", case, until="answer", json={"question": "What is the roof made of?"})


def _refusals(api):
    plugin = {"Authorization": f"Bearer {run('serve token --plugin')['token']}"}
    api.refused("GET /api/state", case="wrong token", headers={"Authorization": "Bearer wrong"})
    api.refused("GET /api/state", case="the plugin's token", headers=plugin)
    api.refused("GET /api/state", case="another origin", headers={"Origin": "http://localhost:1"})
    api.refused("GET /api/state", case="unknown query", params={"colour": "red"})
    api.refused("PUT /api/state", case="wrong method")
    api.refused("GET /api/nothing", case="no such route")
    api.refused("GET /api/source", case="private", params={"path": "Diary"})
    api.refused("POST /api/notify", case="no title", json={})
    api.refused("POST /api/notify", case="too large", json={"title": "x" * 2_200_000})
    api.refused("POST /api/tools/{name}", "search", case="bad arguments", json={})
    api.refused("POST /api/tools/{name}", "submit_plan_items", case="refused", json={"items": []})
    api.refused("POST /api/tools/{name}", "anki_push", case="Anki is closed")
    for route in _routes_of(api.client):
        if "{" in route:
            api.refused(route, NOBODY, case="unknown", json=None if route.startswith("GET") else {})


def _routes_of(client):
    paths = client.get("/api/openapi.json").json()["paths"]
    return [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]


def _schemas(api):
    api.ask("GET /api/schemas/recall-all")
    api.ask("POST /api/sessions", json={"session": "garden", "set": "me", "every": 5})
    turns = [{"role": "user", "text": outside.YORK}]
    api.ask("POST /api/build", json={"session": "garden", "key": "first", "turns": turns})
    api.ask("POST /api/build", case="now", json={"session": "garden"})
