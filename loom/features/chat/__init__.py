"""Loom in a chat app: the listener, the conversation and the sender."""

from loom.core.feature import ALWAYS, Adds, DecisionKind, Feature, Hook

FEATURE = Feature(
    __name__,
    "",
    group="Chat",
    needs=["accounts"],
    hooks=[
        Adds(Hook.ACCOUNT, "accounts:ACCOUNTS", switch=ALWAYS),
        DecisionKind("code-session", "code_sessions:KIND", needs_model=True, switch=ALWAYS),
    ],
)
