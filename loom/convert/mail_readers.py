"""Read a mail, a mailbox or a saved web page as Markdown. This runs in the child process."""

import base64
import mimetypes
import re
from collections.abc import Sequence
from contextlib import suppress
from html import escape, unescape
from itertools import islice
from urllib.parse import unquote, urljoin

from loom.convert import formats, mail
from loom.convert.formats import Extracted, Facts, Figure, Member, Unreadable
from loom.convert.mail import Attached, Body, Content, MailMessage

SHOWN_HEADERS = ("Subject", "From", "To", "Cc", "Date")
PICTURE = re.compile(r"""<img\b(?:[^<>"']|"[^"]*"|'[^'<>]*')*+>""", re.IGNORECASE)
ATTRIBUTE = re.compile(r"""\s(src|alt)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""", re.IGNORECASE)
ON_THE_WEB = re.compile(r"!\[([^\[\]\n]*)\]\(http[^()\s]*\)")  # from a tag that is too broken for `PICTURE`
MOST_REPEATED_BYTES = 20_000  # a larger picture is shown once, so that repeats cannot fill the memory
# Gmail leaves a "From " in a body as it is, so a separator needs a time, or nothing, and a header after it.
ARRIVAL = rb"[A-Z][a-z]{2},? +(?:[A-Z][a-z]{2} +\d\d?|\d\d? [A-Z][a-z]{2} \d{4}) +\d\d?:\d\d[^\n]{0,40}"
SEPARATOR = re.compile(rb"\nFrom(?: +(?:\S{1,300} +)?%b|[ -]{0,3}\r?)\n(?=[!-9;-~]{1,80}:)" % ARRIVAL)
# Thunderbird keeps a deleted message, with this bit set, until the folder is compacted.
DELETED = re.compile(rb"(?:[^\r\n]+\r?\n){0,10}?X-Mozilla-Status: [0-9a-f]{3}[89a-f]\b", re.IGNORECASE)


def read_mail(data: bytes) -> Extracted:
    message = MailMessage(data)
    lines = [f"- {name}: {value}" for name in SHOWN_HEADERS if (value := message.header(name))]
    if not lines:
        raise Unreadable("It is no mail message: it has no From, To, Subject or Date. Save it again as .eml.")
    content = message.content(prefer=mail.HTML)
    body, attached = _shown(content)
    if attached:
        lines.append(f"- Attachments: {', '.join(file.name for file in attached)}")
    senders = [person.name or person.address for person in message.people("from")]
    return body._replace(
        text="\n".join([*lines, "", body.text]).strip(),
        facts=Facts(message.header("subject"), senders or [*filter(None, [message.header("from")])], message.date),
        members=[Member(file.name, file.data, file.problem) for file in attached],
    )


def read_mailbox(data: bytes) -> Extracted:
    data = b"\n" + mail.as_saved(data)
    separators = list(islice(SEPARATOR.finditer(data), formats.MAX_ITEMS + 1))
    if not separators or separators[0].start():
        raise Unreadable("It is no mailbox: it does not start with a From line. Export it again as .mbox.")
    if len(separators) > formats.MAX_ITEMS:
        raise Unreadable(f"It has more than {formats.MAX_ITEMS:,} messages. Export fewer, such as one folder or year.")
    members = []
    for separator, end in zip(separators, [*(each.start() for each in separators[1:]), len(data)], strict=True):
        message = re.sub(rb"\n>(>*From )", rb"\n\1", data[separator.end() : end]).rstrip(b"\r\n") + b"\n"
        if not DELETED.match(message):
            members.append(Member(mail.name_of_mail(message), message))
    return Extracted("", problem=None if members else "All of its messages are deleted.", members=members)


def read_outlook(data: bytes) -> Extracted:
    from loom.convert import outlook

    message, problems = outlook.as_mime(data)
    found = read_mail(message)
    return found._replace(problem=formats.joined([found.problem, *problems]))


