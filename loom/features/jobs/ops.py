"""Add, list, pause and remove schedules, and give a reminder when it is due."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any

from loom.agent import budget
from loom.bus.item import Item
from loom.core.errors import NotFound, Refused, UsageError
from loom.core.finding import FAIL, Finding
from loom.core.parameters import Arg, Words
from loom.core.result import Result, bold, code, command, dim, note_link
from loom.operation.request import TERMINAL, Request
from loom.operation.terminal import Terminal
from loom.vault.authorship import WRITTEN_BY_LOOM, inert, wholly_by_loom
from loom.vault.lookup import BY_ID, pick
from loom.vault.names import id_for, one_line
from loom.vault.private_folders import as_told
from loom.vault.vault import Vault
from loom.when.schedule_times import FORMS, Once, split_timing
from loom.when.zone_words import zone_at
from loom.work import chats, outbox
from loom.work.schedules import Schedule, Schedules
from loom.work.tasks import PROMPT, REMINDER, reported
from loom.work.upkeep import EPOCH, all_upkeep
from loom.work.worker import Outcome

MOST_BY_AGENTS = 50

ScheduleId = Annotated[str, Arg("The schedule's id, or the start of that.")]


def add(
    terminal: Terminal,
    when: Annotated[str, Arg(f"{FORMS}.")],
    words: Annotated[Sequence[str], Arg("The reminder's words, or the prompt.", shown_as="TEXT")] = (),
    *,
    prompt: Annotated[bool, Arg("Run TEXT on an agent, instead of sending it as a reminder.")] = False,
    skill: Annotated[str, Arg("The skill that runs the prompt.", shown_as="NAME")] = "",
    chat: Annotated[bool, Arg("Send it to your home chat, instead of the terminal.")] = False,
) -> Result:
    """Schedule a reminder or a prompt."""
    vault, is_prompt = terminal.vault, prompt or bool(skill)
    typed = [when, *words]
    when, words = split_timing(typed)
    if when != typed[0] and zone_at(" ".join(["", *words]), 0, after_clock=True):
        raise UsageError("A schedule is in your own time zone. Give the local time, and put it in quotes.")
    text = terminal.text_of(" ".join(words) if words else "-")
    if skill:
        from loom.agent.tool import for_skills  # loads pydantic, which a plain reminder has no use for
        from loom.features.skills.library import runnable_skill

        skill = runnable_skill(vault, skill, for_skills(vault.settings)).name
    reply_to = chats.HOME if chat else TERMINAL
    if not chats.resolved(vault.settings, reply_to):
        raise UsageError("There is no home chat. Set up a chat service first, such as `loom telegram --check`.")
    properties = {"kind": PROMPT if is_prompt else REMINDER, "skill": skill or None, "reply_to": reply_to}
    schedule = Schedules(vault).add(when, text, properties)
    if is_prompt and not budget.has_model(vault):
        terminal.warn("A prompt needs a model, and waits until there is one. Set one up with `loom setup`.")
    return _shown(vault, schedule)


def add_for_agent(
    request: Request,
    when: Annotated[str, Arg(f"In the owner's local time: {FORMS}.")],
    text: Annotated[str, Arg("The reminder's words, or the prompt.")],
    prompt: Annotated[bool, Arg("Run `text` on an agent each time, which costs money.")] = False,
) -> Result:
    """Schedule a reminder or a prompt. Its result comes back to where it was asked for."""
    vault, schedules = request.vault, Schedules(request.vault)
    kind, text = PROMPT if prompt else REMINDER, inert(text).strip()
    made = (each for each in schedules.all() if wholly_by_loom(each.item.note) and not each.private)
    running = [each for each in made if _is_running(vault, each)]
    for each in running:
        if (each.when, each.item.text, each.kind) == (when, text, kind):
            return _shown(vault, each)
    if len(running) >= MOST_BY_AGENTS:
        raise Refused(f"Agents have {MOST_BY_AGENTS} schedules running already. Remove one first.")
    added = schedules.add(when, text, {"kind": kind, "reply_to": request.reply_to, **WRITTEN_BY_LOOM})
    return Result(_described(vault, added) | {"path": as_told(vault, request.caller, added.item.path)})


def list_jobs(request: Request) -> Result:
    """List the schedules, with the next time that each fires."""
    vault, schedules = request.vault, _visible(request)
    jobs = [_described(vault, each) for each in schedules]
    if not request.caller.sees_private:  # a file's name is made from the text, and cannot be masked
        jobs = [job | {"text": text, "path": None} for job, text in zip(jobs, _texts(request, schedules), strict=True)]
    jobs.sort(key=lambda job: (not job["next"], job["next"] or ""))
    data = {"now": vault.now().isoformat(timespec="minutes"), "jobs": jobs}
    return Result(data, lambda: [_line(job) for job in jobs] or "Nothing is scheduled.")


def pause(terminal: Terminal, id: ScheduleId) -> Result:
    """Keep a schedule from firing."""
    schedules = Schedules(terminal.vault)
    return _shown(terminal.vault, schedules.set_paused(schedules.find(id), True))


def resume(terminal: Terminal, id: ScheduleId) -> Result:
    """Let a paused schedule fire again."""
    schedules = Schedules(terminal.vault)
    return _shown(terminal.vault, schedules.set_paused(schedules.find(id), False))


def remove(request: Request, id: ScheduleId) -> Result:
    """Move a schedule to the trash.

    You can remove only one that an agent made. The owner's own are theirs to remove.
    """
    schedules = Schedules(request.vault)
    schedule = schedules.find(id, public=not request.caller.sees_private)
    if request.caller.is_model and not wholly_by_loom(schedule.item.note):
        raise Refused(f"The owner made that schedule. They can remove it with `loom jobs remove {schedule.item.id}`.")
    if schedule.kind in all_upkeep():
        raise Refused(f"That is Loom's own upkeep, which would come back. Use `loom jobs pause {id}`.")
    schedules.remove(schedule)
    return Result({"id": schedule.item.id}, f"Moved to .trash/: {one_line(schedule.item.text)}")


def remind(request: Request, words: Annotated[str, Words(shown_as="WHEN WHAT")]) -> Result:
    """Set a reminder."""
    from loom.when import reminder_text  # it compiles many patterns

    # From when it was said, or "in ten minutes" would start anew after an outage.
    understood = reminder_text.understand(words, request.said_at)
    if not understood:
        raise UsageError("Loom could not tell when. Try: /remind tomorrow at 9 to call the bank")
    schedules = Schedules(request.vault)
    id = id_for(REMINDER, request.edits) if request.edits else request.id_for(REMINDER)
    with suppress(NotFound):  # an edit corrects it, and so does a try after a crash
        if id:
            schedules.remove(schedules.find(id))
    properties = {"kind": REMINDER, "reply_to": request.reply_to}
    schedule = schedules.add(understood.when, understood.text, properties, id, may_be_due=True)
    request.kept_in.append(schedule.item.path)
    request.caller.read.add(schedule.item.path)
    line = _reminder_line(request.vault, schedule, schedule.item.text)
    return Result({"id": schedule.item.id, "when": schedule.when}, f"Loom will remind you: {line}")


def list_reminders(request: Request) -> Result:
    """List the reminders that come here."""
    here = _reminders_here(request)
    with request.notes() as notes:  # one that names a private note is masked, and as a source would withhold the list
        request.caller.read.update(each.item.path for each in here if notes.shows_item(each.item.note))
    lines = [_reminder_line(request.vault, *each) for each in zip(here, _texts(request, here), strict=True)]
    return Result({"ids": [each.item.id for each in here]}, lines or "No reminder is set here.")


def cancel(request: Request, id: str) -> Result:
    """Cancel a reminder."""
    here = _reminders_here(request)
    item = pick([each.item for each in here], id, "open reminder", "/reminders lists them.", label=BY_ID)
    schedule = next(each for each in here if each.item is item)
    (text,) = _texts(request, [schedule])
    Schedules(request.vault).remove(schedule)
    return Result({"id": item.id}, f"Cancelled: {text}")


def give_reminder(vault: Vault, item: Item) -> Outcome:
    return reported(vault, item, f"Reminder: {item.text}")


def check(vault: Vault) -> Iterator[Finding]:
    for schedule in Schedules(vault).all():
        if not schedule.paused and schedule.problem:
            yield Finding(FAIL, f"{schedule.item.path} never fires: {schedule.problem}")


def _visible(request: Request) -> list[Schedule]:
    return [each for each in Schedules(request.vault).all() if request.caller.sees_private or not each.private]


def _texts(request: Request, schedules: Sequence[Schedule]) -> list[str]:
    """Give each schedule's words, without the names of notes that the caller may not see."""
    if request.caller.sees_private or not schedules:
        return [each.item.text for each in schedules]
    with request.notes() as notes:
        return [notes.masked(each.item.text) for each in schedules]


