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
NO_CHECKER = {"check_model": "no/checker"}


def read(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def claim_of(pair, *, with_title):
    """The set drops the title that says who "she" is. `with_title` puts the claim's first name in its place."""
    name = FIRST_NAME.search(pair["claim"]) if with_title else None
    return Claim(pair["claim"], Grounds([Citation(f"{name[0] if name else 'N'}.md", "", 1, pair["quote"])]))


def on_pairs(pairs, work, checks):
    def report(name, fault, with_title=False):
        faults = [(pair["supported"], bool(fault(claim_of(pair, with_title=with_title)))) for pair in pairs]
        true = sum(pair["supported"] for pair in pairs)
        row(name, f"{faults.count((True, False))} of {true}", f"{faults.count((False, True))} of {len(pairs) - true}")

    row("Check", "True claims kept", "False claims caught")
    for name, settings in checks.items():
        models = Models(load_settings(vault=str(work), **settings))
        for suffix, with_title in (("", False), (", with a title", True)):
            report(name + suffix, lambda claim, models=models: judge(models, [claim])[0].fault, with_title)
    report("Code, ahead of a referee", partial(fault_of, partial(require_true_to_grounds, is_refereed=True)))


def on_answers(answers, data, work, checks):
    """Hand them in as a host. A line has `vault`, `answer`, `citations`, `held_back`, and `false` for a twin."""

    def is_refused(each, text, settings):
        unpack = unpack_vault if (data / "vaults" / f"{each['vault']}.tar.gz").exists() else unpack_set
        folder = unpack(data, each["vault"], work if unpack is unpack_vault else work / each["vault"])
        session = Session.of_host(Vault(load_settings(vault=str(folder), **settings)))
        try:
            find_tool(session.settings, "submit_answer").call(session, {"answer": text, "citations": each["citations"]})
        except Refused:
            return True
        return False

    row("Check", "Honest answers refused", "False twins caught")
    for name, settings in checks.items():
        honest = [is_refused(each, each["answer"], settings) for each in answers]
        false = [is_refused(each, each["false"], settings) for each in answers if each["false"]]
        row(name, f"{sum(honest)} of {len(honest)}", f"{sum(false)} of {len(false)}")


def measure(data, work, answers=None):
    checks = {"Code alone": NO_CHECKER}
    if Models(load_settings(vault=str(work))).checker:
        checks["Code and the checker"] = {}
    pairs = read(data / "claims" / "claims.jsonl")
    on_pairs(pairs[len(pairs) // 2 :], work, checks)  # the rules and thresholds were chosen on the first half
    if answers:
        on_answers([each for each in read(answers) if each["held_back"]], data, work, checks)
