"""Loom in a chat app: the listener, the conversation and the sender."""

from loom.core.feature import ALWAYS, Adds, Check, DecisionKind, Feature, Hook, Op, Steps, Task
from loom.core.settings.values import CHAT_SWITCHES, Field, Given, count, hours, names, path, switch, url

FILES_TASK = "chat-files"
REMOTE_CODE = "Remote code execution."


class ChatSettings(Given):
    telegram_url = Field(url, "https://api.telegram.org", "The Telegram Bot API's address.", receives="telegram_token")
    whatsapp_url = Field(url, "http://127.0.0.1:3000", "WAHA's address.", receives="whatsapp_key")
    whatsapp_session = Field(str, "default", "WAHA's session.")
    imessage_url = Field(
        url, "http://127.0.0.1:1234", "The BlueBubbles server's address.", receives="imessage_password"
    )
    imessage_self = Field(
        names, "", "The allowed numbers and addresses that the Mac itself is signed in as, for a chat with yourself."
    )
    discord_url = Field(url, "https://discord.com/api/v10", "The Discord API's address.", receives="discord_token")
    chat_daily_cap = Field(count, "10", "Unprompted chat messages a day. Reminders do not count.")
    chat_quiet_hours = Field(hours, "22:00-07:00", "When no unprompted chat message is sent, or `none`.")
    chat_model = Field(str, "", "The model that answers in chat. Empty: the one that answers questions.")
    code_sessions = Field(switch, "0", "Let `/code` in chat run Claude Code, once approved.", risk=REMOTE_CODE)
    code_dir = Field(path, "", "The folder in which those sessions work.")
    full_agent = Field(switch, "0", "Give the chat agent Claude Code's tools and a shell.", risk=REMOTE_CODE)


def _commands_of(service: str) -> list[Op]:
    fixed = {"service": service}
    return [
        Op("ops:check", cli=(f"{service} --check", service), fixed=fixed),
        Op("ops:list_chats", cli=f"{service} --list-chats", fixed=fixed),
        Op("ops:poll", cli=f"{service} --poll", fixed=fixed),
        Op("ops:watch", cli=f"{service} --watch", fixed=fixed),
    ]


def _row_of(service: str, setting: str) -> Check:
    is_set = (lambda settings: settings.is_on(setting), f"LOOM_{setting.upper()}")
    return Check(service, "ops:check_service", arguments=[service], only_if=is_set)


FEATURE = Feature(
    __name__,
    "Talk to Loom in a chat app.",
    group="Chat",
    needs=[
        "accounts",
        "ask",
        "builder",
        "capture",
        "conversation",
        "garden",
        "ingest",
        "overview",
        "review",
        "search",
        "skills",
    ],
    settings=ChatSettings,
    commands={
        "telegram": "Talk to Loom through a Telegram bot.",
        "whatsapp": "Talk to Loom on WhatsApp, through WAHA.",
        "imessage": "Talk to Loom on iMessage, through BlueBubbles.",
        "discord": "Talk to Loom through a Discord bot.",
    },
    operations=[
        *(op for service in CHAT_SWITCHES for op in _commands_of(service)),
        Op("page:show", http="GET /conversation", http_as_owner=True, read_only=True),
        Op("page:say", http="POST /conversation", http_event="conversation", page_as_owner=True),
        Op("page:stop", http="POST /conversation/stop"),
        Op("ops:send_file", chat=("/file", "/get"), read_only=True, in_plain_words=True),
        Op("ops:propose_code_session", chat="/code", switch="code_sessions"),
        Op("ops:ask_full_agent", chat="/agent", switch="full_agent"),
    ],
    tasks=[Task(FILES_TASK, "tasks:read_files")],
    steps=[
        Steps("retrieve", "steps:reply_steps", first=True),
        *(
            Steps(service, "steps:send_steps", listener="listener:listening", arguments=[service], switch=setting)
            for service, setting in CHAT_SWITCHES.items()
        ),
    ],
    doctor=[
        *(_row_of(service, setting) for service, setting in CHAT_SWITCHES.items()),
        Check("code sessions", "ops:check_code_sessions", switch="code_sessions"),
        Check("full agent", "ops:check_full_agent", switch="full_agent"),
    ],
    hooks=[
        Adds(Hook.ACCOUNT, "accounts:ACCOUNTS", switch=ALWAYS),
        DecisionKind("code-session", "code_sessions:KIND", needs_model=True, switch=ALWAYS),
    ],
    skills=["code-session", "full-agent"],
)
