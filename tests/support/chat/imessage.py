"""A BlueBubbles server. The Mac is signed in as the owner, unless it is given a `dedicated` Apple ID."""

import itertools
import mimetypes
import time

from tests.support.chat.fake import DIRECT, LISTED, OWNER, STRANGER, UNLISTED, Fake, Reply

PEOPLE = {OWNER: "owner@example.com", STRANGER: "+15550100002"}
FRIEND, SECOND_ID = "+15550100003", "loom@example.com"
GROUPS = {LISTED: "chat100000000000000001", UNLISTED: "chat100000000000000002"}
ERRORS = {400: "Validation Error", 401: "Authentication Error", 404: "Database Error", 500: "Server Error"}
ORDINARY = dict.fromkeys(("associatedMessageType", "dateEdited", "dateRetracted", "threadOriginatorGuid")) | {
    "itemType": 0,
    "error": 0,
    "isAudioMessage": False,
    "isForward": False,
}


class FakeIMessage(Fake):
    name, secret = "imessage", "blue bubbles&pw=9/ü#+"
    owner_chat, listed_chat = PEOPLE[OWNER], GROUPS[LISTED]

    def __init__(self, *, dedicated=False, prefix="iMessage"):
        super().__init__()
        self.me, self.prefix = SECOND_ID if dedicated else self.owner_chat, prefix
        self.env = {
            "LOOM_IMESSAGE_URL": self.url,
            "LOOM_IMESSAGE_PASSWORD": self.secret,
            "LOOM_IMESSAGE_ALLOW": "Owner@Example.com",
            "LOOM_IMESSAGE_CHATS": self.listed_chat,
        } | ({} if dedicated else {"LOOM_IMESSAGE_SELF": self.owner_chat})
        self.private_api = self.helper_connected = False
        self.stores_twins = True  # of a message to oneself
        self.send_error = None  # with a number, a send stores a row with that error and answers 500
        self.rows, self.in_flight = [], set()
        self.files, self.converted = {}, {}  # by guid. A file that is in neither is not on the disk yet
        self.chats = {self.guid_of(name): name for name in (self.owner_chat, self.listed_chat)}
        self._ids = itertools.count(1)

    def say(self, text="", *, by=OWNER, where=DIRECT, files=(), voice=None, forward=False, quoting=None):
        fields = {"isForward": forward, "isAudioMessage": bool(voice)}
        with self.lock:
            if quoting:
                fields["threadOriginatorGuid"] = next(row["guid"] for row in self.rows if row["text"] == quoting.text)
            files = [("Audio Message.caf", b"caff")] if voice else files
            row = self.write(GROUPS.get(where, PEOPLE[by]), PEOPLE[by], text, files, **fields)
            if voice:
                self.converted[row["attachments"][0]["guid"]] = voice
            return row

    def say_too_big(self, name):
        with self.lock:
            row = self.say(files=[(name, b"")])
            row["attachments"][0]["totalBytes"] = 500_000_000
            return row

    def edit(self, message, text):
        with self.lock:
            for row in self.rows:
                if message["guid"] in (row["guid"], row.get("twin_of")):
                    row.update(text=text, dateEdited=_now())

    def write_to_friend(self, text):
        return self.write(FRIEND, self.me, text)

    def write(self, chat, writer, text, files=(), **fields):
        with self.lock:
            attachments = [self._attachment(name, data) for name, data in files]
            row = self.add(chat, writer, writer == self.me, text, attachments=attachments, **fields)
            if chat == self.me and self.stores_twins:
                self.add(chat, writer, False, text, attachments=attachments, twin_of=row["guid"], **fields)
            return row

    def add(self, chat, writer, is_from_me, text, *, service="iMessage", **fields):
        """One row of the Mac's database."""
        with self.lock:
            number, guid = next(self._ids), self.guid_of(chat, service)
            self.chats[guid] = chat
            handle = None if is_from_me else {"address": writer, "service": service}
            row = {"originalROWID": number, "guid": f"MESSAGE-{number}", "text": text or None, "chat": guid}
            row |= {"isFromMe": is_from_me, "handle": handle, "dateCreated": _now(), "attachments": []}
            self.rows.append(ORDINARY | row | fields)
            return self.rows[-1]

    def guid_of(self, chat, service="iMessage"):
        return f"{'any' if self.prefix == 'any' else service};{'+' if chat in GROUPS.values() else '-'};{chat}"

    def is_send(self, request):
        return request.path in ("/api/v1/message/text", "/api/v1/message/attachment")

    def error(self, status, message="The request failed"):
        error = {"type": ERRORS.get(status, "Server Error"), "message": message}
        headers = {"Retry-After": 1} if status == 429 else {}
        return Reply(status, {"status": status, "message": message, "error": error}, headers)

    def handle(self, request):
        if self.secret not in map(request.query.get, ("password", "guid", "token")):
            return self.error(401)
        match request.method, request.path.removeprefix("/api/v1/").split("/"):
            case "GET", ["ping"]:
                return _success("pong")
            case "GET", ["server", "info"]:
                helper = {"private_api": self.private_api, "helper_connected": self.helper_connected}
                return _success({"server_version": "1.9.9", "detected_imessage": self.me, **helper})
            case "POST", ["chat", "query"]:
                return self._page(list(self.chats), request.json(), 1000, self._chat)
            case "POST", ["message", "query"]:
                return self._query(request.json())
            case "POST", ["message", "text"]:
                return self._send(request.json(), request.json().get("message"), [])
            case "POST", ["message", "attachment"]:
                parts = request.parts()
                fields = {name: data.decode() for name, (_, data) in parts.items() if name != "attachment"}
                return self._send(fields, "", [(fields["name"], parts["attachment"][1])])
            case "GET", ["message", guid]:
                found = [row for row in self.rows if row["guid"] == guid]
                return _success(_shown(found[0])) if found else self.error(404)
            case "GET", ["attachment", guid, "download"]:
                data = (self.files if request.query.get("original") else self.files | self.converted).get(guid)
                return self.error(500) if data is None else Reply(200, data)
        return self.error(404)

    def _attachment(self, name, data):
        guid = f"FILE-{next(self._ids)}"
        self.files[guid] = data
        about = {"guid": guid, "uti": "public.data", "mimeType": mimetypes.guess_type(name)[0], "transferName": name}
        return about | {"totalBytes": len(data), "isSticker": False, "hideAttachment": False}

    def _chat(self, guid):
        name, is_group = self.chats[guid], ";+;" in guid
        people = [{"address": address} for address in (PEOPLE.values() if is_group else [name])]
        return {"guid": guid, "chatIdentifier": name, "displayName": "Family" * is_group, "participants": people}

    def _query(self, body):
        after, sort = body.get("after", 0), body.get("sort", "DESC")
        if not isinstance(after, int) or sort not in ("ASC", "DESC"):
            return self.error(400)
        if body["chatGuid"] not in self.chats:
            return self.error(404)
        rows = [row for row in self.rows if row["chat"] == body["chatGuid"] and row["dateCreated"] >= after]
        for clause in body.get("where", ()):
            assert clause["statement"] == "message.ROWID > :n"
            rows = [row for row in rows if row["originalROWID"] > clause["args"]["n"]]
        rows.sort(key=lambda row: row["dateCreated"], reverse=sort == "DESC")
        return self._page(rows, body, 100, lambda row: _shown(row, "attachment" in body.get("with", ())))

    def _page(self, rows, body, default, show):
        offset, limit = body.get("offset", 0), body.get("limit", default)
        if not 1 <= limit <= 1000:
            return self.error(400)
        page = [show(row) for row in rows[offset : offset + limit]]
        return _success(page, metadata={"offset": offset, "limit": limit, "total": len(rows), "count": len(page)})

    def _send(self, fields, text, files):
        assert not fields.keys() & {"selectedMessageGuid", "subject", "effectId"}, "that needs the Private API"
        if not fields.get("tempGuid") or not (text or (files and files[0][1])):
            return self.error(400)
        if fields["tempGuid"] in self.in_flight:
            return self.error(400, "Message is already queued to be sent!")
        if not (chat := self.chats.get(fields["chatGuid"])):
            return self.error(500)
        if fields.get("method") == "private-api":
            assert self.private_api and self.helper_connected
        elif fields["chatGuid"] == f"any;-;{self.me}":  # as on macOS 26
            reason = f'send "{text}"\n31:79: execution error: Can’t make any into type constant. (-1700)'
            return Reply(500, {"status": 500, "error": {"type": "iMessage Error", "message": reason}})
        row = self.write(chat, self.me, text, files, error=self.send_error or 0)
        if not self.send_error:
            self.record(chat, text, *(files[0] if files else ()))
        return _success(_shown(row)) if self.send_error is None else self.error(500)


def _shown(row, has_files=True):
    shown = {name: value for name, value in row.items() if name not in ("chat", "twin_of")}
    return shown if has_files else shown | {"attachments": []}


def _success(data, **more):
    return Reply(200, {"status": 200, "message": "Success", "data": data, **more})


def _now():
    return int(time.time() * 1000)
