"""The one check of claims. Code goes first, and then a fresh run that sees only the question, claims and citations.

Where there is no such referee, the claim checker on this machine reads them.
"""

import json
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from loom.agent import budget
from loom.agent.session import Session
from loom.agent.skill import shipped_skill
from loom.agent.tool import Arguments
from loom.changes import claims as rules
from loom.changes.claims import Claim
from loom.changes.grounds import Grounds
from loom.changes.judging import Judgement, judge
from loom.core.errors import ModelUnavailable, Refused, RunFailed
from loom.core.result import Json
from loom.vault.names import id_for, one_line

MOST_TURNS = 3
SAMPLE_ROWS, LONGEST_ROW = 12, 160
UNREAD = "No second model could confirm this. Say it in the very words of a quote."


class Ruling(NamedTuple):
    fault: str = ""  # empty if the claim stands
    claims_nothing: bool = False  # it leads in, or says what the notes lack
    is_refereed: bool = False


class Verdict(Arguments):
    claim: Annotated[int, Field(description="The claim's number.")]
    why: Annotated[str, Field(max_length=1000, description="If it is unsupported: what the citations lack.")] = ""
    verdict: Literal["follows", "unsupported", "no_claim"]


def rule_on(session: Session, claims: Sequence[Claim], question: str = "") -> list[Ruling]:
    """Rule on each claim. They are read together and in order, as the sentences of one text are."""
    if not budget.has_model(session.vault):
        return _unrefereed(session, claims, is_strict=False)
    by_code = [_ahead_of_referee(claim) for claim in claims]
    keys = [id_for(claim.text, claim.answers, claim.grounds.citations, claim.grounds.queries) for claim in claims]
    # A run keeps its verdicts, so that a model cannot hand the same claim in until a referee lets it through.
    if any(not fault and key not in session.rulings for fault, key in zip(by_code, keys, strict=True)):
        for at, ruling in _ask_referee(session, claims, question).items():
            session.rulings.setdefault(keys[at], ruling)
    rulings = [Ruling(fault) if fault else session.rulings.get(key) for fault, key in zip(by_code, keys, strict=True)]
    unread = [claim for claim, ruling in zip(claims, rulings, strict=True) if not ruling]
    # A host meets the check that it would if Loom had no model.
    instead = iter(_unrefereed(session, unread, is_strict=not session.hosted))
    return [ruling or next(instead) for ruling in rulings]


def require_all(session: Session, claims: Sequence[Claim], question: str = "") -> None:
    """Refuse unless every claim stands, and name all that fail at once."""
    if faults := faults_of(claims, rule_on(session, claims, question)):
        raise Refused(faults)


def faults_of(claims: Sequence[Claim], rulings: Sequence[Ruling]) -> str:
    failed = ((claim, ruling) for claim, ruling in zip(claims, rulings, strict=True) if ruling.fault)
    return " ".join(f"“{one_line(claim.text, 100)}”: {ruling.fault}" for claim, ruling in failed)


def _ahead_of_referee(claim: Claim) -> str:
    return "" if claim.may_be_none else rules.fault_of(partial(rules.require_true_to_grounds, is_refereed=True), claim)


def _unrefereed(session: Session, claims: Sequence[Claim], *, is_strict: bool) -> list[Ruling]:
    """Rule with no referee. If that is strict, a claim must repeat a quote, or the claim checker must confirm it."""

    def ruling_on(claim: Claim, judged: Judgement) -> Ruling:
        if judged.fault:
            return Ruling(judged.fault)
        if rules.says_nothing(claim):
            return Ruling(claims_nothing=True)
        return Ruling(UNREAD if is_strict and not (judged.is_confirmed or rules.only_repeats(claim)) else "")

    return list(map(ruling_on, claims, judge(session.models, claims)))


def _ask_referee(session: Session, claims: Sequence[Claim], question: str) -> dict[int, Ruling]:
    from loom.agent import runner  # the SDK takes over a second to import

    session.progress("Checking each claim")
    settings = session.settings
    fresh = Session(session.vault, session.actor, evidence_only=True, subject=session.subject)
    limits = runner.Limits(MOST_TURNS, settings.run_seconds, settings.run_budget)
    brief = json.dumps(_brief(session, claims, question), ensure_ascii=False, separators=(",", ":"))
    try:
        runner.run(fresh, shipped_skill("referee"), [submit_verdicts], brief, settings.retrieve_model, limits=limits)
    except (ModelUnavailable, RunFailed):
        return {}
    verdicts = fresh.outcome if isinstance(fresh.outcome, list) else []
    strictest_last = sorted(verdicts, key=lambda each: each.verdict == "unsupported")
    return {each.claim - 1: _ruling_of(each) for each in strictest_last if 1 <= each.claim <= len(claims)}


def submit_verdicts(
    session: Session, verdicts: Annotated[list[Verdict], Field(min_length=1, description="One for each claim.")]
) -> Json:
    """Hand in your verdict on each claim."""
    session.outcome = verdicts
    return {"taken": len(verdicts)}


def _ruling_of(verdict: Verdict) -> Ruling:
    if verdict.verdict == "unsupported":
        return Ruling(f"It does not follow from its citations. {one_line(verdict.why, 400)}".strip(), is_refereed=True)
    return Ruling(claims_nothing=verdict.verdict == "no_claim", is_refereed=True)


def _brief(session: Session, claims: Sequence[Claim], question: str) -> Json:
    citations: list[Json] = []
    listed = []
    for number, claim in enumerate(claims, 1):
        own = _citations_of(claim.grounds)
        citations += [each for each in own if each not in citations]
        cites, asked = [citations.index(each) + 1 for each in own], {"question": claim.answers} if claim.answers else {}
        listed.append({"claim": number, **asked, "text": claim.text, "cites": cites})
    numbered = [{"citation": number, **each} for number, each in enumerate(citations, 1)]
    return {"today": f"{session.vault.now():%Y-%m-%d}", "question": question, "citations": numbered, "claims": listed}


def _citations_of(grounds: Grounds) -> list[Json]:
    found: list[Json] = []
    for at, cited in enumerate(grounds.citations):
        day, around = (next(iter(each[at:]), None) for each in (grounds.days, grounds.around))
        before, _, after = str(around or "").partition(cited.quote)
        facts = {
            "note": cited.path,
            "heading": cited.heading,
            "date": "" if str(day) in cited.path else day and str(day),
        }
        facts |= {"before": before.strip(), "quote": cited.quote, "after": after.strip()}
        found.append({name: value for name, value in facts.items() if value})
    for query in grounds.queries:
        step = -(-len(query.rests_on) // SAMPLE_ROWS) or 1
        sample = [f"{row.path}: {one_line(row.text, LONGEST_ROW)}" for row in query.rests_on[::step]]
        result = {"sql": query.short_sql, "columns": query.columns, "result": query.rows}
        found.append({**result, "rests_on_rows": len(query.rests_on), "some_of_them": sample})
    return found
