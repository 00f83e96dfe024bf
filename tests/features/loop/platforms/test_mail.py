import json
import logging
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.utils import format_datetime
from uuid import uuid4

import pytest

from loom.core.errors import NothingDone, Refused, SettingError, Unavailable, UsageError
from loom.core.settings import load_settings
from loom.features.loop import LoopSettings
from loom.features.loop.platforms import mail, open_platform
from loom.features.loop.platforms.mail_servers import imap_server, smtp_server
from loom.features.loop.platforms.platform import Signal
from tests.support.platforms.gmail import Gmail
from tests.support.platforms.mail import PASSWORD, WIDE_PASSWORD, WIDE_USER, Authority, Dovecot, Smtp

ADA = "Ada <ada@example.org>"
ACTION = {"platform": "mail", "action": "send", "to": [ADA], "subject": "Re: Tea", "body": "Gladly."}


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def dovecot(authority):
    server = Dovecot(authority)
    yield server
    server.close()


@pytest.fixture
def address(dovecot, monkeypatch):
    address = f"{uuid4().hex[:8]}@example.org"
    for name, value in dovecot.env(address).items():
        monkeypatch.setenv(name, value)
    return address


@pytest.fixture
def owner(dovecot, address):
    with dovecot.client(address) as client:
        yield client


@pytest.fixture
def smtp(authority, monkeypatch, request):
    server = Smtp(authority, *getattr(request, "param", ()))
    monkeypatch.setenv("LOOM_SMTP_URL", server.url)
    yield server
    server.close()


def platform(**flags):
    return open_platform("mail", load_settings(**flags))


def eml(id, sender=ADA, body="Tea?", hours_ago=1, **headers):
    sent = format_datetime(datetime.now(UTC) - timedelta(hours=hours_ago))
    fields = {"From": sender, "Subject": id, "Message-ID": f"<{id}@x>", "Date": sent} | headers
    return (
        "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items()) + f"\r\n{body}"
    ).encode()


def subjects(signals):
    return [signal.payload["subject"] for signal in signals]


def test_a_pull_gives_recent_mail_once_and_leaves_it_unread(owner, address):
    owner.append("INBOX", eml("old"), msg_time=datetime.now() - timedelta(days=30))
    owner.append("INBOX", b"Subject: from nobody\r\n\r\n")
    owner.append("INBOX", eml("tea", body="Grüße", X_Gmail_Labels="Sent"))
    first = platform().pull({})
    ((source, type, payload),) = first.signals
    assert (source, type, payload["from"], payload["body"]) == ("mail", "email", ADA, "Grüße")
    assert (payload["labels"], payload["replied"], payload["from_me"]) == (["INBOX"], False, False)
    again = platform().pull(json.loads(json.dumps(first.cursor)))
    assert again == ([], first.cursor, ())
    owner.append("INBOX", eml("note", address.upper()))
    assert [signal.payload["from_me"] for signal in platform().pull(again.cursor).signals] == [True]
    platform().context(first.signals[0])
    owner.select_folder("INBOX")
    assert len(owner.search("UNSEEN")) == 4


def test_a_backlog_comes_in_turns_and_another_uidvalidity_starts_again(owner, address, monkeypatch):
    monkeypatch.setattr(mail, "MOST_PULLED", 2)
    assert platform().pull({}).signals == []
    for id in "abc":
        owner.append("INBOX", eml(id))
    first = platform().pull({})
    second = platform().pull(first.cursor)
    assert (subjects(first.signals), subjects(second.signals)) == (["a", "b"], ["c"])
    assert subjects(platform().pull({**second.cursor, "inbox": f"{address} 1"}).signals) == ["a", "b"]
    assert subjects(platform().pull({**first.cursor, "uid": 0, "since": "2999-01-01"}).signals) == ["a", "b"]


def test_only_a_real_reply_settles_a_mail(owner, address):
    for id in ("flagged", "replied", "forwarded", "away", "open"):
        owner.append("INBOX", eml(id))
    signals = platform().pull({}).signals
    assert platform().settled(signals) == []
    owner.select_folder("INBOX")
    owner.add_flags([1], [rb"\Answered"])
    owner.append(Dovecot.SENT, eml("1", address, To="ADA@example.org", In_Reply_To="<replied@x>"))
    owner.append(Dovecot.SENT, eml("2", address, To="bob@example.org", References="<forwarded@x>"))
    owner.append(Dovecot.SENT, eml("3", address, To=ADA, In_Reply_To="<away@x>", Auto_Submitted="auto-replied"))
    assert subjects(platform().settled([*signals, Signal("gmail", "email", {"from": ADA})])) == ["flagged", "replied"]
    assert [signal.payload["replied"] for signal in platform().pull({}).signals] == [True, True, False, False, False]


