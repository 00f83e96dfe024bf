"""Loom in a chat app: the listener, the conversation and the sender."""
