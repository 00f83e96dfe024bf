"""WhatsApp, through a WAHA server. The cursor holds, for each chat, a time and the ids seen since then."""

import base64
import logging
import mimetypes
import re
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from loom.core.errors import NothingDone, Unavailable
from loom.core.result import Json
from loom.core.settings import Settings
from loom.features.chat import ChatSettings
from loom.features.chat.channels.channel import (
    MOST_DOWNLOAD_BYTES,
    Attachment,
    Batch,
    Channel,
    Chat,
    Cursor,
    Incoming,
    StartOf,
    from_now,
)
from loom.net.service import Missing, Rejected, Service, TooBig
from loom.work.chats import whatsapp_id

PAGE = 500
OVERLAP_SECONDS = 300  # how late a message may show up, and how far this machine's clock may be ahead
OVERLAP_MESSAGES = 200  # or every idle poll would fetch the last burst again
FILE_SECONDS = 300
STORE_ADVICE = "With the NOWEB engine, make the session anew with config.noweb.store.enabled set to true."
HALF_READ = "WAHA fails on {}, so Loom reads that chat under its other id. If messages go missing, update WAHA."
log = logging.getLogger(__name__)


class WhatsApp(Channel):
    title = "WhatsApp"
    longest_text = 4096
    most_upload_bytes = 35_000_000  # it travels as base64 in one JSON body
    pause_seconds = 0.5
    shares_account = True

    def __init__(self, settings: Settings) -> None:
        self._key = {"X-Api-Key": settings.whatsapp_key}
        senders = [whatsapp_id(name) for name in settings.whatsapp_allow]
        groups = [whatsapp_id(name, "g.us") for name in settings.whatsapp_chats]
        super().__init__(Service("WAHA", "LOOM_WHATSAPP_URL", self._key), senders, groups)
        self._url, self._session = ChatSettings.of(settings).whatsapp_url, ChatSettings.of(settings).whatsapp_session
        self._base = quote(self._session, safe="")
        self._other_id: dict[str, str] = {}  # from @c.us to @lid, and back
        self._failing: set[str] = set()  # the spellings that WAHA could not read the last time
        self._confirmed: deque[str] = deque(maxlen=100)  # so that an earlier, equal reply is not taken for a lost one

    def account(self) -> str:
        me = self._working_session()["me"]
        return f"{me.get('pushName') or ''} ({whatsapp_id(me['id'])})".strip()

    def warnings(self) -> Iterator[str]:
        server, session = self._call("server/version"), self._working_session()
        store = ((session.get("config") or {}).get("noweb") or {}).get("store") or {}
        if server.get("engine") == "NOWEB" and not store.get("enabled"):
            yield f"WAHA keeps no messages for Loom to read. {STORE_ADVICE}"
        else:
            for chat in (*self.senders, *self.groups):
                self._messages(chat, int(time.time()) - OVERLAP_SECONDS)
            yield from map(HALF_READ.format, sorted(self._failing))
        version = [int(part) for part in re.findall(r"\d+", str(server.get("version")))]
        if server.get("tier") == "CORE" and version < [2026, 6, 1]:
            yield "This WAHA carries no files or voice notes. Update it to 2026.6.1 or later."
        for sender in self.senders:
            if sender.startswith(("0", "@")):
                yield f"{sender} in LOOM_WHATSAPP_ALLOW is no full number. Begin it with the country code."

    def chats(self) -> list[Chat]:
        self._working_session()
        found: dict[str, Chat] = {}
        for row in self._pages(f"{self._base}/chats/overview", {}):
            id = whatsapp_id(str(row.get("id")))
            id = self._spellings(id)[-1] if id.endswith("@lid") else id
            if id.endswith(("@c.us", "@lid", "@g.us")):
                found.setdefault(id, Chat(id, row.get("name") or "", id.endswith("@g.us")))
        return list(found.values())

    def poll(self, cursor: Cursor, *, wait: bool, start_of: StartOf = from_now) -> Batch:
        me = whatsapp_id(self._working_session()["me"]["id"])
        people: dict[str, str] = {}  # each spelling of an admitted person, and the one that Loom uses
        for sender in sorted(self.senders, key=lambda sender: sender.endswith("@lid")):
            people = dict.fromkeys(self._spellings(sender), people.get(sender, sender)) | people
        moved: Json = {}
        messages: list[Incoming] = []
        failure = None
        for chat in (*sorted(set(people.values())), *self.groups):
            place = cursor.get(chat)
            if not place and (start := start_of(chat).at):
                place = {"since": int(start), "seen": {}}
            try:
                rows, moved[chat] = self._news(chat, place)
            except Unavailable as error:  # one chat that WAHA cannot read must not silence the others
                failure, rows, moved[chat] = error, [], place or {"since": int(time.time()), "seen": {}}
            for row in rows:
                try:
                    messages += self._incoming(row, chat, me, people)
                except (AttributeError, KeyError, TypeError, ValueError):
                    log.warning("Passed over a WhatsApp message that WAHA gave in a shape Loom does not know.")
        if failure and moved == cursor:
            raise failure
        return Batch(sorted(messages, key=lambda message: message.sent), moved)

    def download(self, attachment: Attachment) -> bytes:
        path, size = attachment.ref
        if size > MOST_DOWNLOAD_BYTES:
            raise TooBig(f"It is larger than {MOST_DOWNLOAD_BYTES // 1_000_000} MB.")
        if not (url := (self._with_media(path).get("media") or {}).get("url")):
            raise Unavailable("WAHA has not fetched the file. Check that its settings allow media downloads.")
        # WAHA guesses its own address. Any other is a file store, which must not see the key.
        if own := re.search(r"/api/(files|s3)/.*", url):
            return self.service.download(self._url + own[0], MOST_DOWNLOAD_BYTES, headers=self._key)
        return self.service.download(url, MOST_DOWNLOAD_BYTES)

    def send(self, chat: str, text: str, key: str, *, tried_at: float = 0) -> None:
        text = plain(text)
        if not self._went(chat, tried_at, lambda row: str(row.get("body")).strip() == text.strip()):
            self._post("sendText", chat, {"text": text, "linkPreview": False})

    def send_file(self, chat: str, name: str, data: bytes, key: str, *, tried_at: float = 0) -> None:
        if not self._went(chat, tried_at, lambda row: facts_of(row).get("filename") == name):
            kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
            file = {"mimetype": kind, "filename": name, "data": base64.b64encode(data).decode()}
            self._post("sendFile", chat, {"file": file}, timeout=FILE_SECONDS)

    def _news(self, chat: str, place: Json | None) -> tuple[list[Json], Json]:
        now = int(time.time())
        since, seen = (place["since"], place["seen"]) if place else (now - OVERLAP_SECONDS, {})
        rows = [row for row in self._messages(chat, since) if raw_id(row) not in seen]
        if place and not rows:
            return [], place
        seen = seen | {raw_id(row): row["timestamp"] for row in rows}
        if times := sorted(min(int(at), now) for at in seen.values()):
            since = max([since, *(at - 2 for at in times[:-OVERLAP_MESSAGES])])
            if self._failing.isdisjoint(self._spellings(chat)):  # or what waits under the other one would be passed
                since = max(since, times[-1] - OVERLAP_SECONDS)
        return rows if place else [], {"since": since, "seen": {id: at for id, at in seen.items() if at >= since}}

    def _messages(self, chat: str, since: int) -> list[Json]:
        """Read a chat under each of its spellings. One answer is enough, since WEBJS fails on some for good."""
        found: dict[str, Json] = {}
        spellings, failures = self._spellings(chat), {}
        for spelling in spellings:
            try:
                for row in self._messages_under(spelling, since):
                    found.setdefault(raw_id(row), row)
            except NothingDone:  # the key, the session or a limit, which no other spelling cures
                raise
            except Unavailable as error:
                failures[spelling] = error
        if len(failures) == len(spellings):
            raise failures[chat]
        for spelling in failures.keys() - self._failing:
            log.warning(HALF_READ.format(spelling))
        self._failing = (self._failing - set(spellings)) | set(failures)
        return list(found.values())

    def _messages_under(self, spelling: str, since: int) -> list[Json]:
        query = {"downloadMedia": False, "filter.timestamp.gte": since, "sortBy": "timestamp", "sortOrder": "asc"}
        path = f"{self._base}/chats/{quote(spelling, safe='')}/messages"
        rows = [row for row in self._pages(path, query) if isinstance(row.get("timestamp"), int | float)]
        if rows and rows[0]["timestamp"] > rows[-1]["timestamp"]:  # an older WAHA ignores sortOrder
            rows.reverse()
        recent = (row for row in rows if raw_id(row) and row["timestamp"] >= since)
        return [row | {"path": f"{path}/{quote(str(row.get('id')), safe='')}"} for row in recent]

    def _incoming(self, row: Json, chat: str, me: str, people: dict[str, str]) -> Iterator[Incoming]:
        me, sender = people.get(me, me), chat
        if row.get("fromMe"):
            if me not in self.senders or chat not in (me, *self.groups):
                return
            sender = me
        elif chat in self.groups:
            writer = whatsapp_id(row.get("participant") or row["author"])
            sender = people.get(writer, writer)
        id, text, facts, files = raw_id(row), text_of(row), facts_of(row), []
        if row.get("hasMedia") and facts.get("type") != "sticker" and "stickermessage" not in facts:
            if "mimetype" not in facts and sender in self.senders:
                with suppress(Rejected, Unavailable):  # `download` meets the same failure, and reports it
                    facts = facts_of(self._with_media(row["path"])) | facts
            size = str(facts.get("size") or facts.get("filelength"))
            is_voice = "ptt" in facts or facts.get("type") == "ptt"
            files = [Attachment(file_name(facts), [row["path"], int(size) if size.isdecimal() else 0], is_voice)]
        if text or files:
            yield Incoming(
                *(id, chat, sender, row["timestamp"], text, files),
                album="pictures" if files and media_type(facts).startswith(("image/", "video/")) else "",
                edits=id if any(sign in facts for sign in EDIT_SIGNS) else "",
                is_forward="isforwarded" in facts,
                quoted=str((row.get("replyTo") or {}).get("body") or ""),
                may_be_echo=sender == me,
                sender_name=str(facts.get("pushname") or facts.get("notifyname") or ""),
            )

    def _with_media(self, path: str) -> Any:
        """Fetch a message again with its file, which WAHA deletes after three minutes."""
        return self._call(path, params={"downloadMedia": True}, timeout=FILE_SECONDS)

    def _went(self, chat: str, tried_at: float, is_it: Callable[[Json], bool]) -> bool:
        rows = self._messages(chat, int(tried_at)) if tried_at else []
        return any(row.get("fromMe") and raw_id(row) not in self._confirmed and is_it(row) for row in rows)

    def _post(self, path: str, chat: str, fields: Json, **options: Any) -> None:
        sent = self._call(path, "POST", json={"session": self._session, "chatId": chat, **fields}, **options)
        self._confirmed.append(raw_id(sent))

    def _spellings(self, chat: str) -> list[str]:
        if chat not in self._other_id and not chat.endswith("@g.us"):
            path, field = ("lids", "pn") if chat.endswith("@lid") else ("lids/pn", "lid")
            with suppress(Rejected):  # an engine that keeps no such table
                if other := self._call(f"{self._base}/{path}/{quote(chat, safe='')}").get(field):
                    self._other_id |= {chat: whatsapp_id(other), whatsapp_id(other): chat}
        return [chat, self._other_id[chat]] if chat in self._other_id else [chat]

    def _working_session(self) -> Json:
        try:
            session: Json = self._call(f"sessions/{self._base}")
        except Rejected:
            advice = "Start it in WAHA's dashboard, and check LOOM_WHATSAPP_SESSION and LOOM_WHATSAPP_URL."
            raise self.service.misconfigured(f"WAHA has no session called {self._session}. {advice}") from None
        if not isinstance(session, dict) or session.get("status") != "WORKING" or not session.get("me"):
            raise self._not_working(session.get("status") if isinstance(session, dict) else None)
        if lid := session["me"].get("lid"):
            self._other_id |= {
                whatsapp_id(lid): whatsapp_id(session["me"]["id"]),
                whatsapp_id(session["me"]["id"]): whatsapp_id(lid),
            }
        return session

    def _not_working(self, status: object) -> Unavailable:
        advice = "Open WAHA's dashboard, start it, and link your phone if it asks."
        return self.service.misconfigured(f"WAHA's session {self._session} is not working ({status}). {advice}")

    def _pages(self, path: str, query: Json) -> list[Json]:
        def page(number: int) -> Any:
            return self._call(path, params=query | {"limit": PAGE, "offset": number * PAGE})

        pages: list[list[Any]] = []
        try:
            while (rows := page(len(pages))) and rows not in pages:  # a short page is not the end
                if pages and len(pages[-1]) < PAGE:  # it may have filled up since it was read
                    pages[-1] = page(len(pages) - 1)
                pages.append(rows)
        except Missing:
            return []  # nobody has written there yet
        except Rejected as error:
            raise self.service.misconfigured(f"{error} {STORE_ADVICE}") from None
        return [row for rows in pages for row in rows if isinstance(row, dict)]

    def _call(self, path: str, method: str = "GET", **options: Any) -> Any:
        response = self.service.request(method, f"{self._url}/api/{path}", **options)
        status = response.status_code
        if status in (401, 403):
            raise self.service.misconfigured("WAHA refuses the key. Set LOOM_WHATSAPP_KEY to its WAHA_API_KEY.")
        if status == 413:
            raise TooBig("It is larger than WAHA takes.")
        if response.is_success and not response.content:
            return {}
        body = self.service.json(response) if status != 429 else {}
        if response.is_success:
            return body
        self.service.require_up(response)
        if isinstance(body, dict) and "session" in body:
            raise self._not_working(body.get("status", "not found"))
        advice = " Update WAHA: this version or engine lacks the feature." if status == 422 else ""
        raise (Missing if status == 404 else Rejected)(f"WAHA refused the request ({status}).{advice}")


