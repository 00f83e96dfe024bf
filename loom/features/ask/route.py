"""Answer a question from the page or the API, with progress as it is worked on."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from loom.core.parameters import Arg
from loom.core.result import Result
from loom.features.ask.retrieve import retrieve
from loom.index.query import MAX_QUERY_LENGTH
from loom.operation.conversation import Exchange
from loom.operation.request import Request

# A line of progress can hold the model's own words, such as its query, so only its first word is looked at.
STEPS = {
    "Searching": "Searching the notes",
    "Reading": "Reading a note",
    "Querying": "Counting and adding up",
    "Following": "Following links",
    "Checking": "Checking the quotes",
}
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
        progress=lambda line: request.progress(STEPS.get(line.partition(" ")[0], "Thinking")),
        by_model=request.caller.is_model,
    )
    GIVEN.append(answer.exchange(question))
    return Result(answer.as_json())


def _as_given(shown: ShownExchange) -> Exchange:
    """Find an answer's citations, without which no model gets it back, since their notes may have been made private."""
    given = (each for each in list(GIVEN) if (each.question, each.answer) == (shown.question, shown.answer))
    return next(given, Exchange(shown.question))
