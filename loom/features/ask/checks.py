"""Check an answer sentence by sentence, since a true quote can stand beside an invented claim."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from loom.agent.referee import Ruling, faults_of, rule_on
from loom.agent.session import Session
from loom.changes.citation import Citation
from loom.changes.claims import (
    TAKES_NOTHING,
    Claim,
    is_in_another_language,
    require_true_to_grounds,
    subject_terms,
    takes_from_grounds,
)
from loom.changes.denials import OPEN_TASK, clauses_of, verdict_of
from loom.changes.evidence import Quote, cite_all, cite_each, grounds_of
from loom.changes.grounds import Grounds, names_in
from loom.changes.judging import LONGEST_FRAGMENT
from loom.changes.unsupported import unsupported_figures
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.wording import plural
from loom.features.ask.answer import DRAFT, Answer
from loom.features.query.ops import on_tables
from loom.index.terms import language_of, words_in
from loom.operation.conversation import ANSWERED
from loom.privacy.gate import Gate
from loom.query.cited import CitedQuery
from loom.vault.sentences import sentence_spans

LINE = re.compile(r"^[ \t>#]*(?:(?:[-*+•]|\d+[.)])[ \t]+(?:\[.\] )?)?(?P<text>.*\w.*)$", re.MULTILINE)
WRAPPED = re.compile(r"(?<=[\w,])\n(?=[a-z]+\s)")
CITATION_NUMBERS = re.compile(r"[ \t]*(?<!\[)\[(\d\d?(?:, ?\d\d?)*)\](?![\](])")
TABLE_RULE = re.compile(r"\n[ |:-]*\|[ :]*-[ |:-]*$", re.MULTILINE)
RANKED_TABLE = re.compile(r"^\| *(?:#|No\.?|Nr\.?|Rank) *\|.*(?:\n\|.*)+", re.MULTILINE)
RANK = re.compile(r"\A\| *\d+ *")
OPEN_QUESTION = re.compile(r"\W*(?:what|when|where|who|which|why|how)\b", re.IGNORECASE)
# A field to fill in, a label with nothing after it, a question, or a request for the owner's details.
BLANK = re.compile(
    r"\A[^\d]*(?:(?:\\?_){3,}|\.{4,}|…{2,})[^\d]*\Z|[:?][\s*_]*\Z"
    r"|\A[\W\d]*(?:please )?(?:enter|fill in|write|insert|provide|state|type|print) your\b",
    re.IGNORECASE,
)
# They round or convert a figure, so a query may have them with no quote.
PLAIN_CONSTANTS = re.compile(r"(?:0|1|2|7|10|12|24|30|52|60|100|365|1000|3600|86400)(?:\.0+)?")
LONGEST_LOOKED_UP = 6000
Span = tuple[int, int]


class CheckedAnswer(NamedTuple):
    answer: Answer | None  # what is left without the claims that fail, if anything is
    faults: str


def checked_answer(session: Session, text: str, quotes: Sequence[Quote], queries: Sequence[str] = ()) -> CheckedAnswer:
    text, grounds, faults = _grounded(session, text, quotes, queries)
    question, citations, cited = grounds.question, grounds.citations, grounds.queries
    if not (citations or cited):
        return CheckedAnswer(None, " ".join(faults))
    spans = list(_claim_spans(text))
    claims = list(_with_lead_ins(_claim(_as_stated(text, start, end), grounds) for start, end in spans))
    rulings = rule_on(session, claims, question)
    faults += filter(None, [faults_of(claims, rulings)])
    if all(ruling.fault or ruling.claims_nothing for ruling in rulings):
        return CheckedAnswer(None, " ".join(faults) or "That answers nothing. If the notes lack it, report a gap.")
    kept = _without(text, [span for span, ruling in zip(spans, rulings, strict=True) if ruling.fault])
    notice = _joined(*_notices(claims, rulings, grounds), session.models.notice)
    kept = "\n\n".join([kept, *_what_was_covered(session, cited)])
    return CheckedAnswer(Answer(ANSWERED, kept, citations, notice=notice, queries=cited), " ".join(faults))


def checked_draft(
    session: Session, text: str, quotes: Sequence[Quote], queries: Sequence[str], looked_up: Mapping[str, str]
) -> CheckedAnswer:
    """Check a draft. A sentence with no citation may greet, ask or advise, which only the referee can tell."""
    text, grounds, faults = _grounded(session, text, quotes, queries)
    results = [Citation(call, "", 0, result[:LONGEST_LOOKED_UP]) for call, result in looked_up.items()]
    everything = replace(grounds, citations=[*grounds.citations, *results])
    spans = list(_claim_spans(text))
    sentences = [_as_stated(text, start, end) for start, end in spans]
    claims = [
        _claim(each, grounds) if CITATION_NUMBERS.search(each) else Claim(each.strip(), everything, may_be_none=True)
        for each in sentences
    ]
    rulings = rule_on(session, claims, f"Write: {grounds.question}")
    faults += filter(None, [faults_of(claims, rulings)])
    failed = [span for span, ruling in zip(spans, rulings, strict=True) if ruling.fault]
    if 2 * len(failed) >= len(spans):  # what is left would not read as a whole
        return CheckedAnswer(None, " ".join(faults) or "That has no sentence.")
    kept = "\n\n".join([_without(text, failed), *_what_was_covered(session, grounds.queries)])
    notice = _joined(_left_out(len(failed)) if failed else None, session.models.notice)
    return CheckedAnswer(
        Answer(DRAFT, kept, grounds.citations, notice=notice, queries=grounds.queries), " ".join(faults)
    )


def _grounded(
    session: Session, text: str, quotes: Sequence[Quote], queries: Sequence[str]
) -> tuple[str, Grounds, list[str]]:
    """Check the quotes and run the queries. Gives the text, the grounds that hold, and what is wrong with the rest."""
    with session.notes() as notes:
        citations, faults = cite_each(notes, quotes, as_evidence=False)
        grounds = replace(grounds_of(notes, citations, notes.masked(session.question)), is_answer=True)
        cited, query_faults = _cite_queries(session, notes, queries, grounds)
    if len(citations) < len(quotes) or len(cited) < len(queries):
        text = CITATION_NUMBERS.sub("", text)  # they would point at the wrong ones now
    return text, replace(grounds, queries=cited), faults + query_faults


def proved_answer(
    session: Session, text: str, quotes: Sequence[Quote], question: str, queries: Sequence[str] = ()
) -> Answer:
    """Check an answer that would close a gap. Nobody reads along, so all of it must stand, on the owner's own words."""
    if not quotes:
        raise Refused("Give at least one quote of the owner's, also beside a query.")
    with session.notes() as notes:
        question = notes.masked(question)
        citations = cite_all(notes, quotes, as_evidence=True)
        grounds = grounds_of(notes, citations, question)
        cited, faults = _cite_queries(session, notes, queries, grounds, as_evidence=True)
    if faults:
        raise Refused(" ".join(faults))
    grounds = replace(grounds, queries=cited)
    require_true_to_grounds(Claim(text, grounds))
    if all(BLANK.search(cited.quote) for cited in citations) and not question.lower().startswith("how "):
        raise Refused("The quotes ask for this, as a blank form does, and do not give it. Quote an answer.")
    claim = Claim(CITATION_NUMBERS.sub("", text), grounds)
    (ruling,) = rule_on(session, [claim], question)
    if ruling.fault or ruling.claims_nothing or not (ruling.is_refereed or cited or _gives_an_answer(claim)):
        raise Refused(ruling.fault or TAKES_NOTHING)
    return Answer(ANSWERED, text, citations, queries=cited)


