"""`loom loop`, whose actions belong to several parts of the Loop."""

from loom.cli.actions import Action, dispatch
from loom.cli.call import Call

ACTIONS = {
    "inbox": Action("cards.inbox", "List the cards that wait for you."),
    "run": Action("cards.run", "Prepare a card's action, and show exactly what would go out."),
    "approve": Action("cards.approve", "Say yes to what was shown."),
    "done": Action("cards.done", "Close a card that you have dealt with yourself."),
    "dismiss": Action("cards.dismiss", "Close a card that needs nothing."),
}


def loop(call: Call) -> int | None:
    return dispatch(call, ACTIONS, default="inbox")
