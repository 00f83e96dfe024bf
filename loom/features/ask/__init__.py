"""Answer a question from the notes, with citations that code has checked."""

from loom.core.feature import Feature, Op

FEATURE = Feature(
    __name__,
    "",
    group="Ask and save",
    operations=[Op("page:ask", http="POST /ai/chat", http_event="answer", page_as_owner=True)],
)