def test_context_is_the_thread_that_the_sender_was_part_of(owner, address):
    root = '"a\\b"*%{1}'
    owner.append("INBOX", eml(root, body="Tea?", hours_ago=5))
    owner.append(Dovecot.SENT, eml("b", address, "When?", 4, To=ADA, References=f"<{root}@x>"))
    owner.append(Dovecot.SENT, eml("aside", address, "Must I?", 3, To="bob@example.org", References=f"<{root}@x>"))
    owner.append("INBOX", eml("other"))
    owner.append("INBOX", eml("c", body="Four.", References=f"<{root}@x> <b@x>"))
    owner.append("INBOX", eml("d", "eve@example.net", References=f"<{root}@x> <b@x>"))
    *_, last, stranger = platform().pull({}).signals
    thread = platform().context(last)["thread"]
    assert [(entry["body"], entry["from_me"]) for entry in thread] == [("Tea?", False), ("When?", True)]
    assert platform().context(stranger) == {"thread": []}


@pytest.mark.parametrize("smtp", [("tls",), ("starttls",)], indirect=True)
def test_a_reply_goes_out_as_shown_and_is_filed(owner, address, smtp):
    long_id = "x" * 120
    owner.append("INBOX", eml(long_id))
    subject, body = "Re: Grüße =?utf-8?q?a=0D=0ABcc:_eve@example.net?=", "Ja, 東京.\n.\nFrom me \n" + "long " * 400
    thread = {"in_reply_to": f"<{long_id}@x>", "references": ["<a@x>", f"<{long_id}@x>"]}
    action = ACTION | thread | {"cc": ['"Müller, Jörg" <j@bücher.example>'], "subject": subject, "body": body}
    assert platform().perform(action) == "Sent to ada@example.org, j@xn--bcher-kva.example."
    (envelope,) = smtp.received
    assert (envelope.mail_from, envelope.rcpt_tos) == (address, ["ada@example.org", "j@xn--bcher-kva.example"])
    assert envelope.content.isascii() and b"\n" not in envelope.content.replace(b"\r\n", b"")
    message = message_from_bytes(envelope.content.replace(b"\r\n", b"\n"), policy=policy.default)
    assert (message["Subject"], message["Bcc"], message.get_content()) == (subject, None, body + "\n")
    assert message["Cc"].addresses[0].display_name == "Müller, Jörg"
    assert message["References"].split() == thread["references"]
    owner.select_folder(Dovecot.SENT)
    assert len(owner.search("SEEN")) == 1
    assert platform().pull({}).signals[0].payload["replied"]


@pytest.mark.parametrize(
    "change",
    [
        *({key: "a@example.org\r\nBcc: eve@example.net"} for key in ("from", "to", "cc", "subject", "references")),
        {"in_reply_to": "<a@x>\nBcc: eve@example.net"},
        {"subject": "a\u2028Bcc: eve@example.net"},
        {"to": ["ada@example.org, eve@example.net"]},
        {"to": ["ada@example.org <eve@example.net>"]},
        {"to": ["Ada"]},
        {"to": [""]},
        {"to": []},
        {"action": "delete"},
    ],
)
def test_a_malformed_action_is_refused_before_any_connection(change):
    with pytest.raises(UsageError):
        platform(mail_address="me@example.org").perform(ACTION | change)


@pytest.mark.parametrize("reply, error", [("550 No", Refused), ("451 Later", NothingDone)])
def test_a_refusal_surely_sent_nothing_to_anyone(address, smtp, reply, error):
    smtp.refuses["bob@example.org"] = smtp.after_data = reply
    with pytest.raises(error, match=r"recipient bob@example\.org"):
        platform().perform(ACTION | {"cc": ["bob@example.org"]})
    with pytest.raises(error, match="the message"):
        platform().perform(ACTION)
    assert smtp.received == []


def test_a_lost_answer_is_unknown_and_a_lost_copy_is_still_sent(address, smtp):
    unfiled = platform(mail_password=WIDE_PASSWORD).perform(ACTION)  # which only the SMTP server takes
    assert unfiled == "Sent to ada@example.org. No copy could be put in Sent."
    smtp.after_data = "lost"
    with pytest.raises(Unavailable, match="may have gone out") as raised:
        platform().perform(ACTION)
    assert not isinstance(raised.value, NothingDone)
    assert len(smtp.received) == 2


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_imap_checks_the_certificate(dovecot, address, monkeypatch, scheme):
    url = f"{scheme}://127.0.0.1:{dovecot.tls_port if scheme == 'imaps' else dovecot.starttls_port}"
    assert platform(imap_url=url).account() == address
    monkeypatch.delenv("LOOM_MAIL_CA_FILE")
    with pytest.raises(NothingDone, match=r"not trusted.*LOOM_MAIL_CA_FILE"):
        platform(imap_url=url).account()
    with pytest.raises(NothingDone, match="no PEM"):
        platform(imap_url=url, mail_ca_file=__file__).account()


