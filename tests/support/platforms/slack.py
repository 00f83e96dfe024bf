"""A stand-in for Slack's Web API. Requests are checked against the spec, whose replies are too thin to check."""

import time
from decimal import Decimal
from itertools import count
from urllib.parse import parse_qsl

from tests.support.chat.fake import Fake, Reply
from tests.support.chat.specs import load

ME, ANN, BOT = "U0ME", "U0ANN", "U0BOT"
USER_TOKEN, BOT_TOKEN = "xoxp-for-tests", "xoxb-for-tests"
CHANNELS = {"C0GENERAL": "general", "D0ANN": ANN}


class FakeSlack(Fake):
    secret = USER_TOKEN

    def __init__(self):
        super().__init__()
        self.env = {"LOOM_SLACK_URL": self.url, "LOOM_SLACK_TOKEN": USER_TOKEN}
        self.messages, self.posted, self.errors, self.page_size = [], [], {}, 100
        self._numbers = count(100_010, 10)  # they end in 0, which a float would lose

    def add(self, text, *, by=ANN, channel="C0GENERAL", thread=None, ago=60, **more):
        ts = f"{int(time.time()) - ago}.{next(self._numbers)}"
        in_thread = {"thread_ts": thread} if thread else {}
        self.messages.append({"ts": ts, "text": text, "user": by, "channel": channel, **in_thread, **more})
        return ts

    def error(self, status):
        return Reply(status, {"ok": False, "error": "ratelimited"}, {"Retry-After": 1})

    def handle(self, request):
        method, token = request.path[1:], request.headers["Authorization"].removeprefix("Bearer ")
        given = request.query | dict(parse_qsl(request.body.decode()))
        if spec := load("slack.swagger.json"):
            known = {each["name"]: each for each in spec["paths"][request.path][request.method.lower()]["parameters"]}
            needed = {name for name, each in known.items() if each.get("required")} - {"token"}
            self.violations += [f"{method}: {name}" for name in (given.keys() - known) | (needed - given.keys())]
        self.is_bot = token == BOT_TOKEN
        error = self.errors.get(method) if token in (USER_TOKEN, BOT_TOKEN) else "invalid_auth"
        answer = error or getattr(self, method.replace(".", "_").lower())(**given)
        return Reply(
            200,
            {"ok": False, "error": answer, "needed": "a:scope"} if isinstance(answer, str) else {"ok": True, **answer},
        )

    def auth_test(self):
        who = {"user": "loom", "user_id": BOT, "bot_id": "B01"} if self.is_bot else {"user": "me", "user_id": ME}
        return {"url": "https://acme.slack.com/", "team": "Acme", **who}

    def users_info(self, user):
        return {"user": {"id": user, "name": user.lower(), "real_name": {ANN: "Ann Lee", ME: "Me"}.get(user)}}

    def search_messages(self, query, sort, count, page):
        if self.is_bot:
            return "not_allowed_token_type"
        is_direct, start = query == f"to:<@{ME}>", (int(page) - 1) * self.page_size
        found = [each for each in self._sorted() if (each["channel"][0] == "D" if is_direct else query in each["text"])]
        matches = [
            {key: each[key] for key in ("ts", "text", "user")}
            | {"channel": {"id": each["channel"], "name": CHANNELS[each["channel"]]}}
            | {"permalink": f"https://acme.slack.com/archives/x?thread_ts={each.get('thread_ts', '')}"}
            for each in found[::-1][start : start + self.page_size]
        ]
        return {"messages": {"matches": matches, "paging": {"pages": -(-len(found) // self.page_size)}}}

    def users_conversations(self, cursor=0, **_):
        if not cursor:  # a short page is not the end
            return {"channels": [], "response_metadata": {"next_cursor": "more"}}
        return {"channels": [{"id": "C0GENERAL", "name": "general"}]}

    def conversations_history(self, channel, limit, oldest=0, cursor=0):
        tops = [
            each for each in self._sorted(channel) if "thread_ts" not in each and Decimal(each["ts"]) > Decimal(oldest)
        ]
        latest = {each["thread_ts"]: {"latest_reply": each["ts"]} for each in self._sorted() if "thread_ts" in each}
        return self._page([each | latest.get(each["ts"], {}) for each in tops[::-1]], limit, cursor)

    def conversations_replies(self, channel, ts, limit, cursor=0):
        thread = [each for each in self._sorted(channel) if ts in (each["ts"], each.get("thread_ts"))]
        return self._page(thread, limit, cursor) if thread else "thread_not_found"

    def chat_postmessage(self, **given):
        if given["channel"] not in (*CHANNELS, ANN, "#general"):
            return "channel_not_found"
        self.posted.append(given)
        return {"ts": self.add(given["text"], by=ME, thread=given.get("thread_ts"), ago=0)}

    def _sorted(self, channel=None):
        return sorted(
            (each for each in self.messages if channel in (None, each["channel"])), key=lambda each: each["ts"]
        )

    def _page(self, messages, limit, cursor):
        end = int(cursor) + min(int(limit), self.page_size)
        following = {"next_cursor": str(end) if end < len(messages) else ""}
        return {"messages": messages[int(cursor) : end], "response_metadata": following}
