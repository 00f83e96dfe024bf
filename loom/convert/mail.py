"""Parse a mail message into headers, bodies and attached files. The Loop and ingest both read mail through this."""

import binascii
import codecs
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC
from email import errors, message_from_bytes
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses, parsedate_to_datetime
from typing import Any, NamedTuple, cast

import webencodings

from loom.convert.formats import Unreadable, member_name
from loom.convert.ics_rows import rejoined

PLAIN, HTML, RTF, CALENDAR, ATTACHED_MAIL = "text/plain", "text/html", "text/rtf", "text/calendar", "attached/rfc822"
LONGEST_HEADER, DEEPEST = 20_000, 50
ENCODED_WORD = r"=\?[^?\s]+\?[bBqQ]\?[^?]*\?="
ENCODED_WORDS = re.compile(rf"{ENCODED_WORD}(?:\s*{ENCODED_WORD})*")
UNLABELLED = ("", "us-ascii", "ascii", "unknown-8bit")  # what programs write when they do not know
SIGNATURES = re.compile(r"application/(x-)?(pkcs7-signature|pgp-signature|applefile)")
SEALED = re.compile(r"multipart/encrypted|application/(x-)?(pkcs7-mime|microsoft-rpmsg-message)")
PGP_BLOCK = re.compile(r"^-----BEGIN PGP MESSAGE-----$.*?(?:^-----END PGP MESSAGE-----$|\Z)", re.MULTILINE | re.DOTALL)
REPORTS = ("attached/delivery-status", "attached/disposition-notification", "text/rfc822-headers")
ENCRYPTED = "It is encrypted, so its text was not read. Open it in your mail program, and save it as a PDF."
SIGNED = "Its text is wrapped in an S/MIME signature, and was not read. Save it from your mail program as a PDF."
CUT_OFF = "It is cut off before its end. Save it again."


class Person(NamedTuple):
    name: str
    address: str


class Body(NamedTuple):
    type: str  # PLAIN, HTML, RTF or CALENDAR
    text: str


class Attached(NamedTuple):
    name: str
    type: str
    data: bytes
    addresses: tuple[str, ...]  # by which an HTML body can show it
    problem: str | None = None


class Content(NamedTuple):
    bodies: list[Body]
    files: list[Attached]
    problems: list[str]


class _AsWritten(Compat32):
    """Hand headers over untouched. The library's structured ones raise on much that real senders write."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value[:LONGEST_HEADER]


class _Part(Message):
    def get_content_type(self) -> str:
        """Hide an attached message from the library, which would take it apart and lose its exact bytes."""
        type = "".join(super().get_content_type().split()[:1])
        return re.sub(r"^message/", "attached/", type.replace("message/global", "message/rfc822"))

    def get_param(self, param: str, failobj: Any = None, header: str = "content-type", unquote: bool = True) -> Any:
        """Give a parameter as it was written or, if it is in the form of RFC 2231, as text."""
        try:
            value = super().get_param(param, failobj, header, unquote)
        except (TypeError, ValueError):
            return failobj
        if isinstance(value, tuple):
            return decode(value[2].encode("latin-1", "surrogateescape"), value[0] or "")[0]
        return value

    def parameter(self, name: str, header: str = "content-type") -> str:
        return str(self.get_param(name, "", header)).strip()

    def encoded_payload(self) -> bytes:
        return str(vars(self)["_payload"] or "").encode("ascii", "surrogateescape")


class MailMessage:
    def __init__(self, data: bytes) -> None:
        try:
            self._root = cast(_Part, message_from_bytes(as_saved(data), _Part, policy=_AsWritten()))
        except RecursionError:
            raise Unreadable("Its parts are nested too deeply to read.") from None
        charsets = (part.get_param("charset") for part in self._root.walk())
        self._charset = str(next(filter(None, charsets), ""))

    def written(self, name: str) -> list[str]:
        """List the headers of that name, whole and as they were written."""
        return [value for key, value in self._root.raw_items() if key.lower() == name.lower()]

    def first(self, name: str) -> str:
        """Give the first header of that name on one line, with its encoded words as they are."""
        return _unfolded(self._root.get(name, ""), self._charset)

    def header(self, name: str) -> str:
        return _decoded_words(self.first(name))

    def people(self, name: str) -> list[Person]:
        """Split a list of addresses, and only then decode the names, so that none can pose as an address."""
        try:
            found = getaddresses([self.first(name)])
        except RecursionError:  # comments within comments
            return []
        return [Person(_decoded_words(name), address) for name, address in found if all(address.rpartition("@"))]

    @property
    def date(self) -> str:
        try:
            date = parsedate_to_datetime(self.first("date"))
        except (ValueError, OverflowError):
            return ""
        return (date if date.tzinfo else date.replace(tzinfo=UTC)).isoformat()

    @property
    def location(self) -> str:
        """The address of the first page in it."""
        pages = (part for part in self._root.walk() if part.get_content_type() == HTML)
        return next((_location(page) for page in pages), "")

    def content(self, prefer: str) -> Content:
        """Read the parts. Of the versions of one body, that of the type to `prefer` is taken."""
        return _ContentReader(prefer, self._charset).read(self._root)


def as_saved(data: bytes) -> bytes:
    """Undo what an editor may have done to a saved message."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def decode(data: bytes, label: str) -> tuple[str, str | None]:
    """Turn bytes into text as a browser does for this label, and say if letters may be wrong. No label is UTF-8."""
    label = "".join(re.findall(r"[!-~]", label)).strip("\"'").lower()
    encoding = None if label in UNLABELLED else webencodings.lookup(label)
    if encoding and encoding.name == "replacement":  # a set that browsers refuse to read
        encoding = None
    # The standard reads GBK with the decoder of its superset, which the library does not.
    name = "utf-8" if not encoding else "gb18030" if encoding.name == "gbk" else encoding.name
    problem = None if encoding or label in UNLABELLED else f"Its character set, {label[:40]}, is unknown."
    try:
        text = webencodings.decode(data, name, "strict")[0]
    except UnicodeError:
        text = webencodings.decode(data, name if encoding else "windows-1252")[0]
        problem = problem or f"Part of its text is not in {name}, and it names no other character set."
    return text.replace("\0", ""), problem and f"{problem} Some letters may be wrong."


