"""Slack: mentions of the owner and, with a user token, their direct messages."""

import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from itertools import takewhile
from typing import Any

import httpx

from loom.core.errors import NothingDone, Refused, Unavailable, UsageError
from loom.core.result import Json
from loom.features.loop import LoopSettings
from loom.features.loop.platforms.platform import Platform, Pulled, Signal
from loom.net.service import Rejected, Service

MOST_PAGES = 10
BAD_TOKEN = ("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive")
TROUBLE = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")  # part of it may have worked
MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
MESSAGE = "slack_message"
FIRST_SECONDS, THREAD_SECONDS = 3 * 86400, 7 * 86400
OVERLAP_SECONDS = 3600  # a message takes a while to show in search
LONGEST_TEXT, MOST_CONTEXT = 4000, 20
SPOKEN = (None, "thread_broadcast", "file_share", "me_message")  # other subtypes tell of joins, topics and bots
TIMESTAMP = re.compile(r"[0-9]+\.[0-9]+")


class SlackApi:
    """Call the Web API, whose failures come with the status 200."""

    def __init__(self, url: str, token: str) -> None:
        self.service, self._url = Service("Slack", "LOOM_SLACK_URL", {"Authorization": f"Bearer {token}"}), url

    def get(self, method: str, **arguments: Any) -> Json:
        return self._call("GET", method, params=arguments)

    def post(self, method: str, **arguments: Any) -> Json:
        return self._call("POST", method, data=arguments)

    def listed(self, method: str, key: str, **arguments: Any) -> Iterator[Json]:
        for _ in range(MOST_PAGES):
            page = self.get(method, limit=200, **arguments)
            yield from page[key]
            arguments["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not arguments["cursor"]:
                return

    def matches(self, query: str) -> Iterator[Json]:
        """Search the messages, newest first."""
        for number in range(1, MOST_PAGES + 1):
            found = self.get("search.messages", query=query, sort="timestamp", count=100, page=number)["messages"]
            yield from found["matches"]
            if number >= found["paging"]["pages"]:
                return

    def _call(self, verb: str, method: str, **options: Any) -> Json:
        response = self.service.request(verb, f"{self._url}/{method}", **options)
        self.service.require_up(response)
        answer: Json = self.service.json(response)
        if answer.get("ok"):
            return answer
        if not answer.get("error"):
            raise self.service.not_understood(response)
        error = str(answer["error"])[:60]
        if error in BAD_TOKEN:
            raise self.service.misconfigured(f"Slack refuses the token ({error}). Run `loom connect slack` again.")
        if error == "ratelimited":
            raise NothingDone("Slack asks Loom to slow down.", 60)
        if error in TROUBLE:
            raise Unavailable(f"Slack is in trouble ({error}).")
        if error == "missing_scope":
            raise Rejected(f"The Slack app lacks the scope {answer.get('needed')}. Add it, and install the app again.")
        raise Rejected(f"Slack says no ({error}).")


def escaped(text: str) -> str:
    """Escape Slack's markup, or `<!channel>` would ping everyone."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def readable(text: str, name_of: Callable[[str], str]) -> str:
    def shown(found: re.Match[str]) -> str:
        mark, target, label = found.groups()
        if not mark:
            return f"{label} ({target})" if label and label != target else target
        name = label or (name_of(target) if mark == "@" else target)
        return ("#" if mark == "#" else "@") + name.removeprefix("@")

    return MARKUP.sub(shown, text).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


class Slack(Platform):
    def __init__(self, settings: LoopSettings) -> None:
        self._api, self._member = SlackApi(settings.slack_url, settings.slack_token), settings.slack_user
        self._names: dict[str, str] = {}
        self._threads: dict[tuple[str, str], list[Json]] = {}

    def close(self) -> None:
        self._api.service.close()

    @cached_property
    def _me(self) -> Json:
        return self._api.get("auth.test")

    @property
    def _owner(self) -> str:
        if not self._me.get("bot_id"):
            return str(self._me["user_id"])
        if not self._member:
            raise self._api.service.misconfigured("A bot token needs your own member ID. Set LOOM_SLACK_USER to it.")
        return self._member

    def account(self) -> str:
        """Say who is signed in, after trying the scope that reading needs, which a valid token may lack."""
        who = f"{self._me['user']} in {self._me['team']}"
        if self._me.get("bot_id"):
            next(self._channels(), None)
            return f"the bot {who}, for {self._owner}"
        next(self._api.matches(f"<@{self._owner}>"), None)
        return who

    def pull(self, cursor: Mapping[str, Any]) -> Pulled:
        now = int(time.time())
        is_usable = "at" in cursor and cursor["at"] <= now + OVERLAP_SECONDS  # a wrong clock may have written it
        since = cursor["at"] - OVERLAP_SECONDS if is_usable else now - FIRST_SECONDS
        self._threads.clear()
        found = self._in_channels(since, now) if self._me.get("bot_id") else self._searched(since)
        spoken = (each for each in found if each.get("user") not in (None, "", self._owner, self._me["user_id"]))
        messages = {(each["channel"]["id"], each["ts"]): each for each in spoken if each.get("subtype") in SPOKEN}
        signals = [self._signal(each) for each in sorted(messages.values(), key=_time)]
        for signal in self._answered(signals):
            signal.payload["replied"] = True
        return Pulled(signals, {"at": now})

    def _searched(self, since: int) -> Iterator[Json]:
        for query in (f"<@{self._owner}>", f"to:<@{self._owner}>"):
            for match in takewhile(lambda each: _time(each) > since, self._api.matches(query)):
                yield {"thread_ts": httpx.URL(match.get("permalink", "")).params.get("thread_ts"), **match}

    def _channels(self) -> Iterator[Json]:
        kinds = "public_channel,private_channel"
        return self._api.listed("users.conversations", "channels", types=kinds, exclude_archived=True)

    def _in_channels(self, since: int, now: int) -> Iterator[Json]:
        """Find mentions in the channels. History leaves replies out, so older messages are read for their threads."""
        mention, oldest = re.compile(rf"<@{self._owner}[|>]"), min(since, now - THREAD_SECONDS)
        for channel in self._channels():
            for top in self._history(channel["id"], oldest=oldest):
                is_active = Decimal(top.get("latest_reply", 0)) > since
                for each in self._thread(channel["id"], top["ts"]) if is_active else [top]:
                    if _time(each) > since and mention.search(each.get("text", "")):
                        link = f"{self._me['url']}archives/{channel['id']}/p{each['ts'].replace('.', '')}"
                        yield {**each, "channel": channel, "permalink": link}

    def _history(self, channel: str, **span: object) -> Iterator[Json]:
        return self._api.listed("conversations.history", "messages", channel=channel, **span)

    def _thread(self, channel: str, root: str) -> list[Json]:
        if (channel, root) not in self._threads:
            replies = self._api.listed("conversations.replies", "messages", channel=channel, ts=root)
            self._threads[channel, root] = list(replies)
        return self._threads[channel, root]

    def _signal(self, message: Json) -> Signal:
        channel = message["channel"]
        is_dm = channel["id"].startswith("D")
        payload = {
            "channel": channel["id"],
            "channel_name": "" if is_dm else channel.get("name", ""),
            "ts": message["ts"],
            "thread_ts": message.get("thread_ts") or "",
            "user": message["user"],
            **self._said(message),
            "is_dm": is_dm,
            "url": message.get("permalink", ""),
            "replied": False,
        }
        return Signal("slack", MESSAGE, payload)

    def _said(self, message: Json) -> Json:
        text = readable(message.get("text", "")[:LONGEST_TEXT], self._name_of)
        return {"user_name": self._name_of(message.get("user", "")), "text": text}

    def _name_of(self, user: str) -> str:
        if user and user not in self._names:
            self._names[user] = user
            with suppress(Rejected):
                found = self._api.get("users.info", user=user)["user"]
                self._names[user] = found.get("real_name") or found["name"]
        return self._names.get(user, "")

    def settled(self, signals: Sequence[Signal]) -> list[Signal]:
        self._threads.clear()
        return self._answered([each for each in signals if each.type == MESSAGE and _has_place(each.payload)])

    def _answered(self, signals: Sequence[Signal]) -> list[Signal]:
        answered = []
        with suppress(Unavailable):  # these calls are the first to be rationed, and the rest can wait
            for signal in signals:
                with suppress(Rejected):
                    if any(each.get("user") == self._owner for each in self._after(signal.payload)):
                        answered.append(signal)
        return answered

    def _after(self, payload: Json) -> Iterator[Json]:
        """List what was said after a message. In a channel, only its thread counts."""
        if payload.get("is_dm") and payload.get("thread_ts") in (None, "", payload["ts"]):
            yield from self._history(payload["channel"], oldest=payload["ts"])
        thread = self._thread(payload["channel"], payload.get("thread_ts") or payload["ts"])
        yield from (each for each in thread if _time(each) > _time(payload))

    def context(self, signal: Signal) -> Json:
        payload = signal.payload
        if not _has_place(payload):
            return {}
        if payload.get("is_dm") and not payload.get("thread_ts"):
            latest = self._api.get("conversations.history", channel=payload["channel"], limit=MOST_CONTEXT)
            messages = sorted(latest["messages"], key=_time)
        else:
            root, *replies = self._thread(payload["channel"], payload.get("thread_ts") or payload["ts"])
            messages = [root, *replies[1 - MOST_CONTEXT :]]
        return {"thread": [{**self._said(each), "from_me": each.get("user") == self._owner} for each in messages]}

    def perform(self, action: Mapping[str, Any]) -> str:
        channel, text, root = action.get("channel"), action.get("text"), action.get("thread_ts")
        if action.get("action") != "post" or not channel or not text:
            raise UsageError("On Slack, Loom can post, which takes a channel and a text.")
        if len(text) > LONGEST_TEXT:
            raise UsageError(f"A Slack message can have {LONGEST_TEXT} characters at most. Shorten it.")
        options = {"unfurl_links": False, "unfurl_media": False, **({"thread_ts": root} if root else {})}
        try:
            self._api.post("chat.postMessage", channel=channel, text=escaped(text), **options)
        except Rejected as error:
            raise Refused(str(error)) from None
        return f"Posted to {channel} on Slack."


def _time(message: Json) -> Decimal:
    return Decimal(str(message["ts"]))


def _has_place(payload: Json) -> bool:
    return bool(payload.get("channel") and TIMESTAMP.fullmatch(str(payload.get("ts"))))


PLATFORM = Slack
