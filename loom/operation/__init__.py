"""Run an operation: the request that it is given, and how its text is shown in a terminal or a chat."""
