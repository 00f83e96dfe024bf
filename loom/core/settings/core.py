"""The settings of the vault, the model, search, ingest and the wiki."""

from urllib.parse import urlsplit

from loom.core.settings.values import Field, Given, amount, count, folders, in_vault, one_of, path, switch, url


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
        "Search by meaning. `auto`: once `loom index --embed` has run. `on`: the workers make the vectors unasked.",
    )
    embed_model = Field(path, "Xenova/all-MiniLM-L6-v2", "An ONNX model's name on Hugging Face, or folder.")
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
