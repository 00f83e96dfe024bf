"""Check a plan against what the owner said. Nothing is written here."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from loom.changes.citation import Citation
from loom.changes.judging import require_judged
from loom.core.errors import NotFound, Refused, UsageError
from loom.features.memory.episodes.lasting_facts import Lasting
from loom.features.memory.episodes.plan import CheckpointUpdate, LastingFact, MemoryPlan, NewInsight
from loom.features.memory.episodes.stretches import Stretch, substance
from loom.features.memory.insights.queries import Insights
from loom.features.memory.owners_words import find_said
from loom.ondevice.models import Models
from loom.privacy.gate import Gate
from loom.vault.authorship import CHECKPOINT, inert
from loom.vault.names import fold, is_under, one_line

T = TypeVar("T", NewInsight, LastingFact, CheckpointUpdate)
NARRATION = "Owner Loom said asked told answered explained mentioned discussed talked noted decided plans prefers"


def checked(notes: Gate, stretch: Stretch, plan: MemoryPlan, models: Models) -> tuple[MemoryPlan, list[str]]:
    """Keep the parts of a plan that hold, each with its whole sentence as the quote, and say why the others do not."""
    faults: list[str] = []
    lasting, titles = Lasting(notes), set[str]()

    def sentence_for(claim: str, quote: str) -> Citation:
        cited = Citation("", "", 0, find_said(notes, quote, stretch.said)[1])
        require_judged(models, claim, [cited], NARRATION)
        return cited

    def insight(new: NewInsight) -> Citation:
        cited = sentence_for(claim_of(new), new.quote)
        require_new(notes, new, find_said(notes, new.quote, stretch.said)[0].time[:10], titles)
        return cited

    def fact(new: LastingFact) -> Citation:
        cited = sentence_for(new.text, new.quote)
        # As long as the link that it will have, since that counts against the budget.
        lasting.fold_in(
            new, cited._replace(path=f"{notes.vault.layout['memory']}/said/Said {stretch.day} ~{stretch.id}.md")
        )
        return cited

    def update(new: CheckpointUpdate) -> Citation:
        if notes.find(new.path) not in checkpoints(notes):
            raise Refused("That is not a checkpoint.")
        return sentence_for(new.text, new.quote)

    kept = MemoryPlan(
        insights=sifted(plan.insights, insight, faults),
        lasting=sifted(plan.lasting, fact, faults),
        checkpoints=sifted(plan.checkpoints, update, faults),
    )
    try:
        if plan.summary.strip():
            told = Citation("", "", 0, " ".join(substance(notes, stretch.said)))
            # It also tells what Loom answered, which the owner's words cannot show.
            require_judged(models, f"{plan.title.lower()}.\n{plan.summary}", [told], NARRATION, is_remark=True)
            kept.title, kept.summary = plan.title, plan.summary
    except Refused as error:
        faults.append(f"The episode: {error} Leave out questions that got no answer.")
    return kept, faults


def sifted(items: Iterable[T], check: Callable[[T], Citation], faults: list[str]) -> list[T]:
    """Keep the items that pass a check, and add to `faults` why each other one fails."""
    kept = []
    for item in items:
        try:
            kept.append(item.model_copy(update={"quote": check(item).quote}))
        except (Refused, NotFound, UsageError) as error:
            faults.append(
                f"“{one_line(inert(item.title if isinstance(item, NewInsight) else item.text), 60)}”: {error}"
            )
    return kept


def claim_of(new: NewInsight) -> str:
    return f"{new.title}.\n{new.description}\n{''.join(f'with {name}, ' for name in new.people)}"


def require_new(notes: Gate, new: NewInsight, day: str, titles: set[str]) -> None:
    """Refuse an insight that repeats a current one or one of `titles`, or whose dates do not fit. Adds its title."""
    insights = Insights(notes)
    current = insights.select(as_of=notes.vault.now().date(), keywords=new.title, limit=20)
    if fold(new.title) in {*titles, *(fold(each.title) for each in current)}:
        raise Refused("There is such an insight already.")
    begins = str(new.valid_from or day)
    if new.valid_until and str(new.valid_until) <= begins:
        raise Refused("`valid_until` must be after the day from which it holds.")
    if new.replaces and str(insights.find(new.replaces).valid_from or "")[:10] > begins:
        raise Refused("The insight that it would replace is the newer one.")
    titles.add(fold(new.title))


def checkpoints(notes: Gate) -> list[str]:
    """List the checkpoints that may be shown, newest first."""
    saved = (path for path in notes.index.having("kind", CHECKPOINT) if is_under(path, notes.vault.layout["wiki"]))
    return sorted(filter(notes.shows, saved), reverse=True)
