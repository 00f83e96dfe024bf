"""The tool that ends each of the tutor's turns. The model teaches, and this holds it to the method."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Json
from loom.changes.citation import Citation, note_and_heading
from loom.changes.evidence import Quote, cite_all
from loom.core.errors import Refused
from loom.features.tutor import learner, method
from loom.features.tutor.learner import KNOWN, MOST_HELP, Topic, key_of
from loom.features.tutor.lesson import TUTOR, Lesson, Said
from loom.features.tutor.method import RIGHT
from loom.vault.links import find_links

NONE, STUCK = "none", "stuck"
HINTS = ("", "Hint", "Stronger hint", "Spelt out")
VERDICT = "On the learner's answer. stuck: they do not know or want help. none: they gave no answer to judge."
CITATIONS = "Needed for any feedback, and for right, partly and wrong. Held back while they would spoil a retry."


def submit_turn(
    session: Session,
    subject: str,
    *,
    verdict: Annotated[Literal["right", "partly", "wrong", "stuck", "none"], Field(description=VERDICT)],
    feedback: Annotated[str, Field(max_length=900, description="It says only what `citations` support.")] = "",
    citations: Annotated[Sequence[Quote], Field(max_length=4, description=CITATIONS)] = (),
    slip: Annotated[str, Field(max_length=200, description="The misunderstanding, if one showed.")] = "",
    topic: Annotated[str, Field(max_length=300, description="Of the next question. Reuse a listed name.")],
    question: Annotated[str, Field(max_length=600, description="Exactly one.")],
    answer_in: Annotated[Quote, Field(description="A passage that answers it. The learner does not see this.")],
    hint_level: Annotated[int, Field(ge=0, le=MOST_HELP, description="0 none, 1 faint, 2 pointed, 3 explicit.")] = 0,
    hint: Annotated[str, Field(max_length=600)] = "",
) -> Json:
    """Hand in one turn of a lesson that `tutor` opened. Code checks the quotes, the one question and the level of
    help, and updates the learner note. Show the learner the `text` that comes back, and nothing else."""
    with method.taking_turn(session, TUTOR, subject) as (notes, lesson):
        method.require_one_question(question, feedback, hint)
        if verdict != NONE and not (lesson.unanswered and lesson.topic):
            raise Refused("The learner has not answered a question, so the verdict is none.")
        if not citations and (feedback.strip() or slip.strip() or verdict not in (NONE, STUCK)):
            raise Refused(
                "A verdict or feedback needs a quote from the notes. Put the one that it rests on in `citations`, "
                "even if it is the same as `answer_in`. It is held back while it would spoil a retry."
            )
        if bool(hint.strip()) != bool(hint_level):
            raise Refused("A hint goes with a hint_level above 0, and such a level with a hint.")
        cited = cite_all(notes, citations, as_evidence=True)
        (answer,) = cite_all(notes, [answer_in], as_evidence=True)
        topics, judged = learner.topics_of(notes, lesson.subject), []
        if verdict != NONE:
            targets = (link.target for link in find_links(lesson.note.get("answer-in")))
            source = next((path for each in targets for path in notes.index.leads_to(each, lesson.path)), "")
            asked = method.topic_named(topics, lesson.topic)
            judged = [method.after_answer(lesson, asked, verdict, lesson.hint_level, source)]
        method.topic_to_ask(topics, topic)
        following = method.topic_named([*judged, *topics], topic)
        is_retry = verdict not in (NONE, RIGHT) and following in judged
        _require_fitting_help(following, hint_level, is_retry)
        if not lesson.turns:
            _require_weak_spot(topics, following)
        parts = [feedback.strip(), _sources(cited, spoils=is_retry and hint_level < MOST_HELP), question.strip()]
        parts += [f"*{HINTS[hint_level]}:* {hint.strip()}"] if hint_level else []
        text = "\n\n".join(filter(None, parts))
        said = Said(text, lesson.subject, lesson.path, question, following.name, hint_level, cited, judged)
        helped = [following.name] * _has_just_been_told(lesson, following, bool(cited))
        return method.conclude(session, lesson, said, answer, helped, [(each, slip) for each in judged if slip.strip()])


def _require_fitting_help(topic: Topic, level: int, is_retry: bool) -> None:
    if is_retry and level != topic.help:
        raise Refused(f"After that miss, the hint_level for this topic is {topic.help}: one step more help.")
    if level > topic.help:
        raise Refused(f"The hint_level for this topic can be {topic.help} at most. Let the learner try with less help.")


def _require_weak_spot(topics: Sequence[Topic], first: Topic) -> None:
    """Only one whose note is still there can be insisted on."""
    weak = learner.weak_spots(topics)
    if first not in weak and any(topic.source for topic in weak):
        raise Refused(f"A new lesson opens at a weak spot. Choose from: {'; '.join(topic.name for topic in weak)}.")


def _has_just_been_told(lesson: Lesson, topic: Topic, by_feedback: bool) -> bool:
    """Saying back what is still on the screen is not recall. Another topic must come between."""
    is_same = key_of(topic.name) == key_of(lesson.topic)
    was_told = by_feedback or bool(lesson.hint_level) or lesson.was_helped_with(topic.name)
    return is_same and was_told and topic.standing != KNOWN


def _sources(cited: Sequence[Citation], *, spoils: bool) -> str:
    """While the learner is to try again, the quote would give the answer away, so only its place is shown."""
    if spoils and cited:
        return f"(Checked against {'; '.join(dict.fromkeys(map(note_and_heading, cited)))}.)"
    return "\n".join(map(method.quotation, cited))
