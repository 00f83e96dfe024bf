"""The properties that someone gives for an insight."""

from collections.abc import Sequence
from typing import Any

from loom.core.caller import Caller
from loom.core.errors import UsageError
from loom.memory import insight_edits as edits
from loom.memory.insight_queries import Insights
from loom.privacy.origins import lasting_link
from loom.vault.given_text import as_line
from loom.vault.vault import Vault


def checked_facts(
    vault: Vault,
    caller: Caller,
    *,
    title: str | None = None,
    type: str | None = None,
    importance: str | None = None,
    urgency: str | None = None,
    subject: str | None = None,
    channels: Sequence[str] = (),
    people: Sequence[str] = (),
    favourite: bool | None = None,
    source: str | None = None,
) -> dict[str, Any]:
    """Those that were given, checked and made safe."""
    if title is not None and not title.strip():
        raise UsageError("An insight needs a title. Say the fact in one line.")
    lines = {"title": title, "type": type, "importance": importance, "urgency": urgency, "subject": subject}
    given: dict[str, Any] = {name: as_line(vault, text, caller.is_model) for name, text in lines.items() if text}
    for name, items in (("channels", channels), ("people", people)):
        given[name] = list(dict.fromkeys(filter(None, (as_line(vault, item, caller.is_model) for item in items))))
    given["source"] = as_line(vault, source or "", caller.is_model)
    edits.require_choices(given)
    return {name: value for name, value in given.items() if value} | (
        {} if favourite is None else {"favourite": favourite}
    )


def linked_people(insights: Insights, people: Sequence[str]) -> list[str]:
    """A name that fits several entities stays a name."""
    found = ((name, insights.entities.called(name)) for name in people)
    return list(dict.fromkeys(lasting_link(insights.vault, entity.path) if entity else name for name, entity in found))