@pytest.mark.parametrize("smtp", [("tls", "other.test"), ("starttls", "other.test"), ("none",)], indirect=True)
def test_smtp_sends_no_password_without_a_good_certificate(address, smtp):
    with pytest.raises(NothingDone, match=r"not trusted|no STARTTLS"):
        platform().perform(ACTION)
    assert smtp.logins == []


def test_a_password_in_any_script_works_and_a_wrong_one_is_named(address, smtp, caplog):
    caplog.set_level(logging.DEBUG)
    assert platform(mail_address=WIDE_USER, mail_password=WIDE_PASSWORD).perform(ACTION) == "Sent to ada@example.org."
    wrong = platform(mail_password="not the one")
    for call in (wrong.account, lambda: wrong.perform(ACTION)):
        with pytest.raises(NothingDone, match=r"refuses the login.*app password"):
            call()
    assert not [record for record in caplog.records if record.name.startswith("imapclient")]


def test_gmail_gives_labels_categories_and_ids_and_files_its_own_copy(authority, smtp, request):
    gmail = Gmail(authority)
    request.addfinalizer(gmail.close)
    gmail.deliver(eml("tea"), labels=r'"\\Important" Entw&APw-rfe 2026', thread=2**63 + 1)
    gmail.deliver(eml("sale", References="<tea@x>"), category="promotions", thread=2**63 + 1)
    gmail.deliver(eml("other"))
    mine = platform(mail_address="me@x.test", mail_password=PASSWORD, mail_ca_file=authority.file, imap_url=gmail.url)
    tea, sale, _ = mine.pull({}).signals
    assert (tea.source, tea.payload["id"], tea.payload["thread_id"]) == ("gmail", str(2**64 - 1), str(2**63 + 1))
    assert tea.payload["labels"] == ["INBOX", "IMPORTANT", "Entwürfe", "2026"]
    assert sale.payload["labels"] == ["INBOX", "CATEGORY_PROMOTIONS"]
    assert [entry["subject"] for entry in mine.context(sale)["thread"]] == ["tea"]
    assert 'EXAMINE "[Gmail]/Alle Nachrichten"' in gmail.commands
    assert mine.perform(ACTION) == "Sent to ada@example.org."
    assert not [command for command in gmail.commands if command.startswith("APPEND")]


def test_servers_are_guessed_from_the_address_or_the_imap_server():
    assert imap_server(LoopSettings.of(load_settings(mail_address="a@GMail.com")))[:3] == ("imap.gmail.com", 993, False)
    assert smtp_server(LoopSettings.of(load_settings(mail_address="a@icloud.com")))[:3] == (
        "smtp.mail.me.com",
        587,
        True,
    )
    assert (
        smtp_server(LoopSettings.of(load_settings(mail_address="a@x.test", imap_url="imaps://imap.gmail.com"))).host
        == "smtp.gmail.com"
    )
    with pytest.raises(NothingDone, match="Set LOOM_SMTP_URL"):
        smtp_server(LoopSettings.of(load_settings(mail_address="a@gmail.com", imap_url="imaps://mail.example.org")))


@pytest.mark.parametrize("url", ["mail.example.org", "https://x.test", "imaps://x.test:99999", "imaps://a:hunter2@x"])
def test_a_bad_server_address_is_named(url):
    with pytest.raises(SettingError, match="LOOM_IMAP_URL") as raised:
        load_settings(imap_url=url)
    assert "hunter2" not in str(raised.value)


def test_a_forged_mail_is_not_the_owners_and_is_shown_no_thread(owner, address):
    failed = {"Authentication_Results": "mx.example.org; dmarc=fail", "References": "<root@x>"}
    owner.append("INBOX", eml("root", body="Our secret", hours_ago=3))
    owner.append("INBOX", eml("as Ada", Reply_To="eve@example.net", **failed))
    owner.append("INBOX", eml("as me", address, To=ADA, **failed))
    owner.append("INBOX", eml("real", References="<root@x>"))
    _, as_ada, as_me, real = platform().pull({}).signals

    assert platform().context(as_ada) == {} and not as_me.payload["from_me"]
    assert [each["subject"] for each in platform().context(real)["thread"]] == ["root"]
