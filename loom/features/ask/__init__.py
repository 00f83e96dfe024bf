"""Answer a question from the notes, with citations that code has checked."""

from loom.core.feature import Feature, Op, Steps

FEATURE = Feature(
    __name__,
    "Answer a question from your notes, with checked citations.",
    group="Ask and save",
    needs=["capture", "search", "query"],
    operations=[
        Op("ops:retrieve", cli="retrieve", chat=("/ask", "/retrieve"), tool="retrieve", everyday=True),
        Op("ops:file_gap", chat="/gap"),
        Op("tools:submit_answer", tool="submit_answer", everyday=True, read_only=True, for_skills=True),
        Op("tools:report_gap", tool="report_gap", everyday=True, for_skills=True),
    ],
    steps=[Steps("retrieve", "questions:steps", last=True)],
    skills=["retrieve", "referee"],
)
