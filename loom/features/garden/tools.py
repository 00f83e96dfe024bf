"""The garden, for a model. It sees public notes only, and what would remove or rewrite anything is a proposal."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby, islice
from typing import Annotated

from pydantic import Field

from loom.agent.session import Session
from loom.agent.tool import Result, Tool, tool
from loom.changes import scope
from loom.features.garden import cleaner, moving, pages, trash
from loom.features.garden import lint as linting
from loom.features.garden import normalize as normalizing
from loom.features.garden.contradictions import report_contradiction
from loom.features.garden.survey import Survey
from loom.features.garden.sync import run_due
from loom.index.index import no_such_note
from loom.vault.names import has_text, is_note
from loom.work.conventions import conventions_of
from loom.work.proposals import Proposals

MOST_LISTED = 50


@contextmanager
def _surveyed(session: Session) -> Iterator[Survey]:
    with session.notes() as notes:
        yield Survey(notes.index)


@tool(read_only=True)
def lint(
    session: Session, limit: Annotated[int, Field(ge=1, le=500, description="The most findings of each kind.")] = 20
) -> Result:
    """What is amiss in the vault: conflict copies, bad properties, broken links with their likely targets, stale text,
    duplicates, empty notes, unused attachments and orphans. `counts` has the full numbers."""
    with _surveyed(session) as survey:
        findings = linting.lint(survey)
    listed = [each for _, kind in groupby(findings, lambda each: each["kind"]) for each in islice(kind, limit)]
    return {"counts": linting.counts_of(findings), "findings": listed}


@tool(read_only=True)
def schema(session: Session) -> Result:
    """The vault's own conventions: link style, folders, properties, tags, date format and templates. Follow them."""
    with session.notes() as notes:
        return conventions_of(notes)


@tool()
def normalize(session: Session) -> Result:
    """Propose one spelling for each tag and property name. Nothing changes until the owner approves."""
    with _surveyed(session) as survey:
        plan = normalizing.plan_normalizing(survey)
        proposal = normalizing.propose(survey, plan, session.actor)
    described = plan.described() | {"paths": [edit.path for edit in plan.edits[:MOST_LISTED]], "notes": len(plan.edits)}
    return {**described, "proposal": proposal and proposal.id, "state": proposal and proposal.state}


@tool()
def glossary(session: Session) -> Result:
    """Bring the glossary page up to date: the terms that the notes define, each with its quote."""
    with _surveyed(session) as survey:
        page = pages.keep_glossary(survey)
    return {**page, "count": len(page["terms"]), "terms": page["terms"][:MOST_LISTED]}


@tool()
def digest(session: Session) -> Result:
    """Bring the overview page up to date, and get its text: folders, most linked notes, tags and latest edits."""
    with _surveyed(session) as survey:
        return pages.keep_digest(survey)


@tool()
def sync(session: Session) -> Result:
    """Run the passes that are due: mark stale text, and update the glossary and the overview."""
    result = run_due(session.vault)
    with session.notes() as notes:
        return {**result, "stale": list(filter(notes.shows, result["stale"]))}


@tool(read_only=True)
def clean_preview(session: Session) -> Result:
    """The tidy-ups that `clean` would propose now. It files nothing."""
    with _surveyed(session) as survey:
        found = cleaner.Cleaner(survey)
        return {"groups": [group.described() for group in found.groups()], "waiting": len(found.waiting)}


@tool()
def clean(session: Session) -> Result:
    """File the tidy-ups that `clean_preview` shows, as proposals. Nothing changes until the owner approves."""
    with _surveyed(session) as survey:
        return {"proposals": [{"id": item.id, **group.described()} for group, item in cleaner.clean(survey)]}


@tool()
def move(
    session: Session,
    path: Annotated[str, Field(description="The note or attachment.")],
    to: Annotated[str, Field(description="A new name, a folder that ends in /, or a path.")],
) -> Result:
    """Propose to move or rename a file, and to rewrite every link to it. Nothing changes until the owner approves."""
    vault = session.vault
    with _surveyed(session) as survey:
        old = moving.the_one_meant(survey, path)
        if has_text(old) and not survey.index.is_searched(old):
            raise no_such_note(path.strip())
        new = moving.destination(vault, old, to, in_place=True)
        for each in (old, new):
            scope.require_in_scope(vault, each if is_note(each) else f"{each}.md", session.folders)
        planned = moving.plan_move(survey, old, new, session.actor)
    proposal = Proposals(vault).file(planned.change, type="move")
    return {"proposal": proposal.id, "state": proposal.state, "path": old, "to": new}


@tool()
def restore(
    session: Session, path: Annotated[str, Field(description="The file's old path. Empty: list the files.")] = ""
) -> Result:
    """List the files that Loom has moved to the trash, or propose to bring one back."""
    with session.notes() as notes:
        listed = trash.public_in_trash(notes)
    if not path:
        return {"files": [each.described() for each in listed[:MOST_LISTED]]}
    trashed = trash.find_trashed(listed, path)
    change = trash.restoring(session.vault, trashed, session.actor)
    proposal = Proposals(session.vault).file(change, type="restore", key=f"restore {trashed.file} {trashed.since}")
    return {"proposal": proposal.id, "state": proposal.state, "path": trashed.path}


FOR_SKILLS: tuple[Tool, ...] = (
    lint,
    schema,
    normalize,
    glossary,
    digest,
    clean_preview,
    clean,
    move,
    report_contradiction,
)
FOR_HOSTS: tuple[Tool, ...] = (sync, restore)
