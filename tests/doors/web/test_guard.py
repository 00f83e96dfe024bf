import re

import httpx
import pytest

from loom.doors.web import guard
from loom.doors.web.app import PAGE

NOTE = "The boiler is serviced every October.\n"


def every_route(api):
    paths = api.ok("GET", "/api/openapi.json")["paths"]
    routes = [(method, re.sub(r"\{\w+\}", "abcdefgh", path)) for path in paths for method in paths[path]]
    return [*routes, ("get", "/api/openapi.json")]


def test_every_route_needs_the_token_in_its_header(api):
    token = api.headers["Authorization"].removeprefix("Bearer ")
    routes = every_route(api)
    assert len(routes) > 35
    del api.headers["Authorization"]
    for method, path in routes:
        assert api.code(method, path, params={"token": token}) == (401, "unauthorized"), path
    for wrong in ("Bearer", f"Basic {token}", f"Bearer {token}x", f"Bearer {token[:-1]}", token, "Bearer é"):
        assert api.code("GET", "/api/state", headers={"Authorization": wrong.encode()})[0] == 401
    assert api.ok("GET", "/api/state", headers={"Authorization": f"bearer {token}"})["vault"] == "My vault"


def test_every_route_refuses_another_site_a_huge_body_and_an_unknown_query(api, box, monkeypatch):
    monkeypatch.setattr(guard, "MOST_BYTES", 10)
    monkeypatch.setattr(guard, "MOST_UPLOADED_BYTES", 10)
    for method, path in every_route(api):
        for foreign in ({"Host": "example.org"}, {"Origin": "https://example.org"}):
            assert api.code(method, path, headers=foreign) == (403, "forbidden"), path
        assert api.code(method, path, content=b" " * 11) == (413, "too_large"), path
        if path not in (*guard.plugin_paths(), "/api/openapi.json"):
            assert "no 'dry_run' in its query" in api.request(method, f"{path}?dry_run=1").json()["error"], path
    assert box.snapshot() == {}


def test_a_wrong_guess_is_told_what_to_send(api, box):
    box.write("Boiler.md", NOTE)
    assert api.ok("GET", "/api/rag/search?q=boiler")["hits"]
    assert "every October" in api.post("/api/ai/chat", json={"question": "When is the boiler serviced?"}).text
    for query in ("query=boiler", "q="):
        assert "in the query: q, limit?" in api.get(f"/api/rag/search?{query}").json()["error"]
    for path, options, advice in (
        ("ai/chat", {"json": {"message": "Why?"}}, "{question, history?: [{question, answer}]}"),
        ("run/abcdefgh", {"json": {"text": "Yes"}}, "{words?, response?, event?}"),
        ("notify", {"json": {"title": "a", "message": "b"}}, "{title, body?}"),
        ("notify", {"data": {"title": "a"}}, "Content-Type application/json"),
        ("rag/upload", {"json": {"text": "a"}}, "multipart/form-data: {file, cluster?}"),
        ("run/abcdefgh?dry=perhaps", {}, "in the query: dry?; and a body"),
    ):
        assert advice in api.post(f"/api/{path}", **options).json()["error"], path


def test_an_unset_plugin_token_admits_nobody(api, monkeypatch):
    monkeypatch.delenv("LOOM_SERVE_PLUGIN_TOKEN")
    assert api.code("GET", "/api/tools", headers={"Authorization": "Bearer"})[0] == 401


def test_the_plugins_token_reaches_its_own_routes_and_six_tools_only(api):
    refused = {path for method, path in every_route(api) if path not in guard.plugin_paths()}
    for method, path in [*every_route(api), ("post", "/api/tools/search"), ("post", "/api/tools/loom_status")]:
        if path in refused or path.startswith("/api/tools/"):
            assert api.code(method, path, headers=api.plugin) == (403, "forbidden"), path
    assert {each["name"] for each in api.ok("GET", "/api/tools", headers=api.plugin)["tools"]} == {
        f"loom_{name}" for name in ("inspect", "recall", "build", "update", "forget", "schemas")
    }
    assert api.ok("POST", "/api/tools/loom_schemas", json={"operation": "list"}, headers=api.plugin) == {"sets": []}


@pytest.mark.parametrize("path", ["/", "/api/state"])
def test_a_foreign_host_or_origin_is_refused(api, path):
    port = api.base_url.port
    for host in ("example.org", f"example.org:{port}", "127.0.0.1.example.org", "localhost@example.org"):
        assert api.code("GET", path, headers={"Host": host}) == (403, "forbidden")
    for origin in ("https://example.org", "null", "http://127.0.0.1:1", "http://127.0.0.1", f"http://localhost:{port}"):
        assert api.code("GET", path, headers={"Origin": origin}) == (403, "forbidden")
    assert api.get(path, headers=api.page).status_code == 200
    assert api.get(path, headers={"Host": "localhost:9", "Origin": "http://localhost:9"}).status_code == 200