def _cite_queries(
    session: Session, notes: Gate, statements: Sequence[str], quoted: Grounds, *, as_evidence: bool = False
) -> tuple[list[CitedQuery], list[str]]:
    from loom.query.citing import cite_query

    cited: list[CitedQuery] = []
    faults = []
    for number, sql in enumerate(statements, 1):
        try:
            query = on_tables(session, notes, lambda engine, sql=sql: cite_query(engine, sql, as_evidence=as_evidence))  # type: ignore[misc]
            _require_cited_constants(query, replace(quoted, queries=list(cited)))
            cited.append(query)
            session.caller.read.update(query.paths)
        except (Refused, UsageError, NotFound) as fault:
            faults.append(f"Query {number}: {fault}")
    return cited, faults


def _require_cited_constants(query: CitedQuery, grounds: Grounds) -> None:
    """Refuse a query that brings its own result with it. It may calculate with figures that are cited."""
    figures = [each for each in query.constants if re.search(r"\d", each)]
    of_times = {part.lstrip("0") for time in re.findall(r"\b(\d\d?):(\d\d)\b", grounds.text) for part in time}
    uncited = [
        each for each in figures if each not in of_times and unsupported_figures(each, grounds, is_refereed=False)
    ]
    if own := [each for each in uncited if not PLAIN_CONSTANTS.fullmatch(each)]:
        raise Refused(f"It has figures of its own, which no quote or earlier query gives: {', '.join(own[:8])}.")
    if not query.reads_tables and uncited == figures:
        raise Refused("It reads no table and no cited figure, so it shows nothing.")


