"""Read the exports of ChatGPT and Claude. An export gives each conversation as a member."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

from loom.convert.formats import MAX_ITEMS, ChatTurn, Extracted, Facts, Member, Unreadable, member_name

OWNER = "You"
SIGNS = ('"chat_messages"', '"mapping"')  # with a model's turn, of an export that is too damaged to parse
MODELS_TURN = re.compile(r'"(?:role|sender)"\s*:\s*"assistant"')
ANY_TURN = re.compile(r'"(?:content|text)"\s*:')
SHOWN = ("text", "multimodal_text")  # the rest is reasoning, tools at work and standing instructions


def is_export(value: Any) -> bool:
    def is_conversation(each: Any) -> bool:
        if not isinstance(each, dict):
            return False
        return "chat_messages" in each or "conversations_memory" in each or {"mapping", "create_time"} <= each.keys()

    return any(map(is_conversation, value[:100] if isinstance(value, list) else [value]))


def has_models_words(text: str) -> bool:
    """Whether a text is JSON with a model's messages, in any shape: a log, or a side file of an export."""
    return text.lstrip().startswith(("[", "{")) and bool(MODELS_TURN.search(text) and ANY_TURN.search(text))


def read_export(value: Any) -> Extracted:
    if isinstance(value, dict):
        return _read_conversation(value)
    if len(value) > MAX_ITEMS:
        raise Unreadable(f"An export may hold {MAX_ITEMS:,} conversations. Split it.")
    conversations = (each for each in value if isinstance(each, dict))
    return Extracted(
        "", members=[Member(member_name(_title(each), ".json"), orjson.dumps(each)) for each in conversations]
    )


def _title(conversation: Any) -> str:
    return str(conversation.get("title") or conversation.get("name") or "")


def _read_conversation(conversation: Any) -> Extracted:
    if "conversations_memory" in conversation:
        return Extracted("", turns=[ChatTurn("Claude's memory", str(conversation["conversations_memory"]), True)])
    is_claudes = "chat_messages" in conversation
    turns, members, odd = [], [], 0
    for message in _claude_thread(conversation) if is_claudes else _chatgpt_thread(conversation):
        try:
            turn = _claude_turn(message) if is_claudes else _chatgpt_turn(message)
            attached = [each for each in message.get("attachments") or () if each.get("extracted_content")]
            if turn and not turn.by_model:
                members += [
                    Member(member_name(each["file_name"], ".txt"), each["extracted_content"].encode())
                    for each in attached
                ]
        except (TypeError, LookupError, AttributeError):
            odd += 1
            continue
        if turn and turn.text.strip():
            turns.append(turn)
    if is_claudes:
        started, address = (
            str(conversation.get("created_at") or ""),
            ("https://claude.ai/chat/", conversation.get("uuid")),
        )
    else:
        started, address = (
            _moment(conversation.get("create_time")),
            ("https://chatgpt.com/c/", conversation.get("conversation_id")),
        )
    facts = Facts(_title(conversation), date=started, url=f"{address[0]}{address[1]}" if address[1] else "")
    problem = f"Not read: {odd} of its messages, which have an unknown form." if odd else None
    return Extracted("", problem=problem, facts=facts, members=members, turns=turns)


def _chatgpt_thread(conversation: Any) -> list[Any]:
    """Give the messages that the app shows. An edited question leaves its first wording on another branch."""
    nodes = dict(conversation.get("mapping") or {})
    thread, id = [], conversation.get("current_node") or next(reversed(nodes), None)
    while node := nodes.pop(id, None):
        thread.append(node.get("message"))
        id = node.get("parent")
    return list(filter(None, reversed(thread)))


def _chatgpt_turn(message: Any) -> ChatTurn | None:
    role, content, about = message["author"]["role"], message["content"], message.get("metadata") or {}
    is_hidden = about.get("is_visually_hidden_from_conversation") or message.get("recipient", "all") != "all"
    if is_hidden or role not in ("user", "assistant") or content.get("content_type") not in SHOWN:
        return None
    parts = [part if isinstance(part, str) else part.get("text", "") for part in content["parts"] if part]
    text = "\n\n".join([*parts, *_attached(each.get("name") for each in about.get("attachments") or ())])
    return ChatTurn(OWNER if role == "user" else "ChatGPT", text, role != "user", _moment(message.get("create_time")))


def _claude_thread(conversation: Any) -> list[Any]:
    return list(conversation["chat_messages"] or ())


def _claude_turn(message: Any) -> ChatTurn:
    by_model = message["sender"] != "human"
    parts = [part["text"] for part in message.get("content") or () if part.get("type") == "text"] or [message["text"]]
    files = (each.get("file_name") for key in ("attachments", "files") for each in message.get(key) or ())
    text = "\n\n".join([*parts, *_attached(files)])
    return ChatTurn("Claude" if by_model else OWNER, text, by_model, str(message.get("created_at") or ""))


def _attached(names: Iterator[Any]) -> list[str]:
    return [f"Attached: {name}" for name in dict.fromkeys(names) if name]


def _moment(seconds: Any) -> str:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    return ""