def read_saved_page(data: bytes) -> Extracted:
    from loom.convert.page_facts import facts_of

    saved = MailMessage(data)
    content = saved.content(prefer=mail.HTML)
    if not any(body.type == mail.HTML for body in content.bodies):
        raise Unreadable("It holds no web page. Save the page again, as a single file or as a PDF.")
    address = saved.header("snapshot-content-location") or saved.location
    page, _ = _shown(content._replace(bodies=_with_frames(content)), address)
    said = facts_of(content.bodies[0].text)
    facts = said._replace(
        title=said.title or saved.header("subject"),
        date=said.date or saved.date,
        url=address if re.match(r"https?://", address) else said.url,
    )
    return page._replace(facts=facts)


def _with_frames(content: Content) -> list[Body]:
    """Put each saved frame's page in the place of its frame."""
    frames = {address: file for file in content.files if file.type == mail.HTML for address in file.addresses}

    def framed(tag: re.Match[str]) -> str:
        frame = frames.pop(_attributes(tag[1]).get("src", ""), None)
        text = mail.decode_html(frame.data, "")[0] if frame else ""
        return re.sub(r"(?is)\A.*?<body\b[^>]*>|</(?:body|html)>", "", text) if text else tag[0]

    pattern = re.compile(r"(<i?frame\b[^<>]*>)(?:\s*</iframe>)?", re.IGNORECASE)
    return [body._replace(text=pattern.sub(framed, body.text)) for body in content.bodies]


def _shown(content: Content, address: str = "") -> tuple[Extracted, list[Attached]]:
    """Read the bodies as one text. Also gives the files that are not pictures in it."""
    pictures = _Pictures(content.files, address)
    read = [_read_body(body, pictures) for body in content.bodies]
    texts: list[str] = []
    figures: list[Figure] = []
    for number, each in enumerate(read, 1):
        prefix = f"{number}-" if figures else ""
        texts.append(each.text.replace("](figure:", f"](figure:{prefix}").strip("\n"))
        figures += [figure._replace(name=prefix + figure.name) for figure in each.figures]
    text = "\n\n".join(filter(None, dict.fromkeys(texts)))  # an invitation often comes twice
    problem = formats.joined([*content.problems, *(each.problem for each in read)])
    kept = {figure.data for figure in figures}
    attached = [file for file in content.files if file not in pictures.used or file.data not in kept]
    return Extracted(text, figures, problem), attached


def _read_body(body: Body, pictures: "_Pictures") -> Extracted:
    from loom.convert import documents, html

    try:
        if body.type == mail.HTML:
            page = html.read_markup(PICTURE.sub(pictures.embedded, body.text))
            return page._replace(text=ON_THE_WEB.sub(r"\1", page.text))
        if body.type == mail.RTF:
            return documents.read_rtf(body.text.encode("latin-1"))
        if body.type == mail.CALENDAR:
            from loom.convert import ics_events

            return ics_events.describe(body.text)
    except Exception as error:  # the converters' errors have no root class, and the rest of the mail is still read
        why = str(error) if isinstance(error, Unreadable) else "It is damaged."
        return Extracted("", problem=f"Its {body.type.removeprefix('text/').upper()} part was not read. {why}")
    return Extracted(body.text)


class _Pictures:
    """The pictures that came with a page. One on the web becomes its caption, since loading it tells the sender."""

    def __init__(self, files: Sequence[Attached], address: str) -> None:
        self._files = {unquote(each).lower(): file for file in files if not file.problem for each in file.addresses}
        self._address = address
        self.used: set[Attached] = set()

    def embedded(self, tag: re.Match[str]) -> str:
        attributes = _attributes(tag[0])
        source, caption = attributes.get("src", ""), escape(attributes.get("alt", ""))
        if source.startswith("data:"):
            return tag[0]
        file = self._files.get(unquote(source).lower())
        with suppress(ValueError):
            file = file or self._files.get(unquote(urljoin(self._address, source)).lower())
        if not file or (file in self.used and len(file.data) > MOST_REPEATED_BYTES):
            return caption
        self.used.add(file)
        type = file.type if file.type.startswith("image/") else mimetypes.guess_type(file.name)[0]
        return f'<img alt="{caption}" src="data:{escape(type or "")};base64,{base64.b64encode(file.data).decode()}">'


def _attributes(tag: str) -> dict[str, str]:
    return {name.lower(): unescape(value.strip("\"'")).strip() for name, value in ATTRIBUTE.findall(tag)}
