"""Wiring: which worker does what."""

from collections.abc import Callable
from functools import partial

from loom.bus.item import Item
from loom.core import registry
from loom.core.feature import Hook
from loom.core.settings.values import CHAT_SERVICES
from loom.features.anki import jobs as anki
from loom.features.ask.questions import Questions
from loom.features.builder.builder import Builder
from loom.features.builder.upkeep import CHECK
from loom.features.calendar import jobs as calendar
from loom.features.capture.save import TITLE_TASK
from loom.features.chat import jobs as chat
from loom.features.chat.channels import enabled_services
from loom.features.dayplan import jobs as dayplan
from loom.features.fitness import jobs as fitness
from loom.features.garden import upkeep as garden
from loom.features.garden.stale import STALE
from loom.features.ingest import drop, uploads
from loom.features.loop import jobs as loop
from loom.features.loop import ledger
from loom.features.loop.role import steps as loop_steps
from loom.features.memory import migration
from loom.features.memory.episodes import jobs as episodes
from loom.features.memory.schemas import jobs as schemas
from loom.features.overview.pages import Pages
from loom.features.overview.status import note_tick
from loom.features.tutor import jobs as study
from loom.features.wiki import jobs as wiki
from loom.vault.vault import Vault
from loom.work import sweep
from loom.work.embedding import EMBED
from loom.work.proposals import Proposals
from loom.work.schedules import REMINDER, Schedules
from loom.work.tasks import PROMPT, TaskKind, declared_kinds, remind, task_duty
from loom.work.upkeep import declared_upkeep, fire_upkeep
from loom.work.worker import Chore, Duty, Outcome, Worker

Steps = list[Duty | Chore]
STUDY_AND_LIFE = (study, anki, calendar, fitness, dayplan)
UPKEEP = (
    {"check": CHECK, "embed": EMBED, "stale": STALE}
    | {kind: upkeep for part in (garden, episodes, schemas, *STUDY_AND_LIFE) for kind, upkeep in part.UPKEEP.items()}
    | declared_upkeep()
)


REDRAWN: list[sweep.Redraw] = [garden.redraw_pages, migration.migrate, fitness.redraw_overview, ledger.put_away]


def _retrieve(vault: Vault) -> Steps:
    questions = Questions(vault)
    return [*chat.answering(vault), questions.resume, questions.duty]


def _builder(vault: Vault) -> Steps:
    builder, proposals = Builder(vault), Proposals(vault)
    return [proposals.read_boxes, proposals.duty, builder.replies.collect, builder.duty]


def every_task(vault: Vault) -> Duty:
    kinds = {
        REMINDER: TaskKind(remind),
        PROMPT: TaskKind(_run_prompt, needs_model=True),
        TITLE_TASK: TaskKind(_title_and_link, needs_model=True),
        **declared_kinds(),
        **wiki.KINDS,
        **chat.KINDS,
        **loop.KINDS,
        **uploads.KINDS,
        **{name: kind for part in STUDY_AND_LIFE for name, kind in part.KINDS.items()},
        **{kind: upkeep.task for kind, upkeep in UPKEEP.items()},
    }
    return task_duty(vault, kinds)


def _fire_due(vault: Vault) -> Chore:
    return partial(Schedules(vault).fire_due, except_kinds={*UPKEEP, migration.RETIRED_UPKEEP})


def _tasks(vault: Vault) -> Steps:
    upkeep = partial(fire_upkeep, upkeep=UPKEEP)
    # A feed can be slow, so the reminders that are due go first.
    return [
        sweep.tell_of_missing_folder,
        _fire_due(vault),
        upkeep,
        *drop.steps(vault),
        every_task(vault),
        calendar.refresh_hourly,
    ]


def _chat(vault: Vault, service: str) -> Steps:
    """It gives the reminders too, since the tasks worker may be deep in a long job."""
    reminders = task_duty(vault, {REMINDER: TaskKind(remind)})._replace(
        takes=lambda item: item.note.get("kind").lower() == REMINDER
    )
    return [_fire_due(vault), reminders, *chat.sending(vault, service)]


ROLES: dict[str, Callable[[Vault], Steps]] = {
    "retrieve": _retrieve,
    "builder": _builder,
    "tasks": _tasks,
    "loop": loop_steps,
    **{service: partial(_chat, service=service) for service in CHAT_SERVICES},
}


def enabled_roles(vault: Vault) -> list[str]:
    return ["retrieve", "builder", "tasks", *["loop"] * vault.settings.loop, *enabled_services(vault.settings)]


def steps_for(vault: Vault, *roles: str) -> Steps:
    """With no role, those of every enabled one."""
    steps: Steps = []
    for role in roles or enabled_roles(vault):
        first, last = (_declared_steps(vault, role, last=last) for last in (False, True))
        steps += [*first, *ROLES[role](vault), *last, partial(_note_tick, role)]
    only_sends = bool(roles) and set(roles) <= set(CHAT_SERVICES)
    if not roles or "tasks" in roles:
        steps.append(partial(sweep.chore, redraw=[*REDRAWN, *registry.hooked(Hook.REDRAW, vault.settings)]))
    return steps if only_sends else [*steps, Pages(vault).refresh]


def _declared_steps(vault: Vault, role: str, *, last: bool) -> Steps:
    declared = (each for feature in registry.features() for each in feature.steps)
    wanted = (each for each in declared if (each.worker, each.last) == (role, last))
    return [step for each in wanted if vault.settings.is_on(*each.switch) for step in each.load()(vault)]


def put_private_files_away(vault: Vault) -> list[str]:
    """Do at once what the next tick would. Returns what could not be done."""
    worker = Worker(
        vault,
        [partial(sweep.chore, redraw=[*REDRAWN, *registry.hooked(Hook.REDRAW, vault.settings)]), Pages(vault).refresh],
    )
    worker.drain()
    return list(worker.notices)


def _note_tick(role: str, worker: Worker) -> None:
    note_tick(worker.vault, role)


# These two load pydantic and the SDK, which an idle tick has no use for.
def _run_prompt(vault: Vault, item: Item) -> Outcome:
    from loom.catalogue import for_skills
    from loom.features.skills.running import run_prompt

    return run_prompt(vault, item, for_skills(vault.settings))


def _title_and_link(vault: Vault, item: Item) -> Outcome:
    from loom.features.capture.titles import title_and_link

    return title_and_link(vault, item)
