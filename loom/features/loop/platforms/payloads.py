"""Build the payloads of the messages that a platform sends, for a card's reply and for `loom send` alike."""

from collections.abc import Sequence
from typing import Any

LONGEST_IN_SLACK = 4000


def mail(sender: str, to: Sequence[str], subject: str, body: str) -> dict[str, Any]:
    envelope = {"from": sender, "to": list(to), "cc": [], "subject": subject}
    return {"platform": "mail", "action": "send", **envelope, "body": body}


def slack_post(channel: str, text: str, thread: str = "") -> dict[str, Any]:
    return {"platform": "slack", "action": "post", "channel": channel, "thread_ts": thread or None, "text": text}


def github_comment(repo: str, number: int, body: str) -> dict[str, Any]:
    return {"platform": "github", "action": "comment", "repo": repo, "number": number, "body": body}
