"""Give the weakest topics to the day plan."""

from loom.features.tutor.learner import weak_items
from loom.vault.markdown import literal
from loom.vault.names import one_line, stem
from loom.work.day_sources import DayDraft, DaySource, Wish, key_for, labelled

TOPICS_A_DAY, MINUTES_A_TOPIC = 2, 25


def add_study(draft: DayDraft) -> None:
    for weak in weak_items(draft.notes, TOPICS_A_DAY):
        text = f"Study: {literal(one_line(weak.topic, 120))} ({labelled(weak.path, weak.subject or stem(weak.path))})"
        draft.wishes.append(Wish(key_for("s", weak.subject, weak.topic), text, MINUTES_A_TOPIC))


SOURCE = DaySource("study", 50, add_study)
