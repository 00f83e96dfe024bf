"""The one definition of every setting. A field `daily_budget` is the variable LOOM_DAILY_BUDGET."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

from loom.errors import SettingError

T = TypeVar("T")
FIELDS: "dict[str, Field[Any]]" = {}
CHAT_SERVICES = ("telegram", "whatsapp", "imessage", "discord")


class Field(Generic[T]):
    """A setting's parser, default and description. Read from a `Settings`, it gives the parsed value."""

    def __init__(self, parse: Callable[[str], T], default: str, about: str, *, secret: bool = False) -> None:
        self.parse, self.default, self.about, self.secret = parse, default, about, secret

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.variable = name, f"LOOM_{name.upper()}"
        FIELDS[name] = self

    def __get__(self, settings: "Settings", owner: type) -> T:
        return self.parse(settings.given.get(self.name, self.default))

    def check(self, value: str, origin: str) -> None:
        try:
            self.parse(value)
        except ValueError as error:
            shown = "its value" if self.secret else repr(value)
            raise SettingError(f"{self.variable} ({origin}) cannot be {shown}: {error}.") from None


def switch(value: str) -> bool:
    if value.lower() in ("1", "true", "yes", "on"):
        return True
    if value.lower() in ("0", "false", "no", "off"):
        return False
    raise ValueError("use 1 or 0")


def amount(value: str) -> float:
    if not value.replace(".", "", 1).isdecimal():
        raise ValueError("use a number such as 2 or 0.5")
    return float(value)


def count(value: str) -> int:
    if not value.isdecimal() or not int(value):
        raise ValueError("use a whole number above 0")
    return int(value)


