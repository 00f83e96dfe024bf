"""Insights, entities, episodes and schema sets: notes under memory/, with their use taken from the event log."""

from loom.core.feature import Adds, Check, Every, Feature, Hook, Op
from loom.core.settings.values import Field, Given, amount, count, switch


class MemorySettings(Given):
    context_hint = Field(switch, "0", "Let the Claude Code plugin add the last topic and matching titles to a prompt.")
    context_hint_budget = Field(count, "600", "Characters in that hint.")
    cleaner_consolidate = Field(switch, "0", "Each night, turn older chat messages into episodes and insights.")
    cleaner_consolidate_apply = Field(switch, "0", "Write what that finds. Until then it is a dry run.")
    chat_retention_days = Field(
        amount, "0", "Move a consolidated chat to the trash after this many idle days. 0: never."
    )
    schema_budget = Field(count, "6000", "Characters of a schema set that are recalled.")
    schema_build_turns = Field(count, "5", "Fill the active schema set after this many of your turns.")


READING_CHATS = "Reading your chats"

STORES = [
    Op("ops:search", cli="memory search", tool="memory_search", read_only=True, for_skills=True),
    Op("ops:add", cli="memory add", tool="memory_add", for_skills=True),
    Op("ops:delete", cli="memory delete", tool="memory_delete"),
    Op("ops:documents", cli="memory documents", read_only=True),
    Op("ops:read", cli="memory read", read_only=True),
    Op("tools:memory_read", tool="memory_read", read_only=True, for_skills=True),
    Op("ops:related", cli="memory related", tool="memory_related", read_only=True, for_skills=True),
    Op("ops:stats", cli="memory stats", read_only=True),
    Op("tools:memory_stats", tool="memory_stats", read_only=True),
    Op("context:context", cli="memory context", tool="memory_context", read_only=True),
    Op("context:hint", cli="memory hint", read_only=True, is_hook=True),
]

INSIGHTS = [
    Op("tools:read_memory", http="GET /memory"),
    Op(
        "insights.ops:add",
        cli="insights add",
        tool="insight_add",
        http="POST /insights",
        http_status=201,
        for_skills=True,
    ),
    Op(
        "insights.ops:list_insights",
        cli=("insights list", "insights"),
        tool="insight_list",
        http="GET /insights",
        read_only=True,
        for_skills=True,
    ),
    Op(
        "insights.ops:show",
        cli="insights show",
        tool="insight_show",
        http="POST /insights/{id}/view",
        read_only=True,
        for_skills=True,
    ),
    Op("insights.ops:peek", http="GET /insights/{id}", read_only=True),
    Op(
        "insights.ops:update",
        cli="insights update",
        tool="insight_update",
        http="PATCH /insights/{id}",
        for_skills=True,
    ),
    Op("insights.ops:delete", cli="insights delete", http="DELETE /insights/{id}"),
    Op("insights.ops:analytics", cli="insights analytics", http="GET /insights/analytics", read_only=True),
    Op("insights.ops:tidy_up", cli="insights tidy"),
    Op("insights.ops:extract", http="POST /chat-insights"),
]

ENTITIES = [
    Op("entities.ops:list_entities", cli=("entities list", "entities"), read_only=True),
    Op("entities.ops:add", cli="entities add"),
    Op("entities.ops:show", cli="entities show", read_only=True),
    Op("entities.ops:update", cli="entities update"),
    Op("entities.ops:link", cli="entities link"),
    Op("entities.ops:merge", cli="entities merge", tool="merge_entities", for_skills=True),
    Op("entities.ops:show_or_list", tool="entities", read_only=True, for_skills=True, informs=True),
    Op("entities.ops:save", tool="save_entity", for_skills=True),
]

EPISODES = [
    Op("episodes.ops:consolidate", cli="memory consolidate", busy=READING_CHATS),
    Op("episodes.tools:older_turns", tool="older_turns", read_only=True),
    Op("episodes.tools:save_episode", tool="save_episode"),
]

