"""Write the notes that a report plans. Each effect is keyed by the report, so one that is cut off can be finished."""

from datetime import date
from typing import Any

from loom.changes import journal
from loom.changes.citation import Citation
from loom.changes.evidence import linked_in
from loom.changes.record import Change
from loom.core.caller import Caller
from loom.features.ingest.places import cluster_folder
from loom.features.memory.changes import placed
from loom.features.memory.episodes.checks import checked, sifted
from loom.features.memory.episodes.lasting_facts import Lasting
from loom.features.memory.episodes.plan import CheckpointUpdate, LastingFact, MemoryPlan, NewInsight
from loom.features.memory.episodes.reports import APPLIED, APPLYING, PLANNED, StretchReport, write_report
from loom.features.memory.episodes.stretches import Stretch, stretch_of
from loom.features.memory.insights.changes import add_insight
from loom.features.memory.owners_words import keep_said, origins
from loom.features.wiki.clusters import Cluster
from loom.features.wiki.concept_notes import ClusterNotes
from loom.features.wiki.prose import Sentence
from loom.index.index import Index
from loom.ondevice.models import Models
from loom.privacy.gate import Gate
from loom.privacy.judge import SAID_IN
from loom.privacy.origins import as_origins, lasting_link
from loom.vault.authorship import WRITTEN_BY_LOOM
from loom.vault.edit import Edit
from loom.vault.names import name_with_id
from loom.vault.note import Note
from loom.vault.private_folders import require_private_folders
from loom.vault.properties import compose
from loom.vault.vault import Vault

KEPT_PROPERTIES = ("from", "turns")


def apply_report(vault: Vault, report: StretchReport) -> StretchReport:
    """Write what a report plans, and mark it applied. The caller holds the consolidation lock."""
    require_private_folders(vault)  # or every turn would seem private, and the plan be dropped for good
    plan, faults = report.plan, report.left_out
    properties: dict[str, object] = {key: report.note.get(key) for key in KEPT_PROPERTIES}
    with Index(vault) as index:
        notes = Gate(index)
        stretch = stretch_of(notes, report)
        if len(stretch.turns) < len(report.turns) and plan.summary:
            plan.summary = ""
            faults.append("The episode: some of its turns are private, changed or gone.")
        if report.state == PLANNED:  # the vault may have changed since the dry run
            plan, later = (
                checked(notes, stretch, plan, Models(vault.settings))
                if stretch.turns
                else (MemoryPlan(), ["The turns are private or gone."])
            )
            faults += later
            write_report(vault, report.note.path, APPLYING, plan, properties, faults)
    if not journal.made_for(vault, key := f"episode {report.id}"):
        _Writer(vault, stretch, key, faults).write(plan, report.id)
    return write_report(vault, report.note.path, APPLIED, plan, properties, faults)


def insight_from(vault: Vault, new: NewInsight, day: date, key: str, source: str, **more: Any) -> str:
    """Add a planned insight, and give its path."""
    fields = new.model_dump(exclude={"quote", "valid_from"}) | more
    return add_insight(vault, Caller.model(), **fields, source=source, valid_from=new.valid_from or day, key=key).path


class _Writer:
    def __init__(self, vault: Vault, stretch: Stretch, key: str, faults: list[str]) -> None:
        self.vault, self.stretch, self.key, self.faults = vault, stretch, key, faults
        self.kept: dict[str, Citation] = {}
        self.insights: list[str] = []

    def write(self, plan: MemoryPlan, id: str) -> None:
        plan.insights = sifted(plan.insights, self._add_insight, self.faults)
        plan.lasting = sifted(plan.lasting, self._keep, self.faults)
        plan.checkpoints = sifted(plan.checkpoints, self._keep, self.faults)
        with self.vault.lock("wiki"), Index(self.vault) as index:
            notes = Gate(index)
            lasting, pages = Lasting(notes), ClusterNotes(notes, Cluster(cluster_folder(self.vault, "")))

            def fold_in(fact: LastingFact) -> Citation:
                lasting.fold_in(fact, self.kept[fact.quote])
                return self.kept[fact.quote]

            def update(new: CheckpointUpdate) -> Citation:
                sentence = Sentence(new.text, [self.kept[new.quote]])
                pages.write(notes.find(new.path), "Since then", [sentence], opening=f"**{self.stretch.day}**")
                return self.kept[new.quote]

            plan.lasting = sifted(plan.lasting, fold_in, self.faults)
            plan.checkpoints = sifted(plan.checkpoints, update, self.faults)
            episode = [self._episode(notes, pages.plain(plan.summary), plan.title, id)] if plan.summary else []
            if edits := [*episode, *lasting.edits, *pages.edits]:
                sources = [*origins(notes, *self.stretch.said), *linked_in(index, [*lasting.edits, *pages.edits])]
                summary, evidence = f"Consolidate the chat of {self.stretch.day}", list(self.kept.values())
                journal.commit(self.vault, Change("cleaner", summary, edits, "", evidence, sources=sources), self.key)

    def _keep(self, item: NewInsight | LastingFact | CheckpointUpdate) -> Citation:
        cited = keep_said(self.vault, item.quote, self.stretch.said)
        self.kept[cited.quote] = cited
        return cited

    def _add_insight(self, new: NewInsight) -> Citation:
        cited, service = self._keep(new), self.stretch.channel.split()[0]
        day, key = date.fromisoformat(self.stretch.day), f"{self.key} {new.title}"
        self.insights.append(insight_from(self.vault, new, day, key, "chat", channels=[service], evidence=[cited]))
        return cited

    def _episode(self, notes: Gate, summary: str, title: str, id: str) -> Edit:
        """Make the episode's note. It links to all that the model was shown, and so turns private with any of it."""
        said, day = self.stretch.said, self.stretch.day
        path = self.vault.layout.existing_case(
            f"{self.vault.layout['memory']}/episodes/{name_with_id(f'{day} {title}', id)}"
        )
        properties = {
            **WRITTEN_BY_LOOM,
            "kind": "episode",
            "date": date.fromisoformat(day),
            "channel": self.stretch.channel.split()[0],
            SAID_IN: as_origins(self.vault, origins(notes, *said)),
        }
        links = "".join(f"- {lasting_link(self.vault, path)}\n" for path in self.insights)
        body = f"{summary}\n" + (f"\n## Insights\n{links}" if links else "")
        note = placed(self.vault, Note.from_text(path, compose(properties, body)))
        return Edit(note.path, None, note.data)
