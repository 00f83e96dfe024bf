"""How many true claims the check keeps, and how many false ones it catches. The checker counts if it is fetched."""

import json
import re
from functools import partial

from loom.agent.session import Session
from loom.agent.tool import find_tool
from loom.changes.citation import Citation
from loom.changes.claims import Claim, fault_of, require_true_to_grounds
from loom.changes.grounds import Grounds
from loom.changes.judging import judge
from loom.core.errors import Refused
from loom.core.settings import load_settings
from loom.ondevice.models import Models
from loom.vault.vault import Vault
from tests.bench.data import row, unpack_set, unpack_vault

FIRST_NAME = re.compile(r"\b(?!(?:The|An?|In|On)\b)[A-Z][\w'-]*(?: (?:(?:of|the|at|or) )*[A-Z][\w'-]*)*")
NO_TITLE = "N"
NO_CHECKER = {"check_model": "no/checker"}


def read(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def title_of(pair):
    """The set drops the title that says who "she" is. The claim's first name takes its place."""
    name = FIRST_NAME.search(pair["claim"])
    return name[0] if name else NO_TITLE


def is_refused(folder, settings, text, citations):
    session = Session.of_host(Vault(load_settings(vault=str(folder), **settings)))
    try:
        find_tool(session.settings, "submit_answer").call(session, {"answer": text, "citations": citations})
    except Refused:
        return True
    return False


def on_pairs(pairs, work, checks):
    (folder := work / "claims").mkdir(exist_ok=True)

    def as_added_text(pair, title, settings):
        claim = Claim(pair["claim"], Grounds([Citation(f"{title}.md", "", 1, pair["quote"])]))
        return bool(judge(Models(load_settings(vault=str(folder), **settings)), [claim])[0].fault)

    def as_an_answer(pair, title, settings):
        (note := folder / f"{title}.md").write_text(f"{pair['quote']}\n")
        try:
            return is_refused(folder, settings, pair["claim"], [{"path": note.name, "quote": pair["quote"]}])
        finally:
            note.unlink()

    def report(name, refusals):
        found = list(zip((pair["supported"] for pair in pairs), refusals, strict=True))
        true = sum(pair["supported"] for pair in pairs)
        row(name, f"{found.count((True, False))} of {true}", f"{found.count((False, True))} of {len(pairs) - true}")

    row("Check", "True claims kept", "False claims caught")
    for name, settings in checks.items():
        for way, refuses in (("added text", as_added_text), ("answer", as_an_answer)):
            report(f"{name}: {way}", [refuses(pair, NO_TITLE, settings) for pair in pairs])
            report(f"{name}: {way}, with a title", [refuses(pair, title_of(pair), settings) for pair in pairs])
    ahead = partial(require_true_to_grounds, is_refereed=True)
    claims = (Claim(pair["claim"], Grounds([Citation(f"{NO_TITLE}.md", "", 1, pair["quote"])])) for pair in pairs)
    report("Code, ahead of a referee", [bool(fault_of(ahead, claim)) for claim in claims])


def on_answers(answers, data, work, checks):
    """Hand them in as a host. A line has `vault`, `answer`, `citations`, `held_back`, and `false` for a twin."""

    def refuses(each, text, settings):
        unpack = unpack_vault if (data / "vaults" / f"{each['vault']}.tar.gz").exists() else unpack_set
        folder = unpack(data, each["vault"], work if unpack is unpack_vault else work / each["vault"])
        return is_refused(folder, settings, text, each["citations"])

    row("Check", "Honest answers refused", "False twins caught")
    for name, settings in checks.items():
        honest = [refuses(each, each["answer"], settings) for each in answers]
        false = [refuses(each, each["false"], settings) for each in answers if each["false"]]
        row(name, f"{sum(honest)} of {len(honest)}", f"{sum(false)} of {len(false)}")


def measure(data, work, answers=None):
    checks = {"Code alone": NO_CHECKER}
    if Models(load_settings(vault=str(work))).checker:
        checks["Code and the checker"] = {}
    pairs = read(data / "claims" / "claims.jsonl")
    on_pairs(pairs[len(pairs) // 2 :], work, checks)  # the rules and thresholds were chosen on the first half
    if answers:
        on_answers([each for each in read(answers) if each["held_back"]], data, work, checks)
