"""Tend the vault: find what is amiss, propose tidy-ups, move files, and keep the glossary and the overview."""

from loom.core.feature import Adds, Check, Every, Feature, Hook, Op
from loom.core.settings.values import Field, Given, switch

READING = "Reading your notes"


class GardenSettings(Given):
    cleaner = Field(switch, "0", "Run the cleaner each day. It only files proposals.")


FEATURE = Feature(
    __name__,
    "Find what is amiss in the vault, and tidy it.",
    group="Tend",
    needs=["ingest", "search"],
    settings=GardenSettings,
    operations=[
        Op("ops:lint", cli="lint", tool="lint", read_only=True, for_skills=True, busy=READING),
        Op("ops:normalize", cli="normalize", tool="normalize", for_skills=True, busy=READING),
        Op("ops:glossary", cli="glossary", tool="glossary", for_skills=True, busy=READING),
        Op("ops:schema", cli="schema", tool="schema", read_only=True, for_skills=True, busy=READING),
        Op("ops:digest", cli="digest", tool="digest", for_skills=True, busy=READING),
        Op("ops:sync", cli="sync", tool="sync", busy=READING),
        Op("ops:clean", cli="cleaner", tool="clean", for_skills=True, busy=READING),
        Op("ops:clean_preview", tool="clean_preview", read_only=True, for_skills=True),
        Op("ops:move", cli="move", busy=READING),
        Op("ops:propose_move", tool="move", for_skills=True),
        Op("ops:restore", cli="restore"),
        Op("ops:propose_restore", tool="restore"),
        Op("ops:why", cli="why", tool="why", read_only=True, for_skills=True, busy=READING, group="Grow a wiki"),
        Op("contradictions:report_contradiction", tool="report_contradiction", read_only=True, for_skills=True),
    ],
    upkeep=[
        Every(
            "every 15m",
            "stale",
            "stale:mark_stale",
            "Mark Loom's text whose source has changed",
            has_work="stale:has_work",
        ),
        Every(
            "daily 04:30",
            "cleaner",
            "cleaner:file_proposals",
            "Propose a few tidy-ups",
            has_work="cleaner:has_work",
            switch="cleaner",
        ),
    ],
    doctor=[Check("cleaner", switch="cleaner")],
    hooks=[Adds(Hook.REDRAW, "pages:redraw")],
    skills=["cleaner", "contradictions", "digest"],
)
