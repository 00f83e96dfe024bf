"""Say why no card may be coming, from the settings and from what the last tick recorded. No account is asked."""

from collections.abc import Iterator, Sequence

from loom.core.wording import plural
from loom.features.loop import LoopSettings, tick
from loom.features.loop.platforms import connected
from loom.vault.vault import Vault
from loom.work.running import QueueAlert

NAMES = {"mail": "mail", "gcal": "Google Calendar", "github": "GitHub", "slack": "Slack", "rss": "feeds"}
START = "`loom up` starts it, and `loom service install` keeps it running."


def alerts(vault: Vault, workers: Sequence[str]) -> Iterator[QueueAlert]:
    if not vault.is_home:
        text = f"The workers run on {vault.home}. Run `loom doctor` there to see whether all is well."
        yield QueueAlert("not_home", "This machine watches no account", text)
        return
    settings, names, state = LoopSettings.of(vault.settings), connected(vault.settings), tick.read_state(vault)
    since = vault.now().timestamp() - state["ticked"]
    if not names:
        text = "`loom connect mail` connects your mail, and `loom platforms` lists the other accounts."
        yield QueueAlert("no_account", "No account is connected", text)
    if not settings.loop:
        text = "No account is watched. Run `loom loop config loop 1`, and then `loom up`."
        yield QueueAlert("loop_off", "The Loop is off", text)
    elif "loop" not in workers:
        yield QueueAlert("worker_stopped", "The Loop's worker is not running", f"No new card can come. {START}")
    elif state["ticked"] and tick.is_overdue(settings, since):
        text = f"Its last tick was {plural(int(since // 60), 'minute')} ago. `loom doctor` says what is wrong."
        yield QueueAlert("worker_late", "The Loop's worker is late", text)
    for name in names:
        if problem := state["platforms"].get(name, {}).get("problem"):
            text = f"At the last tick: {problem} `loom loop tick` tries again, and `loom connect {name}` sets it up."
            yield QueueAlert("account_down", f"Loom has trouble reading {NAMES.get(name, 'the MCP server')}", text)
