"""Learning from the vault: the tutor, the Feynman examiner and exam readiness."""

from loom.core.feature import ALWAYS, Adds, Check, Feature, Hook, Op, Task
from loom.core.settings.values import Field, Given, amount, count, switch

LESSONS = ("tutor", "feynman")


class TutorSettings(Given):
    tutor = Field(switch, "0", "Switch the tutor on.")
    feynman = Field(switch, "0", "Switch the Feynman examiner on.")
    readiness = Field(switch, "0", "Switch exam readiness on.")
    tutor_session_gap_h = Field(amount, "8", "Hours without a turn after which a lesson is over.")
    tutor_chat_minutes = Field(count, "20", "Minutes after a lesson's question in which a chat message answers it.")
    readiness_gaps = Field(count, "5", "Gaps of one syllabus that may be open with the builder at a time.")


FEATURE = Feature(
    __name__,
    "Learn from your notes.",
    group="Study",
    switch=(*LESSONS, "readiness"),
    needs=["builder", "chat", "conversation", "search", "wiki"],
    settings=TutorSettings,
    operations=[
        Op("terminal:tutor", cli="tutor", switch="tutor"),
        Op("terminal:feynman", cli="feynman", switch="feynman"),
        Op("ops:start_tutor", chat="/tutor", switch="tutor", in_plain_words=True),
        Op("ops:start_feynman", chat="/feynman", switch="feynman"),
        Op("ops:end_lesson", chat="/end", switch=LESSONS),
        Op("ops:check_syllabus", cli="readiness", chat="/readiness", switch="readiness", in_plain_words=True),
        Op("tools:tutor", tool="tutor", switch="tutor"),
        Op("teaching_rules:submit_turn", tool="submit_turn", switch="tutor"),
        Op("tools:feynman", tool="feynman", switch="feynman"),
        Op("teaching_rules:submit_examination", tool="submit_examination", switch="feynman"),
        Op("tools:readiness", tool="readiness", switch="readiness"),
        Op("readiness:submit_readiness", tool="submit_readiness", switch="readiness"),
    ],
    tasks=[
        Task("lesson", "tasks:take_turn", switch=ALWAYS),  # it tells the waiting learner what is switched off
        Task("readiness", "tasks:check_readiness", switch="readiness"),
    ],
    doctor=[
        Check("tutor", "ops:check_tutor", switch="tutor"),
        Check("feynman", "ops:check_feynman", switch="feynman"),
        Check("readiness", "ops:check_readiness", switch="readiness"),
    ],
    hooks=[Adds(Hook.CHAT_TURN, "chat:turn_in_lesson", switch=LESSONS), Adds(Hook.DAY_PLAN, "day_plan:SOURCE")],
    skills=["tutor", "feynman", "readiness"],
)
