"""Tell a question from a thought."""

import re

LONGEST_QUESTION = 1000
ENDS_AS_QUESTION = re.compile(r"[?？؟\u037e][?!\s]*\Z")
OPENS_AS_NOTE = re.compile(r"---\s*\n|(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s")  # properties, a list, a quote or a heading
OPENS_AS_QUESTION = re.compile(
    r"(?:how (?:many|much|often|long)(?! (?:i|we|you|he|she|it|they)\b)(?P<how_many>)"
    r"|(?:what|when|where|who|which|why|how)(?:['’]s| (?:is|are|was|were|can|should|have|has|will)"
    r"| (?P<inverted>do|does|did)))\b(?P<rest>(?:[^.!?:;,=—–\n](?!- |->))*)\Z",
    re.IGNORECASE,
)
MAIN_VERB = re.compile(r"\b(?:is|are|was|were|depends|remains)\b", re.IGNORECASE)
SUBORDINATE = re.compile(r"\b(?:that|which|who|when|where|if)\b.*", re.IGNORECASE)


def is_question(text: str) -> bool:
    """Tell whether a text asks. In doubt it is a thought, since that is kept. So is a long text that ends in "?"."""
    text = text.strip()
    if len(text) > LONGEST_QUESTION or OPENS_AS_NOTE.match(text):
        return False
    first, *others = text.splitlines() or [""]
    if others:
        return _is_one_wrapped_question(first, others) or all(map(is_question, [first, *others]))
    return bool(ENDS_AS_QUESTION.search(text)) or text.startswith("¿") or _asks_without_a_mark(text)


def _is_one_wrapped_question(first: str, others: list[str]) -> bool:
    goes_on = all(line.lstrip()[:1].islower() for line in others)
    whole = " ".join([first, *others])
    return goes_on and bool(ENDS_AS_QUESTION.search(whole)) and _asks_without_a_mark(whole.rstrip("?？! "))


def _asks_without_a_mark(text: str) -> bool:
    """Tell a question by its opening. With a verb to spare it is a statement: "Who will get the piano is Anna"."""
    found = OPENS_AS_QUESTION.match(text)
    if not found:
        return False
    verbs = len(MAIN_VERB.findall(SUBORDINATE.sub("", found["rest"])))
    return verbs <= (0 if found["how_many"] is None and not found["inverted"] else 1)
