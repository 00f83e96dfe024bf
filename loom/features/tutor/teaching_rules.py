"""The tools that end each turn of the tutor and the examiner. The model teaches, and these hold it to the method:
one question a turn, checked quotes, and fixed rules for what an answer does to a topic's standing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Arguments
from loom.changes.citation import Citation, note_and_heading
from loom.changes.evidence import Quote, cite_all
from loom.core.errors import Refused
from loom.core.result import Json
from loom.features.tutor import learner
from loom.features.tutor.feedback import what_stands
from loom.features.tutor.learner import KNOWN, LEARNING, MOST_HELP, SKIP, WEAK, Topic, key_of
from loom.features.tutor.lesson import FEYNMAN, TUTOR, LessonNote, TutorTurn, current
from loom.features.tutor.subjects import find_subject
from loom.index.filters import has_phrase
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.links import INERT_WIKILINK, find_links, wikilink
from loom.work.transcripts import LOOM

RIGHT, PARTLY = "right", "partly"
QUESTION_MARK = re.compile(r"[?？؟\u037e]|(?<=[α-ωά-ώ]);$")
LINK_OR_MATH = re.compile(rf"!?({INERT_WIKILINK.pattern}|(?<![\\$])\$(?!\s)[^$\[%<`]+(?<![\s\\])\$(?![\d$]))")
CLOSING_MARKS = " \n*_\"'”’»)"

NONE, STUCK = "none", "stuck"
HINTS = ("", "Hint", "Stronger hint", "Spelt out")
VERDICT = "On the learner's answer. stuck: they do not know or want help. none: they gave no answer to judge."
CITATIONS = "Needed for any feedback, and for right, partly and wrong. Held back while they would spoil a retry."

LEFT_OUT = "left_out"
LABELS = {"right": "Right", "partly": "Partly", "wrong": "Not so", LEFT_OUT: "Left out"}


@dataclass
class LessonRun(Session):
    path: str = ""  # of the lesson
    heard: int = 0  # how many of its turns the model has seen


def require_one_question(question: str, *other_texts: str) -> None:
    asked, *others = (markdown.prose(text).rstrip(CLOSING_MARKS) for text in (question, *other_texts))
    if [mark.end() for mark in QUESTION_MARK.finditer(asked)] != [len(asked)]:
        raise Refused("Ask exactly one question, which ends in its question mark. Keep any other for a later turn.")
    if any(map(QUESTION_MARK.search, others)):
        raise Refused("Only `question` may ask anything. Word the rest as statements.")


def topic_named(topics: Sequence[Topic], name: str) -> Topic:
    if not key_of(name):
        raise Refused("Name the topic in a few words.")
    return next((each for each in topics if key_of(each.name) == key_of(name)), Topic(" ".join(name.split())))


def topic_to_ask(topics: Sequence[Topic], name: str) -> Topic:
    if (topic := topic_named(topics, name)).standing == SKIP:
        raise Refused(f"The learner has marked {topic.name!r} to be skipped. Ask about something else.")
    return topic


def after_answer(lesson: LessonNote, topic: Topic, verdict: str, hint_level: int, source: str) -> Topic:
    """Update a topic. Help grows on a miss and shrinks on a success, and only unaided recall makes it known."""
    if verdict == RIGHT:
        is_recalled = not hint_level and not lesson.was_helped_with(topic.name)
        standing, help = KNOWN if is_recalled else LEARNING, max(0, hint_level - 1)
    else:
        standing, help = LEARNING if verdict == PARTLY else WEAK, min(MOST_HELP, hint_level + 1)
    return Topic(topic.name, standing, help, f"{lesson.vault.now():%Y-%m-%d}", source or topic.source)


def quotation(cited: Citation) -> str:
    """Quote a passage, keeping its math and wikilinks. A link is then withheld if its note turns private."""
    parts = LINK_OR_MATH.split(" ".join(cited.quote.split()).removeprefix("- "))
    parts[::2] = [re.sub(r"\S+", lambda word: markdown.literal(word[0]), part) for part in parts[::2]]
    return f"“{''.join(parts)}” — {note_and_heading(cited)}"


@contextmanager
def taking_turn(session: Session, kind: str, subject: str) -> Iterator[tuple[Gate, LessonNote]]:
    """Lock and open the lesson for a turn. Loom's own run gets its own lesson, whatever subject the model names."""
    with session.vault.lock("lesson-turn"), session.notes() as notes:
        path = session.path if isinstance(session, LessonRun) else ""
        lesson = LessonNote(session.vault, path) if path else current(notes, kind, find_subject(notes, subject))
        if not lesson:
            raise Refused(f"No lesson on that is open. Call `{kind}` first.")
        _require_all_heard(session, notes, lesson)
        try:
            yield notes, lesson
        except Refused:
            session.refusals += 1
            raise


def _require_all_heard(session: Session, notes: Gate, lesson: LessonNote) -> None:
    if isinstance(session, LessonRun) and session.heard != len(lesson.turns):
        session.heard, session.last_resort = len(lesson.turns), None
        raise Refused(f"The learner has added to their answer. Judge all of it: {notes.masked(lesson.unanswered)}")


