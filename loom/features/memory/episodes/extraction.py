"""Find insights in a conversation that a host hands over. It all counts as a model's words, so none is evidence."""

from collections.abc import Mapping, Sequence
from datetime import date

from loom.agent import budget
from loom.changes.citation import Citation
from loom.changes.evidence import LONGEST_QUOTE
from loom.changes.judging import require_judged
from loom.core.errors import Refused, UsageError
from loom.features.memory.episodes.checks import NARRATION, claim_of, require_new, sifted
from loom.features.memory.episodes.notes import insight_from
from loom.features.memory.episodes.plan import MemoryPlan, NewInsight
from loom.features.memory.episodes.reports import APPLIED, APPLYING, path_for, read_report, write_report
from loom.features.memory.episodes.tools import ask_for_plan, similar_insights
from loom.features.memory.owners_words import is_statement, plain
from loom.index.index import Index
from loom.ondevice.models import Models
from loom.operation.request import HOST
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.names import id_for
from loom.vault.private_folders import require_private_folders
from loom.vault.sentences import sentences
from loom.vault.vault import Vault

MOST_MESSAGES, MOST_CHARACTERS = 200, 50_000
SPEAKERS = {"user": "owner", "assistant": "loom"}


def extract_from(vault: Vault, messages: Sequence[Mapping[str, str]], key: str = "") -> list[str]:
    """Keep the insights in messages that each have a `role` and a `content`, once for a `key`, and list their paths."""
    _require_well_formed(messages)
    vault.require_home()
    require_private_folders(vault)
    id = id_for("extract", key or [(each["role"], each["content"]) for each in messages])
    path = path_for(vault, HOST, "Conversation", id)
    with vault.lock(f"extract-{id[0]}"):
        report = read_report(vault, path)
        if not report:
            plan, faults = _plan(vault, messages, id)
            report = write_report(vault, path, APPLYING, plan, {"from": vault.timestamp()}, faults)
        plan, faults, paths, begun = report.plan, report.left_out, [], report.note.get("from")

        def add(new: NewInsight) -> Citation:
            description = f"{new.description}\n\nAs a host reported it: “{markdown.literal(new.quote)}”".strip()
            day = date.fromisoformat(begun[:10])
            paths.append(insight_from(vault, new, day, f"{id} {new.title}", "conversation", description=description))
            return Citation("", "", 0, new.quote)

        plan.insights = sifted(plan.insights, add, faults)
        if report.state != APPLIED:
            write_report(vault, path, APPLIED, plan, {"from": begun}, faults)
    with Index(vault) as index:
        return list(filter(Gate(index).shows, paths))


def _plan(vault: Vault, messages: Sequence[Mapping[str, str]], id: str) -> tuple[MemoryPlan, list[str]]:
    with Index(vault) as index:
        notes = Gate(index)
        told = (each for each in messages if each["role"] in SPEAKERS)
        turns = [{"speaker": SPEAKERS[each["role"]], "text": notes.masked(each["content"])} for each in told]
        said = (each for turn in turns if turn["speaker"] == "owner" for each in sentences(turn["text"], cautious=True))
        stated = [each for each in said if is_statement(each) and len(each) <= LONGEST_QUOTE]
        if not stated:
            return MemoryPlan(), []
        budget.allowance(vault)
        day, known = f"{vault.now():%Y-%m-%d}", similar_insights(notes, stated)

    def check(notes: Gate, plan: MemoryPlan) -> tuple[MemoryPlan, list[str]]:
        faults, titles = list[str](), set[str]()

        def insight(new: NewInsight) -> Citation:
            whole = next((each for each in stated if plain(new.quote) in plain(each)), None)
            if not whole:
                raise Refused("The owner does not state that. Copy one sentence of theirs exactly.")
            require_judged(Models(vault.settings), claim_of(new), [cited := Citation("", "", 0, whole)], NARRATION)
            require_new(notes, new, day, titles)
            return cited

        return MemoryPlan(insights=sifted(plan.insights, insight, faults)), faults

    brief = {"stretch": id, "day": day, "only": "insights", "turns": turns, "current_insights": known}
    return ask_for_plan(vault, brief, check)


def _require_well_formed(messages: Sequence[Mapping[str, str]]) -> None:
    if not isinstance(messages, list | tuple) or not 0 < len(messages) <= MOST_MESSAGES:
        raise UsageError(f"Give a list of 1 to {MOST_MESSAGES} messages.")
    if not all(
        isinstance(each, Mapping) and isinstance(each.get(key), str) for each in messages for key in ("role", "content")
    ):
        raise UsageError("Each message needs a `role` and a `content`, both text.")
    if sum(len(each["content"]) for each in messages) > MOST_CHARACTERS:
        raise UsageError(f"A conversation can be {MOST_CHARACTERS:,} characters at most. Send it in parts.")
