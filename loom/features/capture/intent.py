"""Tell a thought from a question or a request."""

import re

from loom.core.patterns import compiled_on_use

LONGEST_QUESTION, LONGEST_REQUEST = 1000, 10_000
ENDS_AS_QUESTION = re.compile(r"[?？؟\u037e][?!\s]*\Z")
OPENS_AS_NOTE = re.compile(r"---\s*\n|(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s")  # properties, a list, a quote or a heading
OPENS_AS_QUESTION = re.compile(
    r"(?:how (?:many|much|often|long)(?! (?:i|we|you|he|she|it|they)\b)(?P<how_many>)"
    r"|(?:what (?:time|day|date|year|colou?r|size|kind of \w+)|how (?:far|old|big|late|soon)"
    r"|what|when|where|who|which|why|how)(?:['’]?s| (?:am|is|are|was|were|can|could|should|have|has|will)"
    r"| (?P<inverted>do|does|did)))\b(?P<rest>(?:[^.!?:;,=—–\n](?!- |->))*)\Z",
    re.IGNORECASE,
)
MAIN_VERB = re.compile(r"\b(?:is|are|was|were|depends|remains)\b", re.IGNORECASE)
SUBORDINATE = re.compile(r"\b(?:that|which|who|when|where|if)\b.*", re.IGNORECASE)
LABELLED = (
    r"(?:idea|thought|note to self|nts|til|fyi|quote|dream|reflection)\b[\w ]{0,30}[:,–—-]|note:|https?://\S+\s*\Z"
)
MUSING = compiled_on_use(
    rf"{LABELLED}|(?:(?:hm+|so|or|but)[ ,.]+)?(?:maybe|perhaps|what if|(?:i )?wonder(?:ing)? (?:if|whether|why)"
    r"|should (?:i|we)|(?:could|might) (?:an?|we)|(?:is|would) it (?:be )?worth|why (?:not|don['’]t (?:i|we)))\b",
    re.IGNORECASE,
)
STATEMENT = compiled_on_use(
    r"(?:the|an?|my|our|i|we|he|she|they|there|today|yesterday|had|met|saw|went|felt|got|\w{3,}[^e]ed)\b", re.IGNORECASE
)
# A statement with one of these may still ask for something: "I've finished the report, tick it off".
CUE = compiled_on_use(
    r"[?？]|\b(?:you|loom|please|pls|remind\w*|add|put|mark|tick|cross|move|set|change|draft|write|summar\w+|save|undo"
    r"|done|need|want|like|list|tasks?|to-?dos?|notes?|due|rating|status|instead|meant?|one|wrong|forg[eo]t|remember)\b",
    re.IGNORECASE,
)
POLITE = r"(?:(?:please|pls|(?:can|could|would|will) you)[ ,]+)"
CHANGING = r"add|put|mark|tick|move|set|change|remove|delete|rename|save|send|email|book|order|draft|write|make"
ASKS_FOR_A_CHANGE = compiled_on_use(rf"{POLITE}+(?:{CHANGING})\b", re.IGNORECASE)
TELLING = r"(?:tell|show|give|remind|prep|brief) me|list|find|explain|summari[sz]e|translate"
REQUEST = compiled_on_use(rf"(?:{CHANGING}|{TELLING})\b|{POLITE}", re.IGNORECASE)


def is_musing(text: str) -> bool:
    """Tell whether a text opens as a thought does, whatever it ends in."""
    return bool(MUSING.match(text.strip()))


def is_plainly_a_thought(text: str) -> bool:
    """Tell whether a text can be saved without asking a model what it is."""
    text = text.strip()
    if len(text) > LONGEST_REQUEST or OPENS_AS_NOTE.match(text) or re.match(LABELLED, text, re.IGNORECASE):
        return True
    return bool(STATEMENT.match(text)) and not CUE.search(text[:LONGEST_QUESTION])


def reads_as_request(text: str, *, for_a_change: bool = False) -> bool:
    return len(text) <= LONGEST_QUESTION and bool((ASKS_FOR_A_CHANGE if for_a_change else REQUEST).match(text.strip()))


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
