"""Reminders and scheduled prompts."""

from loom.core.feature import Check, Feature, Op, Task
from loom.core.settings.values import Field, Given, switch


class JobsSettings(Given):
    jobs = Field(switch, "0", "Let agents and MCP hosts make schedules.")


# The switch closes only the tools. The owner always has the commands.
FEATURE = Feature(
    __name__,
    "Add, list, pause or remove reminders and scheduled prompts.",
    group="Automate",
    needs=["skills"],
    settings=JobsSettings,
    operations=[
        Op("ops:add", cli="jobs add"),
        Op("ops:add_for_agent", tool="add_job", switch="jobs", for_skills=True),
        Op("ops:list_jobs", cli=("jobs list", "jobs")),
        Op("ops:list_jobs", tool="list_jobs", switch="jobs", read_only=True, for_skills=True),
        Op("ops:pause", cli="jobs pause"),
        Op("ops:resume", cli="jobs resume"),
        Op("ops:remove", cli="jobs remove"),
        Op("ops:remove", tool="remove_job", switch="jobs", destructive=True, for_skills=True),
        Op("ops:remind", chat="/remind", in_plain_words=True, undone_by="/cancel"),
        Op("ops:list_reminders", chat="/reminders", in_plain_words=True),
        Op("ops:cancel", chat="/cancel"),
    ],
    tasks=[Task("reminder", "ops:give_reminder")],
    doctor=[Check("schedules", "ops:check"), Check("agents' jobs", switch="jobs")],
)