def test_the_page_needs_no_token_and_has_a_strict_policy(api):
    page = httpx.get(api.base_url)
    assert page.content == (PAGE / "index.html").read_bytes()
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    assert httpx.get(api.base_url.join("/app.js")).headers["content-type"].startswith("text/javascript")
    for path in ("/%2e%2e/guard.py", "/..%2fguard.py", "/docs", "/openapi.json"):
        assert api.code("GET", path) == (404, "not_found")


def test_every_error_has_one_shape(api):
    as_json = {"Content-Type": "application/json"}
    assert api.code("GET", "/api/nothing") == (404, "not_found")
    assert api.code("GET", "/api/approve/abcd") == (405, "method_not_allowed")
    assert api.delete("/api/insights").headers["allow"] == "GET, POST"
    assert api.code("GET", "/api/decisions?limit=many") == (400, "usage")
    assert api.code("GET", "/api/memory?path=a%00b") == (400, "usage")
    assert api.code("POST", "/api/tools/nothing") == (404, "not_found")
    assert api.code("POST", "/api/rag/upload", headers={"Content-Type": "multipart/form-data"}) == (400, "usage")
    for body in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"titel": "x"}', b'{"title": "\\ud800"}'):
        assert api.code("POST", "/api/insights", content=body, headers=as_json) == (400, "usage")


def test_a_body_past_the_limit_is_refused_with_or_without_a_length(api, box, monkeypatch):
    monkeypatch.setattr(guard, "MOST_UPLOADED_BYTES", 3_000_000)
    chunks = [b" " * 100_000] * 21
    assert api.code("POST", "/api/notify", content=b"".join(chunks)) == (413, "too_large")
    assert api.code("POST", "/api/notify", content=iter(chunks)) == (413, "too_large")
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=b"}
    assert api.code("POST", "/api/rag/upload", content=iter([part, *chunks * 2]), headers=form) == (413, "too_large")
    assert box.snapshot() == {}
    assert api.post("/api/rag/upload", content=iter([part, *chunks, b"\r\n--b--"]), headers=form).status_code == 202


def test_secrets_are_masked_in_replies_and_errors(api, box, monkeypatch):
    monkeypatch.setenv("LOOM_ANTHROPIC_KEY", secret := "sk-very-secret-value")
    box.write("Keys.md", f"The key is {secret}.\n")
    for path in ("source?path=Keys", "rag/search?q=key", f"source?path={secret}", f"decision/{secret}"):
        text = api.get(f"/api/{path}").text
        assert secret not in text and ("[secret]" in text or "[private]" in text), path


def test_broken_settings_shut_the_api_and_say_why_only_on_the_server(api, monkeypatch):
    monkeypatch.setenv("LOOM_PRIVAT", "Diary")
    assert api.code("GET", "/api/state") == (500, "bad_setting")
    assert "LOOM_PRIVAT" in api.warnings[0] and "PRIVAT" not in api.get("/api/state").text


def test_read_only_mode_refuses_every_write(api, box, monkeypatch):
    box.write("Boiler.md", NOTE)
    made = api.ok("POST", "/api/insights", json={"title": "Tea over coffee"})
    monkeypatch.setenv("LOOM_READ_ONLY", "1")
    before = box.snapshot()
    writes = [
        ("POST", "insights", {"title": "Another"}),
        ("PATCH", f"insights/{made['id']}", {"details": "More"}),
        ("DELETE", f"insights/{made['id']}", None),
        ("POST", f"undo/{made['change']}", None),
        ("POST", "notify", {"title": "Hello"}),
        ("POST", "sessions", {"session": "a"}),
        ("POST", "build", {"session": "a", "key": "1", "turns": [{"role": "user", "text": "Hi"}]}),
        ("POST", "chat-insights", {"messages": [{"role": "user", "content": "I live in Oslo."}]}),
        ("POST", "tools/capture", {"text": "A thought"}),
    ]
    for method, path, body in writes:
        assert api.code(method, f"/api/{path}", json=body) == (403, "refused"), path
    assert api.code("POST", "/api/rag/upload", files={"file": ("a.txt", b"words")}) == (403, "refused")
    assert api.ok("GET", "/api/memory?path=Boiler")["text"] == NOTE
    assert api.ok("POST", f"/api/insights/{made['id']}/view")["title"] == "Tea over coffee"
    assert "No gap was filed" in api.post("/api/ai/chat", json={"question": "Who won the zither prize?"}).text
    assert box.snapshot() == before
