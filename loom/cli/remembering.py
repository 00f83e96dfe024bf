"""`loom memory`, whose actions belong to several parts of memory."""

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call

ACTIONS = {
    "search": Action("memory_notes.search", "Search notes, documents and insights, grouped by store."),
    "add": Action("memory_notes.add", "Add a memory note."),
    "delete": Action("memory_notes.delete", "Move a memory note to the trash."),
    "documents": Action("memory_notes.documents", "List the ingested documents."),
    "read": Action("memory_notes.read", "Read a document or a note."),
    "related": Action("usage.related", "List what is used together with an item."),
    "stats": Action("usage.stats", "Show how many connections there are, and how strong."),
    "context": Action("context.context", "Show the profile and projects notes as an agent gets them."),
    "hint": Action("context.hint", "The plugin's hook: the last topic, and titles that match a prompt."),
    "consolidate": Action("consolidating.consolidate", "Turn older chat messages into episodes and insights."),
    "schemas": Action("schemas.schemas", "Named sets of fields that are filled from conversation."),
}


def memory(call: Call) -> int | None:
    return dispatch(call, ACTIONS)