def _is_running(vault: Vault, schedule: Schedule) -> bool:
    return not schedule.problem and bool(schedule.next(vault.now()))


def _reminders_here(request: Request) -> list[Schedule]:
    def comes_here(schedule: Schedule) -> bool:
        return chats.resolved(request.settings, outbox.reply_to(schedule.item)) == request.reply_to

    return [each for each in _visible(request) if comes_here(each) and _is_running(request.vault, each)]


def _described(vault: Vault, schedule: Schedule) -> dict[str, Any]:
    job = schedule.describe(vault.now())
    # Upkeep that finds no work marks no slot, so its last one would look overdue for ever.
    if job["next"] and schedule.kind in all_upkeep():
        slot = schedule.timing.after(vault.now(), EPOCH)
        job["next"] = slot and slot.at.astimezone().isoformat(timespec="minutes")
    return job


def _shown(vault: Vault, schedule: Schedule) -> Result:
    job = _described(vault, schedule)
    return Result(job, _line(job))


def _line(job: dict[str, Any]) -> str:
    upcoming = "paused" if job["paused"] else "done"
    if job["next"]:
        upcoming = f"next {job['next'][:16].replace('T', ' ')}"
    facts = job["problem"] or f"{job['kind']}, {job['when']}, {upcoming}"
    id = note_link(job["path"], job["id"]) if job["path"] else job["id"]
    return f"{bold(id)}  {one_line(job['text'], 60)}  {dim(f'({facts})')}"


def _reminder_line(vault: Vault, schedule: Schedule, text: str) -> str:
    slot = schedule.next(vault.now())
    first = f"{slot.at.astimezone():%a %-d %b %Y, %H:%M}" if slot else ""
    when = first if isinstance(schedule.timing, Once) else f"{schedule.when}, next on {first}"
    return f"{when}: {text} ({command('jobs remove', code(schedule.item.id), chat='/cancel')})"
