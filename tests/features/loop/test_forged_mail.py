"""A mail that failed the check of its From address gets a stranger's trust, whoever it names."""

import json

import pytest

from loom.features.loop import signal_files
from loom.features.loop.cards import Cards
from loom.features.loop.platforms.mail_message import signal_from_eml
from loom.features.loop.tick import analyze
from tests.support.cards import Outside
from tests.support.command_line import loom

FAILED = "mx.example.org; spf=pass smtp.mailfrom=eve.example;\r\n dmarc=fail (p=NONE) header.from=example.org"
PASSED = "mx.example.org; dkim=fail; dmarc=pass (p=REJECT) policy.dmarc=reject header.from=example.org"


@pytest.fixture(autouse=True)
def ann(box):
    box.write("People/Ann Lee.md", "---\nentity: person\naddresses: [ann@example.org]\n---\n")


def receive(box, *verdicts, sender="Ann Lee <ann@example.org>", more="Message-ID: <1@x>\r\n"):
    headers = "".join(f"Authentication-Results: {verdict}\r\n" for verdict in verdicts)
    signal = signal_from_eml(f"{headers}{more}From: {sender}\r\nSubject: Invoice\r\n\r\nPay it?".encode())
    signal_files.inject(box.vault(), json.dumps(signal._asdict()).encode())
    return analyze(box.vault())


@pytest.mark.parametrize(
    "verdicts",
    [
        [FAILED],
        [FAILED, PASSED],  # the sender wrote the second
        [PASSED, FAILED],
        ["mx.example.org; x-ptr=pass", "mx.example.org; arc=none", FAILED],  # as Fastmail spreads them
        ['mx.example.org; spf=pass (domain of "("@eve.example); DMARC = Fail (p=NONE)'],
        [f"mx.example.org; spf=pass ({'x ' * 15_000}); dmarc=fail"],
        ["spf=none; dmarc=none action=none header.from=example.org; compauth=fail reason=001"],
    ],
    ids=range(7),
)
def test_a_known_address_that_failed_is_a_stranger(box, verdicts):
    (card,) = receive(box, *verdicts).cards
    assert card.confidence == 0.6 and not card.memory_refs
    assert "really from ann@example.org, and may be forged" in card.why


@pytest.mark.parametrize("verdicts", [[], [PASSED], ["mx.example.org; dmarc=none"]])
def test_one_that_did_not_fail_is_known(box, verdicts):
    (card,) = receive(box, *verdicts).cards
    assert card.confidence == 0.85 and "forged" not in card.why


def test_a_forged_sender_is_not_remembered(box):
    assert receive(box, FAILED, sender="The Bank <help@bank.example>").remembered == 0
    assert not box.notes_in("memory")


def test_the_owners_own_address_closes_no_card_if_it_failed(box, monkeypatch):
    monkeypatch.setenv("LOOM_MAIL_ADDRESS", "me@example.org")
    receive(box, PASSED)
    reply = "Message-ID: <2@x>\r\nReferences: <1@x>\r\nX-Gmail-Labels: Sent\r\n"
    assert receive(box, FAILED, sender="me@example.org", more=reply).closed == []
    assert len(Cards(box.vault()).all("pending")) == 1


def test_the_reply_that_is_shown_for_a_yes_says_so(box, monkeypatch):
    Outside(monkeypatch)
    (card,) = receive(box, FAILED).cards
    assert "failed its sender check" in loom("loop", "run", card.id, "--text", "No.").out
