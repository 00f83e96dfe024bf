"""Tell a file's type and what is needed to read it, and define what a converter gives back."""

import re
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import NamedTuple

from loom.core.errors import LoomError

PDF, OFFICE, EPUB, HTML, SHEET, CSV = "pdf", "office", "epub", "html", "sheet", "csv"
TEXT, IMAGE, AUDIO, ZIP = "text", "image", "audio", "zip"
RTF, NOTEBOOK, SAVED_PAGE, MAIL, OUTLOOK = "rtf", "notebook", "saved page", "mail", "outlook"
MAILBOX, EVERNOTE, JSON, BIBLIOGRAPHY = "mailbox", "evernote", "json", "bibliography"
EXTENSIONS = {
    PDF: "pdf",
    OFFICE: "docx docm pptx ppsx odt ods",
    RTF: "rtf",
    EPUB: "epub",
    HTML: "html htm xhtml",
    SHEET: "xlsx xlsm xls",
    NOTEBOOK: "ipynb",
    SAVED_PAGE: "mhtml mht",
    MAIL: "eml",
    OUTLOOK: "msg",
    MAILBOX: "mbox",
    EVERNOTE: "enex",
    JSON: "json",
    BIBLIOGRAPHY: "bib",
    CSV: "csv tsv",
    TEXT: "txt text md markdown rst org tex srt vtt",
    IMAGE: "png jpg jpeg webp gif bmp tif tiff avif heic heif",
    AUDIO: "ogg oga opus mp3 m4a wav flac aac amr caf webm 3gp mp4 mov mkv",
    ZIP: "zip",
}
FORMATS = {f".{extension}": format for format, extensions in EXTENSIONS.items() for extension in extensions.split()}
ONLY_WHEN_ASKED = (ZIP, MAILBOX, EVERNOTE, JSON, BIBLIOGRAPHY)  # each may hold thousands of things
DOCUMENTS = (  # worth reading unasked
    *(".pdf", ".docx", ".pptx", ".xlsx", ".csv", ".epub", ".html", ".htm", ".txt"),
    *(".odt", ".ods", ".rtf", ".xls", ".ipynb", ".mhtml", ".eml", ".msg"),
)
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".avif", ".svg")  # those that Obsidian shows
EXTRAS = {IMAGE: ("ocr", "rapidocr", "Photos and scans"), AUDIO: ("speech", "faster_whisper", "Recordings")}
MAX_ITEMS = 10_000  # messages, notes or conversations in one export
MOST_PAGES_NAMED = 8  # in a problem
HEAD_BYTES = 1024
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # also the wrapper of a new file that has a password
MAILBOX_START = re.compile(rb"From \S+ .*\r?\n[\w-]+:")
HTML_START = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html)", re.IGNORECASE)


class Unreadable(LoomError):
    """Raised when a file gives no text. The message says why, for its raw note."""

    code = "unreadable"


class Figure(NamedTuple):
    name: str  # a file name with no space or bracket, unique among the figures of one text
    data: bytes
    caption: str
    text: str = ""  # the math or words that were read out of it

    @property
    def suffix(self) -> str:
        """The ending under which it is stored, which is always a picture's."""
        suffix = suffix_of(self.name)
        return suffix if suffix == ".svg" or FORMATS.get(suffix) == IMAGE else ".png"


class Facts(NamedTuple):
    """What a source says of itself. What it does not say stays empty."""

    title: str = ""
    authors: Sequence[str] = ()
    date: str = ""  # ISO: a year, a month, a day, or a time with its offset
    url: str = ""
    doi: str = ""


class Member(NamedTuple):
    """A file inside another, such as a mail's attachment. It becomes a source of its own."""

    name: str  # its path in the container, which is only to be shown
    data: bytes
    problem: str | None = None


class ChatTurn(NamedTuple):
    """One message of a conversation with a model."""

    speaker: str
    text: str
    by_model: bool
    time: str = ""  # ISO


class Extracted(NamedTuple):
    """What a converter read from a file. With a `problem`, some or all of the text is missing.

    The Markdown refers to a figure as `![caption](figure:NAME)`.
    """

    text: str
    figures: Sequence[Figure] = ()
    problem: str | None = None
    pages: Sequence[str] = ()  # a PDF's text comes page by page, instead of in `text`
    facts: Facts = Facts()
    members: Sequence[Member] = ()
    turns: Sequence[ChatTurn] = ()  # a conversation's text comes turn by turn

    @property
    def all_text(self) -> str:
        return "\n".join([self.text, *self.pages, *(turn.text for turn in self.turns)])


def member_name(title: str, suffix: str) -> str:
    """Name a member for its title, which is no path."""
    words = " ".join(re.sub(r"[/\\]", " ", title).split())[:100].lstrip(". ") or "Untitled"
    return words if words.lower().endswith(suffix) else words + suffix


def joined(problems: Iterable[str | None]) -> str | None:
    return " ".join(dict.fromkeys(filter(None, problems))) or None


def suffix_of(name: str) -> str:
    found = re.search(r"(?<=[^/])\.[a-z0-9]{1,8}\Z", name.lower())
    return found[0] if found else ""


def format_of(name: str, head: bytes = b"") -> str | None:
    """Tell the format by the name, unless the first bytes differ: a download called .pdf is often a sign-in page."""
    named = FORMATS.get(suffix_of(name))
    if head.startswith(b"%PDF-"):
        return PDF
    if head.startswith(b"{\\rtf"):
        return RTF
    if named is None and MAILBOX_START.match(head):  # Thunderbird's and Apple's have no ending
        return MAILBOX
    return HTML if named != TEXT and HTML_START.match(head) else named


def missing_extra(format: str) -> str | None:
    """Say what to install, if this format cannot be read on this machine."""
    if format not in EXTRAS:
        return None
    extra, module, what = EXTRAS[format]
    return None if find_spec(module) else f"{what} need the {extra} extra. Run ./install.sh --with {extra}."


def without_times(transcript: str) -> str:
    """Remove the time from the start of each paragraph of a recording's text."""
    return re.sub(r"(?m)^\*\*[\d:]+\*\* ", "", transcript).strip()
