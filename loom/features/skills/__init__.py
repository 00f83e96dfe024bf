"""Skills that the owner runs by name: the shipped ones, and their own in ops/skills/."""

from loom.core.feature import Check, Feature, Op, Task

FEATURE = Feature(
    __name__,
    "List, make or run skills.",
    group="Automate",
    needs=["ask"],
    operations=[
        Op("ops:list_skills", cli=("skills list", "skills"), read_only=True),
        Op("ops:new", cli="skills new"),
        Op("ops:run", cli="skills run"),
        Op("ops:get_skill", tool="get_skill", everyday=True, read_only=True, for_skills=True),
        Op("ops:propose", tool="propose_skill", for_skills=True),
    ],
    tasks=[Task("prompt", "runs:run_prompt", needs_model=True)],
    doctor=[Check("skills", "ops:check")],
    skills=["task", "skill-creator"],
)
