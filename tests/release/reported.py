"""The JSON fields of the commands, as they come out on the checked-in vault."""

import os
import re
from pathlib import Path

from tests.release.frozen import id_of, run
from tests.release.outside import BASE
from tests.release.snapshot import note_success

# A name in brackets stands for the id of the note with that title.
READING = """\
--version; --help; status; home; index; log; replay --since 2026-03-01; doctor
search boiler; search boiler --explain Boiler; links Boiler; similar Boiler; why Roof; answer; check
proposals; changes; diff [Say tape]; diff [Note the service]; queue; queue show [Odd job]; jobs; skills; tool
query 'SELECT path FROM notes'
jobs list; queue list; skills list; models; models list
lint; schema; cleaner --preview; restore; checkpoint --resume
memory search York; memory documents; memory read Loft; memory related Boiler; memory stats; memory context
memory hint boiler; memory schemas list; memory schemas inspect; memory schemas recall; memory schemas restore --list
memory schemas templates list; memory schemas templates show travel
insights list; insights show [Ann works at Acme]; insights analytics; insights tidy --preview
entities; entities show Annie; contacts Annie
loop inbox; loop signals; loop schedule; loop config; accounts; platforms; serve status
anki --status; calendar agenda --from 2026-03-01 --to 2026-03-31; calendar free; calendar busy; calendar exams
kanban list --all; fitness status; fitness week 2026-03-01; fitness query --by month; completion bash
tool loom_status; tool inbox_status; tool list_cards; tool list_proposals; tool list_changes; tool wiki_sources"""
WRITING = """\
capture 'Oil the gate.'; retrieve 'Who serviced the boiler?'; retrieve 'Any zeppelins?'; retrieve --queue 'Any owls?'
complain 'Who cuts the hedge?'; answer [What is the wifi called] 'The wifi is called Heron.'; builder
approve [Say tape]; undo; dismiss [New skill monthly]; queue retry [Odd job]
add 'The latch is loose.'; todo --add 'Paint the latch' --due 2027-03-01; todo; set Boiler colour white
todo --move 'Paint the latch' --due 2027-04-01; todo --done 'Paint the latch'
ingest Biology/Term.ics; wiki Tides --queue; research Owls --queue; anki --export ../Cards.apkg
move Loft Attic; restore Home/Fence.md; normalize; glossary; digest; sync; cleaner
memory add 'The well is dry.' --title Well; memory delete Well; memory consolidate
memory schemas reset; memory schemas restore
memory schemas forget identity; memory schemas new work
memory schemas switch me; memory schemas templates use travel; memory schemas templates delete travel
insights add --title 'Ann keeps bees'; insights update [Ann works at Bolt] --details Design
insights delete [The roof is slate]; insights tidy
entities add 'Cy Fox'; entities update Annie --alias Nan; entities link Annie [Lives in York]
entities merge bo --into 'Bo Ray'
loop analyze; loop run [Planning]; loop approve [Crash]; loop done [Fix]; loop reopen [Fix]; loop done [Fix]
loop dismiss [Someone]; loop tick
loop plan 'vet at 5pm'; dayplan; readiness Syllabus; calendar sync
tool tutor '{"subject":"Biology"}'; tutor Biology --end; loop inject Biology/Term.ics
kanban add Sweep; kanban move Sweep done; fitness plan; fitness overview
jobs add 'daily 07:00' Stretch
jobs pause [Sum up the week]; jobs resume [Sum up the week]; jobs remove [Sum up the week]
tasks; worker retrieve; tick; status; eval ../questions.jsonl
service install --dir ../units --manager systemd; service status --dir ../units --manager systemd
service remove --dir ../units --manager systemd; setup --yes"""


def lines_of(commands):
    return re.split("; |\n", commands)


def result_of(line, **options):
    return run(re.sub(r"\[(.*?)\]", lambda title: id_of(title[1]), line), **options)


def json_fields():
    Path("../questions.jsonl").write_text('{"question": "boiler", "relevant": ["Home/Boiler.md"]}\n')
    facts = {}
    for line in lines_of(f"{READING}\n{WRITING}"):
        note_success(facts, f"loom {line}", result_of(line, status=None))
    Path(os.environ["LOOM_VAULT"], "Rooms.base").write_text(BASE)
    for line in ("base", "base Rooms", "base --expr file.name --this Boiler"):
        note_success(facts, f"loom {line}", result_of(line, status=None))
    return facts
