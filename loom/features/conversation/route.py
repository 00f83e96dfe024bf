"""The conversation on the page. A program with a token can only ask, since its words are not the owner's."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from loom.core.parameters import Arg
from loom.core.result import Result
from loom.features.ask.retrieve import retrieve
from loom.features.conversation import turn
from loom.features.conversation.progress import in_general
from loom.index.query import MAX_QUERY_LENGTH
from loom.operation.conversation import Conversation, Exchange
from loom.operation.display import as_plain
from loom.operation.request import Request

DONE = "done"  # the status of any reply that is no answer
GIVEN: deque[Exchange] = deque(maxlen=200)  # the latest answers, with what they rest on


@dataclass(frozen=True)
class ShownExchange:
    question: Annotated[str, Arg(most=MAX_QUERY_LENGTH)]
    answer: Annotated[str, Arg(most=20_000)]


def ask(
    request: Request,
    question: Annotated[str, Field(pattern=r"\S", max_length=MAX_QUERY_LENGTH)],
    *,
    history: Annotated[Sequence[ShownExchange], Arg(most=20)] = (),
) -> Result:
    """Send `progress` events, and then one `answer` or one `error`."""
    tell = request.progress
    tell("Looking in your notes")
    request.progress = lambda line: tell(in_general(line))
    earlier = [*map(_as_given, history)]
    if request.caller.is_model:
        answer = retrieve(request.vault, question, history=earlier, progress=request.progress, by_model=True)
        GIVEN.append(answer.exchange(question))
        return Result(answer.as_json())
    request.conversation = Conversation(earlier)
    result = turn.take(request, question)
    GIVEN.extend(request.conversation.earlier()[len(earlier) :])
    if result.json().get("action") == "recalled":
        return result
    text = as_plain(result.text())
    return Result({"citations": [], "queries": [], **result.json(), "status": DONE, "answer": text})


def _as_given(shown: ShownExchange) -> Exchange:
    """Find an answer's citations, without which no model gets it back, since their notes may have been made private."""
    given = (each for each in list(GIVEN) if (each.question, each.answer) == (shown.question, shown.answer))
    return next(given, Exchange(shown.question))
