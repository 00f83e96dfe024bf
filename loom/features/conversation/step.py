"""One thing that a message asks for. A message is read into steps, by code or by a model, and code carries them out."""

from typing import NamedTuple

SAVE, ADD, TASK, DONE, MOVE, SET, KEEP, UNDO = "save", "add", "task", "done", "move", "set", "keep", "undo"
TASKS, COMMAND, ANSWER, WRITE, REVISE = "tasks", "command", "answer", "write", "revise"
GENERAL, ASK, CANNOT, SAY, ACKNOWLEDGE = "general", "ask", "cannot", "say", "acknowledge"
ONLY_READS = (TASKS, ANSWER, WRITE, REVISE, GENERAL, ASK, CANNOT, SAY, ACKNOWLEDGE)
THE_SAME = "same"  # in place of a note or a task: the one that was changed last


class Step(NamedTuple):
    do: str
    text: str = ""
    note: str = ""
    under: str = ""
    key: str = ""  # a property's, or a command's name
    due: str = ""
    new: bool = False  # the note may be made, or the value joins a list
    look: bool = False  # its details have to be found in the notes first
    several: bool = False  # and it may turn out to be several steps

    def as_json(self) -> dict[str, object]:
        return {name: value for name, value in self._asdict().items() if value}


DECLINED = Step(ACKNOWLEDGE, "All right. Nothing was changed.")
HAS_OWN_WORDS = (ADD, TASK)  # if one of these fails, the message is saved as a thought
