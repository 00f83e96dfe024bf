"""A question, with progress as it is worked on and then the checked answer."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field
from sse_starlette import EventSourceResponse

from loom.agent.tool import Arguments
from loom.core.errors import LoomError, explain
from loom.features.ask.retrieve import retrieve
from loom.index.query import require_short
from loom.operation.conversation import Exchange
from loom.web.asked import TheBearer
from loom.web.guard import Bearer
from loom.web.replies import EVENT_STREAM, Json, described, server_event

# A line of progress can hold the model's own words, such as its query, so only its first word is looked at.
STEPS = {
    "Searching": "Searching the notes",
    "Reading": "Reading a note",
    "Following": "Following links",
    "Checking": "Checking the quotes",
}
GIVEN: deque[Exchange] = deque(maxlen=200)  # the latest answers, with what they rest on
router = APIRouter()


class ShownExchange(Arguments):
    question: Annotated[str, Field(max_length=10_000)]
    answer: Annotated[str, Field(max_length=20_000)]


class Question(Arguments):
    question: Annotated[str, Field(pattern=r"\S")]
    history: Annotated[list[ShownExchange], Field(max_length=20)] = []  # noqa: RUF012


@router.post("/ai/chat", responses=EVENT_STREAM, response_class=EventSourceResponse)
async def chat(bearer: TheBearer, asked: Question) -> EventSourceResponse:
    """`progress` events, then one `answer` or one `error`."""
    require_short(asked.question)
    return EventSourceResponse(_answered(bearer, asked))


async def _answered(bearer: Bearer, asked: Question) -> AsyncIterator[Json]:
    loop, told = asyncio.get_running_loop(), asyncio.Queue[tuple[str, Json]]()

    def tell(name: str, data: Json) -> None:
        loop.call_soon_threadsafe(told.put_nowait, (name, data))

    def work() -> None:
        try:
            answer = retrieve(
                bearer.vault,
                bearer.vault.redact(asked.question),
                history=list(map(_as_given, asked.history)),
                progress=lambda line: tell("progress", {"text": STEPS.get(line.partition(" ")[0], "Thinking")}),
                by_model=not bearer.is_page,
            )
            GIVEN.append(answer.exchange(asked.question))
            tell("answer", answer.as_json())
        except Exception as error:
            if not isinstance(error, LoomError):
                bearer.warn(bearer.vault.redact(explain(error)))
            tell("error", described(error))

    # A thread of its own, so that a closed tab neither cuts the run off nor holds up a stop.
    threading.Thread(target=work, daemon=True).start()
    name, data = "progress", {"text": "Looking in your notes"}
    while name == "progress":
        yield server_event(name, data)
        name, data = await told.get()
    yield server_event(name, data)


def _as_given(said: ShownExchange) -> Exchange:
    """An answer goes back to the model only with its citations, since their notes may have been made private."""
    given = (turn for turn in list(GIVEN) if (turn.question, turn.answer) == (said.question, said.answer))
    return next(given, Exchange(said.question))
