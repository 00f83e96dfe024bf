"""The one conversation, which takes the owner's plain words at every door."""

from loom.core.feature import Feature, Op

FEATURE = Feature(
    __name__,
    "Do what you say, answer a question, or save a thought.",
    group="Ask and save",
    needs=["ask", "capture", "hands", "memory", "query", "review", "search"],
    operations=[
        Op("ops:say", cli=""),
        Op("ops:start_afresh", chat="/new"),
        Op("route:ask", http="POST /ai/chat", http_event="answer", page_as_owner=True),
    ],
    skills=["plan", "find", "chat"],
)
