"""Tell a question from a thought."""

import re

LONGEST_QUESTION = 1000
ENDS_AS_QUESTION = re.compile(r"[?？؟\u037e][?!\s]*\Z")
OPENS_AS_NOTE = re.compile(r"---\s*\n|[-*+] \[.\] ")  # properties, which may say private, or a task
OPENS_AS_QUESTION = re.compile(
    r"¿|(?:how (?:many|much|often|long)|(?:what|when|where|who|which|why|how)(?:['’]s| (?:is|are|was|were|do|does|did"
    r"|can|should|have|has|will)))\b[^.!:\n]*\Z",
    re.IGNORECASE,
)


def is_question(text: str) -> bool:
    """When in doubt it is a thought, since a thought is kept. A long text that ends in a question is one too."""
    text = text.strip()
    is_short = len(text) <= LONGEST_QUESTION and not re.search(r"\n\s*\n", text)
    sounds_like_one = ENDS_AS_QUESTION.search(text) or OPENS_AS_QUESTION.match(text)
    return is_short and bool(sounds_like_one) and not OPENS_AS_NOTE.match(text)
