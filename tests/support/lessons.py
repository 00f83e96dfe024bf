"""A few notes on cells, and the turns that a model might hand in for them."""

import json

from loom.agent.session import Session
from loom.features.tutor import learner
from tests.support.command_line import loom_json

OSMOSIS = "Osmosis is the movement of water across a membrane towards the side with more solute."
MITOSIS = "Mitosis divides one nucleus into two that carry identical chromosomes."
ON_OSMOSIS = {"path": "Biology/Osmosis.md", "quote": OSMOSIS}
ON_MITOSIS = {"path": "Biology/Mitosis.md", "quote": MITOSIS}
LEARNER_NOTE = "study/learners/Biology.md"
ASK_OSMOSIS = {"topic": "Osmosis", "question": "Why does a raisin swell in water?", "answer_in": ON_OSMOSIS}
ASK_MITOSIS = {"topic": "Mitosis", "question": "What comes of dividing a nucleus?", "answer_in": ON_MITOSIS}
OPENING = {"subject": "Biology", "verdict": "none", **ASK_OSMOSIS}


def fill(box, monkeypatch):
    for switch in ("TUTOR", "FEYNMAN", "READINESS"):
        monkeypatch.setenv(f"LOOM_{switch}", "1")
    box.write("Biology/Osmosis.md", f"{OSMOSIS} It needs no energy.\n")
    box.write("Biology/Mitosis.md", f"{MITOSIS} #exam\n")


def judging(verdict, cited=ON_OSMOSIS, **following):
    return {"subject": "Biology", "verdict": verdict, "feedback": "Noted.", "citations": [cited], **following}


def hinted(level):
    return {**ASK_OSMOSIS, "hint_level": level, "hint": "Think of the sugar."}


def use(name, /, *, status=0, **arguments):
    return loom_json("tool", name, json.dumps(arguments), status=status)


def refusal(name, /, **arguments):
    return str(use(name, status=1, **arguments))


def standings(box, subject="Biology"):
    with Session(box.vault(), "test").notes() as notes:
        return {topic.name: (topic.standing, topic.help) for topic in learner.topics_of(notes, subject)}
