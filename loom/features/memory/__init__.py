"""Typed notes under memory/, queried through the index, with their use taken from the event log."""

from loom.core.feature import Every, Feature, Op

INSIGHTS = [
    Op("served:read_memory", http="GET /memory"),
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

FEATURE = Feature(
    __name__,
    "Search notes, documents and insights; related items; schemas.",
    group="Remember",
    commands={"insights": "Keep decisions, preferences and events, and say what held when."},
    operations=INSIGHTS,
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
    ],
)
