"""Read Evernote's export. One with several notes gives each as a member."""

import base64
import hashlib
import html
import itertools
import mimetypes
import re

import orjson
from lxml import etree

from loom.convert import looks, markup
from loom.convert.formats import MAX_ITEMS, Extracted, Facts, Figure, Member, Unreadable, member_name
from loom.convert.html import marked_markdown
from loom.convert.office.package import Element, parsed_xml

NOTE = re.compile(rb"<note>(?:[^<]++|<!\[CDATA\[.*?\]\]>|<(?!/?note>))*+(?:</note>)?", re.DOTALL)
TITLE = re.compile(rb"<title>([^<]*)")
TAG = re.compile(rb"<tag>([^<]+)</tag>")
MEDIA = re.compile(r"<en-media\b[^<>]*?\bhash=[\"'](\w+)[^<>]*>")
TODO = re.compile(r"<en-todo\b[^<>]*>|(<li\b[^<>]*--en-checked:[^<>]*>)")
ENCRYPTED = re.compile(r"<en-crypt\b[^<>]*>[^<]*</en-crypt>")


def read_export(data: bytes) -> Extracted:
    """Cut the export into notes as bytes, so that one damaged note, or a file cut short, costs no other."""
    notes = NOTE.findall(data)
    if len(notes) > MAX_ITEMS:
        raise Unreadable(f"An export may hold {MAX_ITEMS:,} notes. Export one notebook at a time.")
    if not notes:
        raise Unreadable("It holds no note, or is not an export from Evernote.")
    if len(notes) == 1:
        return _read_note(notes[0])
    members = []
    for note in notes:
        title = html.unescape(found[1].decode(errors="replace")) if (found := TITLE.search(note)) else ""
        members.append(Member(member_name(title, ".enex"), b"<en-export>" + note + b"</en-export>"))
    return Extracted("", members=members)


def properties_of(data: bytes) -> str:
    """Give the tags of an export of one note as Markdown's properties, where a private tag is looked for."""
    notes = list(itertools.islice(NOTE.finditer(data), 2))
    tags = [html.unescape(tag.decode(errors="replace")) for tag in TAG.findall(notes[0][0])] if len(notes) == 1 else []
    return f"---\ntags: {orjson.dumps(tags).decode()}\n---\n" if tags else ""


def _read_note(data: bytes) -> Extracted:
    try:
        note = parsed_xml(data)
    except etree.XMLSyntaxError:
        raise Unreadable("The note is damaged or cut short. Export it again.") from None
    pictures, members = {}, {}
    for resource in note.iterfind("resource"):
        kind = resource.findtext("mime") or ""
        name = resource.findtext(".//file-name") or f"Attachment{mimetypes.guess_extension(kind) or ''}"
        try:
            contents = base64.b64decode(resource.findtext("data") or "")
        except ValueError:
            members[name] = Member(name, b"", "It is damaged.")
            continue
        key = hashlib.md5(contents, usedforsecurity=False).hexdigest()
        if kind in ("image/png", "image/jpeg", "image/gif") and key in (note.findtext("content") or ""):
            pictures[key] = kind, contents
        else:
            members[key] = Member(name, contents)

    def shown(media: re.Match[str]) -> str:
        label = f"Attached: {members[media[1]].name}" if media[1] in members else ""
        return f'<img src="{media[1]}" alt="{html.escape(label)}">'

    content = MEDIA.sub(shown, note.findtext("content") or "")
    content = TODO.sub(lambda box: (box[1] or "") + markup.box("true" in box[0]), content)
    content, locked = ENCRYPTED.subn("", content)
    figures: list[Figure] = []
    tasks = [
        markup.box(each.findtext("taskStatus") == "completed") + (each.findtext("title") or "")
        for each in note.iterfind("task")
    ]
    blocks = [
        marked_markdown(content, figures, pictures=pictures.get),
        *tasks,
        *[looks.unread("encrypted text")] * locked,
    ]
    found = looks.finished("\n\n".join(blocks), figures, _facts(note))
    return found._replace(text=properties_of(data) + found.text, members=list(members.values()))


def _facts(note: Element) -> Facts:
    author, address = (note.findtext(f"note-attributes/{name}") or "" for name in ("author", "source-url"))
    return Facts(note.findtext("title") or "", [author] if author else [], note.findtext("created") or "", address)
