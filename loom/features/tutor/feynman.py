"""The tool that ends each of the examiner's turns."""

from typing import Annotated, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Arguments, Json
from loom.changes.evidence import Quote, cite_all
from loom.core.errors import Refused
from loom.features.tutor import learner, method
from loom.features.tutor.learner import KNOWN, key_of
from loom.features.tutor.lesson import FEYNMAN, Said
from loom.features.tutor.method import RIGHT
from loom.index.candidates import has_phrase

LEFT_OUT = "left_out"
LABELS = {"right": "Right", "partly": "Partly", "wrong": "Not so", LEFT_OUT: "Left out"}


class Point(Arguments):
    topic: str = Field(max_length=300, description="One idea. Reuse a listed name.")
    verdict: Literal["right", "partly", "wrong", "left_out"]
    said: str = Field("", description="The learner's own words that are judged, copied exactly. Empty for left_out.")
    comment: str = Field(pattern=r"\S", max_length=500, description="It says only what `citation` supports.")
    citation: Quote


def submit_examination(
    session: Session,
    subject: str,
    points: Annotated[
        list[Point], Field(max_length=6, description="One for each topic. None if nothing was explained.")
    ],
    topic: Annotated[str, Field(max_length=300, description="Of the follow-up.")],
    question: Annotated[str, Field(max_length=600, description="Exactly one follow-up.")],
    answer_in: Annotated[Quote, Field(description="A passage that answers it. The learner does not see this.")],
) -> Json:
    """Hand in the examination of an explanation that was given to `feynman`. Code checks the quotes and the one
    question, and updates the learner note. Show the learner the `text` that comes back, and nothing else."""
    with method.taking_turn(session, FEYNMAN, subject) as (notes, lesson):
        if not lesson.unanswered:
            raise Refused("The learner has explained nothing yet. Pass their words to `feynman` first.")
        method.require_one_question(question, *(point.comment for point in points))
        if len({key_of(point.topic) for point in points}) < len(points):
            raise Refused("Two points have the same topic. Make them one, with the weaker verdict.")
        for point in points:
            if point.verdict != LEFT_OUT and not (
                key_of(point.said) and has_phrase(lesson.unanswered, key_of(point.said))
            ):
                raise Refused(f"The learner did not say that of {point.topic!r}. Copy their words into `said`.")
        cited = [cite_all(notes, [point.citation], as_evidence=True)[0] for point in points]
        (answer,) = cite_all(notes, [answer_in], as_evidence=True)
        topics = learner.topics_of(notes, lesson.subject)
        following = method.topic_to_ask(topics, topic)
        judged, parts, slips = [], [], []
        for point, source in zip(points, cited, strict=True):
            before = method.topic_named(topics, point.topic)
            parts.append(f"**{LABELS[point.verdict]}: {before.name}.** {point.comment}\n{method.quotation(source)}")
            if point.verdict != LEFT_OUT or before.standing != KNOWN:  # not to mention a thing is not to forget it
                judged.append(method.after_answer(lesson, before, point.verdict, 0, source.path))
            if point.verdict not in (RIGHT, LEFT_OUT):
                slips.append((judged[-1], point.comment))
        text = "\n\n".join([*parts, question.strip()])
        said = Said(text, lesson.subject, lesson.path, question, following.name, 0, cited, judged)
        helped = [each.name for each in judged if each.standing != KNOWN]
        return method.conclude(session, lesson, said, answer, helped, slips)
