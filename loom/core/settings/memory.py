"""The settings of memory."""

from loom.core.settings.values import Field, Given, amount, count, switch


class MemorySettings(Given):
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
