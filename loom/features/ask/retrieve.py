"""One question, from the event that stores it to an answer, passages or a filed gap."""

from collections.abc import Sequence

from loom.agent import budget
from loom.agent.session import Session
from loom.core.errors import ModelUnavailable, RunFailed, UsageError
from loom.features.ask.answer import Answer, file_gap, record_answer, record_question
from loom.features.ask.unaided import answer_unaided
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
    has_model = budget.has_model(vault)
    answer = _from_model(session, question, history) if has_model else on_this_machine(session, question)
    if answer.status == GAP:
        # A follow-up such as "and hers?" would mean nothing to the builder, so the model's full wording is filed.
        restated = answer.answer if history and has_model else ""
        filed = file_gap(vault, restated or question, by_model=by_model or bool(restated), key=session.subject)
        answer = filed._replace(notice=filed.notice or answer.notice)
    return record_answer(vault, answer._replace(id=session.subject))


def _from_model(session: Session, question: str, history: Sequence[Exchange]) -> Answer:
    from loom.features.ask.agent import ask_model  # the SDK takes over a second to import

    try:
        return ask_model(session, question, history)
    except (ModelUnavailable, RunFailed) as error:
        return passages_instead(session, question, str(error))


def passages_instead(session: Session, question: str, why: str) -> Answer:
    """Stand in for a language model that failed. It might have found more, so this reports no gap."""
    with session.notes() as notes:
        return answer_unaided(notes, question, may_be_a_gap=False)._replace(notice=why)


def on_this_machine(session: Session, question: str) -> Answer:
    with session.notes() as notes:
        return answer_unaided(notes, question)
