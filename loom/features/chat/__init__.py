"""Loom in a chat app: the listener, the conversation and the sender."""

from loom.core.feature import Feature

FEATURE = Feature(__name__, "", group="Chat")
