"""The Loop: signals from the owner's accounts become cards, and nothing goes out until a card is approved."""

from loom.core.feature import ALWAYS, DecisionKind, Feature

FEATURE = Feature(__name__, "", group="The Loop", hooks=[DecisionKind("send", "sending:KIND", switch=ALWAYS)])
