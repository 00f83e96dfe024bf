"""The coach's morning: sync and plan in the background, and tell the owner."""

from loom.bus.item import Item, result_section
from loom.core.caller import Caller
from loom.features.fitness.coach import plan_today
from loom.features.fitness.history import history_for_notes, whole_history
from loom.features.fitness.overview import keep_overview
from loom.features.fitness.sync import connected, sync
from loom.privacy.gate import Gate
from loom.vault import markdown
from loom.vault.vault import Vault
from loom.work import chats, outbox
from loom.work.worker import Outcome

PLAN = "fitness-plan"
NOT_HERE = "Today's training cannot be shown in a chat. Run `loom fitness plan`."


def has_data(vault: Vault) -> bool:
    return bool(connected(vault.settings) or whole_history(vault).sources)


def lacks_the_night(vault: Vault) -> bool:
    """Tell whether last night is still to come from Oura, which has it only once its app was opened."""
    if "oura" not in connected(vault.settings):
        return False
    history = whole_history(vault)
    return history.nights.get(history.today, {}).get("readiness") is None


def plan_and_tell(vault: Vault, item: Item) -> Outcome:
    """Sync, plan the day, and send the plan. A service that is down does not hold it up."""
    problems = sync(vault).report(vault, Caller.remote_owner())["problems"]
    plan, notice = plan_today(vault)
    keep_overview(vault)
    path, is_asked = plan.note.path, not item.note.get("schedule")
    with Gate(vault, Caller.remote_owner()) as notes:
        shown = notes.masked(plan.text, path) if notes.shows(path) else ""
    sources = [path, *history_for_notes(vault).sources] if shown else []
    if is_asked:
        text = "\n\n".join([shown or NOT_HERE, *problems])
        outbox.deliver(vault, outbox.reply_to(item), text, f"{item.id} plan", sources)
    else:
        to, unprompted = item.note.get("reply_to") or chats.HOME, {"unprompted": True}
        if shown and not plan.is_edited:  # the key lets each wording of the day's plan go out once
            outbox.deliver(vault, to, shown, f"training {plan.note.version}", sources, unprompted)
        for problem in problems:
            outbox.deliver(vault, to, problem, f"{path} {problem}", extras=unprompted)
    lines = ["Planned." if plan.changed else "The plan stands.", *filter(None, [notice]), *problems]
    return Outcome(text=result_section("\n".join(f"- {markdown.literal(line)}" for line in lines)))
