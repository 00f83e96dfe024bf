"""Save what the owner sends, word for word, and then title and link it."""

from loom.core.feature import Feature, Op, Task
from loom.core.settings.values import Field, Given, one_of, switch

TITLE_TASK, CLIP_TASK = "title", "chat-links"  # stored tasks have these names


class CaptureSettings(Given):
    capture_to = Field(
        one_of("inbox", "daily"), "inbox", "With `daily`, a thought of one paragraph goes to today's daily note."
    )
    clip_links = Field(switch, "1", "Fetch a link that you send, and keep its page as a note.")


FEATURE = Feature(
    __name__,
    "Save a thought in the inbox, word for word.",
    group="Ask and save",
    needs=["ingest"],
    settings=CaptureSettings,
    operations=[
        Op("ops:capture", cli="capture", tool="capture", everyday=True, for_skills=True),
        Op("ops:capture_asked", cli="capture --asked"),
        Op("ops:save", chat=("/save", "/capture")),
        Op("titles:title_capture", tool="title_capture"),
    ],
    tasks=[Task(TITLE_TASK, "titles:title_and_link", needs_model=True), Task(CLIP_TASK, "clipping:clip_queued")],
    skills=["title"],
)
