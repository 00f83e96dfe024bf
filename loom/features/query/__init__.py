"""Count, list and add up what the notes hold."""

from loom.core.feature import Feature, Op

FEATURE = Feature(
    __name__,
    "Run read-only SQL over your notes.",
    group="Ask and save",
    operations=[
        Op("ops:query", cli="query", chat="/query", tool="query", everyday=True, read_only=True, for_skills=True),
        Op("ops:cited_rows", cli="rows", chat="/rows", http="GET /rows/{id}", read_only=True),
        Op("reading:read_all", tool="read_all", for_skills=True),
    ],
    skills=["sift"],
)
