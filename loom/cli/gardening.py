"""Lint, normalize, schema, and the pages that sum a vault up."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from loom.cli.call import Call, positive
from loom.cli.terminal import note_link
from loom.core.errors import ModelUnavailable, RunFailed
from loom.core.result import bold, dim
from loom.core.wording import plural
from loom.features.garden import lint as linting
from loom.features.garden import normalize as normalizing
from loom.features.garden import pages
from loom.features.garden.broken import ALIAS
from loom.features.garden.leftovers import is_attachment
from loom.features.garden.lint import Finding
from loom.features.garden.survey import Survey
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault.names import fold, one_line
from loom.vault.vault import Vault
from loom.work.conventions import conventions_of

HEADINGS = {
    "contradiction": "Contradictions",
    "unreadable": "Files that Loom cannot read",
    "conflict": "Sync conflicts",
    "frontmatter": "Properties that Obsidian cannot use",
    "mendable": "Broken links with a likely target",
    "stale": "Loom's text whose source has changed",
    "duplicate": "Duplicates",
    "empty": "Empty notes",
    "unused_attachment": "Unused attachments",
    "missing": "Missing attachments",
    "broken_link": "Links to notes that do not exist",
    "orphan": "Orphans, with no link in or out",
}


def lint(call: Call) -> int:
    call.add("--agent", action="store_true", help="have a model look for contradictions too")
    call.add("--limit", type=positive, default=8, metavar="N", help="lines of each kind (default 8); --json has all")
    args, problem = call.parse(), None
    contradictions: list[Finding] = []
    with Index(call.vault) as index:
        survey = Survey(index, for_owner=True)
        findings = linting.lint(survey)
        if args.agent:
            from loom.features.garden.contradictions import find_contradictions

            try:
                find_contradictions(survey, contradictions)
            except (ModelUnavailable, RunFailed) as error:
                problem = f"The search for contradictions did not finish. {error}"
    findings += contradictions
    shown = "\n\n".join(_sections(call.vault, findings, args.limit))
    call.report(
        {"counts": linting.counts_of(findings), "findings": findings, "problem": problem}, shown or "Nothing is amiss."
    )
    if problem:
        call.warn(problem)
    return 1 if problem else 0


def _sections(vault: Vault, findings: list[Finding], limit: int) -> Iterator[str]:
    # Links to one target share a line, and the most wanted come first.
    rows: dict[str, dict[object, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for number, finding in enumerate(findings):
        heading = "mendable" if finding.get("likely") else finding["kind"]
        heading = "missing" if heading == "broken_link" and is_attachment(finding["target"]) else heading
        rows[heading][fold(finding["target"]) if "target" in finding else number].append(finding)
    for kind, heading in HEADINGS.items():
        if listed := sorted(rows[kind].values(), key=len, reverse=True):
            more = [dim(f"  and {len(listed) - limit:,} more; --limit shows them")] if len(listed) > limit else []
            yield "\n".join(
                [bold(f"{heading} ({len(listed):,})"), *(f"  {_line(vault, row)}" for row in listed[:limit]), *more]
            )


def _line(vault: Vault, row: list[Finding]) -> str:
    first = row[0]
    place = _place(vault, first)
    match first:
        case {"target": target, "likely": likely}:
            others = f" and {plural(len(row) - 1, 'other note')}" if row[1:] else ""
            guess = f" → {' or '.join(likely)}" if likely else ""
            guess += dim(" (its alias)") if first["because"] == ALIAS else ""
            return f"[[{target}]]{guess}  {dim('in')} {place}{dim(others)}"
        case {"quotes": quotes}:
            return "\n".join(
                [first["about"], *(f"    “{one_line(each['quote'], 200)}”  {_place(vault, each)}" for each in quotes)]
            )
        case {"twins": twins, "similarity": similarity}:
            others = ", ".join(twins[:3]) + (f" and {len(twins) - 3} more" if twins[3:] else "")
            return f"{place}, {others}  {dim('the same' if similarity == 1 else f'{similarity:.0%} alike')}"
        case {"original": original, "adds_nothing": adds_nothing}:
            told = (
                "its original has gone"
                if not original
                else "adds nothing"
                if adds_nothing
                else f"differs from {original}"
            )
            return f"{place}  {dim(told)}"
        case {"source": source}:
            return f"{place}  {dim(f'quotes {source}')}"
    return f"{place}  {dim(first['problem'])}" if "problem" in first else place


def _place(vault: Vault, found: Finding) -> str:
    return note_link(vault, found["path"]) + (dim(f":{found['line']}") if "line" in found else "")


def normalize(call: Call) -> None:
    call.add("--plurals", action="store_true", help="take #book and #books for one tag too")
    plurals, vault = call.parse().plurals, call.vault
    with Index(vault) as index:
        survey = Survey(index, for_owner=True)
        plan = normalizing.plan_normalizing(survey, plurals=plurals)
        proposal = None if vault.settings.read_only else normalizing.propose(survey, plan, "normalize")
    lines = [*plan.lines(), *(dim(f"{name} stays, since a base or a query names it.") for name in plan.left)]
    if proposal:
        lines += [
            f"{bold(proposal.id)}  {proposal.title}",
            dim(f"`loom diff {proposal.id}` shows it, and `loom approve {proposal.id}` applies it."),
        ]
        lines += [f"{plural(len(plan.later), 'note')} did not fit. Run this again after your yes."] * bool(plan.later)
    elif plan.edits:
        lines.append(
            f"{plural(len(plan.edits) + len(plan.later), 'note')} would change. Read-only, so nothing was proposed."
        )
    call.report(
        {**plan.described(), "proposal": proposal and proposal.id},
        "\n".join(lines) or "Tags and properties are in order.",
    )


def glossary(call: Call) -> None:
    call.parse()
    with Index(call.vault) as index:
        page = pages.keep_glossary(Survey(index))
    call.report(page, f"{_written(call.vault, page)} It has {plural(len(page['terms']), 'term')}.")


def digest(call: Call) -> None:
    call.parse()
    with Index(call.vault) as index:
        page = pages.keep_digest(Survey(index))
    call.report(page, _written(call.vault, page))


def _written(vault: Vault, page: dict[str, Any]) -> str:
    link = note_link(vault, page["path"])
    return f"Wrote {link}." if page["changed"] else f"{link} is up to date."


def schema(call: Call) -> None:
    call.parse()
    with Index(call.vault) as index:
        found = conventions_of(Gate(index))
    rows = {
        "Notes": f"{found['notes']:,}" + f", judged from {found['sampled']:,}" * (found["sampled"] < found["notes"]),
        "Links": f"{found['links']['syntax']}, {found['links']['paths']} paths",
        "Folders": ", ".join(f"{name} ({count:,})" for name, count in found["folders"].items()),
        "New notes": found["new_notes_in"],
        "Attachments": found["attachments_in"],
        "Daily notes": found["daily_notes_in"],
        "Properties": ", ".join(f"{each['name']} ({each['kind']})" for each in found["properties"]),
        "Tags": found["tags"] and f"{' '.join(f'#{tag}' for tag in found['tags'])}, mostly in the {found['tags_in']}",
        "Dates": found["date_format"],
        "Templates": ", ".join(found["templates"]),
    }
    call.report(found, "\n".join(f"{bold(f'{name:<12}')} {value}" for name, value in rows.items() if value))


def sync(call: Call) -> None:
    from loom.features.garden.sync import run_due

    call.parse()
    result = run_due(call.vault)
    lines = [
        *(f"Updated the stale marks in {note_link(call.vault, path)}." for path in result["stale"]),
        *(f"Wrote {note_link(call.vault, path)}." for path in result["written"]),
        *(f"Filed proposal {id}." for id in result["proposals"]),
    ]
    call.report(result, "\n".join(lines) or "Everything is up to date.")
