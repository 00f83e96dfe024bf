"""Turn an Outlook .msg file into a MIME message, which the one mail parser then reads.

The numbers are those of the properties in Microsoft's MS-OXPROPS.
"""

import base64
import io
import re
import struct
import uuid
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from typing import Any
from urllib.parse import quote

import compressed_rtf
import olefile

from loom.convert import mail, outlook_rtf
from loom.convert.formats import Unreadable

CLASS, SUBJECT, TRANSPORT_HEADERS, SENT, DELIVERED = 0x001A, 0x0037, 0x007D, 0x0039, 0x0E06
BODY, RTF_BODY, HTML_BODY, INTERNET_CODEPAGE, CODEPAGE = 0x1000, 0x1009, 0x1013, 0x3FDE, 0x3FFD
START, END, RECIPIENT_TYPE, TO, CC = 0x0060, 0x0061, 0x0C15, 1, 2
DATA, SHORT_NAME, LONG_NAME, DISPLAY_NAME, MIME_TYPE, CONTENT_ID = 0x3701, 0x3704, 0x3707, 0x3001, 0x370E, 0x3712
# Each is a name, and the places where its address may be.
AUTHOR, SENDER, RECIPIENT = (0x0042, 0x5D02, 0x0065), (0x0C1A, 0x5D01, 0x0C1F), (DISPLAY_NAME, 0x39FE, 0x3003)
APPOINTMENT = uuid.UUID("00062002-0000-0000-c000-000000000046").bytes_le
LOCATION, WHOLE_START, WHOLE_END, REPEATS = 0x8208, 0x820D, 0x820E, 0x8232  # numbered anew in each file
# The bytes before the list of properties, for each kind of storage.
TOP_HEADER, EMBEDDED_HEADER, PART_HEADER = 32, 24, 8
DEEPEST = 20


def as_mime(data: bytes) -> tuple[bytes, list[str]]:
    """Give the message, and what could not be put into it."""
    try:
        file = olefile.OleFileIO(io.BytesIO(data))
    except (OSError, ValueError, struct.error):
        raise Unreadable("It is damaged, or it is no Outlook message. Save it again, as .msg or .eml.") from None
    with file:
        top = _Storage(file, file.root, TOP_HEADER)
        if not top.has("__properties_version1.0"):
            raise Unreadable("It is no Outlook message. Save it again, as .msg or .eml.")
        writer = _Writer(_appointment_numbers(top))
        message = writer.message(top, 0)
        if any(re.search("incomplete|out of range|less than", str(issue)) for _, issue in file.parsing_issues):
            writer.problems.append("Part of it is damaged or cut off. Save it again.")
        return message, writer.problems


