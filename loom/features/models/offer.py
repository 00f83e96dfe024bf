"""Set-up's offer of the models. They are downloaded only on a yes, or with the flag."""

from loom.core.errors import LoomError, explain
from loom.core.result import Json, bold
from loom.features.models.listing import states_for
from loom.operation.terminal import Terminal

WHAT_FOR = "Small models on this machine answer questions, check claims and search by meaning, with no account."
LATER = "`loom models get` fetches them later."


def offer_models(terminal: Terminal, *, asks: bool) -> Json:
    """Fetch the models, after a question if `asks`. Nothing here fails set-up, whose settings are saved by now."""
    try:
        states = states_for(terminal)
        if asks and all(each.is_current for each in states):
            return {}
        from loom.features.models.fetching import fetch, plan

        terminal.say("\n".join(["", bold("On-device models"), WHAT_FOR, *plan(terminal.settings, states)]))
        if asks and not _says_yes():
            terminal.say(LATER)
            return {}
        result = fetch(terminal, states, is_announced=True)
    except (LoomError, OSError) as error:
        terminal.warn(f"{explain(error)} {LATER}")
        return {}
    terminal.say(f"{result.text()}\n{LATER}" if result.failed else result.text())
    return result.json()


def _says_yes() -> bool:
    try:
        return input("Fetch them now [yes]: ").strip().lower() in ("", "y", "yes")
    except EOFError:
        return False
