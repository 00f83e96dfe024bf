"""Give the day plan the checkboxes that are due or scheduled by its day."""

from loom.vault.links import without_links
from loom.work.day_sources import USUAL_MINUTES, DayDraft, DaySource, Wish, key_for, labelled, linked_notes
from loom.work.todos import checkboxes


def add_checkboxes(draft: DayDraft) -> None:
    pressing = [each for each in checkboxes(draft.notes, are_open=True) if each.day and each.day <= draft.day]
    # The latest come first, or years of forgotten tasks would crowd out today's.
    for todo in sorted(pressing, key=lambda each: each.day or draft.day, reverse=True)[: draft.most_tasks]:
        text = f"{labelled(todo.path, without_links(todo.label))} ({todo.timing(draft.day)})"
        links = linked_notes(draft.notes, todo.text, todo.path)
        draft.wishes.append(Wish(key_for("c", todo.path, todo.label), f"{text}{links}", USUAL_MINUTES))


SOURCE = DaySource("checkboxes", 25, add_checkboxes)
