"""How many true claims code keeps, and how many false ones it catches."""

import json

from loom.changes.citation import Citation
from loom.changes.claims import Claim, require_by_code, require_true_to_grounds
from loom.changes.grounds import Grounds
from loom.core.errors import Refused
from tests.bench.data import row

CHECKS = {
    "Code alone": lambda claim: require_by_code([claim]),
    "Code, ahead of a referee": lambda claim: require_true_to_grounds(claim, is_refereed=True),
}


def passes(check, pair):
    try:
        check(Claim(pair["claim"], Grounds([Citation("N.md", "", 1, pair["quote"])])))
    except Refused:
        return False
    return True


def measure(data, work):
    pairs = [json.loads(line) for line in (data / "claims" / "claims.jsonl").read_text().splitlines()]
    unseen = pairs[len(pairs) // 2 :]  # the rules were developed on the first half
    true, false = ([pair for pair in unseen if pair["supported"] is label] for label in (True, False))
    row("Check", "True claims kept", "False claims caught")
    for name, check in CHECKS.items():
        kept, caught = sum(passes(check, pair) for pair in true), sum(not passes(check, pair) for pair in false)
        row(name, f"{kept} of {len(true)}", f"{caught} of {len(false)}")