SCHEMAS = [
    Op("schemas.ops:list_sets", cli=("memory schemas list", "memory schemas"), read_only=True),
    Op(
        "schemas.ops:inspect",
        cli="memory schemas inspect",
        tool="loom_inspect",
        read_only=True,
        for_skills=True,
        for_plugin=True,
    ),
    Op(
        "schemas.ops:recall",
        cli="memory schemas recall",
        tool="loom_recall",
        read_only=True,
        for_skills=True,
        for_plugin=True,
    ),
    Op("schemas.ops:build", cli="memory schemas build", busy=READING_CHATS),
    Op("schemas.ops:update", cli="memory schemas update", busy=READING_CHATS),
    Op("schemas.ops:forget", cli="memory schemas forget"),
    Op("schemas.ops:reset", cli="memory schemas reset"),
    Op("schemas.ops:restore", cli="memory schemas restore"),
    Op("schemas.ops:list_backups", cli="memory schemas restore --list", read_only=True),
    Op("schemas.ops:new", cli="memory schemas new"),
    Op("schemas.ops:switch", cli="memory schemas switch"),
    Op("schemas.ops:list_templates", cli=("memory schemas templates list", "memory schemas templates"), read_only=True),
    Op("schemas.ops:show_template", cli="memory schemas templates show", read_only=True),
    Op("schemas.ops:use_template", cli="memory schemas templates use"),
    Op("schemas.ops:create_template", cli="memory schemas templates create"),
    Op("schemas.ops:delete_template", cli="memory schemas templates delete"),
    Op("schemas.tools:loom_build", tool="loom_build", for_plugin=True),
    Op("schemas.tools:loom_update", tool="loom_update", for_plugin=True),
    Op("schemas.tools:loom_forget", tool="loom_forget", for_skills=True, for_plugin=True),
    Op("schemas.tools:loom_schemas", tool="loom_schemas", for_plugin=True),
    Op("schemas.conversations:open_session", http="POST /sessions", for_plugin=True),
    Op("schemas.conversations:recall", http="GET /schemas/recall-all", read_only=True, for_plugin=True),
    Op("schemas.conversations:build", http="POST /build", for_plugin=True),
]

FEATURE = Feature(
    __name__,
    "Search notes, documents and insights; related items; schemas.",
    group="Remember",
    needs=["capture", "garden", "ingest", "search", "wiki"],
    settings=MemorySettings,
    commands={
        "insights": "Keep decisions, preferences and events, and say what held when.",
        "entities": "People, groups, projects and companies, and a brief on each.",
        "memory schemas": "Named sets of fields that are filled from conversation.",
        "memory schemas templates": "What new sets are made from.",
    },
    operations=[*STORES, *INSIGHTS, *ENTITIES, *EPISODES, *SCHEMAS],
    upkeep=[
        Every(
            "daily 04:00",
            "values",
            "insights.upkeep:refresh",
            "Refresh the value of insights",
            has_work="insights.upkeep:was_used_lately",
        ),
        Every(
            "sunday 04:15",
            "tidy",
            "insights.upkeep:tidy_up",
            "Archive idle insights, and propose merges",
            has_work="insights.upkeep:needs_tidying",
        ),
        Every(
            "daily 03:30",
            "consolidate",
            "episodes.upkeep:run_night",
            "Turn older chat messages into memory",
            has_work="episodes.upkeep:has_work",
            switch="cleaner_consolidate",
        ),
        Every(
            "every 1m",
            "schemas",
            "schemas.upkeep:run_fill",
            "Fill the active schema set",
            has_work="schemas.upkeep:has_work",
            in_server=True,
            needs_model=True,
        ),
    ],
    doctor=[
        Check("memory notes", "doctor:memory_notes", switch="memory_notes"),
        Check("context hint", "doctor:context_hint", switch="context_hint"),
        Check("consolidation", "doctor:consolidation", switch="cleaner_consolidate"),
        Check("schemas", "doctor:schemas"),
    ],
    hooks=[Adds(Hook.REDRAW, "migration:migrate")],
    skills=["consolidate", "schema-memory"],
)
