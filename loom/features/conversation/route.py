"""Answer a program that has the token. It can only ask, since its words are not the owner's."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from loom.core.parameters import Arg
from loom.core.result import Result
from loom.features.ask.retrieve import retrieve
from loom.features.conversation.progress import in_general
from loom.index.query import MAX_QUERY_LENGTH
from loom.operation.conversation import Exchange
from loom.operation.request import Request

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
    request.progress("Looking in your notes")
    answer = retrieve(
        request.vault,
        question,
        history=[*map(_as_given, history)],
        progress=lambda line: request.progress(in_general(line)),
        by_model=request.caller.is_model,
    )
    GIVEN.append(answer.exchange(question))
    return Result(answer.as_json())


def _as_given(shown: ShownExchange) -> Exchange:
    """Find an answer's citations, without which no model gets it back, since their notes may have been made private."""
    given = (each for each in list(GIVEN) if (each.question, each.answer) == (shown.question, shown.answer))
    return next(given, Exchange(shown.question))
