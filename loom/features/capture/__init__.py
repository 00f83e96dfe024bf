"""Save what the owner sends, word for word, and then title and link it."""

from loom.core.feature import Feature, Op, Task

TITLE_TASK = "title"

FEATURE = Feature(
    __name__,
    "Save a thought in the inbox, word for word.",
    group="Ask and save",
    operations=[
        Op("ops:capture", cli="capture", tool="capture", everyday=True, for_skills=True),
        Op("ops:capture_asked", cli="capture --asked"),
        Op("ops:save", chat=("/save", "/capture")),
        Op("titles:title_capture", tool="title_capture"),
    ],
    tasks=[Task(TITLE_TASK, "titles:title_and_link", needs_model=True)],
    skills=["title"],
)
