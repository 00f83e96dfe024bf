"""What is going on: the status, the pages that Obsidian shows, and the log as a story."""

from loom.core.feature import EVERY_WORKER, Feature, Op, Steps

FEATURE = Feature(
    __name__,
    "Show what Loom is doing, and what it has done.",
    group="Review",
    needs=["ask", "builder", "obsidian"],
    operations=[
        Op(
            "ops:status",
            cli="status",
            chat="/status",
            tool="loom_status",
            everyday=True,
            read_only=True,
            for_skills=True,
            in_plain_words=True,
            group="Run",
        ),
        Op("ops:replay", cli="replay", read_only=True),
        Op("ops:log", cli="log", read_only=True),
        Op("state:state", http="GET /state", read_only=True),
        Op("activity:activity", http="GET /activity", read_only=True),
        Op("activity:follow_activity", http="GET /activity/stream", read_only=True),
    ],
    steps=[Steps(EVERY_WORKER, "pages:steps")],
)
