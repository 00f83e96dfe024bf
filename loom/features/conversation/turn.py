"""Decide what a message is: a reply to a question back, a common request, a thought, or something for the model.

Only the owner's words can lead to a change. The model that plans a message's steps sees no text of any note, and the
models that read notes have no tool that writes.
"""

import json
import re
from collections.abc import Callable
from functools import partial

from loom.agent import budget
from loom.agent.stopping import Stopped
from loom.core.errors import LoomError, ModelUnavailable, NotFound, PrivateFolderMissing, RunFailed, UsageError
from loom.core.result import Result
from loom.features.capture.intent import is_musing, is_plainly_a_thought, is_question, reads_as_request
from loom.features.conversation import forms
from loom.features.conversation.doing import Doing
from loom.features.conversation.private_targets import is_for_withheld_note
from loom.features.conversation.step import (
    ADD,
    ANSWER,
    COMMAND,
    DECLINED,
    DONE,
    KEEP,
    ONLY_READS,
    REVISE,
    SAVE,
    UNDO,
    Step,
)
from loom.features.conversation.thread import Thread
from loom.operation.request import Request
from loom.privacy.judge import says_private
from loom.vault.private_folders import missing_folder_notice

MODEL_TROUBLE = (ModelUnavailable, PrivateFolderMissing, RunFailed)
NEEDS_MODEL = "If that was a request, Loom needs a model to act on it."
YES = r"(?:y|yes|yeah|yep|sure|ok(?:ay)?|do|go ahead|do it|make it|create it|please|[ ,.!])+"
NO = r"(?:n|no|nope|cancel|never ?mind|neither|none|forget it|leave it|thanks|[ ,.!])+"
MOST_BARE_WORDS = 5  # a longer message that only looks like a request has a thought in it
FILLER = {"the", "one", "note", "list", "task", "in", "my", "please", "i", "mean", "meant", "that"}


def take(request: Request, text: str, *, save: Callable[[str], Result] | None = None, model: str = "") -> Result:
    """Act on the owner's message. A door may have its own way to `save` a thought, and its own `model`."""
    doing = Doing(request, text, save=save, model=model)
    earlier = doing.thread.last
    try:
        _act(doing, text.strip())
    except Stopped:
        doing.tell_of_stop()
    if earlier and earlier.waiting:
        doing.save_unanswered(earlier)
    # A shell would have to open the index for this, where a capture otherwise needs none.
    if request.conversation and doing.has_only_saved and (deed := forms.deed_in(text)):
        doing.offer_tick(deed)
    return doing.finish()


def take_as_text(request: Request, text: str) -> Result:
    """Answer or save words that may be somebody else's, as what is piped in may be. They can change no note."""
    doing = Doing(request, text, only_reads=True, is_remembered=False)
    if is_question(text) and not is_musing(text):
        doing.carry_out([Step(ANSWER)])
    else:
        doing.save()
    return doing.finish()


def consult(request: Request, text: str) -> Result:
    """Have the model answer a question that stands in a note. Nothing is changed or saved."""
    doing = Doing(request, text, only_reads=True, is_remembered=False)
    _with_model(doing, is_asked=True)
    return doing.finish()


def awaits_reply(request: Request) -> bool:
    last = Thread(request, request.key).last
    return bool(last and last.is_open(request.vault.now()))