def _claim_spans(text: str) -> Iterator[Span]:
    """Yield each sentence, with the numbers of citations after it. A bare yes or no goes with the next."""
    for line in LINE.finditer(WRAPPED.sub(" ", text)):
        first = line.start("text")
        unnumbered = CITATION_NUMBERS.sub(lambda found: " " * len(found[0]), line["text"])
        spans = list(sentence_spans(unnumbered, cautious=True))
        starts = [start for start, _ in spans]
        if len(spans) > 1 and not re.search(r"\w", verdict_of(unnumbered[: spans[0][1]])[1]):
            del starts[1]
        for start, end in zip(starts, [*starts[1:], len(unnumbered)], strict=True):
            yield first + start, first + end


def _as_stated(text: str, start: int, end: int) -> str:
    """Give a sentence without what is only layout. A title or a table's head leads into what follows it."""
    sentence = text[start:end]
    if not text[end:].strip():
        sentence = re.sub(r":(?=\W*\Z)", ".", sentence)  # it leads into nothing
    is_title = text.startswith("#", text.rfind("\n", 0, start) + 1) and sentence.istitle() and text[end:].strip()
    if is_title or TABLE_RULE.match(text, end):
        return f"{sentence.strip().lower()}:"
    ranked = (table.span() for table in RANKED_TABLE.finditer(text))
    return RANK.sub("", sentence) if any(first <= start < last for first, last in ranked) else sentence


def _claim(sentence: str, grounds: Grounds) -> Claim:
    """Pair a sentence with the citations that it names by number, or else with all."""
    named = {int(each) - 1 for found in CITATION_NUMBERS.findall(sentence) for each in found.split(",")}
    count = len(grounds.citations)
    if not named or not named <= set(range(count + len(grounds.queries))):
        return Claim(sentence.strip(), grounds)
    quoted = sorted(at for at in named if at < count)
    own = replace(
        grounds,
        citations=[grounds.citations[at] for at in quoted],
        around=[grounds.around[at] for at in quoted],
        days=[grounds.days[at] for at in quoted],
        leads=[grounds.leads[at] for at in quoted],
        queries=[grounds.queries[at - count] for at in sorted(named) if at >= count],
    )
    return Claim(CITATION_NUMBERS.sub("", sentence).strip(), own)


def _with_lead_ins(claims: Iterable[Claim]) -> Iterator[Claim]:
    """Give a brief claim the question or the opening that stands just before it. "Bob" alone says nothing false."""
    lead_in = ""
    for claim in claims:
        yield claim._replace(answers=lead_in) if len(claim.text.split()) <= LONGEST_FRAGMENT else claim
        lead_in = claim.text if claim.text.endswith(("?", ":")) else ""


