"""`loom loop`, whose actions belong to several parts of the Loop."""

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call

ACTIONS = {
    "inbox": Action("cards.inbox", "List the cards that wait for you."),
    "run": Action("cards.run", "Prepare a card's action, and show exactly what would go out."),
    "approve": Action("cards.approve", "Say yes to what was shown."),
    "done": Action("cards.done", "Close a card that you have dealt with yourself."),
    "dismiss": Action("cards.dismiss", "Close a card that needs nothing."),
    "tick": Action("signals.tick", "Pull from every account, and make cards."),
    "inject": Action("signals.inject", "Store a signal from a JSON, .eml or .ics file."),
    "analyze": Action("signals.analyze", "Make cards of the stored signals."),
    "signals": Action("signals.listing", "List the last signals, and what became of each."),
    "schedule": Action("signals.schedule", "Show or set how often the Loop ticks."),
    "config": Action("signals.config", "Show or change the Loop's settings."),
}


def loop(call: Call) -> int | None:
    return dispatch(call, ACTIONS, default="inbox")