def _act(doing: Doing, text: str) -> None:
    request, last = doing.request, doing.thread.last
    if says_private(text):
        return doing.carry_out([Step(ANSWER if is_question(text) else SAVE)])
    if request.edits and any(each.id == request.edits and each.changes and each.note for each in doing.thread.turns):
        raise UsageError("An edit changes nothing that Loom has done. Send undo, and then the new message.")
    if last and last.waiting and last.is_open(request.vault.now()) and (chosen := _chosen(text, last.waiting)):
        return doing.carry_out([chosen])
    has_model = budget.has_model(request.vault) and not missing_folder_notice(request.vault)
    is_private = partial(is_for_withheld_note, request.vault)
    if has_model and any(map(is_private, forms.readings(text, request.said_at, has_model=False))):
        has_model = False  # the words are as private as their note
    failed = None
    for step in forms.readings(text, request.said_at, has_model=has_model):
        if not (failure := doing.attempt(step)):
            return None
        failed = failed or (step, failure)
    if failed and is_private(failed[0]):
        return doing.save(f"Nothing else was changed. {failed[1]}", privately=True)
    if not has_model:
        return _without_model(doing, text, failed)
    if not (failed or (last and last.expects_a_reply(request.vault.now()))) and is_plainly_a_thought(text):
        return doing.save()
    is_asked = is_question(text) and not reads_as_request(text)
    try:
        return _with_model(doing, is_asked=is_asked and not (failed or is_musing(text)))
    except MODEL_TROUBLE as trouble:
        if is_asked and not is_musing(text):
            return doing.passages_instead(trouble)
        return doing.save(f"Loom could not act on it. {trouble}")


def _chosen(text: str, waiting: dict[str, object]) -> Step | None:
    """Read a message as the reply to "which one?" or "shall Loom make it?"."""
    step, choices = Step(**waiting["step"]), waiting["choices"]  # type: ignore[arg-type]
    assert isinstance(choices, dict)
    if len(text) > 200:
        return None
    if re.fullmatch(NO, text, re.IGNORECASE) and text.lower().strip(" .!") != "thanks":
        return DECLINED
    if not choices:
        if step.do == DONE and re.fullmatch(r"ok(?:ay)?[.!]*", text, re.IGNORECASE):
            return None  # it may only acknowledge that the thought is saved
        return step if re.fullmatch(YES, text, re.IGNORECASE) else None
    if (place := forms.place_in(text)) is not None:
        fitting = list(choices)[place:][:1]
    else:
        words = set(re.findall(r"\w+", text.casefold())) - FILLER
        labels = {value: set(re.findall(r"\w+", label.casefold())) for value, label in choices.items()}
        fitting = [value for value, label in labels.items() if words and words <= label]
    return step._replace(**{str(waiting["field"]): fitting[0]}) if len(fitting) == 1 else None


def _without_model(doing: Doing, text: str, failed: tuple[Step, LoomError] | None) -> None:
    if not failed:
        if is_question(text) and not (is_musing(text) or reads_as_request(text, for_a_change=True)):
            return doing.carry_out([Step(ANSWER)])
        return doing.save(NEEDS_MODEL if reads_as_request(text) else "")
    step, error = failed
    if step.do in (ADD, KEEP) and isinstance(error, NotFound) and forms.names_a_note(step.note):
        return doing.offer_new_note(step)
    is_reminder = (step.do, step.key) == (COMMAND, "remind")
    if step.do in (KEEP, UNDO, REVISE, COMMAND) and not is_reminder and len(text.split()) <= MOST_BARE_WORDS:
        raise error
    if is_reminder and is_question(text):
        return doing.carry_out([Step(ANSWER)])  # "remind me what the code was?"
    return doing.save(f"No reminder is set. {error}" if is_reminder else f"Nothing else was changed. {error}")


def _with_model(doing: Doing, *, is_asked: bool) -> None:
    """A question goes straight to the model that reads, which hands back what is none. That saves it a request."""
    from loom.features.conversation import planner  # it loads pydantic

    def planned() -> str:
        if is_asked and doing.read(Step(ANSWER), may_hand_back=True):
            return ""
        return json.dumps([step.as_json() for step in planner.plan(doing)])

    doing.put_on_disk()
    if stored := doing.request.settled("plan", planned):
        steps = [Step(**each) for each in json.loads(stored)]
        if doing.only_reads and not all(step.do in ONLY_READS for step in steps):
            steps = [Step(ANSWER)]
        doing.carry_out(steps, may_look=True)
