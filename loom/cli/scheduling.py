"""`loom jobs`: reminders and scheduled prompts."""

from typing import Any

from loom.agent import budget
from loom.cli.call import Call
from loom.cli.terminal import note_link
from loom.core.errors import Refused, UsageError
from loom.core.result import bold, dim
from loom.features.skills.library import runnable_skill
from loom.operation.request import TERMINAL
from loom.vault.names import one_line
from loom.when.timing import FORMS, split_timing
from loom.work import chats
from loom.work.schedules import REMINDER, Schedules
from loom.work.tasks import PROMPT
from loom.work.upkeep import EPOCH, all_upkeep

USAGE = 'loom jobs [list] | add "WHEN" "TEXT" [--prompt] [--skill NAME] [--chat] | pause ID | resume ID | remove ID'


def jobs(call: Call) -> None:
    call.parser.usage, call.parser.epilog = USAGE, f"WHEN is {FORMS}."
    call.add("words", nargs="*", metavar="{add,list,pause,resume,remove}")
    call.add("--prompt", action="store_true", help="run TEXT on an agent, instead of sending it as a reminder")
    call.add("--skill", metavar="NAME", default="", help="the skill that runs the prompt")
    call.add("--chat", action="store_true", help="send it to your home chat, instead of the terminal")
    args, schedules = call.parse(), Schedules(call.vault)
    match args.words:
        case [] | ["list"]:
            list_jobs(call)
        case ["add", first, *rest]:
            when, words = split_timing([first, *rest])
            add_job(call, when, call.text(words), is_prompt=args.prompt or bool(args.skill), skill=args.skill)
        case ["pause" | "resume" as action, id]:
            job = schedules.set_paused(schedules.find(id), action == "pause").describe(call.vault.now())
            call.report(job, _line(call, job))
        case ["remove", id]:
            schedule = schedules.find(id)
            if schedule.kind in all_upkeep():
                raise Refused(f"That is Loom's own upkeep, which would come back. Use `loom jobs pause {id}`.")
            schedules.remove(schedule)
            call.report({"id": schedule.item.id}, f"Moved to .trash/: {one_line(schedule.item.text)}")
        case _:
            raise UsageError(f"Use: {USAGE}")


def add_job(call: Call, when: str, text: str, *, is_prompt: bool = False, skill: str = "") -> None:
    if skill:
        from loom import catalogue  # loads pydantic, which a plain reminder has no use for

        skill = runnable_skill(call.vault, skill, catalogue.for_skills(call.settings)).name
    reply_to = chats.HOME if getattr(call.args, "chat", False) else TERMINAL
    if not chats.resolved(call.settings, reply_to):
        raise UsageError("There is no home chat. Set up a chat service first, such as `loom telegram --check`.")
    properties = {"kind": PROMPT if is_prompt else REMINDER, "skill": skill or None, "reply_to": reply_to}
    job = Schedules(call.vault).add(when, text, properties).describe(call.vault.now())
    if is_prompt and not budget.has_model(call.vault):
        call.warn("A prompt needs a model, and waits until there is one. Set one up with `loom setup`.")
    call.report(job, _line(call, job))


def list_jobs(call: Call) -> None:
    now, listed = call.vault.now(), []
    for schedule in Schedules(call.vault).all():
        listed.append(job := schedule.describe(now))
        # Upkeep that finds no work marks no slot, so its last one would look overdue for ever.
        if schedule.kind in all_upkeep() and job["next"]:
            slot = schedule.timing.after(now, EPOCH)
            job["next"] = slot and slot.at.astimezone().isoformat(timespec="minutes")
    listed.sort(key=lambda job: (not job["next"], job["next"] or ""))
    call.report({"jobs": listed}, "\n".join(_line(call, job) for job in listed) or "Nothing is scheduled.")


def _line(call: Call, job: dict[str, Any]) -> str:
    upcoming = f"next {job['next'][:16].replace('T', ' ')}" if job["next"] else "paused" if job["paused"] else "done"
    id = bold(note_link(call.vault, job["path"], label=job["id"]))
    facts = job["problem"] or f"{job['kind']}, {job['when']}, {upcoming}"
    return f"{id}  {one_line(job['text'], 60)}  {dim(f'({facts})')}"
