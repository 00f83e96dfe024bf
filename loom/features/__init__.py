"""A folder for each feature. Its `__init__.py` declares what it offers, and `ops.py` has its operations."""

# In the order of the help, and of each worker's steps.
NAMES = (
    "memory",
    "kanban",
)
