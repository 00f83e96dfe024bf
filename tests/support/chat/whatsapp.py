"""A WAHA server. Loom is linked to the owner's own account, unless it is given a `dedicated` one."""

import base64
import itertools
import mimetypes
import re
import time

from tests.support.chat.fake import DIRECT, LISTED, OWNER, STRANGER, UNLISTED, Fake, Reply
from tests.support.chat.specs import openapi_violations

PEOPLE = {OWNER: "4915123400001@c.us", STRANGER: "4915123400002@c.us"}
FRIEND, SECOND_NUMBER = "4915123400003@c.us", "4915123400004@c.us"
GROUPS = {LISTED: "120363000000000001@g.us", UNLISTED: "120363000000000002@g.us"}
OWNER_LID = "77700000000001@lid"
VOICE_TYPE = "audio/ogg; codecs=opus"
DELIVERED = {"source": "app", "mediaUrl": "", "ack": 2, "ackName": "DEVICE"}  # a listing never says "api"


class FakeWhatsApp(Fake):
    name, secret = "whatsapp", "waha-key+4f/9c=e1&7b"
    owner_chat, listed_chat = PEOPLE[OWNER], GROUPS[LISTED]

    def __init__(self, *, dedicated=False, engine="WEBJS"):
        super().__init__()
        self.me, self.engine = SECOND_NUMBER if dedicated else self.owner_chat, engine
        self.env = {
            "LOOM_WHATSAPP_URL": self.url,
            "LOOM_WHATSAPP_KEY": self.secret,
            "LOOM_WHATSAPP_ALLOW": "+49 151 234 00001",
            "LOOM_WHATSAPP_CHATS": self.listed_chat,
        }
        self.checks_spec, self.status, self.version, self.has_store = True, "WORKING", "2026.7.1", True
        self.merges, self.sorts = True, True  # as older versions do not
        self.file_host = "http://waha.invalid:3000/api/files"  # its own idea of its address
        self.lids = {self.owner_chat: OWNER_LID}
        self.messages, self.on_disk = [], {}
        self._ids = itertools.count(1)

    def say(self, text="", *, by=OWNER, where=DIRECT, files=(), voice=None, forward=False, quoting=None):
        writer = PEOPLE[by]
        media = [(name, mimetypes.guess_type(name)[0] or "application/octet-stream", data) for name, data in files]
        media = [(None if kind.startswith(("image/", "video/")) else name, kind, data) for name, kind, data in media]
        media += [(None, VOICE_TYPE, voice)] if voice else []
        chat, more = GROUPS.get(where, writer), {"forward": forward, "quoted": quoting and quoting.text}
        with self.lock:
            added = [self.add(chat, writer, "" if n else text, file=f, **more) for n, f in enumerate(media or [None])]
        return added[0]

    def say_too_big(self, name):
        return self.add(self.owner_chat, self.owner_chat, "", file=(name, "application/zip", b""), size=500_000_000)

    def edit(self, message, text):
        message.update(text=text, edited=True)

    def write_to_friend(self, text):
        return self.add(FRIEND, self.me, text)

    def add(self, chat, writer, text, **more):
        """`file` is (name, type, bytes). A `hidden` message leaves a hole in its page, and `shape` overrides fields."""
        with self.lock:
            raw = f"3EB0{next(self._ids) * 0x9E3779B1 % 2**32:016X}"
            self.messages.append({"raw": raw, "chat": chat, "by": writer, "text": text, "at": int(time.time()), **more})
            return self.messages[-1]

    def is_send(self, request):
        return request.path in ("/api/sendText", "/api/sendFile")

    def error(self, status):
        headers = {"Retry-After": 1} if status == 429 else {}
        return Reply(status, {"statusCode": status, "message": "The request failed"}, headers)

    def handle(self, request):
        if request.headers["X-Api-Key"] != self.secret:
            return Reply(401, {"message": "Unauthorized", "statusCode": 401})
        if request.path.startswith("/api/files/"):
            data = self.on_disk.get(request.path.rpartition("/")[2])
            return self.error(404) if data is None else Reply(200, data)
        reply = self._route(request)
        if self.checks_spec:
            self.violations += openapi_violations("waha.openapi.json", request, reply)
        return reply

    def _route(self, request):
        if request.path == "/api/server/version":
            about = {"version": self.version, "engine": self.engine, "tier": "CORE", "browser": "", "platform": "linux"}
            return Reply(200, about | {"worker": {"id": None}})
        if request.path.startswith("/api/sessions/"):
            return self._session() if request.path.endswith("/default") else self.error(404)
        if self.status != "WORKING":
            return Reply(422, {"error": "The session is not ready", "session": "default", "status": self.status})
        if self.is_send(request):
            return self._send(request.json())
        path = request.path.removeprefix("/api/default/")
        if self.engine == "NOWEB" and not self.has_store:
            return self.error(400)
        if path.startswith("lids/"):
            asked = path.rpartition("/")[2]
            pairs = [{"pn": pn, "lid": lid} for pn, lid in self.lids.items() if asked in (pn, lid)]
            return Reply(200, pairs[0] if pairs else {"pn" if "/pn/" in path else "lid": asked})
        if path == "chats/overview":
            chats = _page(list(dict.fromkeys(message["chat"] for message in self.messages)), request.query, 20)
            rest = {"picture": None, "lastMessage": {}, "_chat": {}}
            return Reply(200, [{"id": id, "name": "Family" if "@g" in id else None, **rest} for id in chats])
        chat, id = re.fullmatch(r"chats/([^/]+)/messages(?:/(.+))?", path).groups()
        same = {chat}.union(*(pair for pair in self.lids.items() if chat in pair and self.merges))
        found = [message for message in self.messages if message["chat"] in same]
        downloads = request.query.get("downloadMedia") != "false"
        if id:
            found = [message for message in found if message["raw"] == id.split("_")[2]]
            return Reply(200, self._shown(found[0], chat, downloads)) if found else self.error(404)
        since = float(request.query.get("filter.timestamp.gte", 0))
        found = sorted((message for message in found if message["at"] >= since), key=lambda message: message["at"])
        found = _page(found if self.sorts and request.query.get("sortOrder") == "asc" else found[::-1], request.query)
        return Reply(200, [self._shown(message, chat, downloads) for message in found if not message.get("hidden")])

    def _session(self):
        session = {"name": "default", "status": self.status, "presence": {}, "timestamps": {"activity": None}}
        if self.status == "WORKING":
            session["me"] = {"id": self.me, "pushName": "Home"}
        config = {"noweb": {"markOnline": True, "store": {"enabled": self.has_store, "fullSync": False}}}
        return Reply(200, session | {"config": config})

    def _send(self, body):
        chat = body["chatId"]
        assert body["session"] == "default" and re.fullmatch(r"[\d-]+@(c\.us|g\.us|lid)", chat)
        if file := body.get("file"):
            if self.version < "2026.6":
                return Reply(422, {"statusCode": 422, "message": "The feature is available only in Plus version."})
            data = base64.b64decode(file["data"], validate=True)
            self.record(chat, "", file["filename"], data)
            message = self.add(chat, self.me, "", file=(file["filename"], file["mimetype"], data))
        else:
            message = self.add(chat, self.me, self.record(chat, body["text"]).text)
        return Reply(201, self.receipt(self._shown(message, chat, False)))

    def receipt(self, shown):
        return shown

    def _shown(self, message, chat, downloads):
        is_mine, in_group = message["by"] == self.me, chat.endswith("@g.us")
        participant = self.lids.get(message["by"], message["by"]) if in_group else ""
        shown = DELIVERED | {
            "id": "_".join(filter(None, (str(is_mine).lower(), chat, message["raw"], participant))),
            "timestamp": message["at"],
            "from": self.me if is_mine and self.engine == "WEBJS" else chat,
            "to": chat if is_mine else self.me,
            "fromMe": is_mine,
            "participant": participant,
            "body": message["text"],
            "hasMedia": bool(message.get("file")),
            "_data": self._engine_data(message),
        }
        if message.get("quoted"):
            shown["replyTo"] = {"id": "3EB0", "body": message["quoted"], "hasMedia": False}
        if message.get("file") and downloads and not message.get("pending"):
            name, kind, self.on_disk[message["raw"]] = message["file"]
            shown["media"] = {"url": f"{self.file_host}/{message['raw']}", "mimetype": kind}
            shown["media"] |= {"filename": name} if name else {}
        return shown | message.get("shape", {})

    def _engine_data(self, message):
        name, kind, data = message.get("file") or (None, None, b"")
        size, is_voice, is_forward = message.get("size", len(data)), kind == VOICE_TYPE, bool(message.get("forward"))
        if self.engine == "WEBJS":
            about = {"type": "ptt" if is_voice else "document" if kind else "chat", "isForwarded": is_forward}
            edit = {"latestEditSenderTimestampMs": message["at"] * 1000 if message.get("edited") else None}
            return about | edit | {"mimetype": kind, "filename": name, "size": size}
        part = {"mimetype": kind, "fileName": name, "fileLength": str(size), "contextInfo": {"isForwarded": is_forward}}
        holder = "audioMessage" if is_voice else "documentMessage" if kind else "extendedTextMessage"
        if self.engine == "NOWEB":
            return {"message": {holder: part | {"ptt": is_voice}}}
        return {"Message": {holder: part | {"PTT": is_voice}}, "IsEdit": bool(message.get("edited"))}


def _page(rows, query, default=10):
    return rows[int(query.get("offset", 0)) :][: int(query.get("limit", default))]