def conclude(
    session: Session,
    lesson: LessonNote,
    said: TutorTurn,
    answer: Citation,
    helped: list[str],
    slips: list[tuple[Topic, str]],
) -> dict[str, Any]:
    """Record a turn. The learner note is written first, under a key, so a turn retaken after a crash counts once."""
    said = said._replace(text=inert(said.text))
    key = f"lesson {lesson.note.get('id')} {len(lesson.turns)}"
    learner.record(session.vault, lesson.subject, said.judged, slips, key)
    sources = [*session.caller.read, answer.path, *(cited.path for cited in said.citations)]
    state = {
        "topic": said.topic,
        "hint": said.hint_level or None,
        "helped": helped or None,
        "answer-in": wikilink(answer.path),
        "asked": session.vault.timestamp(),
        "sources": lesson.sources_with(sources),
    }
    lesson.add(LOOM, said.text, session.subject, state)
    session.outcome = said
    return said.as_json()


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
    with taking_turn(session, TUTOR, subject) as (notes, lesson):
        require_one_question(question, feedback, hint)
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
            asked = topic_named(topics, lesson.topic)
            judged = [after_answer(lesson, asked, verdict, lesson.hint_level, source)]
        topic_to_ask(topics, topic)
        following = topic_named([*judged, *topics], topic)
        is_retry = verdict not in (NONE, RIGHT) and following in judged
        _require_fitting_help(following, hint_level, is_retry)
        if not lesson.turns:
            _require_weak_spot(topics, following)
        judging = {"verdict": verdict, "feedback": feedback, "citations": citations, "slip": slip}
        asking = {"topic": topic, "question": question, "answer_in": answer_in, "hint_level": hint_level, "hint": hint}
        again = partial(submit_turn, session, subject, **judging, **asking)  # type: ignore[arg-type]
        (kept,) = what_stands(session, notes, lesson, [(feedback, cited)], again)
        _require_all_heard(session, notes, lesson.fresh())  # a review takes seconds
        parts = [kept, _sources(cited, spoils=is_retry and hint_level < MOST_HELP), question.strip()]
        parts += [f"*{HINTS[hint_level]}:* {hint.strip()}"] if hint_level else []
        text = "\n\n".join(filter(None, parts))
        said = TutorTurn(text, lesson.subject, lesson.path, question, following.name, hint_level, cited, judged)
        helped = [following.name] if _has_just_been_told(lesson, following, bool(cited)) else []
        return conclude(session, lesson, said, answer, helped, [(each, slip) for each in judged if slip.strip()])


def _require_fitting_help(topic: Topic, level: int, is_retry: bool) -> None:
    if is_retry and level != topic.help:
        raise Refused(f"After that miss, the hint_level for this topic is {topic.help}: one step more help.")
    if level > topic.help:
        raise Refused(f"The hint_level for this topic can be {topic.help} at most. Let the learner try with less help.")


def _require_weak_spot(topics: Sequence[Topic], first: Topic) -> None:
    """Refuse an opening that avoids the weak spots, if any of them still has its note."""
    weak = learner.weak_spots(topics)
    if first not in weak and any(topic.source for topic in weak):
        raise Refused(f"A new lesson opens at a weak spot. Choose from: {'; '.join(topic.name for topic in weak)}.")


def _has_just_been_told(lesson: LessonNote, topic: Topic, by_feedback: bool) -> bool:
    """Tell whether the answer is still on the screen. Saying it back is not recall."""
    is_same = key_of(topic.name) == key_of(lesson.topic)
    was_told = by_feedback or bool(lesson.hint_level) or lesson.was_helped_with(topic.name)
    return is_same and was_told and topic.standing != KNOWN


def _sources(cited: Sequence[Citation], *, spoils: bool) -> str:
    """Show the quotes, or only their places while a quote would give the answer away."""
    if spoils and cited:
        return f"(Checked against {'; '.join(dict.fromkeys(map(note_and_heading, cited)))}.)"
    return "\n".join(map(quotation, cited))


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
    with taking_turn(session, FEYNMAN, subject) as (notes, lesson):
        if not lesson.unanswered:
            raise Refused("The learner has explained nothing yet. Pass their words to `feynman` first.")
        require_one_question(question, *(point.comment for point in points))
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
        following = topic_to_ask(topics, topic)
        again = partial(submit_examination, session, subject, points, topic, question, answer_in)
        texts = [(point.comment, [source]) for point, source in zip(points, cited, strict=True)]
        comments = what_stands(session, notes, lesson, texts, again)
        _require_all_heard(session, notes, lesson.fresh())  # a review takes seconds
        judged, parts, slips = [], [], []
        for point, source, comment in zip(points, cited, comments, strict=True):
            before = topic_named(topics, point.topic)
            parts.append(f"**{LABELS[point.verdict]}: {before.name}.** {comment}".strip() + f"\n{quotation(source)}")
            if point.verdict != LEFT_OUT or before.standing != KNOWN:  # not to mention a thing is not to forget it
                judged.append(after_answer(lesson, before, point.verdict, 0, source.path))
            if comment and point.verdict not in (RIGHT, LEFT_OUT):
                slips.append((judged[-1], comment))
        text = "\n\n".join([*parts, question.strip()])
        said = TutorTurn(text, lesson.subject, lesson.path, question, following.name, 0, cited, judged)
        helped = [each.name for each in judged if each.standing != KNOWN]
        return conclude(session, lesson, said, answer, helped, slips)
