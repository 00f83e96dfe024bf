"""The settings that belong to no one feature. A field `daily_budget` is the variable LOOM_DAILY_BUDGET."""

from functools import cache
from typing import Any
from urllib.parse import urlsplit

from loom.core import registry
from loom.core.errors import SettingError
from loom.core.settings.values import (
    Field,
    Given,
    amount,
    chat_address,
    count,
    folders,
    in_vault,
    names,
    numeric_ids,
    one_of,
    path,
    switch,
    url,
)


def endpoint_url(value: str) -> str:
    address = urlsplit(url(value))
    if value and (not address.hostname or address.port == 0):
        raise ValueError("use an address such as http://localhost:11434")
    return url(value)


class CoreSettings(Given):
    vault = Field(path, "", "The Obsidian vault's folder.")
    provider = Field(
        one_of("claude", "hermes", "none"),
        "none",
        "Who brings the model: `claude`, `hermes` (an MCP host) or `none`. With `none`, no note leaves the machine.",
    )
    host_tools = Field(
        one_of("everyday", "all"), "everyday", "The tools that an MCP host is shown. `more_tools` reaches the rest."
    )
    private = Field(
        folders,
        "",
        "Private folders, with commas. Double-quote a name that has a comma. A folder named `private` always is. "
        "While one is missing, every note is withheld.",
    )
    read_only = Field(switch, "0", "Write nothing to the vault, as `--read-only` does.")
    machine = Field(str, "", "This machine's name, which then decides alone whether it is the vault's home.")
    debug = Field(switch, "0", "Print a traceback with each error. It is read from the environment only.")

    anthropic_key = Field(
        str,
        "",
        "The endpoint's API key. Empty: `ANTHROPIC_API_KEY` or Claude Code's sign-in, if it belongs to that endpoint.",
        secret=True,
    )
    anthropic_url = Field(
        endpoint_url, "", "Where notes go: Anthropic, or an endpoint that is compatible. `loom setup` stores it."
    )
    model = Field(str, "sonnet", "The model for every agent that has none of its own.")
    retrieve_model = Field(str, "", "The model that answers questions.")
    memory_notes = Field(switch, "0", "Give every agent that may see the vault your profile and projects notes.")
    memory_notes_budget = Field(count, "4000", "Characters of those two notes that an agent is given.")
    daily_budget = Field(amount, "2", "US dollars a day. Once they are spent, work that needs a model waits.")
    run_budget = Field(amount, "0.5", "US dollars for one agent run.")
    metered = Field(
        one_of("auto", "on", "off"),
        "auto",
        "Count runs against the budgets. `auto`: unless the model is known to run on your own hardware.",
    )
    max_turns = Field(count, "16", "Model requests in one agent run.")
    run_seconds = Field(
        count, "180", "Seconds for one agent run. Unless it is set, a local address gets ten times that."
    )
    silence_seconds = Field(
        count, "30", "Seconds to wait for a reply to start. Unless it is set, a local address gets ten times that."
    )

    embed = Field(
        one_of("auto", "on", "off"),
        "auto",
        "Search by meaning. `auto`: once an embedder has been fetched. `on`: the workers also download one.",
    )
    embed_model = Field(path, "", "The embedder's name on Hugging Face, or folder. Empty: by the vault's languages.")
    rerank_model = Field(path, "", "The same for the reranker. Empty: Loom's choice.")
    read_model = Field(path, "", "The same for the extractive reader.")
    check_model = Field(path, "", "The same for the claim checker.")
    huggingface_url = Field(url, "", "Where models come from. Empty: `HF_ENDPOINT`, or Hugging Face itself.")

    extraction = Field(
        one_of("auto", "local", "mathpix"), "auto", "What reads photos and scans. `auto`: Mathpix if its keys are set."
    )
    mathpix_app_id = Field(str, "", "Your Mathpix app id.")
    mathpix_app_key = Field(str, "", "Your Mathpix app key.", secret=True)

    mathpix_url = Field(url, "https://api.mathpix.com", "Mathpix's address.", receives="mathpix_app_key")
    whisper_model = Field(path, "base", "The faster-whisper model for speech: a name or a folder.")
    extract_seconds = Field(count, "300", "Seconds for converting one file.")

    settle_seconds = Field(amount, "8", "How long a watching worker leaves a note alone after you last typed in it.")

    home_note = Field(in_vault, "Loom.md", "The page that shows what needs you.")
    inbox_dir = Field(in_vault, "inbox", "Captures and your replies.")
    wiki_dir = Field(in_vault, "wiki", "Clusters of sources and the notes that Loom builds from them.")
    memory_dir = Field(in_vault, "memory", "Insights, entities, episodes and schemas.")
    study_dir = Field(in_vault, "study", "Learner notes, cards and exam readiness.")
    life_dir = Field(in_vault, "life", "Training and day plans.")
    drop_dir = Field(in_vault, "drop", "Files to ingest. A folder that you set here is emptied, even your own.")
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
    signals_dir = Field(in_vault, "", "The Loop's signals. A file that you drop here is one.")
    events_file = Field(in_vault, "events.jsonl", "The event log.")


class ChatAddressSettings(Given):
    telegram_token = Field(str, "", "Your Telegram bot's token, which switches Telegram on.", secret=True)
    telegram_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    telegram_chats = Field(numeric_ids, "", "Groups in which they may too, besides their private chats.")
    whatsapp_key = Field(str, "", "WAHA's API key, which switches WhatsApp on.", secret=True)
    whatsapp_allow = Field(names, "", "The phone numbers that may write to Loom, with commas.")
    whatsapp_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    imessage_password = Field(str, "", "The BlueBubbles server's password, which switches iMessage on.", secret=True)
    imessage_allow = Field(names, "", "The phone numbers and addresses that may write to Loom, with commas.")
    imessage_chats = Field(names, "", "Groups in which they may too, besides their private chats.")
    discord_token = Field(str, "", "Your Discord bot's token, which switches Discord on.", secret=True)
    discord_allow = Field(numeric_ids, "", "The user ids that may write to Loom, with commas.")
    discord_chats = Field(numeric_ids, "", "Channels in which they may too, besides their direct messages.")
    home_chat = Field(
        chat_address, "", "Where questions and proposals go, such as `telegram:12345`, or `none`. Empty: the first one."
    )
    chat_window = Field(count, "12", "How many of a chat's latest messages a model is shown.")


class Settings(
    CoreSettings,
    ChatAddressSettings,
):
    """The settings that belong to no one feature. Any setting at all can be read by its name."""

    def value(self, name: str) -> Any:
        return all_fields()[name].__get__(self, Settings)

    def is_on(self, *switches: str) -> bool:
        """Tell whether any of these settings is on. With none, there is nothing to switch on."""
        return not switches or any(map(self.value, switches))

    def require(self, *switches: str) -> None:
        if not self.is_on(*switches):
            field = all_fields()[switches[0]]
            warning = f" Warning: {field.risk}" if field.risk else ""
            raise SettingError(f"That is switched off.{warning} Run: loom setup --yes --set {field.variable}=1")


@cache
def all_fields() -> dict[str, Field[Any]]:
    groups: list[Any] = [*Settings.__bases__, *(each.settings for each in registry.features() if each.settings)]
    return {name: field for group in groups for name, field in group.fields().items()}
