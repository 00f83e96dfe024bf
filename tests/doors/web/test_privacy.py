import re

import pytest

from loom.bus import events
from loom.changes import journal
from loom.changes.record import Change
from loom.features.loop.cards import Cards
from loom.vault.edit import Edit
from loom.vault.names import id_for
from loom.work import transcripts
from loom.work.complaints import Complaints
from loom.work.proposals import Proposals
from loom.work.tasks import add_task

PATH, TEXT = "Health/Zanzibar.md", "The quokka ointment helps.\n"
LISTS = ("activity", "changes", "decisions?status=all", "rag/documents", "rag/search?q=ointment", "source?path=Index")


def by_folder(box, monkeypatch):
    monkeypatch.setenv("LOOM_PRIVATE", "Health")


def by_property(box, monkeypatch):
    box.write(PATH, f"---\nloom: private\n---\n{TEXT}")


def by_moving(box, monkeypatch):
    (box.root / "private").mkdir()
    (box.root / PATH).rename(box.root / "private/Zanzibar.md")


@pytest.mark.parametrize("make_private", [by_folder, by_property, by_moving])
def test_a_note_that_is_made_private_leaves_every_route_at_once(api, box, monkeypatch, make_private):
    vault = box.vault()
    box.write("Index.md", "See [[Zanzibar]].\n")
    change = journal.commit(vault, Change("owner", "Write Zanzibar", [Edit(PATH, None, TEXT.encode())]))
    journal.commit(vault, Change("owner", "Link it", [Edit("List.md", None, b"[[Zanzibar]]\n")]))
    Complaints(vault).file("Zanzibar is out of date", target=PATH)
    add_task(vault, "wiki", PATH)
    api.post("/api/ai/chat", json={"question": "Which ointment helps?"})
    assert "Zanzibar" in api.get("/api/activity").text and "quokka" in api.get(f"/api/changes/{change.id}").text
    ids = [each["id"] for each in api.ok("GET", "/api/changes")["changes"]]

    make_private(box, monkeypatch)
    for path in (*LISTS, f"rag/documents/{id_for(PATH)}", *(f"changes/{id}" for id in ids)):
        text = api.get(f"/api/{path}").text
        assert "Zanzibar" not in text and "quokka" not in text, path
    assert "quokka" not in api.post("/api/ai/chat", json={"question": "Which ointment helps?"}).text
    assert api.code("POST", f"/api/undo/{change.id}") == (404, "not_found")
    hidden, absent = (api.get("/api/memory", params={"path": name}).text for name in ("Zanzibar", "Nowhere"))
    assert hidden == absent.replace("Nowhere", "Zanzibar")


def test_no_path_leaves_the_vault_or_reaches_what_is_hidden(api, box):
    box.settle_names()
    outside = box.write("../Outside/Far.md", "quokka\n")
    hidden = [".obsidian/Note.md", ".trash/Old.md", "ops/chats/terminal/2026-01-01.md", "private/Diary.md", "data.json"]
    for path in hidden:
        box.write(path, "quokka\n")
    (box.root / "Link.md").symlink_to(outside)
    (box.root / "Linked").symlink_to(outside.parent)
    (box.root / "Bin").symlink_to(box.root / ".trash")
    leaving = ["../Outside/Far.md", str(outside), "..\\Outside\\Far.md", "Link.md", "Linked/Far.md", "Bin/Old.md"]
    for path in (*hidden, *leaving, "PRIVATE/diary.md", "a/../private/Diary.md", "x" * 900):
        for route in ("memory", "source"):
            assert api.code("GET", f"/api/{route}", params={"path": path}) == (404, "not_found"), path
        assert api.code("GET", f"/api/rag/documents/{path.replace('/', '%2F')}") == (404, "not_found"), path
    assert api.ok("GET", "/api/rag/search?q=quokka") == {"hits": []}
    assert api.ok("GET", "/api/rag/documents")["documents"] == []


def test_a_question_from_a_private_chat_is_not_in_the_activity(api, box):
    vault, question = box.vault(), "Is the quokka\nointment safe?"
    transcripts.add_turn(vault, "terminal", transcripts.OWNER, question)
    events.record(vault, "retrieve", "question.asked", question="q", text=question)
    assert "quokka" in api.get("/api/activity").text
    [path] = box.notes_in("ops/chats")
    box.write(path, "---\nloom: private\n---\n" + box.read(path).split("---\n")[-1])
    assert "quokka" not in api.get("/api/activity").text


def test_the_stream_follows_the_settings_as_they_change(api, box, monkeypatch):
    vault = box.vault()
    events.record(vault, "outbox", "message.sent", to="past")
    with api.stream("GET", "/api/activity/stream") as reply:
        told = api.events(reply)
        assert next(told) == ("ready", {})
        monkeypatch.setenv("LOOM_PRIVATE", "Health")
        journal.commit(vault, Change("owner", "Write Zanzibar", [Edit(PATH, None, TEXT.encode())]))
        journal.commit(vault, Change("owner", "Write a list", [Edit("List.md", None, b"Milk\n")]))
        name, event = next(told)
        assert name == "activity" and (event["text"], event["notes"]) == ("Write a list", ["List.md"])
        monkeypatch.setenv("LOOM_SERVE_TOKEN", "a-new-token-for-the-owner")
        events.record(vault, "outbox", "message.sent", to="later")
        assert list(told) == []


@pytest.mark.parametrize("make_private", [by_folder, by_property, by_moving])
def test_no_route_in_the_document_gives_away_what_rests_on_a_private_note(api, box, monkeypatch, make_private):
    vault = box.vault()
    box.write(PATH, TEXT)
    evidence = [{"path": PATH, "quote": TEXT.strip()}]
    insight = api.ok("POST", "/api/insights", json={"title": "Quokka helps", "channels": ["a"], "evidence": evidence})
    api.ok("POST", f"/api/insights/{insight['id']}/view")
    api.ok("POST", "/api/notify", json={"title": "See [[Zanzibar]]"})
    signal = {"source": "gmail", "type": "email", "payload": {"from": "ann@example.org"}}
    facts = {"why": "Quokka", "confidence": 0.85, "suggested_action": "", "thread": "t", "version": "1"}
    card, _ = Cards(vault).file(type="todo", title="Quokka", memory_refs=[f"[[{PATH[:-3]}]]"], signal=signal, **facts)
    proposal = Proposals(vault).file(Change("builder", "Mend Zanzibar", [Edit(PATH, TEXT.encode(), b"Quokka\n")]))
    ids = [insight["id"], insight["change"], card.id, proposal.id, id_for(PATH)]
    given = {"path": insight["id"], "q": "helps", "chat": "a", "probe": 0}

    def telling(*methods):
        found = set()
        for path, operations in api.ok("GET", "/api/openapi.json")["paths"].items():
            for method in set(methods) & set(operations) if not path.endswith("/stream") else ():
                names = {each["name"] for each in operations[method].get("parameters", ())}
                query = {name: value for name, value in given.items() if name in names}
                for url in {path.replace("{id}", id) for id in ids}:
                    body = {} if method in ("patch", "put") else None
                    if re.search("quokka|zanzibar", api.request(method, url, params=query, json=body).text.lower()):
                        found.add(path)
        return found

    assert len(telling("get")) >= 12
    make_private(box, monkeypatch)
    assert telling("get", "post", "patch", "put", "delete") == set()
    assert Cards(vault).find(card.id).status == "pending" and (box.root / insight["path"]).exists()
