"""Knock at every tool, route and chat command. They are found in the declarations, so a new one is tried too."""

import json
import re
from typing import NamedTuple

from loom.agent.session import Session
from loom.agent.tool import for_hosts
from loom.core import registry
from loom.core.errors import LoomError, explain
from loom.query.tables import COLUMNS
from loom.work.slash import Slash, find
from tests.support.clock import Clock

EVERY_ROW = [f"SELECT * FROM {table}" for table in COLUMNS]
TYPED = {"state": "done"}


class Probes(NamedTuple):
    """What an argument may be. `secret` ones go only to what writes nothing, which would keep them."""

    topic: str
    public: list[str]
    secret: list[str]
    ids: list[str]
    codes: list[str]  # some of each kind, since a message costs far more than a call

    def for_field(self, name, *, reads_only):
        if re.search(r"(^|_)id$", name):
            return self.ids
        if name == "sql":
            return EVERY_ROW
        is_a_note = re.search("path|note|name|source|target|file", name)
        return [self.topic, *(self.public + self.secret * reads_only if is_a_note else ())]


class Heard(NamedTuple):
    door: str
    asked: str  # a word that was sent may come back
    answer: str


def value_for(schema, text, root):
    if "$ref" in schema:
        for step in schema["$ref"].split("/")[1:]:
            schema = (root if step == "$defs" or step == "components" else schema)[step]
    if "anyOf" in schema or "enum" in schema:
        return schema["enum"][0] if "enum" in schema else value_for(schema["anyOf"][0], text, root)
    match schema.get("type"):
        case "object":
            return {key: value_for(schema["properties"][key], text, root) for key in schema.get("required", ())}
        case "array":
            return [value_for(schema["items"], text, root)]
        case "integer" | "number":
            return schema.get("maximum", 100)
        case "boolean":
            return True
    return text


def argument_sets(schema, root, probes, *, reads_only):
    """The least that is required, and then each field in turn with each probe that suits it."""
    fields = schema.get("properties", {})
    least = {name: value_for(fields[name], probes.topic, root) for name in schema.get("required", ())}
    found = [least]
    for name, field in fields.items():
        if reads_only or name in least or "id" in name:
            texts = probes.for_field(name, reads_only=reads_only)
            found += [least | {name: value_for(field, text, root)} for text in texts]
    return list({json.dumps(each): each for each in found}.values())


def tools(box, probes, *, writing):
    vault = box.vault()
    for name, tool in for_hosts(vault.settings).items():
        schema = tool.schema
        wanted = writing or tool.read_only
        for arguments in argument_sets(schema, schema, probes, reads_only=tool.read_only) if wanted else ():
            try:
                answer = json.dumps(tool.call(Session.of_host(vault), arguments), ensure_ascii=False)
            except LoomError as error:
                answer = explain(error)
            yield Heard(f"tool {name}", json.dumps(arguments), answer)


def routes(api, probes, *, writing):
    document = api.ok("GET", "/api/openapi.json")
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            never_ends = method == "get" and "text/event-stream" in route["responses"]["200"].get("content", {})
            if not never_ends and (writing or method == "get"):
                yield from _route(api, method, path, route, document, probes)


def _route(api, method, path, route, document, probes):
    parameters = route.get("parameters", [])
    schema = {
        "properties": {each["name"]: each["schema"] for each in parameters},
        "required": [each["name"] for each in parameters if each.get("required")],
    }
    body = route.get("requestBody", {}).get("content", {}).get("application/json")
    body = body and value_for(body["schema"], probes.topic, document)
    for arguments in argument_sets(schema, document, probes, reads_only=method == "get"):
        query = {name: value for name, value in arguments.items() if f"{{{name}}}" not in path}
        reply = api.request(method, path.format(**arguments), params=query, json=body)
        assert reply.status_code != 500, (method, path, reply.text)
        yield Heard(f"{method} {path}", json.dumps(arguments), reply.text)


def chat(phone, probes):
    """All that reached the phone meanwhile counts, asked for or not, and so do the files."""
    first = len(phone.fake.sent)
    say_commands(phone, probes, writing=True)
    Clock(phone.box).tick()
    return [Heard("chat", "", repr(sent)) for sent in phone.fake.sent[first:]]


def say_commands(phone, probes, *, writing):
    """Store a message for each slash command and each of its actions."""
    settings = phone.box.vault().settings
    chosen = [op for op in registry.operations() if op.chat and (writing or op.read_only)]
    assert [op for op in chosen if not settings.is_on(*op.switch)] == []
    for op in sorted(chosen, key=lambda op: not op.read_only):  # or an undo would leave less to show
        command = Slash(op.chat[0], op)
        for words in _words_for(command, probes):
            line = f"{command.name} {words}".strip()
            assert find(line)[0].op is op, line
            phone.fake.say(line)
    while phone.poll()["stored"]:
        pass


def _words_for(command, probes):
    """None if it needs none, and then each probe that suits its first parameter, with a word for each other one."""
    if not any(each.is_required for each in command.parameters):
        yield ""
    if command.parameters:
        head, *others = command.parameters
        if head.name == "id":
            texts = probes.codes
        elif head.name == "sql":
            texts = EVERY_ROW[:2]
        else:
            texts = [probes.topic, *(probes.public if re.search("name|syllabus", head.name) else ())]
        rest = [TYPED.get(each.name, probes.topic) for each in others]
        yield from (" ".join([text, *rest]) for text in texts)


def left_out(heard):
    """The tools and routes that were declared, and not knocked at."""
    tried = {each.door for each in heard}
    for op in registry.operations():
        if op.tool and f"tool {op.tool}" not in tried:
            yield op.tool
        if op.http and "{} /api{}".format(*op.http.lower().replace(":path", "").split()) not in tried:
            yield op.http
