"""Discord's REST API and its file host on loopback."""

import json
import re
import time
from datetime import UTC, datetime

from tests.support.chat.fake import DIRECT, LISTED, OWNER, STRANGER, UNLISTED, Fake, Reply
from tests.support.chat.specs import openapi_violations

PREFIX, SERVER = "/api/v10", "900000000000000001"
_USER = {
    "avatar": None,
    "discriminator": "0",
    "public_flags": 0,
    "flags": 0,
    "global_name": None,
    "primary_guild": None,
}
PEOPLE = {
    OWNER: _USER | {"id": "700000000000000001", "username": "Owner"},
    STRANGER: _USER | {"id": "700000000000000002", "username": "Stranger"},
}
BOT = _USER | {"id": "800000000000000001", "username": "Loom", "bot": True}
GROUPS = {LISTED: "600000000000000001", UNLISTED: "600000000000000002"}
DIRECTS = {PEOPLE[OWNER]["id"]: "500000000000000001", PEOPLE[STRANGER]["id"]: "500000000000000002"}


class FakeDiscord(Fake):
    """`sent` holds text as a reader sees it, so without the backslashes that escape markup."""

    name = "discord"
    secret = "dummy-discord-token-for-tests"
    owner_chat, listed_chat = PEOPLE[OWNER]["id"], GROUPS[LISTED]

    def __init__(self):
        super().__init__()
        self.env = {
            "LOOM_DISCORD_TOKEN": self.secret,
            "LOOM_DISCORD_URL": self.url + PREFIX,
            "LOOM_DISCORD_ALLOW": self.owner_chat,
            "LOOM_DISCORD_CHATS": self.listed_chat,
        }
        self.checks_spec = True
        self.has_intent = self.shows_history = True
        self.forbidden, self.blocked = set(), set()  # channels, and people who take no direct message
        self.limit_headers = {"X-RateLimit-Limit": 5, "X-RateLimit-Remaining": 4, "X-RateLimit-Reset-After": 1}
        self.signature = "first"  # changing it expires every address that was given out
        self.messages = {channel: [] for channel in (*GROUPS.values(), *DIRECTS.values())}
        self.nonces, self.pings = {}, []
        self._files, self._shown, self._last_id = {}, {}, 0

    def say(self, text="", *, by=OWNER, where=DIRECT, files=(), voice=None, forward=False, quoting=None, **fields):
        """`voice` is the bytes of a recording. `fields` go into the message as they are, but `ago` is its age."""
        with self.lock:
            channel = DIRECTS[PEOPLE[by]["id"]] if where == DIRECT else GROUPS[where]
            said = _content(text, [self._file(*file) for file in files])
            if voice is not None:
                said = _content(text, [self._file("voice-message.ogg", voice)]) | {"flags": 1 << 13}
            if forward:
                origin = {"type": 0, "channel_id": GROUPS[UNLISTED]}  # the docs say 1, which the spec lacks
                said = _content("", []) | {"message_snapshots": [{"message": said}], "message_reference": origin}
            if quoting:
                said |= {"type": 19, "referenced_message": self._shown[quoting]}
            return self._post(channel, PEOPLE[by], said, **fields)

    def say_too_big(self, name):
        with self.lock:
            return self.say(attachments=[self._file(name, b"") | {"size": 400 * 2**20}])

    def edit(self, message, text):
        """It changes in place and keeps its id, so a poll for later messages never shows it."""
        with self.lock:
            message |= {"content": text, "edited_timestamp": datetime.now(UTC).isoformat()}
            return message

    def is_send(self, request):
        return request.method == "POST" and request.path.endswith("/messages")

    def error(self, status):
        if status == 429:
            body = {"code": 0, "message": "You are being rate limited.", "retry_after": 1.0, "global": False}
            return Reply(429, body, {"Retry-After": 1, "X-RateLimit-Scope": "user"})
        return Reply(status, b"upstream connect error")

    def handle(self, request):
        if request.path.startswith("/attachments/"):
            if "Authorization" in request.headers:
                self.violations.append("The token went to the file host.")
            is_signed = request.query == {"ex": "1", "hm": self.signature}
            return Reply(200, self._files[request.path.split("/")[2]]) if is_signed else Reply(404, b"Not available.")
        if not request.path.startswith(PREFIX):
            return _refusal(404, 0, "404: Not Found")
        if not re.fullmatch(r"DiscordBot \(.+, .+\).*", request.headers.get("User-Agent", "")):
            return _refusal(403, 40333, "internal network error")
        if request.headers.get("Authorization") != f"Bot {self.secret}":
            return _refusal(401, 0, "401: Unauthorized")
        parts = request.parts() if request.headers.get("Content-Type", "").startswith("multipart/") else {}
        body = json.loads(parts["payload_json"][1] if parts else request.body or "null")
        reply = self._route(request, body, parts.get("files[0]"))
        if self.checks_spec:
            self.violations += openapi_violations("discord.openapi.json", request, reply, prefix=PREFIX, body=body)
        return reply._replace(headers=self.limit_headers)

    def _route(self, request, body, upload):
        match request.method, *request.path.removeprefix(PREFIX).split("/")[1:]:
            case "GET", "users", "@me":
                return Reply(200, BOT | {"mfa_enabled": False, "locale": "en-US"})
            case "GET", "users", "@me", "guilds":
                rest = {"icon": None, "banner": None, "owner": False, "permissions": "101376", "features": []}
                return Reply(200, [{"id": SERVER, "name": "Home"} | rest])
            case "GET", "guilds", _, "channels":
                return Reply(200, [self._channel(name, id) for name, id in GROUPS.items()])
            case "POST", "users", "@me", "channels":
                if not (people := [each for each in PEOPLE.values() if each["id"] == body["recipient_id"]]):
                    return _refusal(400, 10013, "Unknown User")
                return Reply(200, {"id": DIRECTS[body["recipient_id"]], "type": 1, "flags": 0, "recipients": people})
            case _, "channels", channel, *_ if channel not in self.messages:
                return _refusal(404, 10003, "Unknown Channel")
            case _, "channels", channel, *_ if channel in self.forbidden:
                return _refusal(403, 50001, "Missing Access")
            case "GET", "channels", channel, "messages":
                return Reply(200, self._list(channel, **request.query))
            case "GET", "channels", channel, "messages", id:
                found = [self._served(each) for each in self.messages[channel] if each["id"] == id]
                return Reply(200, found[0]) if found else _refusal(404, 10008, "Unknown Message")
            case "POST", "channels", channel, "messages":
                return self._create(channel, body, upload)
        return _refusal(404, 0, "404: Not Found")

    def _channel(self, name, id):
        last = self.messages[id][-1]["id"] if self.messages[id] else None
        return {
            "id": id,
            "type": 0,
            "flags": 0,
            "guild_id": SERVER,
            "name": name,
            "position": 0,
            "last_message_id": last,
        }

    def _list(self, channel, limit=50, after=None):
        messages = self.messages[channel] if self.shows_history or channel in DIRECTS.values() else []
        if after is None:
            page = messages[-int(limit) :]
        else:
            page = [each for each in messages if int(each["id"]) > int(after)][: int(limit)]
        return [self._served(each) for each in reversed(page)]

    def _served(self, message):
        is_exempt = message["channel_id"] in DIRECTS.values() or message["author"] is BOT
        if not (self.has_intent or is_exempt or f"<@{BOT['id']}>" in message["content"]):
            return message | {"content": "", "attachments": []}
        return json.loads(json.dumps(message).replace("hm=unsigned", f"hm={self.signature}"))

    def _create(self, channel, body, upload):
        text, chat = body.get("content", "").strip(), {v: k for k, v in DIRECTS.items()}.get(channel, channel)
        if chat in self.blocked:
            return _refusal(403, 50007, "Cannot send messages to this user")
        if not text and not upload:
            return _refusal(400, 50006, "Cannot send an empty message")
        if len(text.encode("utf-16-le")) > 4000:
            return _refusal(400, 50035, "Invalid Form Body")
        if upload and len(upload[1]) > 10 * 2**20:
            return _refusal(413, 40005, "Request entity too large")
        if body.get("enforce_nonce") and body.get("nonce") in self.nonces:
            return Reply(200, self._served(self.nonces[body["nonce"]]))
        if body.get("allowed_mentions") != {"parse": []}:
            self.pings += re.findall(r"@everyone|@here|<@[!&]?\d+>", text)
        message = self._post(channel, BOT, _content(text, [self._file(*upload)] if upload else []))
        seen = re.sub(r"(https?://[^\s<]+)|\\([^0-9A-Za-z\s])", lambda found: found[1] or found[2], text)
        self.nonces[body.get("nonce")] = self._shown[self.record(chat, seen, *upload or ())] = message
        return Reply(200, self._served(message))

    def _post(self, channel, author, content, /, ago=0, **fields):
        rest = {"pinned": False, "mention_everyone": False, "tts": False}
        message = content | rest | {"id": self._new_id(ago), "channel_id": channel, "author": author} | fields
        self.messages[channel].append(message)
        return message

    def _file(self, name, data):
        id = self._new_id()
        self._files[id], url = data, f"{self.url}/attachments/{id}/file?ex=1&hm=unsigned"
        return {"id": id, "filename": name, "size": len(data), "url": url, "proxy_url": url}

    def _new_id(self, ago=0):
        self._last_id = max(self._last_id, int((time.time() - ago) * 1000) - 1_420_070_400_000 << 22) + 1
        return str(self._last_id)


def _content(text, files):
    empty = {name: [] for name in ("mentions", "mention_roles", "embeds", "components")}
    times = {"timestamp": datetime.now(UTC).isoformat(), "edited_timestamp": None}
    return {"type": 0, "content": text, "attachments": files, "flags": 0} | empty | times


def _refusal(status, code, message):
    return Reply(status, {"code": code, "message": message})
