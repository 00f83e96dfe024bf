"""The settings of the tutor, the examiner and exam readiness."""

from loom.core.settings.values import Field, Given, amount, count, switch


class StudySettings(Given):
    tutor = Field(switch, "0", "Switch the tutor on.")
    feynman = Field(switch, "0", "Switch the Feynman examiner on.")
    readiness = Field(switch, "0", "Switch exam readiness on.")
    tutor_session_gap_h = Field(amount, "8", "Hours without a turn after which a lesson is over.")
    tutor_chat_minutes = Field(count, "20", "Minutes after a lesson's question in which a chat message answers it.")
    readiness_gaps = Field(count, "5", "Gaps of one syllabus that may be open with the builder at a time.")
