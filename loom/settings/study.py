"""The settings of the tutor, the examiner and exam readiness."""

from loom.settings.values import Field, Given, switch


class StudySettings(Given):
    tutor = Field(switch, "0", "Switch the tutor on.")
    feynman = Field(switch, "0", "Switch the Feynman examiner on.")
    readiness = Field(switch, "0", "Switch exam readiness on.")
