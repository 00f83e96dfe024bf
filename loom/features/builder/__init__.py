"""Work through complaints: repair what the notes lack, with proof, or ask the owner."""

from loom.core.feature import Adds, Check, Every, Feature, Hook, Op, Steps
from loom.core.settings.values import Field, Given, switch


class BuilderSettings(Given):
    builder_model = Field(str, "", "The model that repairs gaps.")
    builder_allow_research = Field(switch, "0", "Let the builder research your question on the web before it asks you.")


FEATURE = Feature(
    __name__,
    "Repair what your notes lack, or ask you for it.",
    group="Repair gaps",
    needs=["ask", "capture", "ingest", "search", "wiki"],
    settings=BuilderSettings,
    operations=[
        Op("ops:complain", cli="complain", tool="complain", everyday=True, for_skills=True),
        Op(
            "ops:questions",
            chat="/questions",
            http="GET /questions",
            http_as_owner=True,
            read_only=True,
            in_plain_words=True,
        ),
        Op("ops:answer", cli="answer"),
        Op("ops:answer_in_words", chat="/answer"),
        Op("ops:skip", chat="/skip"),
        Op("ops:check", cli="check", read_only=True, busy="Checking"),
        Op("tools:edit", tool="edit", for_skills=True),
        Op("tools:inbox_status", tool="inbox_status", everyday=True, read_only=True, for_skills=True),
        Op("tools:answer", tool="answer"),
        Op("tools:claim_complaint", tool="claim_complaint"),
        Op("tools:finish_complaint", tool="finish_complaint"),
        Op("tools:ask_owner", tool="ask_owner"),
        Op("tools:drop_gap", tool="drop_gap"),
        Op("tools:propose_rewrite", tool="propose_rewrite"),
    ],
    upkeep=[
        Every(
            "daily 04:00",
            "check",
            "proof:reopen",
            "Check that repaired questions still find their notes",
            has_work="proof:lapsed",
        )
    ],
    steps=[Steps("builder", "builder:steps", last=True)],
    doctor=[Check("research", switch="builder_allow_research")],
    hooks=[Adds(Hook.WITHDRAW_GAP, "replies:withdraw")],
    skills=["builder"],
)
