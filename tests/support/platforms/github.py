"""A stand-in for GitHub's REST API. The spec at hand lacks issues, comments and repositories: those go unchecked."""

import json
import re
from hashlib import sha256
from urllib.parse import urlencode

from tests.support.chat.fake import Fake, Reply
from tests.support.chat.specs import load, openapi_violations

SPEC, ME = "github.openapi.json", "octocat"
PLAIN = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": []}


def _inline_parameters(spec):
    """The checker follows no reference to a shared parameter."""
    for operation in (operation for methods in spec["paths"].values() for operation in methods.values()):
        operation["parameters"] = [
            spec["components"]["parameters"][each["$ref"].rpartition("/")[2]] if "$ref" in each else each
            for each in operation.get("parameters", ())
        ]


def completed(name, given):
    """With all that the spec requires of that schema besides."""
    spec = load(SPEC)
    return _completed(spec["components"]["schemas"][name], given) if spec else given


def _completed(schema, given=None):
    if "$ref" in schema:
        return completed(schema["$ref"].rpartition("/")[2], given)
    if isinstance(given, list):
        return [_completed(schema["items"], each) for each in given]
    if "properties" in schema:
        fields = dict.fromkeys(schema.get("required", ())) | (given or {})
        return {key: _completed(schema["properties"].get(key, {}), value) for key, value in fields.items()}
    if given is not None or schema.get("nullable"):
        return given
    return schema["enum"][0] if "enum" in schema else PLAIN.get(schema.get("type"), {})


class FakeGitHub(Fake):
    secret = "github_pat_for_tests"

    def __init__(self):
        super().__init__()
        if spec := load(SPEC):
            _inline_parameters(spec)
        self.env = {"LOOM_GITHUB_URL": self.url, "LOOM_GITHUB_TOKEN": self.secret}
        self.items, self.posted, self.hidden, self.renamed = {}, [], set(), {}
        self.private_owners, self.headers = (
            [ME],
            {},
        )  # whose private repositories it sees, and what it says of the token
        self.page_size, self.times_out, self.next_host, self.answer = 100, False, self.url, None

    def add(self, number, *, is_pr=True, reviewers=(), assignees=(), **more):
        item = {"number": number, "title": f"Item {number}", "state": "open", "sha": "a" * 40, "said": []}
        self.items[number] = item | {"is_pr": is_pr, "reviewers": reviewers, "assignees": assignees, **more}
        return self.items[number]

    def error(self, status):
        return Reply(status, {"message": "Trouble"}, {"Retry-After": 1} if status == 429 else {})

    def handle(self, request):
        if request.headers["X-GitHub-Api-Version"] != "2022-11-28":
            return Reply(400, {"message": "This fake knows only one version."})
        if request.headers["Authorization"] != f"Bearer {self.secret}":
            return Reply(401, {"message": "Bad credentials"})
        if self.answer:
            return self.answer
        if request.path in self.renamed:
            return Reply(307 if request.body else 301, {}, {"Location": self.renamed[request.path]})
        reply = self._route(request)
        if not re.match("/repos/.*/issues/|/user/repos", request.path):
            self.violations += openapi_violations(SPEC, request, reply)
        return reply._replace(headers={**reply.headers, **self.headers})

    def _route(self, request):
        if request.path == "/user":
            return Reply(200, completed("public-user", {"login": ME, "user_view_type": "public"}))
        if request.path == "/user/repos":
            return Reply(200, [{"private": True, "owner": {"login": owner}} for owner in self.private_owners])
        if request.path == "/search/issues":
            return self._search(request)
        repo, number, part = re.fullmatch(r"/repos/(.+)/(?:pulls|issues)/(\d+)/?(\w*)", request.path).groups()
        item = self.items.get(int(number))
        if repo != "acme/app" or not item or item["number"] in self.hidden:
            return Reply(404, {"message": "Not Found"})
        if request.method == "POST":
            self.posted.append((item["number"], part, request.json()))
            return Reply(200, completed("pull-request-review", {})) if part == "reviews" else Reply(201, {"id": 1})
        if part == "files":
            changed = {"filename": "app.py", "status": "modified", "patch": item.get("patch", "+print(1)")}
            return Reply(200, [completed("diff-entry", changed)])
        if part == "comments":
            start = (int(request.query["page"]) - 1) * 100
            return Reply(200, [{"user": {"login": "ann"}, "body": text} for text in item["said"][start : start + 100]])
        people = {"requested_reviewers": item["reviewers"], "assignees": item["assignees"]}
        facts = {key: [{"login": login} for login in logins] for key, logins in people.items()}
        facts |= {"head": {"sha": item["sha"]}, "changed_files": 1, "comments": len(item["said"])}
        return Reply(200, completed("pull-request", self._outline(item) | facts))

    def _outline(self, item):
        link = f"https://github.com/acme/app/issues/{item['number']}"
        told = {key: item[key] for key in ("number", "title", "state", "body", "draft") if key in item}
        return told | {"html_url": link, "user": {"login": "ann"}, "updated_at": "2026-01-05T10:00:00Z"}

    def _search(self, request):
        words, page = request.query["q"].split(), int(request.query.get("page", 1))
        if not {"is:pr", "is:issue"} & set(words):
            return Reply(422, {"message": "Query must include 'is:issue' or 'is:pull-request'"})
        role = "reviewers" if "review-requested:@me" in words else "assignees"
        shown = (item for item in self.items.values() if item["state"] == "open" and item["number"] not in self.hidden)
        found = [item for item in shown if item["is_pr"] == ("is:pr" in words) and ME in item[role]]
        place = {"repository_url": f"{self.url}/repos/acme/app"}
        items = [
            completed(
                "issue-search-result-item",
                self._outline(item) | place | ({"pull_request": {}} if item["is_pr"] else {}),
            )
            for item in found[(page - 1) * self.page_size : page * self.page_size]
        ]
        body = {
            "total_count": len(found),
            "incomplete_results": self.times_out,
            "items": items,
            "search_type": "lexical",
        }
        headers = {"ETag": f'"{sha256(json.dumps(body).encode()).hexdigest()}"'}
        if page * self.page_size < len(found):
            following = urlencode(request.query | {"page": page + 1})
            headers["Link"] = f'<{self.next_host}/search/issues?{following}>; rel="next"'
        return Reply(304, b"") if request.headers["If-None-Match"] == headers["ETag"] else Reply(200, body, headers)