def _without(text: str, spans: Sequence[Span]) -> str:
    """Take sentences out, and the lines that have nothing else."""
    gone = "\0"
    for start, end in reversed(spans):
        text = f"{text[:start]}{gone}{text[end:]}"
    emptied = re.compile(rf"^[ \t>#]*(?:(?:[-*+•]|\d+[.)])[ \t]+(?:\[.\] )?)?{gone}+(?:\n|\Z)", re.MULTILINE)
    return emptied.sub("", text).replace(gone, "").strip()


def _joined(*notices: str | None) -> str | None:
    return " ".join(filter(None, notices)) or None


def _left_out(count: int) -> str:
    return f"Loom left out {plural(count, 'sentence')} that your notes did not bear out."


def _notices(claims: Sequence[Claim], rulings: Sequence[Ruling], grounds: Grounds) -> Iterator[str]:
    if dropped := sum(1 for ruling in rulings if ruling.fault):
        yield _left_out(dropped)
    unread = (claim for claim, ruling in zip(claims, rulings, strict=True) if not (ruling.is_refereed or ruling.fault))
    if any(is_in_another_language(claim) and not takes_from_grounds(claim) for claim in unread):
        yield "The answer is in another language than its quotes, so code could not compare them."
    if all(cited.by_loom for cited in grounds.citations) and all(query.by_loom for query in grounds.queries):
        yield "This answer rests only on text that a model wrote."


def _what_was_covered(session: Session, queries: Sequence[CitedQuery]) -> Iterator[str]:
    """Say so if the rows that a query picks by id came from a list that was not read to its end."""
    yield from session.incomplete.values()
    for query in queries:
        lists = [each for each in session.listings.values() if query.picked_ids & set(each.seen.values())]
        whole = [each for each in lists if len(each.seen) == each.total]
        unseen = query.picked_ids.difference(*(each.seen.values() for each in whole))
        if partial := next((each for each in lists if each not in whole and unseen & set(each.seen.values())), None):
            yield f"This covers only {len(partial.seen):,} of the {partial.total:,} rows that might count."


def _gives_an_answer(claim: Claim) -> bool:
    """Tell whether a claim takes from its quotes what the question asks for, and does not only repeat the question."""
    question, quotes = claim.grounds.question, claim.grounds.quotes
    quoted, language = " ".join(quotes), claim.grounds.language
    verdict, rest = verdict_of(claim.text)
    said, asked, given = (subject_terms(each, language) for each in (rest, question, quoted))
    if verdict is not None and not said:
        stated = " ".join(OPEN_TASK.sub("", quote) for quote in quotes)
        return verdict_of(quoted)[0] == verdict or _bears_out(verdict, stated, question)
    # A name or a grade can be spelt as a small word: Will, IT, A.
    names = set(names_in(rest)).intersection(re.findall(r"\w+", quoted)).difference(re.findall(r"\w+", question), "I")
    # Repeating the question answers it only if it can be answered with yes or no, or names the choices.
    only_repeats = said <= asked and OPEN_QUESTION.match(question) and " or " not in question
    return verdict is verdict_of(quoted)[0] is not None or bool(names or (said & given and not only_repeats))


def _bears_out(verdict: bool, quoted: str, question: str) -> bool:
    """Tell whether quotes support a bare yes or no: they have most of the question, and a no has a denial."""
    language = language_of(words_in(quoted))
    said, asked = (clauses_of(each, language, language) for each in (quoted, question))
    wanted = {term for clause in asked for term in clause.terms}
    is_about_it = 2 * len(wanted.intersection(term for clause in said for term in clause.terms)) > len(wanted)
    return is_about_it and (verdict or any(clause.denial or clause.affixed for clause in (*said, *asked)))
