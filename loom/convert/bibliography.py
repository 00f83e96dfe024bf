"""Read a reference manager's export, in BibTeX, BibLaTeX or CSL-JSON."""

import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from loom.convert.formats import Extracted, Facts, Unreadable
from loom.convert.latex_text import as_text
from loom.convert.text import decoded

if TYPE_CHECKING:
    from bibtexparser.model import Entry

MOST_ENTRIES = 50_000
MOST_CHARACTERS = 1_900_000  # a raw note's limit, less room for escapes
MOST_NAMED = 10
CSL_START = re.compile(rb"[\s\xef\xbb\xbf\xfe\xff]*\[\s*\{")
CSL_SIGN = re.compile(
    rb'"(?:abstract|DOI|citation-key|container-title|date-parts|family)"\s*:|zotero\.org'
    rb'|"type"\s*:\s*"(?:article[\w-]*|book|chapter|paper-conference|report|thesis|webpage)"'
)
DOI = re.compile(r"10\.\d{4,9}/\S+")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# One part of a BibTeX value: in braces, in quotes, or a number or a @string's name. `#` joins parts.
VALUE_PART = (
    r'\s*(?:(?P<group>\{(?:[^{}]++|(?&group))*+\})|"(?P<quoted>(?:[^"{}\\]++|\\.|(?&inner))*+)"|(?P<name>[^\s#{}"]+))'
)
VALUE_PART += r"\s*(?:#|\Z)(?(DEFINE)(?P<inner>\{(?:[^{}]++|(?&inner))*+\}))"
NAMES = ("editor", "translator", "bookauthor")
VERBATIM = ("doi", "url", "eprint", "file")
# What the entry's first lines give already, and what only tells of the exporter's disk.
NOT_LISTED = re.compile(
    r"id|type|title|author|doi|url|abstract|citation-?key|file|pdf|local-url|bdsk-.*", re.IGNORECASE
)


class BibEntry(NamedTuple):
    citekey: str
    facts: Facts
    files: Sequence[str]  # the names of its PDFs, without their folders
    abstract: str = ""
    details: Sequence[tuple[str, str]] = ()


class Bibliography(NamedTuple):
    references: list[BibEntry]
    odd: list[str]  # the entries that could not be read


def is_csl(head: bytes) -> bool:
    """Tell from its first bytes whether a file may be CSL-JSON. Any other JSON is still read, as text."""
    head = head.replace(b"\0", b"")
    return bool(CSL_START.match(head) and CSL_SIGN.search(head))


def read_bibliography(data: bytes) -> Extracted:
    references, odd = references_in(data)
    problems = []
    if odd:
        more = f" and {len(odd) - MOST_NAMED:,} more" if odd[MOST_NAMED:] else ""
        problems.append(f"Not read: {', '.join(odd[:MOST_NAMED])}{more}. Correct that, and export again.")
    if not references:
        return Extracted(decoded(data), problem=next(iter(problems), None))
    sections = [_citation(each) for each in references]
    left, cut = MOST_CHARACTERS - sum(map(len, sections)), 0
    for at, rest in enumerate(map(_details, references)):
        if len(rest) <= left:
            sections[at], left = sections[at] + rest, left - len(rest)
        else:
            cut += 1
    if cut:
        problems.append(
            f"There is no room for the abstracts and details of {cut:,} entries. Export in parts for those."
        )
    return Extracted("\n".join(sections), problem=" ".join(problems) or None)


def references_in(data: bytes, *, with_details: bool = True) -> Bibliography:
    text = decoded(data)
    entries = _csl_entries(text) if re.match(r"\s*\[\s*\{", text) else _bibtex_entries(text, with_details)
    found, keys = Bibliography([], []), set[str]()
    for entry in entries:
        if isinstance(entry, str):
            found.odd.append(entry)
        elif entry.citekey and entry.citekey in keys:
            found.odd.append(f"a second {entry.citekey}")
        else:
            keys.add(entry.citekey)
            found.references.append(entry)
    return found


def doi_in(text: str) -> str:
    found = DOI.search(unquote(text) if "doi.org/" in text else text)
    return found[0].rstrip(".,;") if found else ""


