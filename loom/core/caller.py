"""Who is asking: what they may see, and in whose name they write."""


class Caller:
    def __init__(self, *, sees_private: bool, is_model: bool, first_hand_only: bool = False) -> None:
        self.sees_private = sees_private
        self.is_model = is_model  # what it writes is marked as Loom's, and is never evidence
        self.first_hand_only = first_hand_only  # files and forwards are withheld too, as from an agent with a shell
        self.read: set[str] = set()  # the notes that it was given, which its reply therefore rests on

    @classmethod
    def terminal(cls) -> "Caller":
        return cls(sees_private=True, is_model=False)

    @classmethod
    def remote_owner(cls) -> "Caller":
        """The owner in a chat or on the page, and any file of Loom's that they will read."""
        return cls(sees_private=False, is_model=False)

    @classmethod
    def model(cls, *, first_hand_only: bool = False) -> "Caller":
        """One of Loom's agents, an MCP host or a program with a token."""
        return cls(sees_private=False, is_model=True, first_hand_only=first_hand_only)
