import struct
from datetime import UTC, datetime

import compressed_rtf
import pytest

from loom.convert import outlook as ids
from loom.convert.formats import Facts, Member, Unreadable
from loom.convert.mail_readers import read_mail, read_outlook
from tests.support.outlook import compound_file, message, storage

NOON = datetime(2026, 11, 2, 12, tzinfo=UTC)
WRAPPED = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial;}}"
    rb"{\*\htmltag64 <p>}\htmlrtf {\b bold \htmlrtf0 Caf\'e9 {\*\htmltag84 &amp;}\htmlrtf &\htmlrtf0  "
    rb"\htmlrtf {\f1 \htmlrtf0 \'d7\'e0\'e9\htmlrtf }\htmlrtf0  \u-10179?\u-8704?\htmlrtf }\htmlrtf0"
    rb"{\*\mhtmltag84 <img src=a>}{\*\htmltag72 </p>}}"
)


def read(*args, **more):
    return read_outlook(compound_file(message(*args, **more)))


def test_a_message_has_its_people_date_text_and_attachments():
    def person(name, type):
        return {ids.DISPLAY_NAME: name, 0x39FE: f"{name.lower()}@example.com", ids.RECIPIENT_TYPE: type}

    sender = {0x0C1A: "Ott, Jörg", 0x0C1F: "/O=EXCHANGE/CN=JO", 0x5D01: "jo@example.com"}
    earlier = message({ids.SUBJECT: "Earlier", ids.BODY: "How much?"}, header=24)
    found = read(
        {ids.SUBJECT: "Quote", ids.BODY: "It is 450.\r\n", ids.SENT: NOON, **sender},
        [person("Me", 1), person("Al", 2), person("Boss", 3)],
        [{ids.LONG_NAME: "Größe.pdf", ids.DATA: b"%PDF"}, {ids.DATA: earlier}, {ids.LONG_NAME: "Plan.docx"}],
    )
    assert found.text.splitlines() == [
        *("- Subject: Quote", "- From: Ott, Jörg <jo@example.com>", "- To: Me <me@example.com>"),
        *("- Cc: Al <al@example.com>", "- Date: Mon, 02 Nov 2026 12:00:00 +0000"),
        *("- Attachments: Größe.pdf, Earlier.eml", "", "It is 450."),
    ]
    assert found.facts == Facts("Quote", ["Ott, Jörg"], NOON.isoformat())
    assert found.members[0] == Member("Größe.pdf", b"%PDF") and "“Plan.docx” is a link" in found.problem
    assert read_mail(found.members[1].data).text == "- Subject: Earlier\n\nHow much?"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ({ids.HTML_BODY: "<b>Чай</b>".encode("koi8-r"), ids.INTERNET_CODEPAGE: 20866}, "**Чай**"),
        ({ids.BODY: ("Чай".encode("cp1251"),), ids.CODEPAGE: 1251}, "Чай"),
        ({ids.RTF_BODY: compressed_rtf.compress(WRAPPED)}, "Café & Чай 😀"),
        ({ids.RTF_BODY: compressed_rtf.compress(rb"{\rtf1\ansi Caf\'e9 at ten}")}, "Café at ten"),
        ({ids.RTF_BODY: b"damaged", ids.BODY: "Tea"}, "Tea"),
    ],
    ids=["html", "code page", "html in rtf", "rtf", "damaged rtf"],
)
def test_every_kind_of_body(body, text):
    found = read({ids.SUBJECT: "Tea", **body})
    assert (found.text, found.problem) == (f"- Subject: Tea\n\n{text}", None)


def test_a_meeting_says_when_and_where():
    times = {ids.START: NOON, ids.END: NOON.replace(hour=13)}
    stored = message({ids.CLASS: "IPM.Schedule.Meeting.Request", ids.SUBJECT: "Visit", 0x8004: "Gate 2", **times})
    stored["__nameid_version1.0"] = storage({2: ids.APPOINTMENT, 3: struct.pack("<IHH", ids.LOCATION, 3 << 1, 4)})
    assert read_outlook(compound_file(stored)).text.splitlines()[-2:] == [
        "- When: Monday 2026-11-02 12:00 UTC to Monday 2026-11-02 13:00 UTC",
        "- Where: Gate 2",
    ]


def test_a_signed_message_is_read_and_an_encrypted_one_is_named():
    signed = b"Content-Type: multipart/signed; boundary=a\n\n--a\n\nAgreed.\n--a--\n"
    properties = {ids.SUBJECT: "Deal", ids.CLASS: "IPM.Note.SMIME.MultipartSigned"}
    assert read(properties, attachments=[{ids.DATA: signed}]).text == "- Subject: Deal\n\nAgreed."
    assert "encrypted" in read(properties | {ids.CLASS: "IPM.Note.SMIME"}, attachments=[{ids.DATA: b"0"}]).problem


def test_a_file_that_is_cut_off_says_so():
    assert "cut off" in read_outlook(compound_file(message({ids.SUBJECT: "A", ids.BODY: "Tea " * 400}))[:-999]).problem


@pytest.mark.parametrize("data", [b"Just a note.", compound_file({"WordDocument": b"x"})])
def test_another_kind_of_file_is_refused(data):
    with pytest.raises(Unreadable, match="no Outlook message"):
        read_outlook(data)