class _Storage:
    """A folder in the file, which holds the properties of a message, a recipient or an attachment."""

    def __init__(self, file: Any, entry: Any, header: int, path: Sequence[str] = (), codepage: int = 0) -> None:
        self._file, self._path = file, path
        self._entries = {kid.name.lower(): kid for kid in entry.kids}
        table = self.stream("__properties_version1.0")[header:]
        rows = struct.iter_unpack("<HH4xq", table[: len(table) // 16 * 16])
        self._numbers = {id: value if type == 0x40 else value & 0xFFFFFFFF for type, id, value in rows}
        self.codepage = self.number(CODEPAGE) or codepage or outlook_rtf.ansi_for(self.number(INTERNET_CODEPAGE))

    def has(self, name: str) -> bool:
        entry = self._entries.get(name.lower())
        return bool(entry and entry.entry_type == olefile.STGTY_STREAM)

    def stream(self, name: str) -> bytes:
        return bytes(self._file.openstream([*self._path, name]).read()) if self.has(name) else b""

    def inner(self, prefix: str, header: int = PART_HEADER) -> Iterator["_Storage"]:
        for name, entry in sorted(self._entries.items()):
            if name.startswith(prefix.lower()) and entry.entry_type == olefile.STGTY_STORAGE:
                yield _Storage(self._file, entry, header, [*self._path, name], self.codepage)

    def number(self, id: int) -> int:
        return int(self._numbers.get(id, 0))

    def time(self, id: int) -> datetime | None:
        ticks = self.number(id)
        return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7) if 0 < ticks < 9e17 else None

    def data(self, id: int) -> bytes:
        return self.stream(f"__substg1.0_{id:04X}0102")

    def text(self, id: int) -> str:
        if wide := self.stream(f"__substg1.0_{id:04X}001F"):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        return mail.decode(self.stream(f"__substg1.0_{id:04X}001E"), outlook_rtf.label_of(self.codepage))[0]


class _Writer:
    def __init__(self, appointment: Mapping[int, int]) -> None:
        self._appointment = appointment
        self.problems: list[str] = []

    def message(self, stored: _Storage, depth: int) -> bytes:
        received = mail.MailMessage(stored.text(TRANSPORT_HEADERS).encode())
        sent, recipients = stored.time(SENT) or stored.time(DELIVERED), list(stored.inner("__recip_version1.0_"))
        headers = {
            "Subject": _encoded(stored.text(SUBJECT)),
            "From": received.first("from") or _person(stored, AUTHOR) or _person(stored, SENDER),
            "Date": received.first("date") or (format_datetime(sent) if sent else ""),
        }
        for name, type in (("To", TO), ("Cc", CC)):
            listed = [_person(each, RECIPIENT) for each in recipients if each.number(RECIPIENT_TYPE) & 0xF == type]
            headers[name] = ", ".join(filter(None, listed)) or received.first(name)
        attachments = list(stored.inner("__attach_version1.0_"))
        kind = stored.text(CLASS).lower()
        if kind.endswith(".smime.multipartsigned") and attachments:  # its one attachment is the signed MIME text
            return _headers(headers) + attachments[0].data(DATA)
        if kind.endswith(".smime"):
            return _headers(headers | {"Content-Type": "application/pkcs7-mime"}) + b"\n"
        parts = [self._meeting(stored), self._body(stored), *(self._attached(each, depth) for each in attachments)]
        boundary = f"=_part{depth}"  # every part is in base64, which cannot hold this
        pieces = [_headers(headers | {"Content-Type": f'multipart/mixed; boundary="{boundary}"'}), *filter(None, parts)]
        if not pieces[1:]:
            return _headers(headers) + b"\n"
        return f"\n--{boundary}\n".encode().join(pieces) + f"\n--{boundary}--\n".encode()

    def _body(self, stored: _Storage) -> bytes:
        if html := stored.data(HTML_BODY):
            codepage = stored.number(INTERNET_CODEPAGE)
            return _part(f"{mail.HTML}; charset={outlook_rtf.label_of(codepage)}", html)
        if text := stored.text(HTML_BODY):
            return _part(f"{mail.HTML}; charset=utf-8", text.encode())
        rtf, plain = b"", stored.text(BODY)
        if packed := stored.data(RTF_BODY):
            try:
                rtf = compressed_rtf.decompress(packed).rstrip(b"\0")
            except Exception:  # the library raises no narrower one
                self.problems += [] if plain.strip() else ["Its text is damaged. Save it again."]
        if text := outlook_rtf.html_in(rtf):
            return _part(f"{mail.HTML}; charset=utf-8", text.encode())
        if rtf and not (plain.strip() and b"\\fromtext" in rtf[:200]):
            return _part(mail.RTF, rtf)
        return _part(f"{mail.PLAIN}; charset=utf-8", plain.encode()) if plain else b""

    def _meeting(self, stored: _Storage) -> bytes:
        """Say when and where a meeting is, which Outlook keeps outside the body."""
        if not (kind := stored.text(CLASS).lower()).startswith(("ipm.schedule.meeting", "ipm.appointment")):
            return b""
        number = {id: self._appointment.get(id, 0) for id in (LOCATION, WHOLE_START, WHOLE_END, REPEATS)}
        start = stored.time(number[WHOLE_START]) or stored.time(START)
        end = stored.time(number[WHOLE_END]) or stored.time(END)
        lines = {
            "Cancelled event" if "canceled" in kind else "Event": stored.text(SUBJECT),
            "When": " to ".join(f"{edge:%A %Y-%m-%d %H:%M} UTC" for edge in (start, end) if edge),
            "Repeats": stored.text(number[REPEATS]),
            "Where": stored.text(number[LOCATION]),
        }
        text = "\n".join(f"- {name}: {' '.join(value.split())}" for name, value in lines.items() if value)
        return _part(f"{mail.PLAIN}; charset=utf-8", text.encode())

    def _attached(self, stored: _Storage, depth: int) -> bytes:
        name = stored.text(LONG_NAME) or stored.text(SHORT_NAME) or stored.text(DISPLAY_NAME)
        inner = next(stored.inner(f"__substg1.0_{DATA:04X}000D", EMBEDDED_HEADER), None)
        if inner and inner.has("__properties_version1.0") and depth < DEEPEST:
            return _part("message/rfc822", self.message(inner, depth + 1))
        if not (data := stored.data(DATA)):
            self.problems.append(f"Its attachment “{name[:80]}” is a link or an embedded object, and was not read.")
            return b""
        type = "".join(stored.text(MIME_TYPE).split()) or "application/octet-stream"
        more = {
            "Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}",
            "Content-ID": "".join(stored.text(CONTENT_ID).split()),
        }
        return _part("application/octet-stream" if type.startswith("multipart/") else type, data, more)


def _appointment_numbers(top: _Storage) -> dict[int, int]:
    """Find the numbers that this file has given to the properties of an appointment."""
    found = {}
    for names in top.inner("__nameid_version1.0"):
        sets, entries = names.data(2), names.data(3)
        for id, kind, index in struct.iter_unpack("<IHH", entries[: len(entries) // 8 * 8]):
            at = ((kind >> 1) - 3) * 16
            if not kind & 1 and at >= 0 and sets[at : at + 16] == APPOINTMENT:
                found[id] = 0x8000 + index
    return found


def _person(stored: _Storage, ids: Sequence[int]) -> str:
    """Write a name and its address. Inside one Exchange server, the address may be no mail address."""
    name, *addresses = (" ".join(stored.text(id).split()).strip("'") for id in ids)
    address = next((each for each in addresses if "@" in each and not each.startswith("/")), "")
    if address and name and name != address:
        return f"{_encoded(name)} <{address}>"
    return address or _encoded(name)


def _encoded(text: str) -> str:
    return f"=?utf-8?b?{base64.b64encode(text.encode()).decode()}?=" if text else ""


def _headers(headers: Mapping[str, str]) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in headers.items() if value).encode()


def _part(type: str, data: bytes, more: Mapping[str, str] | None = None) -> bytes:
    headers = {"Content-Type": type, "Content-Transfer-Encoding": "base64", **(more or {})}
    return _headers(headers) + b"\n" + base64.b64encode(data)
