"""Read the common requests in plain English, with no model."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime

from loom.features.conversation.step import (
    ACKNOWLEDGE,
    ADD,
    COMMAND,
    DONE,
    KEEP,
    MOVE,
    REVISE,
    SET,
    TASK,
    TASKS,
    THE_SAME,
    UNDO,
    Step,
)

LONGEST = 10_000
OPENER = r"ok(?:ay)?|hey|loom|also|and|now|oh|oops|sorry|actually|fine|right|nah|please|pls|(?:can|could|would) you"
POLITELY = rf"(?:(?:{OPENER})[ ,:.]+)*"
CLOSING = r"(?:[ ,]+(?:please|pls|thanks|thank you|too|as well))*[ .!?]*\Z"
PLEASED = (
    r"thanks?(?: you)?|thx|ty|ta|cheers|ok(?:ay)?|great|perfect|brilliant|nice|cool|lovely|awesome|got it|[👍🙏👌]"
)
MORE_THANKS = (
    r"loom|a lot|so much|very much|again|that['’]?s (?:all|it|me done)(?: for (?:now|today))?|(?:good ?)?night|bye"
)
GREETING = r"(?:hi|hello|hey|(?:good )?(?:morning|afternoon|evening))(?: there| loom)?"
HELLO = "Hello. Send a thought, a question, or something to do."
THAT = r"(?:that|this|it)(?: (?:draft|summary|answer|brief|review))?|the (?:draft|summary|answer|brief|review)"
A_TASK = r"(?:task|to[- ]?do)"
# A target that can only be meant as a note. "The soup" in "add salt to the soup" is none.
NAMES_A_NOTE = r"\[\[.+\]\]|.*\b(?:list|notes?|journal|log|daily|\.md)|today"
TO_DO_LIST = rf"(?:my |the )?{A_TASK}s?(?: list)?"
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
DEED = r"(?:i(?:['’]?ve| have)? )?(?:just )?(\w+) ((?:\S+ ){0,5}\S+?)[.!]*"
IRREGULAR = {
    "paid": "pay",
    "sent": "send",
    "bought": "buy",
    "wrote": "write",
    "rang": "ring",
    "did": "",
    "finished": "",
}
HOUR = r"\d ?[ap]m\b|\d:\d\d|\bat \d|\bnoon\b"
COMPOUND = r"[,;]|\.\s|\b(?:and|then|also|plus)\b"


def readings(text: str, now: datetime, *, has_model: bool) -> list[Step]:
    """List the ways in which a message may be meant, likeliest first. With a model, only those that leave no doubt."""
    if len(text) > LONGEST:
        return []
    text = text.strip()
    if len(text) < 60 and (reply := _acknowledgement(text)):
        return [Step(ACKNOWLEDGE, reply)]
    bare = re.sub(rf"\A{POLITELY}", "", text, flags=re.IGNORECASE)
    verb = re.split(r"[^a-z]", bare[:20].lower())[0]
    words = _Words(bare if "\n" in bare else _without_closing(bare), now, has_model)
    return [reading for form in FORMS.get(verb, ()) for reading in form(words)]


def place_in(text: str) -> int | None:
    """Read "2", "#2", "number 2" or "the second one" as a place in a list, from 0. "The last one" is -1."""
    found = _match(r"(?:the |number |no\.? ?|#)?(\w+)(?: one| task)?[.!]*", text.strip())
    word = found[1].lower() if found else ""
    if digits := re.fullmatch(r"([1-9][0-9]?)(?:st|nd|rd|th)?", word):
        return int(digits[1]) - 1
    return ORDINALS.index(word) if word in ORDINALS else -1 if word == "last" else None


def deed_in(text: str) -> str:
    """Give what was done, if a short message says no more than that: "paid the rent" gives "pay the rent"."""
    found = _match(DEED, text.strip()) if len(text) < 80 else None
    verb = found[1].lower() if found else ""
    if not found or not (verb in IRREGULAR or verb.endswith("ed")):
        return ""
    return f"{IRREGULAR.get(verb, verb)} {found[2]}".strip()


def names_a_note(target: str) -> bool:
    return bool(_match(NAMES_A_NOTE, target))


class _Words:
    def __init__(self, text: str, now: datetime, has_model: bool) -> None:
        self.text, self.now, self.has_model = text, now, has_model

    def match(self, pattern: str) -> re.Match[str] | None:
        return _match(pattern, self.text)

    @property
    def is_for_the_model(self) -> bool:
        """Whether it may hold several requests or several items, which a model tells apart better."""
        return self.has_model and bool(re.search(COMPOUND, self.text, re.IGNORECASE))

    def is_a_day(self, words: str) -> bool:
        from loom.when import forms

        # A task has no hour, so one that is given has to stay in its words.
        return not re.search(HOUR, words, re.IGNORECASE) and bool(forms.maybe_period(words, self.now, lean="future"))


def _match(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE)


def _without_closing(text: str) -> str:
    head, tail = text[:-60], text[-60:]
    return head + re.sub(CLOSING, "", tail, count=1, flags=re.IGNORECASE)


def _acknowledgement(text: str) -> str:
    if _match(rf"{GREETING}[ .!]*", text):
        return HELLO
    if not re.match(PLEASED, text, re.IGNORECASE) or not _match(rf"(?:(?:{PLEASED}|{MORE_THANKS})[ ,.!]*)+", text):
        return ""
    return "You're welcome." if re.search(r"\b(?:th|ty|ta|cheers)|🙏", text, re.IGNORECASE) else "All right."


def _unquoted(text: str) -> str:
    return found[1] if (found := _match(r"[\"“‘']([^\"“”]+)[\"”’']", text.strip())) else text.strip()


def _splits(text: str, at: str) -> Iterator[tuple[str, str]]:
    """Cut a text at each of its last few places that match, from the right."""
    for found in list(re.finditer(rf" (?:{at}) ", text, re.IGNORECASE))[:-5:-1]:
        yield text[: found.start()], text[found.end() :]


def _place(target: str) -> tuple[str, str]:
    """Split "Trip under Packing" or "the Packing section of Trip" into a note and a heading."""
    if found := _match(r"(?:the )?(.+?) (?:section|heading) (?:of|in) (.+)", target):
        return found[2], _unquoted(found[1])
    found = _match(
        r"(.+?),? under (?:the |an? )?(?:(?:new )?(?:heading|section) (?:called )?)?(.+?)(?: heading| section)?", target
    )
    return (found[1], _unquoted(found[2])) if found else (target, "")


def _items(text: str, note: str) -> str:
    """Put each of "milk, eggs and bread" on a line. With no comma it is one item, as "mac and cheese" is."""
    parts = re.split(r", (?:and )?| and (?!.*,)", text)
    is_a_row = ", " in text and note.lower().endswith("list") and all(len(part.split()) <= 3 for part in parts)
    return "\n".join(parts) if is_a_row else _unquoted(text)


def _add(words: _Words) -> Iterator[Step]:
    verbs = r"add|append|put|stick|log|jot(?: down)?|write(?: down)?"
    if found := re.fullmatch(rf"({verbs}) (?:this )?(?:to|in|on) ([^:\n]+):\s(.+)", words.text, re.I | re.DOTALL):
        pairs = [(found[3], found[2])]
    elif found := words.match(r"(log): (.+)"):
        pairs = [(found[2], "today")]
    elif (found := words.match(rf"({verbs}) (.+)")) and not words.is_for_the_model:
        has_two = words.match(r".* (?:to|on) .*list,? and .* (?:to|on) .*")
        pairs = [] if has_two else list(_splits(found[2], "to|onto|into|in|on"))
    else:
        return
    takes_any_note = found[1].lower() in ("add", "append") and not words.has_model
    for text, target in pairs:
        note, under = _place(target)
        if not under and (headed := _match(r"(.+) under (?:the )?(.+)", text)):
            text, under = headed[1], _unquoted(headed[2])
        # "A summary of the meeting" names the words, and is not them.
        is_described = ":" not in words.text and _match(
            r"(?:an?|the|what|all|everything|my)\b.*|.*\b(?:from|of) .*", text
        )
        if _match(rf"{THAT}|them|those|these", text):
            continue  # it stands for words that were said before
        if (takes_any_note or names_a_note(note)) and not (is_described and words.has_model):
            yield Step(ADD, _items(text, note), note, under)
            if _match(TO_DO_LIST, note):
                yield Step(TASK, _unquoted(text))


def _add_task(words: _Words) -> Iterator[Step]:
    found = words.match(rf"(?:(?:add|create|make) (?:a )?(?:new )?{A_TASK}|new {A_TASK}|{A_TASK}(?=:)):? (.+)")
    if not found or words.is_for_the_model:
        return
    if placed := _match(r"(?:to|in|for) ([^:,]+)([:,]) (.+)", found[1]):
        yield from _task_readings(words, placed[3], placed[1])
    if not placed or placed[2] == ",":  # as in "to call Ann, who is back"
        yield from _task_readings(words, re.sub(r"\Ato ", "", found[1], flags=re.IGNORECASE), "")


def _task_readings(words: _Words, text: str, note: str) -> Iterator[Step]:
    dated = ((title, day) for title, day in _splits(text, "due|by|for|on") if words.is_a_day(day))
    is_a_person = words.match(r".* for (?:april|may|june|august)")
    text, due = (text, "") if is_a_person else next(dated, (text, ""))
    if not due and (ending := _match(r"(.+) (today|tomorrow)", text)):
        text, due = ending[1], ending[2]
    text = re.sub(r",?(?: due)?\Z", "", text, count=1)
    if not note and re.search(r" (?:to|in|under|on|next|this) ", text):
        if words.has_model:
            return
        yield from (
            Step(TASK, _unquoted(title), to, due=due) for title, to in _splits(text, "to|in") if names_a_note(to)
        )
    yield Step(TASK, _unquoted(text), note, due=due)


def _which(task: str) -> str:
    return THE_SAME if _match(r"(?:it|that|this)(?: one| task)?", task) else _unquoted(task)


def _done(words: _Words) -> Iterator[Step]:
    found = (
        words.match(r"mark (.+?)(?: as)? (?:done|completed?|finished)")
        or words.match(r"(?:tick|check|cross) (.+?) off(?: (?:of )?(?:my|the) .*list)?")
        or words.match(r"(?:tick|tick off|check off|cross off|done:) (?!off )(.+)")
    )
    is_other = found and re.search(r"\b(?:not|never)\b|n['’]t\b|\b(?:is|are|was|were)\Z", found[1], re.I)
    if found and not is_other and not words.is_for_the_model:
        yield Step(DONE, _which(found[1]))


def _move(words: _Words) -> Iterator[Step]:
    if (found := words.match(r"(?:move|push|postpone|reschedule|bump) (.+)")) and not words.is_for_the_model:
        for task, day in _splits(found[1], "to|until|till"):
            if words.is_a_day(day):
                yield Step(MOVE, _which(task.removesuffix(" back")), due=day)


def _set(words: _Words) -> Iterator[Step]:
    found = words.match(r"set (?:the )?(?P<key>[\w-]+) (?:of|on|for|in) (?P<note>.+?) to (?P<value>.+)") or words.match(
        r"set (?P<note>.+?)['’]s (?P<key>[\w-]+) to (?P<value>.+)"
    )
    if found and not words.is_for_the_model:
        yield Step(SET, _unquoted(found["value"]), _unquoted(found["note"]), key=found["key"])


def _tasks(words: _Words) -> Iterator[Step]:
    asked = (
        rf"(?:what(?:['’]?s| is| do i have)|anything) due|what do i (?:have|need) to do"
        rf"|what(?:['’]?s| is) on my {A_TASK} list"
        rf"|(?:what are |show(?: me)? |list )?(?:my |all )?(?:open )?{A_TASK}s?(?: are)?(?: due)?"
    )
    if words.match(r"(?:what(?:['’]?s| is)|anything) overdue"):
        yield Step(TASKS, due="yesterday")
    elif found := words.match(rf"(?:{asked})(?: (?:by |for |on )?(.+))?"):
        day = found[1] or ""
        if not day or words.is_a_day(day):
            yield Step(TASKS, due=day or ("today" if "due" in words.text.lower() else ""))


def _remind(words: _Words) -> Iterator[Step]:
    found = re.fullmatch(r"(?:remind me\b|set a reminder(?: for)?)[\s,:]*(.+)", words.text, re.I | re.DOTALL)
    has_another = re.search(r"\b(?:and|then|also) (?:add|put|mark|tick|move|set|remind|what|draft)\b", words.text, re.I)
    if found and not (has_another and words.has_model):
        yield Step(COMMAND, found[1], key="remind")


def _send(words: _Words) -> Iterator[Step]:
    if found := words.match(r"send me (?:the |my )?(?:file |note )?(.+)"):
        yield Step(COMMAND, found[1], key="file")


def _keep(words: _Words) -> Iterator[Step]:
    found = words.match(rf"(save|keep|add|put|stick|append) (?:{THAT})(?: (as|to|in|into|on) ([^:]+))?")
    if not found or words.is_for_the_model:
        return
    if not found[2]:
        if found[1].lower() in ("save", "keep"):
            yield Step(KEEP)
    elif titled := _match(r"a (?:new )?note(?: (?:called|named|titled) (.+))?", found[3]):
        if not (words.has_model and re.search(r" in |/", titled[1] or "")):
            yield Step(KEEP, note=_unquoted(titled[1] or ""), new=True)
    elif found[2].lower() != "as":
        note, under = _place(found[3])
        yield Step(KEEP, note=_unquoted(note), under=under)
    elif not words.has_model:
        yield Step(KEEP, note=_unquoted(found[3]), new=True)


def _revise(words: _Words) -> Iterator[Step]:
    if words.match(rf"(?:make (?:{THAT}) )?(?:a bit |much |even )?(?:shorter|longer)|shorten (?:{THAT})"):
        yield Step(REVISE)


def _undo(words: _Words) -> Iterator[Step]:
    # A reason may follow. A model reads that, since it may be a correction.
    reason = "" if words.has_model else r"(?:, .*)?"
    if words.match(rf"undo(?: that| it| the last change)?{reason}|take (?:that|it) back|scratch that"):
        yield Step(UNDO)


# By first word, so that a plain thought compiles none of their patterns.
FORMS: dict[str, tuple[Callable[[_Words], Iterator[Step]], ...]] = {
    verb: forms
    for verbs, forms in {
        "add": (_keep, _add_task, _add),
        "put append stick": (_keep, _add),
        "log jot write": (_add,),
        "create new": (_add_task,),
        "task todo to": (_tasks, _add_task),
        "make": (_revise, _add_task),
        "mark tick check cross done": (_done,),
        "move push postpone reschedule bump": (_move,),
        "set": (_remind, _set),
        "what whats anything show list my open tasks todos": (_tasks,),
        "remind": (_remind,),
        "send": (_send,),
        "save keep": (_keep,),
        "shorter longer shorten much even": (_revise,),
        "undo take scratch": (_undo,),
    }.items()
    for verb in verbs.split()
}
