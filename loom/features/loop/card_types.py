"""Define the types of card: Loom's five, and the owner's own, each from one note."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from loom.core.errors import UsageError, explain
from loom.privacy.judge import Judge
from loom.vault import files
from loom.vault.names import SYNC_CONFLICT, fold, is_note, one_line
from loom.vault.note import Note
from loom.vault.vault import Vault

if TYPE_CHECKING:
    from loom.features.loop.platforms.platform import Signal

REPLY, RSVP, REVIEW, COMMENT, POST, CALL = "reply", "rsvp", "review", "comment", "post", "call"
# The types of signal that each action can answer.
ANSWERS = {
    REPLY: ("email",),
    RSVP: ("calendar_event",),
    REVIEW: ("github_pr",),
    COMMENT: ("github_pr", "github_issue"),
    POST: ("slack_message",),
    CALL: (),
}
MATCH = "match-"


class DecisionType(NamedTuple):
    name: str
    description: str  # for the model that classifies
    rules: Mapping[str, Sequence[str]]  # each field must hold one of its texts
    suggested_action: str
    action: str = ""  # a key of `ANSWERS`. With none, nothing goes out
    instructions: str = ""  # for the model that drafts
    path: str = ""  # of the owner's note
    tool: str = ""
    arguments: Mapping[str, str] = {}

    def fits(self, signal: "Signal | Mapping[str, Any]") -> bool:
        """Tell whether its action can answer such a signal at all."""
        return not ANSWERS.get(self.action) or as_mapping(signal)["type"] in ANSWERS[self.action]

    def matches(self, signal: "Signal | Mapping[str, Any]") -> bool:
        """Tell whether the signal meets every rule. A type with no rules matches nothing: only a model chooses it."""
        whole = as_mapping(signal)
        holds = (_holds(whole, field, texts) for field, texts in self.rules.items())
        return bool(self.rules) and self.fits(whole) and all(holds)


class Classification(NamedTuple):
    type: DecisionType | None
    why: str
    notes: Sequence[str] = ()  # what a model had before it when it worded the reason


BUILT_IN = (
    DecisionType(
        "rsvp",
        "An invitation to a meeting or an event, which the owner has not answered.",
        {"type": ["calendar_event"]},
        "Answer the invitation.",
        RSVP,
    ),
    DecisionType(
        "draft_reply",
        "A mail from a person, which asks the owner for an answer.",
        {"type": ["email"]},
        "Reply to the mail.",
        REPLY,
        "Write the body of a reply to the mail, with a greeting and no subject line.",
    ),
    DecisionType(
        "review_pr",
        "A pull request that waits for the owner's review.",
        {"type": ["github_pr"], "user_is_reviewer": ["true"]},
        "Review the pull request.",
        REVIEW,
        "Write the comment of a code review. Name faults that the diff shows. With no diff, do not judge the code.",
    ),
    DecisionType(
        "slack_reply",
        "A Slack message to the owner, or one that mentions them, which asks for an answer.",
        {"type": ["slack_message"]},
        "Reply in Slack.",
        POST,
        "Write a short reply to the Slack message, with no greeting or signature.",
    ),
    DecisionType(
        "todo",
        "Something that the owner has to do, and that no reply would settle, such as an assigned issue.",
        {"type": ["github_issue", "github_pr"], "user_is_assignee": ["true"]},
        "Keep it as an action item.",
    ),
)


def decision_types(vault: Vault) -> list[DecisionType]:
    """List the types. The owner's come first, and replace one of Loom's that has the same name."""
    own = _read_all(vault)[0]
    return [*own.values(), *(each for each in BUILT_IN if each.name not in own)]


def broken_types(vault: Vault) -> list[str]:
    """Say why each note that `decision_types` skips was skipped."""
    return _read_all(vault)[1]


def types_folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['ops']}/loop-types")


def as_mapping(signal: "Signal | Mapping[str, Any]") -> Mapping[str, Any]:
    return signal if isinstance(signal, Mapping) else signal._asdict()


def _read_all(vault: Vault) -> tuple[dict[str, DecisionType], list[str]]:
    found: dict[str, DecisionType] = {}
    problems, folder = [], types_folder(vault)
    for name in sorted(files.names_in(vault.root / folder)):
        if not is_note(name) or name[0] == "." or SYNC_CONFLICT.search(name):
            continue
        path = f"{folder}/{name}"
        try:
            note = Note(path, files.read_note(vault.root / path))
        except OSError as error:  # it goes unnamed, since it may be private
            problems.append(f"A note in {folder} is skipped. {error.strerror or error}")
            continue
        with Judge(vault) as judge:
            is_withheld = bool(judge.note(note))
        if is_withheld:
            problems.append(f"A note in {folder} is skipped: it is private, and a decision type is shown to models.")
            continue
        try:
            own = _parse(note)
            if found.setdefault(own.name, own) is not own:
                raise UsageError(f"{found[own.name].path} has the same name. Rename one.")
        except UsageError as error:
            problems.append(f"The decision type {path} is skipped. {explain(error)}")
    return found, problems


def _parse(saved: Note) -> DecisionType:
    note = saved.with_plain_spaces()
    name = "_".join(re.findall(r"[^\W_]+", fold(note.get("name") or note.title)))[:40]
    rules = {key.removeprefix(MATCH): note.get_list(key) for key in note.front.values if key.startswith(MATCH)}
    description, action = one_line(note.get("description"), 500), note.get("action").lower()
    if note.front.problem or not name:
        raise UsageError("It needs a name, and properties that are valid YAML.")
    if not rules and not description:
        raise UsageError("Give it a `description`, or a rule such as `match-subject: invoice`.")
    if empty := [field for field, texts in rules.items() if not texts]:
        raise UsageError(f"Its `{MATCH}{empty[0]}` needs a text, or a list of them.")
    if action not in ("", "none", *ANSWERS):
        raise UsageError(f"Its `action` must be one of: none, {', '.join(ANSWERS)}.")
    pairs = [each.partition("=") for each in note.get_list("arguments")]
    if action == CALL and not (note.get("tool") and all(equals for _, equals, _ in pairs)):
        raise UsageError("A call needs a `tool`, and `arguments` as a list of NAME=VALUE.")
    return DecisionType(
        name,
        description or name.replace("_", " "),
        rules,
        one_line(note.get("suggested-action"), 200) or description or f"See to this: {note.title}.",
        "" if action == "none" else action,
        note.body.strip(),
        note.path,
        note.get("tool"),
        {key.strip(): value.strip() for key, _, value in pairs},
    )


def _holds(signal: Mapping[str, Any], field: str, texts: Sequence[str]) -> bool:
    if field in ("source", "type"):
        return fold(str(signal[field])) in map(fold, texts)
    payload = signal["payload"]
    value = list(payload.values()) if field == "any" else payload.get(field)
    return value is not None and any(fold(text) in fold(_words(value)) for text in texts)


def _words(value: object) -> str:
    return " ".join(map(_words, value)) if isinstance(value, list) else " ".join(str(value).split())