def _citation(reference: BibEntry) -> str:
    facts = reference.facts
    lines = {
        "Citekey": reference.citekey and f"`{reference.citekey}`",
        "Authors": "; ".join(facts.authors),
        "Date": facts.date,
        "DOI": facts.doi,
        "Address": facts.url,
    }
    return f"## {facts.title or reference.citekey or 'Untitled'}\n{_listed(list(lines.items()))}"


def _details(reference: BibEntry) -> str:
    return _listed(reference.details) + (f"\nAbstract: {reference.abstract}\n" if reference.abstract else "")


def _listed(lines: Sequence[tuple[str, str]]) -> str:
    return "".join(f"- {label}: {value}\n" for label, value in lines if value)


def _line(text: str) -> str:
    return " ".join(text.split())


def _iso_date(parts: Sequence[object]) -> str:
    """Give as much of a year, a month and a day as is certain."""
    for length in range(min(len(parts), 3), 0, -1):
        with suppress(ValueError, OverflowError):
            year, month, day, *_ = *(int(str(part)) for part in parts[:length]), 1, 1
            return date(year, month, day).isoformat()[: 1 + 3 * length]
    return ""


def _date_in(text: str) -> str:
    found = re.match(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?(?!\d)", text)
    return _iso_date([*filter(None, found.groups())]) if found else ""


def _pdf_names(field: str) -> list[str]:
    """Find the names in a `file` field, which Zotero writes as `Title:folder/name.pdf:type;…`, and others as paths."""
    names = []
    for attachment in re.split(r"(?<!\\);", field):
        paths = [part.strip() for part in re.split(r"(?<!\\):", attachment) if part.strip().lower().endswith(".pdf")]
        if paths:
            path = re.sub(r"\{?\\([:;_&%#${}])\}?", r"\1", paths[-1])
            names.append(re.split(r"[\\/]", path)[-1])
    return names


def _require_few(count: int) -> None:
    if count > MOST_ENTRIES:
        raise Unreadable(f"It has more than {MOST_ENTRIES:,} entries. Export one collection at a time.")


def _bibtex_entries(text: str, with_details: bool) -> Iterator[BibEntry | str]:
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.model import Entry, ParsingFailedBlock, String

    _require_few(len(re.findall(r"(?m)^[ \t]*@", text)))
    logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # the note names what failed
    strings = {name: name.title() for name in MONTHS}
    # With its own stack the library would leave `#` unjoined, and drop Zotero's entries that have several notes.
    for block in parse_string(text, parse_stack=[]).blocks:
        read = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        try:
            if isinstance(read, String):
                strings[read.key.lower()] = _value(read.value, strings)
            elif isinstance(read, Entry) and read.fields:
                yield _from_bibtex(read, strings, with_details)
            elif read is None:
                raise ValueError("it has no end")
        except Exception:  # the LaTeX decoder's errors have no root class
            key = re.match(r"\s*@\w+\s*[{(]\s*([^\s,=]{1,80})", block.raw or "")
            yield f"{key[1] if key else 'the entry'} at line {(block.start_line or 0) + 1}"


@cache
def _value_part() -> Any:
    import regex  # `re` cannot pair braces

    return regex.compile(VALUE_PART)


def _value(written: str, strings: Mapping[str, str]) -> str:
    parts, position = [], 0
    while position < len(written):
        if not (part := _value_part().match(written, position)):
            raise ValueError("a comma or a brace is missing")
        if part["name"]:
            parts.append(strings.get(part["name"].lower(), part["name"]))
        else:
            parts.append(part["group"][1:-1] if part["group"] else part["quoted"])
        position = part.end()
    return "".join(parts)


def _from_bibtex(entry: "Entry", strings: Mapping[str, str], with_details: bool) -> BibEntry:
    written = [(field.key.lower(), _value(field.value, strings)) for field in entry.fields]
    fields = dict(reversed(written))

    def text(key: str, value: str = "") -> str:
        value = value or fields.get(key, "")
        if key in NAMES:
            return "; ".join(_names(value))
        return _line(re.sub(r"\\([_%&#~])|[{}]", r"\1", value) if key in VERBATIM else as_text(value))

    month = text("month").lower()
    parts = [text("year"), MONTHS.index(month[:3]) + 1 if month[:3] in MONTHS else month, text("day")]
    day = _date_in(text("date")) or _iso_date(parts) or _date_in(text("year"))
    title = ": ".join(filter(None, [text("title"), text("subtitle")]))
    facts = Facts(title, _names(fields.get("author", "")), day, text("url"), doi_in(text("doi")))
    reference = BibEntry(_line(entry.key), facts, _pdf_names(_line(fields.get("file", ""))))
    if not with_details:
        return reference
    said = {"subtitle", *(key for key in ("date", "year") if text(key) in (day, day[:4]))}
    if len(day) > len("YYYY"):
        said.add("month")
    rest = ((key, value) for key, value in written if value and key not in said and not NOT_LISTED.fullmatch(key))
    details = [("Type", entry.entry_type), *((key.capitalize(), text(key, value)) for key, value in rest)]
    return reference._replace(abstract=text("abstract"), details=details)


def _names(field: str) -> list[str]:
    from bibtexparser.middlewares.names import split_multiple_persons_names

    return list(filter(None, map(_name, split_multiple_persons_names(_line(field)))))


@lru_cache(maxsize=10_000)
def _name(written: str) -> str:
    from bibtexparser.middlewares.names import parse_single_name_into_parts

    if extended := dict(re.findall(r"\b(given|prefix|family|suffix)\s*=\s*([^,]+)", written)):  # Better BibTeX's form
        words = [extended.get(part, "") for part in ("given", "prefix", "family", "suffix")]
    else:
        name = parse_single_name_into_parts(written, strict=False)
        words = [*name.first, *name.von, *name.last, *name.jr]
    return "et al." if words == ["others"] else _line(as_text(" ".join(words)))


def _csl_entries(text: str) -> Iterator[BibEntry | str]:
    try:
        items = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        yield f"the entries, since the JSON is not valid at line {error.lineno}"
        return
    marks = {"issued", "citation-key", "container-title", "DOI", "publisher", "URL"}
    if not any(isinstance(item, dict) and item.keys() >= {"type", "title"} and item.keys() & marks for item in items):
        return
    _require_few(len(items))
    for number, item in enumerate(items, 1):
        try:
            yield _from_csl(item)
        except (AttributeError, LookupError, TypeError):
            named = item.get("citation-key") or item.get("id") if isinstance(item, dict) else ""
            yield f"entry {number}{f' ({str(named)[:80]})' if named else ''}"


def _from_csl(item: Mapping[str, Any]) -> BibEntry:
    def text(key: str) -> str:
        return _csl_text(item.get(key))

    # Zotero's own ids are addresses or numbers. Better BibTeX's and pandoc's are citekeys.
    id = "" if re.fullmatch(r"\d+(?:/\w+)?|\w+://.*", text("id")) else text("id")
    noted = re.search(r"\bCitation Key: *(\S+)", text("note"), re.IGNORECASE)
    citekey = text("citation-key") or text("citationKey") or (noted[1] if noted else id)
    authors = item.get("author") or []
    names = list(filter(None, map(_csl_text, authors if isinstance(authors, list) else [authors])))
    facts = Facts(text("title"), names, _date_in(text("issued")), text("URL"), doi_in(text("DOI")))
    rest = (key for key in item if not NOT_LISTED.fullmatch(key) and (key != "issued" or text(key) != facts.date))
    details = [("Type", text("type")), *((key.capitalize().replace("-", " "), text(key)) for key in rest)]
    return BibEntry(citekey, facts, _pdf_names(text("file")), text("abstract"), details)


def _csl_text(value: Any) -> str:
    """Give a text, a number, a name, a date or a list of those as one line."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(_csl_text, value)))
    if not isinstance(value, dict):
        return "" if value is None else _line(re.sub(r"</?(?:i|b|span|sc)(?: [^<>]*)?>", "", str(value)))
    if value.get("date-parts"):
        return "/".join(map(_iso_date, value["date-parts"]))
    parts = ("literal", "raw", "given", "dropping-particle", "non-dropping-particle", "family", "suffix")
    return _line(" ".join(_csl_text(value.get(part)) for part in parts))