CHANNEL = WhatsApp


LOOK_ALIKES = {"*": "∗", "_": "＿", "~": "∼", "`": "‵", "@": "＠"}  # none is a letter, so an echo still matches
LINK_OR_MARK = re.compile(r"https?://\S+|[*_~`]|(?<!\w)@(?=\d)")
SUFFIXES = {"audio/ogg": ".ogg", "audio/mp4": ".m4a", "audio/amr": ".amr", "image/webp": ".webp"}
EDIT_SIGNS = ("isedit", "latesteditmsgkey", "latesteditsendertimestampms", "editedmessage")


def raw_id(message: Any) -> str:
    """Find the part of a message's id that stays when its chat is spelt another way, in any engine's shape."""
    if isinstance(message, dict):
        return raw_id(message.get("_serialized") or message.get("id") or message.get("key"))
    parts = message.split("_") if isinstance(message, str) else [""]
    return parts[2] if len(parts) > 2 else "_".join(parts)


def plain(text: str) -> str:
    """Swap each mark that could style or mention for its look-alike, since WhatsApp has no escape."""

    def shown(found: re.Match[str]) -> str:
        mark, before, after = found[0], text[: found.start()][-1:], text[found.end() :][:1]
        is_harmless = (before.isalnum() and after.isalnum()) or not (before + after).strip() or text.count(mark) < 2
        return mark if is_harmless and mark != "@" else LOOK_ALIKES.get(mark, mark)

    return LINK_OR_MARK.sub(shown, text)


def facts_of(message: dict[str, Any]) -> dict[str, Any]:
    """Flatten `media` and `_data`. Engines nest and capitalise these differently, but use the same words."""
    facts: dict[str, Any] = {}
    levels = [message.get("media"), message.get("_data")]
    for level in levels:
        for name, value in level.items() if isinstance(level, dict) else ():
            if value and not name.lower().startswith("quoted"):
                facts.setdefault(name.lower(), value)
                levels.append(value)
    return facts


def text_of(message: dict[str, Any]) -> str:
    if place := message.get("location"):  # its body may be a thumbnail
        return f"Location: {place['latitude']}, {place['longitude']}"
    return "\n".join(message.get("vCards") or [message.get("body") or ""])


def media_type(facts: dict[str, Any]) -> str:
    return str(facts.get("mimetype", "")).partition(";")[0]


def file_name(facts: dict[str, Any]) -> str:
    kind = media_type(facts)
    suffix = SUFFIXES.get(kind) or mimetypes.guess_extension(kind) or ""
    return str(facts.get("filename") or (kind.partition("/")[0].replace("application", "") or "file") + suffix)
