"""Work out from an English question's words what kind of answer it wants."""

import re
from datetime import date

from loom.index.retelling import FIRST_PERSON
from loom.index.terms import DEFAULT, FRAMING_WORDS, FUNCTION_WORDS, analyzer, words_in
from loom.when.dates import times_in

OPEN = re.compile(r"\b(?:what|when|where|who|whom|whose|which|why|how)\b|\Aname\b", re.IGNORECASE)
YES_OR_NO = re.compile(
    r"\W*(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)\b(?! you\b)", re.I
)
FOR_A_TIME = re.compile(r"\A\W*when\b(?![^,?]*, (?:wh|how))|\b(?:what|which) (?:date|day|time|year|month)\b", re.I)
FOR_A_DAY = re.compile(r"\A\W*(?:when|(?:on )?(?:what|which) (?:date|day))\b", re.IGNORECASE)
FOR_A_REASON = re.compile(r"\b(?:why|how|happen\w*|reason|problem|wrong)\b", re.IGNORECASE)
FOR_A_PERSON_OR_PLACE = re.compile(r"\A\W*(?:who|whose|where)\b|, who\b[^,]*\Z", re.IGNORECASE)
FOR_THINGS = re.compile(r"\A\W*(?:what|which|who)\b", re.IGNORECASE)
FOR_SEVERAL = re.compile(
    r"\A\W*(?:(?:what|which|who) (?:are|were)|(?:what|which) (?:\w+ )?\w+[^\Wisu]s (?:do|did|have|are|were))\b", re.I
)
FOR_A_DEFINITION = re.compile(r"\A\W*(?:what|who) (?:is|are|was|were|does .* mean)\b", re.IGNORECASE)
FOR_A_COUNT = re.compile(r"\bhow (?:many|much)\b", re.IGNORECASE)
FOR_A_FIGURE = re.compile(r"\bhow (?:many|much|old|long|far|tall|heavy|high)\b", re.IGNORECASE)
FOR_YEARS_OF_AGE = re.compile(r"\bhow old\b", re.IGNORECASE)
FOR_AN_AGE = re.compile(r"\bhow (?:old|long ago|long since|long until|many \w+ (?:ago|since|until))\b", re.IGNORECASE)
# The answer to such a question comes from comparing or counting records, unless a sentence says it in that word.
OVER_RECORDS = re.compile(
    r"\b(?:total|altogether|overall|average|sum|times|often|usually|all|every|most|least|more|less|fewer|first|last"
    r"|latest|next|recently|now|currently|best|worst|(?:high|low|long|short|bigg|larg|small|cheap|dear|old|new|earli"
    r"|fast|slow|heavi)(?:est|er))\b",
    re.IGNORECASE,
)
WORKED_OUT = re.compile(r"\b(?:total|altogether|average|left|remaining)\b", re.IGNORECASE)
IN_THE_PRESENT = re.compile(r"\b(?:is|are|am|do|does)\b|\b(?:what|who|where|when)['’]s\b", re.IGNORECASE)
ABOUT_THE_PAST = re.compile(r"\b(?:did|was|were|have \w+ \w+(?:ed|en|ght))\b", re.IGNORECASE)
POSSESSION = re.compile(
    r"\b(?:(?P<own>[Mm]y|[Oo]ur)|(?P<other>[Hh]is|[Hh]er|[Tt]heir|"
    r"(?!(?i:what|who|where|when|how|it|that|there|let)['’])\w\w+['’]s)) (?=(?P<thing>\w+(?: \w+)?))"
)
NAME = re.compile(r"(?<=[\w,] )(?![A-Z]{2}\b)[A-Z][\w-]+(?: [A-Z][\w-]+)*|\b\d[\d.,]*")  # EU and GP are often spelt out
# What a short question is about, if it has no capital to show that: "my salary", "in porto".
SUBJECT = re.compile(r"\b(?:is|are|was) (?:my|our) (\w+)|\A(?:Where|What|Which|Who).* (?:in|at) ([a-z]+)\?")
RUN_TOGETHER = re.compile(r"\b(what|who|where|when|how)['’]?s\b", re.IGNORECASE)
# Verbs and nouns that only hold a question together. A note need not have them.
_LIGHT = "call called name named give go need take put keep number come like"
LIGHT_WORDS = FRAMING_WORDS | FUNCTION_WORDS[DEFAULT] | {*_LIGHT.split(), "long", "far", "old"}


class OpenQuestion:
    def __init__(self, text: str, today: date) -> None:
        self.text = text
        self.times = [
            when for when in times_in(text, today) if not when.is_in_doubt or f"in {when.words}" in text.lower()
        ]
        self.timeless = text
        for when in self.times:
            self.timeless = re.sub(rf"(?i)(?: (?:on|in|during))?(?: the)? {re.escape(when.words)}", "", self.timeless)
        self.has_one_answer = bool(OPEN.search(text)) and not YES_OR_NO.match(text)
        self.is_about_the_owner = bool(FIRST_PERSON.search(text))
        self.terms = terms_in(self.timeless)
        self.names = [terms for name in NAME.findall(self.timeless) if (terms := terms_in(name))]
        self.subjects = [terms for found in SUBJECT.findall(self.timeless) if (terms := terms_in("".join(found)))]
        self.over_records = terms_in(" ".join(OVER_RECORDS.findall(self.timeless)), with_light=True)

    def share_in(self, terms: set[str]) -> float:
        return len(self.terms & terms) / len(self.terms) if self.terms else 0

    def matches(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self.text) for pattern in patterns)


def written_out(question: str, found: str) -> str:
    """Write a hastily typed question as the reader knows them. Its names get the capitals that they have in `found`."""
    question = RUN_TOGETHER.sub(r"\1 is", " ".join(question.split()))
    words = set(re.findall(r"\w+", found))
    inside = set(re.findall(r"(?<=[a-z,] )[A-Z]\w+|(?<=\[\[)[A-Z]\w+", found))

    def spelt(match: re.Match[str]) -> str:
        word, is_holder = match[1], bool(match[2])
        if word in words or word in LIGHT_WORDS:
            return match[0]
        if word.upper() in words:
            return word.upper() + match[2]
        if word.title() in (words if is_holder else inside):
            return match[0].capitalize()
        is_run_together = word.endswith("s") and word[:-1].title() in inside and word[:-1] not in words
        return f"{word[:-1].title()}'s" if is_run_together else match[0]

    question = re.sub(r"\bi\b", "I", re.sub(r"\b([a-z]{2,})\b((?:['’]s\b)?)", spelt, question))
    return question[:1].upper() + question[1:] + ("?" if question[-1:].isalnum() else "")


def terms_in(text: str, *, with_light: bool = False) -> set[str]:
    words = [word for word in words_in(text) if with_light or word not in LIGHT_WORDS]
    return set(analyzer(DEFAULT).terms(" ".join(words)).split())