def decode_html(data: bytes, label: str) -> tuple[str, str | None]:
    if not label and not data.isascii():  # a saved page names its character set only in a meta tag
        from bs4.dammit import EncodingDetector

        label = EncodingDetector.find_declared_encoding(data, is_html=True) or ""
    return decode(data, label)


def name_of_mail(data: bytes) -> str:
    """Name a message for its subject, reading its headers only."""
    end = re.search(rb"\n\r?\n", data)
    return member_name(
        MailMessage(data[: end.end()] if end else data).header("subject").strip(". ") or "No subject", ".eml"
    )


def _unfolded(value: str, charset: str) -> str:
    if not value.isascii():  # UTF-8 by the standard, and in older mail the character set of the body
        data = value.encode(errors="surrogateescape")
        value, problem = decode(data, "")
        value = decode(data, charset)[0] if problem else value
    return " ".join(value.split())


def _decoded_words(header: str) -> str:
    def decoded(words: re.Match[str]) -> str:
        with suppress(errors.HeaderParseError, ValueError):  # an encoded word that is no text stays as it was written
            pieces = decode_header(words[0])
            return "".join(decode(data, (label or "").partition("*")[0])[0] for data, label in pieces if label)
        return words[0]

    return " ".join(ENCODED_WORDS.sub(decoded, header).replace("\0", "").split())


