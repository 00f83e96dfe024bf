"""Choose the type of card that a signal needs, if any."""

import time
from collections.abc import Sequence

from loom.agent import budget
from loom.core.errors import LoomError, explain
from loom.features.loop.enrichment import Cases
from loom.features.loop.identity import sender_of
from loom.features.loop.platforms.platform import Signal
from loom.features.loop.shapes import EMAIL, EVENT, FEED, INSIGHT, ISSUE, PULL, SLACK
from loom.features.loop.types import Classification, DecisionType, decision_types
from loom.vault.vault import Vault

BATCH = 20
LEAST_SECONDS = 3  # a run that has less would be paid for and cut off
WHY = {
    EMAIL: "{} wrote to you, and has had no reply.",
    EVENT: "{} invited you, and you have not answered.",
    SLACK: "{} wrote to you in Slack, and has had no reply.",
    INSIGHT: "It is a recent insight that asks for action.",
    ISSUE: "It is assigned to you.",
}


def classify(vault: Vault, cases: Cases, deadline: float, problems: list[str]) -> dict[str, Classification]:
    """Classify by rules, and then by a model, which may overrule Loom's rules but not the owner's."""
    types = decision_types(vault)
    verdicts = {key: by_rules(signal, types) for key, (signal, _) in cases.items()}
    by_owner = {key for key, verdict in verdicts.items() if verdict.type and verdict.type.path}
    asked = [key for key, (signal, _) in cases.items() if key not in by_owner and signal.type != FEED]
    if not (asked and budget.has_model(vault)):
        return verdicts
    from loom.features.loop.model_classifier import by_model  # it loads pydantic

    for start in range(0, len(asked), BATCH):
        if (seconds := int(deadline - time.monotonic())) < LEAST_SECONDS:
            problems.append("There was no time left for the model, so rules classified the rest.")
            break
        try:
            verdicts |= by_model(vault, {key: cases[key] for key in asked[start : start + BATCH]}, types, seconds)
        except LoomError as error:
            problems.append(f"Rules classified instead of the model. {explain(error)}")
            break
    return verdicts


def by_rules(signal: Signal, types: Sequence[DecisionType]) -> Classification:
    field, named = signal.payload.get, {each.name: each for each in types}
    chosen = next((each for each in types if each.matches(signal)), None)
    if chosen and chosen.path:
        return Classification(chosen, f"It matches your type {chosen.name}.")
    if signal.type == FEED:
        return Classification(None, "No type of yours matches this feed item.")
    if signal.type in (PULL, ISSUE) and not chosen:
        if field("user_is_reviewer") is not None or field("user_is_assignee") is not None:
            return Classification(None, "You are neither its reviewer nor its assignee.")
        return Classification(
            named["review_pr" if signal.type == PULL else "todo"], "It was handed to the Loop, and is open."
        )
    if signal.type == INSIGHT and field("kind") != "action_item" and field("urgency") != "high":
        return Classification(None, "The insight is no action item, and is not urgent.")
    if signal.type == PULL:
        return Classification(chosen, "Your review is requested." if field("user_is_reviewer") else WHY[ISSUE])
    if not chosen and signal.type in (EMAIL, EVENT, SLACK):  # the owner has narrowed the type that it would have had
        return Classification(None, "No type matches it.")
    why = WHY.get(signal.type, "It came in, and no rule skips it.").format(sender_of(signal))
    return Classification(chosen or named["todo"], why)
