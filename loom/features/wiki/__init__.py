"""Turn raw sources into linked notes, find more on the web, and save where a discussion stands."""

from loom.core.feature import Adds, Feature, Hook, Op, Task
from loom.core.settings.values import Field, Given, amount, count

WIKI, RESEARCH = "wiki", "research"  # the kinds of task


class WikiSettings(Given):
    wiki_model = Field(str, "", "The model that writes the wiki.")
    wiki_parallel = Field(count, "3", "How many sources it works on at once.")
    research_model = Field(str, "", "The model that searches the web.")
    research_max_turns = Field(count, "80", "Model requests in one research run.")
    research_max_pdfs = Field(count, "10", "PDFs that one research run fetches.")
    research_budget = Field(amount, "1.5", "US dollars for searching the web in one research run.")


FEATURE = Feature(
    __name__,
    "Turn raw sources into linked notes.",
    group="Grow a wiki",
    needs=["ask", "ingest", "search"],
    settings=WikiSettings,
    operations=[
        Op("ops:wiki", cli="wiki", tool="wiki"),
        Op("ops:research", cli="research", chat="/research", tool="research", open_world=True),
        Op("ops:graft", cli="graft", tool="graft", open_world=True),
        Op("ops:wiki_sources", tool="wiki_sources", read_only=True, for_skills=True),
        Op("checkpoints:checkpoint", cli="checkpoint", chat="/checkpoint"),
        Op(
            "checkpoints:resume_checkpoint",
            cli="checkpoint --resume",
            chat="/checkpoint --resume",
            tool="resume_checkpoint",
            read_only=True,
            for_skills=True,
        ),
        Op("tools:write_wiki", tool="write_wiki"),
        Op("tools:save_checkpoint", tool="save_checkpoint"),
        Op("web_search:submit_sources", tool="submit_sources", open_world=True),
    ],
    commands={"checkpoint": "Save the discussion so far, or resume one."},
    tasks=[
        Task(WIKI, "tasks:build_cluster", needs_model=True),
        Task(RESEARCH, "tasks:research_topic", needs_model=True),
    ],
    hooks=[Adds(Hook.SOURCES_STORED, "ops:build_or_queue")],
    skills=["wiki", "deep-research", "graft", "checkpoint"],
)