def one_of(*choices: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if value.lower() not in choices:
            raise ValueError(f"use {', '.join(choices[:-1])} or {choices[-1]}")
        return value.lower()

    return parse


def url(value: str) -> str:
    if value and not value.startswith(("http://", "https://")):
        raise ValueError("use an address that starts with http:// or https://")
    return value.rstrip("/")


def path(value: str) -> str:
    return value if os.path.isabs(value) and os.path.exists(value) else os.path.expanduser(os.path.expandvars(value))


def folders(value: str) -> tuple[str, ...]:
    names = value.split(",")
    if '"' in value:  # around a name that has a comma in it
        import csv

        names = [name for row in csv.reader(value.splitlines(), skipinitialspace=True) for name in row]
    return tuple(os.path.normpath(path(name.strip().replace("\\", "/"))) for name in names if name.strip())


def names(value: str) -> tuple[str, ...]:
    return tuple(filter(None, (name.strip() for name in value.split(","))))


def numeric_ids(value: str) -> tuple[str, ...]:
    ids = tuple(value.replace(",", " ").split())
    if not all(id.isascii() and id.removeprefix("-").isdecimal() for id in ids):
        raise ValueError("use numeric ids with commas between them, as `--list-chats` shows them")
    return ids


def hours(value: str) -> tuple[int, int]:
    """A stretch of the day, in minutes after midnight. It may cross midnight."""
    if value.lower() in ("none", "off"):
        return 0, 0
    clock = r"([01]?\d|2[0-4])(?::([0-5]\d))?"
    if not (found := re.fullmatch(rf"{clock} *[-–] *{clock}", value)):
        raise ValueError("use a span such as 22:00-07:00, or none")
    return int(found[1]) * 60 + int(found[2] or 0), int(found[3]) * 60 + int(found[4] or 0)


def chat_address(value: str) -> str:
    service, colon, chat = value.partition(":")
    if value and service.lower() not in (*CHAT_SERVICES, "none"):
        raise ValueError("use a service, a service and a chat such as telegram:12345, or none")
    return service.lower() + colon + chat.strip()


def as_list(names: Iterable[str]) -> str:
    """The text that `folders` reads back."""
    return ",".join('"' + name.replace('"', '""') + '"' if "," in name or '"' in name else name for name in names)


def in_vault(value: str) -> str:
    inside = os.path.normpath(value.replace("\\", "/")) if value else ""
    if inside.startswith(("/", "~")) or any(part.startswith(".") for part in inside.split("/")):
        raise ValueError("use a path inside the vault that is not hidden, such as Notes/inbox")
    return inside


class Settings:
    vault = Field(path, "", "The Obsidian vault's folder.")
    provider = Field(
        one_of("claude", "hermes", "none"),
        "none",
        "Who brings the model: `claude`, `hermes` (an MCP host) or `none`. With `none`, no note leaves the machine.",
    )
    private = Field(
        folders,
        "",
        "Private folders, with commas. Double-quote a name that has a comma. A folder named `private` always is.",
    )
    read_only = Field(switch, "0", "Write nothing to the vault, as `--read-only` does.")
    machine = Field(str, "", "This machine's name, which decides whether it is the vault's home. Empty: the host name.")
    debug = Field(switch, "0", "Print a traceback with each error. It is read from the environment only.")

    anthropic_key = Field(str, "", "An API key. Empty: `ANTHROPIC_API_KEY`, or Claude Code's sign-in.", secret=True)
    anthropic_url = Field(url, "", "An Anthropic-compatible endpoint. Empty: `ANTHROPIC_BASE_URL`, or Anthropic's own.")
    model = Field(str, "sonnet", "The model for every agent that has none of its own.")
    retrieve_model = Field(str, "", "The model that answers questions.")
    builder_model = Field(str, "", "The model that repairs gaps.")
    daily_budget = Field(amount, "2", "US dollars a day. Once they are spent, work that needs a model waits.")
    run_budget = Field(amount, "0.5", "US dollars for one agent run.")
    max_turns = Field(count, "16", "Model requests in one agent run.")
    run_seconds = Field(count, "180", "Seconds for one agent run.")
    silence_seconds = Field(count, "30", "Seconds to wait for the endpoint to start a reply.")

    embed = Field(
        one_of("auto", "on", "off"),
        "auto",
        "Search by meaning. `auto`: once `loom index --embed` has run. `on`: the workers make the vectors unasked.",
    )
    embed_model = Field(path, "Xenova/all-MiniLM-L6-v2", "An ONNX model's name on Hugging Face, or folder.")
    huggingface_url = Field(url, "", "Where models come from. Empty: `HF_ENDPOINT`, or Hugging Face itself.")

    jobs = Field(switch, "0", "Let agents and MCP hosts make schedules.")
    extraction = Field(
        one_of("auto", "local", "mathpix"), "auto", "What reads photos and scans. `auto`: Mathpix if its keys are set."
    )
    mathpix_app_id = Field(str, "", "Your Mathpix app id.")
    mathpix_app_key = Field(str, "", "Your Mathpix app key.", secret=True)

    mathpix_url = Field(url, "https://api.mathpix.com", "Mathpix's address.")
    whisper_model = Field(path, "base", "The faster-whisper model for speech: a name or a folder.")
    extract_seconds = Field(count, "300", "Seconds for converting one file.")

    wiki_model = Field(str, "", "The model that writes the wiki.")
    wiki_parallel = Field(count, "3", "How many sources it works on at once.")
    research_model = Field(str, "", "The model that searches the web.")
    research_max_turns = Field(count, "80", "Model requests in one research run.")
    research_max_pdfs = Field(count, "10", "PDFs that one research run fetches.")
    research_budget = Field(amount, "1.5", "US dollars for searching the web in one research run.")
    builder_allow_research = Field(switch, "0", "Let the builder research your question on the web before it asks you.")
    fetch_private_addresses = Field(switch, "0", "Let Loom fetch pages from this machine and its local network.")
    cleaner = Field(switch, "0", "Run the cleaner each day. It only files proposals.")

    telegram_token = Field(str, "", "Your Telegram bot's token, which switches Telegram on.", secret=True)
    telegram_url = Field(url, "https://api.telegram.org", "The Telegram Bot API's address.")
    telegram_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    telegram_chats = Field(numeric_ids, "", "Groups in which they may too, besides their private chats.")
    whatsapp_key = Field(str, "", "WAHA's API key, which switches WhatsApp on.", secret=True)
    whatsapp_url = Field(url, "http://127.0.0.1:3000", "WAHA's address.")
    whatsapp_session = Field(str, "default", "WAHA's session.")
    whatsapp_allow = Field(names, "", "The phone numbers that may write to Loom, with commas.")
    whatsapp_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    imessage_password = Field(str, "", "The BlueBubbles server's password, which switches iMessage on.", secret=True)
    imessage_url = Field(url, "http://127.0.0.1:1234", "The BlueBubbles server's address.")
    imessage_allow = Field(names, "", "The phone numbers and addresses that may write to Loom, with commas.")
    imessage_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    imessage_self = Field(names, "", "Those of them that the Mac itself is signed in as, for a chat with yourself.")
    discord_token = Field(str, "", "Your Discord bot's token, which switches Discord on.", secret=True)
    discord_url = Field(url, "https://discord.com/api/v10", "The Discord API's address.")
    discord_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    discord_chats = Field(numeric_ids, "", "Channels in which they may too, besides their direct messages.")
    home_chat = Field(
        chat_address, "", "Where questions and proposals go, such as `telegram:12345`, or `none`. Empty: the first one."
    )
    chat_daily_cap = Field(count, "10", "Unprompted chat messages a day. Reminders do not count.")
    chat_quiet_hours = Field(hours, "22:00-07:00", "When no unprompted chat message is sent, or `none`.")
    chat_window = Field(count, "12", "How many of a chat's latest messages a model is shown.")
    chat_model = Field(str, "", "The model that answers in chat. Empty: the one that answers questions.")
    code_sessions = Field(switch, "0", "**Remote code execution.** Let `/code` in chat run Claude Code, once approved.")
    code_dir = Field(path, "", "The folder in which those sessions work.")
    full_agent = Field(switch, "0", "**Remote code execution.** Give the chat agent Claude Code's tools and a shell.")

    memory_notes = Field(switch, "0", "Give every agent that may see the vault your profile and projects notes.")
    memory_notes_budget = Field(count, "4000", "Characters of those two notes that an agent is given.")
    context_hint = Field(switch, "0", "Let the Claude Code plugin add the last topic and matching titles to a prompt.")
    context_hint_budget = Field(count, "600", "Characters in that hint.")
    cleaner_consolidate = Field(switch, "0", "Each night, turn older chat messages into episodes and insights.")
    cleaner_consolidate_apply = Field(switch, "0", "Write what that finds. Until then it is a dry run.")
    chat_retention_days = Field(
        amount, "0", "Move a consolidated chat to the trash after this many idle days. 0: never."
    )
    schema_budget = Field(count, "6000", "Characters of a schema set that are recalled.")
    schema_build_turns = Field(count, "5", "Fill the active schema set after this many of your turns.")

    settle_seconds = Field(amount, "8", "How long a watching worker leaves a note alone after you last typed in it.")

    home_note = Field(in_vault, "Loom.md", "The page that shows what needs you.")
    inbox_dir = Field(in_vault, "inbox", "Captures and your replies.")
    wiki_dir = Field(in_vault, "wiki", "Clusters of sources and the notes that Loom builds from them.")
    memory_dir = Field(in_vault, "memory", "Insights, entities, episodes and schemas.")
    drop_dir = Field(in_vault, "drop", "Files to ingest.")
    attachments_dir = Field(in_vault, "attachments", "Originals, if Obsidian's settings name no folder for them.")
    builder_inbox_dir = Field(in_vault, "builder-inbox", "Complaints.")
    ops_dir = Field(in_vault, "ops", "The parent of Loom's bookkeeping folders.")
    proposals_dir = Field(in_vault, "", "Proposals. Empty: `proposals` in the ops folder, and likewise below.")
    queues_dir = Field(in_vault, "", "Loom's other queues.")
    tasks_dir = Field(in_vault, "", "Your task board.")
    schedules_dir = Field(in_vault, "", "Schedules.")
    chats_dir = Field(in_vault, "", "Transcripts.")
    events_dir = Field(in_vault, "", "Older parts of the event log.")
    history_dir = Field(in_vault, "", "The record of each change.")
    skills_dir = Field(in_vault, "", "Your own skills.")
    events_file = Field(in_vault, "events.jsonl", "The event log.")

    def __init__(self, given: Mapping[str, str], secrets: tuple[str, ...] = (), warnings: tuple[str, ...] = ()) -> None:
        self.given = given
        self.secrets = secrets
        self.warnings = warnings
