"""The Loop: signals from the owner's accounts become cards, and nothing goes out until a card is approved."""

from loom.core.feature import ALWAYS, Adds, DecisionKind, Feature, Hook

# It has no switch of its own: LOOM_LOOP only starts the watching, and every command works without it.
FEATURE = Feature(
    __name__,
    "One queue of decisions from mail, calendar, GitHub and Slack.",
    group="The Loop",
    needs=["accounts"],
    operations=[],
    hooks=[
        Adds(Hook.ACCOUNT, "platforms:ACCOUNTS", switch=ALWAYS),
        Adds(Hook.DAY_PLAN, "day_plan:SOURCE", switch="loop"),
        DecisionKind("send", "sending:KIND", switch=ALWAYS),
    ],
)
