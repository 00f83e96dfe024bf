"""The Telegram Bot API on loopback, with the habits of the real server."""

import itertools
import mimetypes
import time
from collections import defaultdict

from tests.support.chat.fake import DIRECT, LISTED, OWNER, STRANGER, UNLISTED, Fake, Reply
from tests.support.chat.specs import telegram_violations

PEOPLE = {
    OWNER: {"id": 7_000_000_001, "is_bot": False, "first_name": "Owner"},
    STRANGER: {"id": 7_000_000_002, "is_bot": False, "first_name": "Stranger"},
}
GROUPS = {
    LISTED: {"id": -1_001_000_000_001, "type": "supergroup", "title": "Listed"},
    UNLISTED: {"id": -1_001_000_000_002, "type": "supergroup", "title": "Unlisted"},
}
BOT = {"id": 8_000_000_001, "is_bot": True, "first_name": "Loom", "username": "loom_test_bot"}
CHATS = {chat["id"]: chat for chat in GROUPS.values()} | {
    person["id"]: {"id": person["id"], "type": "private", "first_name": person["first_name"]}
    for person in PEOPLE.values()
}
MOST_FETCHED_BYTES, MOST_UPLOADED_BYTES = 20 * 2**20, 50 * 2**20


class FakeTelegram(Fake):
    name = "telegram"
    secret = f"{BOT['id']}:dummy-telegram-token-for-tests"
    owner_chat, listed_chat = str(PEOPLE[OWNER]["id"]), str(GROUPS[LISTED]["id"])

    def __init__(self):
        super().__init__()
        self.env = {
            "LOOM_TELEGRAM_TOKEN": self.secret,
            "LOOM_TELEGRAM_URL": self.url,
            "LOOM_TELEGRAM_ALLOW": self.owner_chat,
            "LOOM_TELEGRAM_CHATS": self.listed_chat,
        }
        self.checks_spec = True
        self.repeat_wait_seconds = 0  # the real server holds a repeated empty poll for 3, which would slow each test
        self.webhook, self.privacy_mode, self.blocked, self.moved = "", False, set(), {}
        self.updates, self.next_update_id, self.allowed_updates = [], 500_000_000, []
        self.deleted_topics = set()
        self._files, self._shown = {}, {}
        self._message_ids, self._numbers = defaultdict(lambda: itertools.count(1)), itertools.count(1)
        self._last_poll, self._poller = (None, 0), None

    def say(self, text="", *, by=OWNER, where=DIRECT, files=(), voice=None, forward=False, quoting=None, **fields):
        """`voice` is the bytes of a recording. `fields` go into the message as they are. It gives the first one."""
        with self.lock:
            chat = CHATS[PEOPLE[by]["id"]] if where == DIRECT else GROUPS[where]
            if forward:
                fields["forward_origin"] = {"type": "user", "date": 1, "sender_user": PEOPLE[STRANGER]}
            if quoting:
                fields["reply_to_message"] = self._shown[quoting]
            if len(files) > 1:
                fields["media_group_id"] = str(next(self._numbers))
            media = [self._media(name, data) for name, data in files]
            if voice is not None:
                media.append({"voice": self.file(voice) | {"duration": 2, "mime_type": "audio/ogg"}})
            messages = [self._message(chat, PEOPLE[by]) | part | fields for part in media or [{}]]
            if text:
                messages[0]["caption" if media else "text"] = text
            for message in messages:
                self.push({"message": message})
            return messages[0]

    def say_too_big(self, name):
        file = self.file(b"", size=MOST_FETCHED_BYTES + 1)
        return self.say(document=file | {"file_name": name})

    def edit(self, message, text):
        edited = message | {"caption" if "caption" in message else "text": text, "edit_date": int(time.time())}
        self.push({"edited_message": edited})
        return edited

    def push(self, update):
        with self.lock:
            if not self.allowed_updates or update.keys() & self.allowed_updates:
                self.updates.append({"update_id": self.next_update_id} | update)
                self.next_update_id += 1
                self.lock.notify_all()

    def file(self, data, size=None):
        id = f"file-{next(self._numbers)}"
        self._files[id] = data, {"file_id": id, "file_unique_id": f"u{id}", "file_size": size or len(data)}
        return dict(self._files[id][1])

    def is_send(self, request):
        return request.path.endswith(("/sendMessage", "/sendDocument"))

    def error(self, status):
        if status == 429:
            return _refusal(429, "Too Many Requests: retry after 1", retry_after=1)._replace(headers={"Retry-After": 1})
        return _refusal(status, "Bad Gateway" if status == 502 else "Internal Server Error")

    def handle(self, request):
        if request.path.startswith(f"/file/bot{self.secret}/documents/"):
            file = self._files.get(request.path.rpartition("/")[2])
            return Reply(200, file[0]) if file else _refusal(404, "Not Found")
        bot, _, method = request.path.rpartition("/")
        if bot != f"/bot{self.secret}":
            return _refusal(401, "Unauthorized") if ":" in bot else _refusal(404, "Not Found")
        arguments = _arguments(request)
        reply = getattr(self, f"_on_{method.lower()}")(**arguments)
        if self.checks_spec:
            self.violations += telegram_violations(method, arguments, reply)
        return reply

    def _message(self, chat, sender):
        return {
            "message_id": next(self._message_ids[chat["id"]]),
            "from": sender,
            "chat": chat,
            "date": int(time.time()),
        }

    def _media(self, name, data):
        if name.endswith(".jpg"):
            sizes = (b"thumbnail", 90, 60), (data, 1280, 853), (b"preview", 320, 213)
            return {"photo": [self.file(data) | {"width": width, "height": height} for data, width, height in sizes]}
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        return {"document": self.file(data) | {"file_name": name, "mime_type": kind}}

    def _on_getme(self):
        return _result(BOT | {"can_read_all_group_messages": not self.privacy_mode})

    def _on_getwebhookinfo(self):
        return _result(
            {"url": self.webhook, "has_custom_certificate": False, "pending_update_count": len(self.updates)}
        )

    def _on_getupdates(self, offset=0, limit=100, timeout=0, allowed_updates=None):
        if self.webhook:
            advice = "use deleteWebhook to delete the webhook first"
            return _refusal(409, f"Conflict: can't use getUpdates method while webhook is active; {advice}")
        if allowed_updates is not None:
            self.allowed_updates = allowed_updates
        (last_offset, last_time), now = self._last_poll, time.monotonic()
        self._last_poll = offset, now
        if offset == last_offset and now - last_time < 3:
            timeout, limit = max(timeout, self.repeat_wait_seconds), 1 if now - last_time < 0.5 else limit
        if offset < 0:
            self.updates = self.updates[offset:]
        elif offset <= self.next_update_id:  # one from the future is ignored
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
        if timeout and not self.updates:
            self._poller = me = object()
            self.lock.notify_all()
            self.lock.wait_for(lambda: self.updates or self._poller is not me, min(timeout, 50))
            if self._poller is not me:
                return _refusal(409, "Conflict: terminated by other getUpdates request")
        return _result(self.updates[: min(limit, 100)])

    def _on_getfile(self, file_id):
        if file_id not in self._files:
            return _refusal(400, "Bad Request: invalid file_id")
        file = self._files[file_id][1]
        if file["file_size"] > MOST_FETCHED_BYTES:
            return _refusal(400, "Bad Request: file is too big")
        return _result(file | {"file_path": f"documents/{file_id}"})

    def _on_sendmessage(self, text, parse_mode=None, link_preview_options=None, **address):
        if parse_mode:
            return _refusal(400, "Bad Request: can't parse entities")
        if not text.strip():
            return _refusal(400, "Bad Request: message text is empty")
        if len(text) > 4096:
            return _refusal(400, "Bad Request: message is too long")
        return self._deliver({"text": text}, (text,), **address)

    def _on_senddocument(self, document, **address):
        name, data = document["name"], document["data"]
        if len(data) > MOST_UPLOADED_BYTES:
            return _refusal(413, "Request Entity Too Large")
        if not data:
            return _refusal(400, "Bad Request: file must be non-empty")
        return self._deliver({"document": self.file(data) | {"file_name": name}}, ("", name, data), **address)

    def _deliver(self, content, record, chat_id, message_thread_id=None):
        if chat_id in self.moved:
            reason = "Bad Request: group chat was upgraded to a supergroup chat"
            return _refusal(400, reason, migrate_to_chat_id=self.moved[chat_id])
        if chat_id not in CHATS:
            return _refusal(400, "Bad Request: chat not found")
        if message_thread_id in self.deleted_topics:
            return _refusal(400, "Bad Request: message thread not found")
        if str(chat_id) in self.blocked:
            return _refusal(403, "Forbidden: bot was blocked by the user")
        sent = self.record(f"{chat_id}/{message_thread_id}" if message_thread_id else str(chat_id), *record)
        self._shown[sent] = self._message(CHATS[chat_id], BOT) | content
        return _result(self._shown[sent])


def _arguments(request):
    if not request.headers.get("Content-Type", "").startswith("multipart/"):
        return request.json() if request.body else {}
    parts = request.parts().items()
    return {field: {"name": name, "data": data} if name else int(data) for field, (name, data) in parts}


def _result(result):
    return Reply(200, {"ok": True, "result": result})


def _refusal(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return Reply(status, body | ({"parameters": parameters} if parameters else {}))