class _ContentReader:
    def __init__(self, prefer: str, charset: str) -> None:
        self._prefer, self._charset = prefer, charset

    def read(self, part: _Part, depth: int = 0) -> Content:
        type = part.get_content_type()
        if depth > DEEPEST:
            return Content([], [], ["Its parts are nested too deeply to read."])
        if SEALED.fullmatch(type) and (not depth or part.get_content_disposition() != "attachment"):
            return Content([], [], [SIGNED if part.parameter("smime-type") == "signed-data" else ENCRYPTED])
        if SIGNATURES.fullmatch(type):
            return Content([], [], [])
        return self._multipart(part, depth) if part.is_multipart() else self._single(part)

    def _multipart(self, part: _Part, depth: int) -> Content:
        parts = [inner for inner in part.get_payload() if isinstance(inner, _Part)]
        if part.get_content_subtype() == "related" and parts:  # one is the body, and the rest are what it shows
            start = part.parameter("start").strip("<>")
            first = next((inner for inner in parts if start and _content_id(inner) == start), parts[0])
            rest = [self._single(inner, is_shown=True) for inner in parts if inner is not first]
            read = [self.read(first, depth + 1), *rest]
            read += [self.read(inner, depth + 1) for inner in parts if inner is not first and inner.is_multipart()]
        else:
            read = [self.read(inner, depth + 1) for inner in parts]
        if part.get_content_subtype() == "alternative":
            read = list(self._one_version(read))
        is_cut = any(isinstance(defect, errors.CloseBoundaryNotFoundDefect) for defect in part.defects)
        return Content(
            [body for each in read for body in each.bodies],
            [file for each in read for file in each.files],
            [problem for each in read for problem in each.problems] + ([CUT_OFF] if is_cut else []),
        )

    def _one_version(self, versions: list[Content]) -> Iterator[Content]:
        """Keep the text of one version, and the invitations and files of all."""
        worded = [each for each in versions if any(body.type != CALENDAR for body in each.bodies)]
        preferred = [each for each in worded if any(body.type == self._prefer for body in each.bodies)]
        chosen = next(iter(preferred or worded), None)
        for each in versions:
            invitations = [body for body in each.bodies if body.type == CALENDAR]
            yield each if each is chosen or not chosen else Content(invitations, each.files, [])

    def _single(self, part: _Part, is_shown: bool = False) -> Content:
        if part.is_multipart():
            return Content([], [], [])
        type, (data, is_damaged) = part.get_content_type(), _payload(part)
        name = part.parameter("filename", "content-disposition") or part.parameter("name")
        name = re.split(r"[/\\]", _decoded_words(_unfolded(name, self._charset)))[-1]
        is_calendar = type in (CALENDAR, "application/ics") or name.lower().endswith(".ics")
        disposition = part.get_content_disposition()
        is_attached = is_shown or disposition == "attachment" or (name and disposition != "inline")
        # A multipart whose boundary never comes is still text.
        is_text = type in (PLAIN, HTML, RTF, *REPORTS) or type.startswith("multipart/")
        if is_calendar or (is_text and not is_attached):
            found = _text_of(part, CALENDAR if is_calendar else type if type in (HTML, RTF) else PLAIN, data)
            if is_damaged:
                found.problems.append("Part of its text is damaged or cut off.")
            return found
        if type == ATTACHED_MAIL:
            name = member_name(name, ".eml") if name else name_of_mail(data)
        elif "." not in name:
            name = member_name(name or "Attachment", mimetypes.guess_extension(type) or "")
        problem = "It is damaged or cut off. Get a new copy." if is_damaged else None
        if type in ("application/ms-tnef", "application/vnd.ms-tnef"):
            problem = "Outlook packed it in a form that Loom cannot read. Save the files in it from Outlook."
        addresses = (_location(part), f"cid:{_content_id(part)}" if _content_id(part) else "")
        return Content([], [Attached(name, type, data, tuple(filter(None, addresses)), problem)], [])


def _location(part: Message) -> str:
    return _decoded_words(_unfolded(re.sub(r"[\r\n]+[ \t]*", "", part.get("content-location", "")), ""))


def _content_id(part: _Part) -> str:
    return str(part.get("content-id", "")).strip().strip("<>")


def _payload(part: _Part) -> tuple[bytes, bool]:
    """Undo the transfer encoding, and tell whether some of the data is lost."""
    data, encoding = part.encoded_payload(), str(part.get("content-transfer-encoding", "")).strip().lower()
    if encoding == "quoted-printable":
        return binascii.a2b_qp(re.sub(rb"=[ \t]+(?=\r?\n)", b"=", data)), False
    if encoding != "base64":
        unpacked = part.get_payload(decode=True) if "uue" in encoding else data
        return unpacked if isinstance(unpacked, bytes) else data, False
    try:
        return binascii.a2b_base64(data), False
    except binascii.Error:
        letters = re.sub(rb"[^A-Za-z0-9+/]", b"", data)
        is_damaged = len(letters) % 4 == 1  # otherwise only the padding is missing
        return binascii.a2b_base64((letters[:-1] if is_damaged else letters) + b"=="), is_damaged


def _text_of(part: _Part, type: str, data: bytes) -> Content:
    label = part.parameter("charset")
    if type == CALENDAR:
        data = rejoined(data)
    if type == RTF:  # which names its own character set
        return Content([Body(RTF, data.decode("latin-1"))], [], [])
    text, problem = decode_html(data, label) if type == HTML else decode(data, label)
    problems = [problem] if problem else []
    if type == PLAIN:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
        if part.parameter("format").lower() == "flowed":
            text = _unflowed(text, part.parameter("delsp").lower() == "yes")
        text, encrypted = PGP_BLOCK.subn("", "\n".join(line.rstrip() for line in text.split("\n")).strip("\n"))
        problems += [ENCRYPTED] if encrypted else []
    return Content([Body(type, text)] if text.strip() else [], [], problems)


def _unflowed(text: str, deletes_space: bool) -> str:
    """Join the lines that the sender's program wrapped, as RFC 3676 says."""
    pieces: list[str] = []
    open_depth = None
    for line in text.split("\n"):
        depth = len(line) - len(line.lstrip(">"))
        words = line[depth:].removeprefix(" ")
        if depth != open_depth or words == "-- ":
            pieces.append(f"\n{'>' * depth} " if depth else "\n")
        open_depth = depth if words.endswith(" ") and words != "-- " else None
        pieces.append(words[:-1] if open_depth is not None and deletes_space else words)
    return "".join(pieces)
