"""Save what the owner sends, word for word, and then title and link it."""

from loom.core.feature import Feature, Op, Task
from loom.core.settings.values import Field, Given, one_of

TITLE_TASK = "title"


class CaptureSettings(Given):
    capture_to = Field(
        one_of("inbox", "daily"), "inbox", "With `daily`, a thought of one paragraph goes to today's daily note."
    )


FEATURE = Feature(
    __name__,
    "Save a thought in the inbox, word for word.",
    group="Ask and save",
    settings=CaptureSettings,
    operations=[
        Op("ops:capture", cli="capture", tool="capture", everyday=True, for_skills=True),
        Op("ops:capture_asked", cli="capture --asked"),
        Op("ops:save", chat=("/save", "/capture")),
        Op("titles:title_capture", tool="title_capture"),
    ],
    tasks=[Task(TITLE_TASK, "titles:title_and_link", needs_model=True)],
    skills=["title"],
)
