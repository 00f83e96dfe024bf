"""Take a model's claims and check each alone, so that one which fails costs only itself.

The shapes here set no limits and require little: a call that broke its schema would be refused as a whole.
"""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from loom.agent import budget
from loom.agent.referee import Ruling, rule_on
from loom.agent.session import Session
from loom.agent.tool import Arguments
from loom.changes.claims import Claim, require_true_to_grounds
from loom.changes.evidence import Quote, cite_all
from loom.core.errors import Refused
from loom.features.wiki.concept_notes import ClusterNotes
from loom.features.wiki.prose import LEANS_BACK, Sentence
from loom.privacy.gate import Gate
from loom.vault.names import one_line
from loom.vault.shown_text import as_shown

LONGEST_CLAIM, MOST_QUOTES = 1500, 6
UNREAD = "No second model could be reached to confirm it."
DANGLING = "It refers back to the claim before it, which failed. Name its subject."


class Lenient(BaseModel):
    # A value that does not fit becomes an empty one with a fault.
    model_config = ConfigDict(extra="forbid", str_max_length=1_000_000)
    _fault: str = ""

    @property
    def fault(self) -> str:
        return self._fault

    @model_validator(mode="wrap")
    @classmethod
    def _or_empty(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            first, empty = error.errors()[0], cls.model_construct()
            place = one_line(".".join(map(str, first["loc"])), 60)
            empty._fault = f"`{place}`: {first['msg']}." if place else "It must be an object."
            return empty


def _or_anything(schema: Any, describe: GetJsonSchemaHandler) -> dict[str, Any]:
    return {"anyOf": [describe(schema), {}]}


Shape = TypeVar("Shape", bound=Lenient)
Tolerated = Annotated[Shape, GetPydanticSchema(get_pydantic_json_schema=_or_anything)]
"""A shape in a tool's schema. The SDK checks a call against that before Loom sees it."""


class WikiQuote(Arguments):
    path: str = Field("", description="The note's path. With none, the source.")
    quote: str = Field("", description="One unbroken passage, copied exactly from the note.")


class Quoting(Lenient):
    text: str = Field("", description="One to three sentences. They may hold [[links]].")
    evidence: list[WikiQuote] = Field([], description=f"One to {MOST_QUOTES} quotes that support all of `text`.")


class WikiClaim(Quoting):
    new_paragraph: bool = Field(False, description="A paragraph starts with it.")


class ClaimGroup(NamedTuple):
    """The claims of one section, in order."""

    name: str  # by which a fault names it
    subject: str  # it lends its words to the claims
    claims: Sequence[Quoting]
    most: int
    fault: str = ""  # why none of them can be written


class Checked(NamedTuple):
    sentences: list[list[Sentence]]  # for each group, the claims that stand
    faults: list[str]
    is_unread: bool  # a claim failed only because the referee gave no verdict


def checked(
    session: Session, notes: Gate, pages: ClusterNotes, groups: Sequence[ClaimGroup], source: str = ""
) -> Checked:
    """Rule on the claims of all groups in one review."""
    claims, faults = {}, {}
    for number, group in enumerate(groups):
        for at, each in enumerate(() if group.fault else group.claims[: group.most]):
            try:
                claims[number, at] = _claim(notes, pages, each, group.subject, source)
            except Refused as fault:
                faults[number, at] = str(fault)
    is_unread = False
    for (place, claim), ruling in zip(claims.items(), rule_on(session, list(claims.values())), strict=True):
        if _lacks_verdict(session, claim, ruling):
            faults[place], is_unread = UNREAD, True
        elif ruling.fault:
            faults[place] = ruling.fault
    result = Checked([], [], is_unread)
    for number, group in enumerate(groups):
        result.sentences.append([])
        if group.fault:
            result.faults.append(f"{group.name}: {group.fault}")
            continue
        starts_paragraph = False  # a claim that is left out hands its paragraph on to the next
        for at, each in enumerate(group.claims[: group.most]):
            starts_paragraph |= isinstance(each, WikiClaim) and each.new_paragraph
            if (number, at - 1) in faults and LEANS_BACK.match(as_shown(each.text)):
                faults.setdefault((number, at), DANGLING)
            if (number, at) in faults:
                result.faults.append(f"{group.name}, claim {at + 1}: {faults[number, at]}")
            else:
                evidence = claims[number, at].grounds.citations
                result.sentences[-1].append(Sentence(each.text, evidence, starts_paragraph))
                starts_paragraph = False
        if len(group.claims) > group.most:
            result.faults.append(f"{group.name}: It has room for only the first {group.most} claims.")
    return result


def _claim(notes: Gate, pages: ClusterNotes, given: Quoting, subject: str, source: str) -> Claim:
    if given.fault:
        raise Refused(given.fault)
    if len(given.text) > LONGEST_CLAIM or not pages.sentence(given.text):
        raise Refused(f"A claim needs a `text` of 1 to {LONGEST_CLAIM} characters.")
    if not 0 < len(given.evidence) <= MOST_QUOTES:
        raise Refused(f"A claim needs from 1 to {MOST_QUOTES} quotes as its `evidence`.")
    quotes = [Quote(each.path or source, each.quote) for each in given.evidence]
    return pages.claim(given.text, cite_all(notes, quotes, as_evidence=True), subject)


def _lacks_verdict(session: Session, claim: Claim, ruling: Ruling) -> bool:
    """Tell whether a claim failed only the stricter rules that stand in for a referee who was due."""
    if not ruling.fault or ruling.is_refereed or not budget.has_model(session.vault):
        return False
    try:
        require_true_to_grounds(claim, is_refereed=True)
    except Refused:
        return False
    return True
