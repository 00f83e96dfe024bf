"""A folder for each feature. Its `__init__.py` declares what it offers, and `ops.py` has its operations."""

# In the order of the help, and of each worker's steps.
NAMES = (
    "conversation",
    "ask",
    "capture",
    "search",
    "query",
    "bases",
    "builder",
    "ingest",
    "wiki",
    "memory",
    "garden",
    "review",
    "overview",
    "chat",
    "loop",
    "accounts",
    "tutor",
    "anki",
    "calendar",
    "kanban",
    "fitness",
    "dayplan",
    "jobs",
    "skills",
)
