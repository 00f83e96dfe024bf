import base64
import io
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from loom.convert import formats
from loom.convert.formats import Facts, Member, Unreadable
from loom.convert.mail_readers import read_mail, read_mailbox, read_saved_page
from tests.support.calendars import event, ics

FROM = b"From: sam@example.com\n"


def picture():
    Image.new("RGB", (200, 100), "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def multipart(kind, *parts, head=FROM):
    opening = head + f"Content-Type: multipart/{kind}; boundary={kind}\n".encode()
    return f"\n--{kind}\n".encode().join([opening, *parts]) + f"\n--{kind}--\n".encode()


def part(type, data, *headers):
    lines = [f"Content-Type: {type}", "Content-Transfer-Encoding: base64", *headers, "", ""]
    return "\n".join(lines).encode() + base64.encodebytes(data)


def body(data):
    return read_mail(data).text.partition("\n\n")[2]


def test_a_mail_has_its_headers_text_pictures_and_attachments():
    earlier = b"From: al@example.com\nSubject: Re: a/b\nX-Long:   " + b"x" * 200 + b"\n\nEarlier.\n"
    page = b'<p>It is <b>450</b>.<img alt="Roof" src="cid:a%40b"><img src="https://example.com/seen.gif"></p>'
    head = (
        b"From: =?utf-8?q?J=C3=B6rg?= <jo@example.com>\nTo: me@example.com\nCc: al@example.com\n"
        b"Bcc: boss@example.com\nSubject: Quote\nDate: Mon, 2 Nov 2026 10:00:00 +0100\n"
    )
    shown = multipart("related", part("text/html", page), part("image/png", picture(), "Content-ID: <a@b>"), head=b"")
    found = read_mail(
        multipart(
            "mixed",
            multipart("alternative", part("text/plain", b"Open this in a browser."), shown, head=b""),
            part("text/csv", b"a,b", "Content-Disposition: attachment; filename*=windows-874''..%2F%A1.csv"),
            b"Content-Type: message/rfc822\n\n" + earlier,
            part("application/pgp-signature", b"x"),
            head=head,
        )
    )
    assert found.text.splitlines() == [
        *("- Subject: Quote", "- From: Jörg <jo@example.com>", "- To: me@example.com", "- Cc: al@example.com"),
        *("- Date: Mon, 2 Nov 2026 10:00:00 +0100", "- Attachments: ก.csv, Re: a b.eml", ""),
        f"It is **450**.![Roof](figure:{found.figures[0].name})",
    ]
    assert [figure.data for figure in found.figures] == [picture()] and found.problem is None
    assert found.facts == Facts("Quote", ["Jörg"], "2026-11-02T10:00:00+01:00")
    assert found.members == [Member("ก.csv", b"a,b"), Member("Re: a b.eml", earlier)]


@pytest.mark.parametrize(
    ("text", "written", "label"),
    [
        ("פגישה מחר", "iso-8859-8", "iso-8859-8-i"),
        ("ประชุม", "cp874", "windows-874"),
        ("王喆的会议 㐀", "gb18030", "gb2312"),
        ("It’s €5", "cp1252", "ISO-8859-1"),
        ("①の会議", "cp932", "Shift_JIS"),
        ("똠방", "cp949", "ks_c_5601-1987"),
        ("Grüße", "utf-8", "us-ascii"),
    ],
)
def test_a_label_means_the_same_in_a_header_a_name_and_a_body(text, written, label):
    data = text.encode(written)
    words = "\n ".join(f"=?{label}?B?{base64.b64encode(half).decode()}?=" for half in (data[:3], data[3:]))
    parts = part(f"text/plain; charset={label}", data), part(f'application/pdf; name="{words}.pdf"', b"x")
    found = read_mail(multipart("mixed", *parts, head=f"Subject: {words}\n".encode()))
    assert found.text == f"- Subject: {text}\n- Attachments: {text}.pdf\n\n{text}" and found.problem is None


@pytest.mark.parametrize(
    ("odd", "named"),
    [
        (part("text/plain; charset=utf-7", b"+AOQ-"), "utf-7, is unknown"),
        (part("text/plain", "Привет".encode("cp1251")), "letters may be wrong"),
        (b"Content-Transfer-Encoding: base64\n\nVGVhI", "damaged"),
        (multipart("encrypted", part("application/octet-stream", b"x"), head=b""), "encrypted"),
        (part("application/pkcs7-mime; smime-type=enveloped-data", b"x"), "encrypted"),
        (b"\n-----BEGIN PGP MESSAGE-----\nhQEMA\n-----END PGP MESSAGE-----", "encrypted"),
        (part("text/calendar", b"BEGIN:VCALENDAR\nBEGIN:VEV"), "cut off"),
        (part("text/calendar", ics(event("Dentist", "soon"))), "“Dentist” is left out"),
    ],
)
def test_a_part_that_cannot_be_read_is_named_and_costs_only_itself(odd, named):
    found = read_mail(multipart("mixed", odd, b"\nThe rest."))
    assert named in found.problem and found.text.endswith("The rest.")
    assert "hQEMA" not in found.text and not found.members


def test_a_mail_that_is_cut_off_says_so():
    found = read_mail(multipart("mixed", b"\nThe start, and more")[:-20])
    assert "The start" in found.text and "cut off" in found.problem


@pytest.mark.parametrize("tag", ["<img src=http://example.com/a alt=Logo>", "<img alt=Logo it's src=http://a.example>"])
def test_no_picture_is_loaded_from_the_web(tag):
    assert body(FROM + part("text/html", tag.encode())) == "Logo"


def test_the_pictures_of_two_bodies_stay_apart():
    pages = [part("text/html", f'<img src="cid:{id}">'.encode()) for id in "ab"]
    pictures = [part("image/png", picture() + id.encode(), f"Content-ID: <{id}>") for id in "ab"]
    found = read_mail(multipart("mixed", *pages, *pictures))
    assert [found.text.count(f"(figure:{each.name})") for each in found.figures] == [1, 1]
    assert [each.data[-1:] for each in found.figures] == [b"a", b"b"]


def test_flowed_lines_are_joined():
    text = b"> We meet \n> at noon.\n\nThat is \nfine.\n-- \nSam"
    assert body(FROM + part("text/plain; format=flowed", text)) == "> We meet at noon.\n\nThat is fine.\n--\nSam"


@pytest.mark.parametrize(
    ("method", "times", "said"),
    [
        (
            "REQUEST",
            (";TZID=Europe/Berlin:20370301T100000", "DTEND:20370301T103000Z"),
            "- Invitation: Visit\n- When: Sunday 2037-03-01 10:00 to 11:30 UTC+01:00",
        ),
        (
            "CANCEL",
            (";VALUE=DATE:20370301", "DTEND;VALUE=DATE:20370303"),
            "- Cancelled event: Visit\n- When: Sunday 2037-03-01 to Monday 2037-03-02, all day",
        ),
    ],
)
def test_an_invitation_says_what_when_and_where_once(method, times, said):
    calendar = ics(f"METHOD:{method}", event("Visit", *times, "LOCATION:Gate 2\\, north"))
    versions = multipart("alternative", b"\nDo come.", part("text/calendar", calendar), head=b"")
    attached = part("application/ics; name=invite.ics", calendar)
    assert body(multipart("mixed", versions, attached)) == f"Do come.\n\n{said}\n- Where: Gate 2, north"


@settings(max_examples=50)
@given(st.text(st.characters(categories=["L", "N"]), min_size=1), st.binary(), st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_what_the_standard_library_writes_comes_back(words, data, newline):
    written = EmailMessage()
    written["Subject"] = words
    written.set_content(words, cte="quoted-printable")
    written.add_attachment(data, "application", "pdf", filename=f"{words}.pdf")
    found = read_mail(written.as_bytes().replace(b"\n", newline))
    assert found.facts.title == words and found.text.endswith(f"\n\n{words}")
    assert found.members == [Member(f"{words}.pdf", data)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "line", ["From 1794@xxx Mon Nov 02 10:00:00 +0000 2026", "From - Mon Nov  2 10:00:00 2026", "From ", "From -"]
)
def test_a_mailbox_is_its_messages(line, newline):
    text = "Yes.\n\n>From here on\n\nFrom 10:00 on Mon Nov 2\nRoom: 4"
    mails = [f"Subject: =?utf-8?q?Caf=C3=A9?=\n\n{text}", "X-Mozilla-Status: 0009\n\nDeleted.", "To: a@b\n\nNo."]
    found = read_mailbox("".join(f"{line}\n{mail}\n\n" for mail in mails).replace("\n", newline).encode())
    assert (found.text, found.problem) == ("", None)
    assert [(each.name, body(each.data)) for each in found.members] == [
        ("Café.eml", text.replace(">", "")),
        ("No subject.eml", "No."),
    ]


def test_a_mailbox_past_the_limit_is_refused():
    with pytest.raises(Unreadable, match="more than 10,000 messages"):
        read_mailbox(b"From \nSubject: a\n\nb\n\n" * (formats.MAX_ITEMS + 1))


def test_a_saved_page_has_its_pictures_frames_address_and_date():
    page = '<meta charset="windows-1251"><h1>Чай</h1><img alt="Cup" src="a b.png"><iframe src="cid:f"></iframe>'
    found = read_saved_page(
        multipart(
            "related",
            part("text/html", page.encode("cp1251"), "Content-Location: https://example.com/tea/"),
            part("image/png", picture(), "Content-Location: https://example.com/tea/\n a%20b.png"),
            part("text/css", b"p { color: red }", "Content-Location: https://example.com/a.css"),
            part("text/html", b"<html><body><p>Steep it.</p></body></html>", "Content-ID: <f>"),
            head=b"From: <Saved by Blink>\nSubject: Tea\nDate: Mon, 02 Nov 2026 10:00:00 GMT\n",
        )
    )
    assert found.text == f"# Чай\n\n![Cup](figure:{found.figures[0].name})\n\nSteep it." and not found.members
    assert found.facts == Facts("Tea", [], "2026-11-02T10:00:00+00:00", "https://example.com/tea/")


@pytest.mark.parametrize("read", [read_mail, read_mailbox, read_saved_page])
@pytest.mark.parametrize("data", [b"Just a note.", b"\x89PNG\r\n\x1a\n\0"])
def test_another_kind_of_file_is_refused(read, data):
    with pytest.raises(Unreadable, match=r"no (mail|web page)"):
        read(data)
