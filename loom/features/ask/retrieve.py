"""One question, from the event that stores it to an answer, passages or a filed gap."""

from collections.abc import Sequence

from loom.agent import budget
from loom.agent.session import Session
from loom.core.errors import ModelUnavailable, RunFailed, UsageError
from loom.features.ask.answer import ONLY_PASSAGES, Answer, file_gap, record_answer, record_question
from loom.features.ask.passages import closest_passages
from loom.index.query import require_short
from loom.operation.conversation import GAP, PASSAGES, Exchange
from loom.operation.request import Progress
from loom.vault.private_folders import FOR_MODELS, missing_folder_notice
from loom.vault.vault import Vault


def retrieve(
    vault: Vault,
    question: str,
    *,
    history: Sequence[Exchange] = (),
    progress: Progress | None = None,
    id: str = "",
    by_model: bool = False,
) -> Answer:
    if not question.strip():
        raise UsageError('There is no question. Try: loom "when is the boiler due for a service?"')
    require_short(question)
    id = record_question(vault, question, id)
    session = Session(vault, "retrieve", subject=id, progress=progress or (lambda line: None))
    if notice := missing_folder_notice(vault):
        withheld = Answer(PASSAGES, "No note was looked at.", notice=FOR_MODELS if by_model else notice)
        return record_answer(vault, withheld._replace(id=id))
    answer = _from_model(session, question, history) if budget.has_model(vault) else _from_search(session, question)
    if answer.status == GAP:
        # A follow-up such as "and hers?" would mean nothing to the builder, so the model's full wording is filed.
        restated = answer.answer if history else ""
        answer = file_gap(vault, restated or question, by_model=by_model or bool(restated), key=session.subject)
    return record_answer(vault, answer._replace(id=session.subject))


def _from_model(session: Session, question: str, history: Sequence[Exchange]) -> Answer:
    from loom.features.ask.agent import ask_model  # the SDK takes over a second to import

    try:
        return ask_model(session, question, history)
    except (ModelUnavailable, RunFailed) as error:
        return passages_instead(session, question, str(error))


def passages_instead(session: Session, question: str, why: str) -> Answer:
    with session.notes() as notes:
        passages = closest_passages(notes, question)
    return Answer(PASSAGES, ONLY_PASSAGES if passages else "No passage matches.", passages, notice=why)


def _from_search(session: Session, question: str) -> Answer:
    with session.notes() as notes:
        passages = closest_passages(notes, question)
    return Answer(PASSAGES, ONLY_PASSAGES, passages) if passages else Answer(GAP, "")
