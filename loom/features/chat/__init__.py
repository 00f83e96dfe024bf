"""Loom in a chat app: the listener, the conversation and the sender."""

from loom.core.feature import ALWAYS, DecisionKind, Feature

FEATURE = Feature(
    __name__,
    "",
    group="Chat",
    hooks=[DecisionKind("code-session", "code_sessions:KIND", needs_model=True, switch=ALWAYS)],
)
