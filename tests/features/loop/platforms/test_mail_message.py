import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loom.core.errors import UsageError
from loom.features.loop.platforms.mail_message import MOST_CHARACTERS, signal_from_eml
from tests.support.calendars import event, ics

FROM = b"From: ada@example.org\r\n"
WHOLE = b"""From: =?utf-8?q?M=C3=BCller=2C_J=C3=B6rg?= <joerg@example.org>
To: me@example.org, "Lee, Ann" <ann@example.org>
Reply-To: office@example.org
Subject: =?iso-8859-1?q?Gr=FC=DFe?=
 =?utf-8?b?IOadseS6rA==?=
Date: Tue, 3 Mar 2026 09:30:00 +0100
Message-ID: <c@example.org>
In-Reply-To: <b@example.org>
References: <a@example.org>
 <b@example.org>
list-id: <team.example.org>

Can you come?
"""


def payload(data):
    return signal_from_eml(data).payload


@pytest.mark.parametrize(
    "saved",
    [WHOLE, WHOLE.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + WHOLE, b"\n" + WHOLE, b"From 1@xxx Tue Mar 3\n" + WHOLE],
)
def test_a_message_is_read_however_it_was_saved(saved):
    assert signal_from_eml(saved) == (
        "mail",
        "email",
        {
            "from": '"Müller, Jörg" <joerg@example.org>',
            "to": ["me@example.org", '"Lee, Ann" <ann@example.org>'],
            "reply_to": "office@example.org",
            "subject": "Grüße 東京",
            "body": "Can you come?",
            "date": "2026-03-03T09:30:00+01:00",
            "message_id": "<c@example.org>",
            "in_reply_to": "<b@example.org>",
            "references": ["<a@example.org>", "<b@example.org>"],
            "thread_id": "<a@example.org>",
            "headers": {"List-Id": "<team.example.org>"},
        },
    )


@pytest.mark.parametrize(
    "text, written, declared",
    [
        ("Привет", "koi8-r", "koi8-r"),
        ("会議です", "iso-2022-jp", "ISO-2022-JP"),
        ("회의", "euc-kr", "ks_c_5601-1987"),
        ("Grüße", "utf-8", "us-ascii"),
        ("Grüße", "utf-8", "no-such-charset"),
    ],
)
def test_any_charset(text, written, declared):
    head = f"Content-Type: text/plain; charset={declared}\nContent-Transfer-Encoding: base64\n\n".encode()
    assert payload(FROM + head + base64.encodebytes(text.encode(written)))["body"] == text


@pytest.mark.parametrize("charset", ["utf-8", "latin-1"])
def test_a_header_that_was_not_encoded(charset):
    head = f"Subject: Grüße\nContent-Type: text/plain; charset={charset}\n\n".encode(charset)
    assert payload(FROM + head)["subject"] == "Grüße"


def test_html_gives_its_text_and_attachments_give_none():
    parts = b"""Content-Type: multipart/mixed; boundary=a

--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain

--b
Content-Type: text/html

<title>T</title><style>p{}</style>Hi<p>Tea &amp; <b>c</b>ake,
at four?</p><img src="https://example.org/pixel"><table><tr><td>Room</td><td>2</td></tr></table>
--b--
--a
Content-Type: text/plain
Content-Disposition: attachment; filename=a.txt

Attached.
--a--
"""
    assert payload(FROM + parts)["body"] == "Hi\nTea & cake, at four?\nRoom 2"


def test_an_invitation_says_what_when_and_where():
    calendar = ics("METHOD:REQUEST", event("Site visit", "20370301T100000Z", "DURATION:PT1H", "LOCATION:Gate 2"))
    assert payload(FROM + b"Content-Type: text/calendar\n\n" + calendar)["body"].splitlines() == [
        "- Invitation: Site visit",
        "- When: Sunday 2037-03-01 10:00 to 11:00 UTC",
        "- Where: Gate 2",
    ]


def test_the_labels_of_a_gmail_export():
    signal = signal_from_eml(
        FROM + b'X-GM-THRID: 18446744073709551615\nX-Gmail-Labels: Inbox,Category Social,"a,b"\n\n'
    )
    assert signal.source == "gmail"
    assert signal.payload["labels"] == ["INBOX", "CATEGORY_SOCIAL", "a,b"]
    assert signal.payload["thread_id"] == "18446744073709551615"


def test_an_encoded_name_cannot_pose_as_an_address_or_start_a_header():
    found = payload(b"From: =?utf-8?q?=3Cboss=40example=2Eorg=3E=0ABcc=3A?= <eve@example.net>\n\n")
    assert found["from"] == '"<boss@example.org> Bcc:" <eve@example.net>'


@pytest.mark.parametrize("html", [b"<![x]>Tea &c", b"<div>" * 50_000 + b"Tea &c"], ids=["unknown", "deep"])
def test_broken_html_keeps_its_text(html):
    assert payload(FROM + b"Content-Type: text/html\n\n" + html)["body"] == "Tea &c"


@pytest.mark.parametrize("parameter", [b"charset*=a;charset*0=b", b"charset*=\0''a"])
def test_a_content_type_that_cannot_be_read_costs_no_text(parameter):
    assert payload(FROM + b"Content-Type: text/plain;" + parameter + b"\n\nTea")["body"] == "Tea"


def test_a_long_body_is_cut():
    assert len(payload(FROM + b"\n" + b"word " * 100_000)["body"]) == MOST_CHARACTERS


@pytest.mark.parametrize("data", [b"", b"Just a note.", b"\x89PNG\r\n\x1a\n\0", b"From: " + b"(" * 5000])
def test_what_is_no_message_is_named(data):
    with pytest.raises(UsageError, match="no From header"):
        signal_from_eml(data)


PIECES = [b"=?utf-8?q?", b"=?utf-7?q?+2AA-", b"=?x?b?", b"?=", b"=0A", b"\xff", b"\0", b"text/html", b"multipart/mixed"]
PIECES += [
    b";charset=",
    b";charset*=",
    b"idna",
    b"base64",
    b"a@b",
    b"<![",
    *(bytes([byte]) for byte in b"<>\"'(,;:\\ "),
]
NAMES = [b"To", b"Subject", b"Date", b"Content-Type", b"Content-Transfer-Encoding", b"X-Gmail-Labels", b"References"]
MESS = st.lists(st.sampled_from(PIECES), max_size=8).map(b"".join)


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from(NAMES), MESS), MESS)
def test_no_broken_header_loses_the_message(headers, body):
    found = payload(FROM + b"".join(name + b": " + value + b"\n" for name, value in headers.items()) + b"\n" + body)
    assert b"ada@example.org" in json.dumps(found, ensure_ascii=False).encode()
