"""A scripted Messages server on loopback. The real SDK and its bundled CLI talk to it."""

import json
import uuid
from dataclasses import dataclass, field

from loom.agent.skill import shipped_skill
from loom.shipped import shipped
from tests.support.loopback import Handler, Loopback


def call(tool, **arguments):
    return {"type": "tool_use", "name": f"mcp__loom__{tool}", "input": arguments}


def answer(text, path, quote):
    return call("submit_answer", answer=text, citations=[{"path": path, "quote": quote}])


def gap(question="restated"):
    return call("report_gap", question=question)


def plan(*steps):
    """A planner's reply. A step is its fields, or only what it does."""
    return call("submit_plan", steps=[{"do": step} if isinstance(step, str) else step for step in steps])


def refusing(*words):
    """A referee that refuses each claim which has one of these words."""

    def respond(request):
        claims = json.loads(request.prompt[request.prompt.index('{"today"') :].splitlines()[0])["claims"]
        wrong = [claim["claim"] for claim in claims if any(word in claim["text"] for word in words)]
        verdicts = [
            {"claim": number, "verdict": "unsupported" if number in wrong else "follows", "why": "No quote says so."}
            for number in range(1, len(claims) + 1)
        ]
        return call("submit_verdicts", verdicts=verdicts)

    return respond


def after(action, reply):
    """A reply that is sent once `action` has run, for what the owner does in the middle of a run."""
    return lambda request: (action(), reply)[1]


def say(text):
    return {"type": "text", "text": text}


@dataclass
class HttpError:
    """It tells the client not to retry, which would take seconds, unless other `headers` are given."""

    status: int
    type: str = "api_error"
    message: str = "PROVIDER-ERROR-TEXT"
    headers: dict = field(default_factory=lambda: {"x-should-retry": "false"})


class Request:
    def __init__(self, raw, headers):
        self.body, self.headers = json.loads(raw), headers
        self.text = json.dumps(self.body, ensure_ascii=False)

    @property
    def skill(self):
        """The name of the shipped skill that is the system prompt, or the last part of it."""
        system = "".join(_texts(self.body.get("system", "")))
        names = (folder.name for folder in shipped("skills").iterdir())
        places = {system.find(shipped_skill(name).prompt[:200]): name for name in names}
        return places[max(places)] if max(places) >= 0 else None

    @property
    def prompt(self):
        return "\n".join(_texts(self.body["messages"][0]["content"]))

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self):
        """The text of each tool result so far."""
        contents = (message["content"] for message in self.body["messages"] if isinstance(message["content"], list))
        blocks = (block for content in contents for block in content if block["type"] == "tool_result")
        return ["".join(_texts(block.get("content", ""))) for block in blocks]


class ScriptedModel:
    """Give `script` the replies in order, or set `respond` to a function of the request.

    A reply is a block, a list of blocks, an `HttpError`, or a function of the request that gives one of these.
    """

    def __init__(self):
        self.requests = []
        self.reviews = []  # the referee's requests, which `referee` answers
        self.referee = refusing()
        self.plans = []  # likewise the planner's, which `planner` answers
        self.planner = plan("save")
        self.pages = {}  # what a GET of a path answers: JSON, an `HttpError`, or a function that gives either
        self.headers_of_gets = []
        self.respond = lambda request: HttpError(400, "invalid_request_error", "nothing is scripted")
        self.tokens = {"input_tokens": 1000, "output_tokens": 100}
        self._server = Loopback(_Handler, self, quiet=True)
        self.url = self._server.url

    def script(self, *replies):
        remaining = list(replies)
        self.respond = lambda request: remaining.pop(0) if remaining else say("I have nothing to add.")

    def saw(self, text):
        return any(text in request.text for request in (*self.requests, *self.reviews, *self.plans))

    def close(self):
        self._server.close()


class _Handler(Handler):
    def do_GET(self):
        model = self.server.fake
        model.headers_of_gets.append(self.headers)
        page = model.pages.get(self.path.partition("?")[0], HttpError(404))
        page = page() if callable(page) else page
        if isinstance(page, HttpError):
            self._refuse(page)
        else:
            self._send(200, "application/json", json.dumps(page))

    def do_POST(self):
        model, request = self.server.fake, Request(self.rfile.read(int(self.headers["Content-Length"])), self.headers)
        if request.tools == ["mcp__loom__submit_verdicts"]:
            model.reviews.append(request)
            reply = model.referee
        elif request.tools == ["mcp__loom__submit_plan"]:
            model.plans.append(request)
            reply = model.planner
        else:
            model.requests.append(request)
            reply = model.respond
        reply = reply(request) if callable(reply) else reply
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, HttpError):
            self._refuse(reply)
        else:
            events = _stream(request, reply if isinstance(reply, list) else [reply], model.tokens)
            body = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
            self._send(200, "text/event-stream", body)

    def _refuse(self, error):
        body = {"type": "error", "error": {"type": error.type, "message": error.message}}
        self._send(error.status, "application/json", json.dumps(body), error.headers.items())

    def _send(self, status, content_type, body, headers=()):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())


def _stream(request, blocks, tokens):
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "content": [], "usage": tokens}
    yield {"type": "message_start", "message": {**message, "model": request.body["model"]}}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "id": f"toolu_{uuid.uuid4().hex}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": tokens}
    yield {"type": "message_stop"}


def _texts(content):
    return [content] if isinstance(content, str) else [block.get("text", "") for block in content]
