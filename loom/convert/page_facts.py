"""Read what a web page says of itself, in its meta tags and JSON-LD. Nothing is guessed from its text or address."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from html import unescape
from typing import TYPE_CHECKING, Any

from loom.convert.bibliography import doi_in
from loom.convert.formats import Facts

if TYPE_CHECKING:
    from lxml.html import HtmlElement

# The names of meta tags, best first. "ld" is the JSON-LD's.
TITLES = ("citation_title", "ld:headline", "og:title", "dc.title", "twitter:title", "<title>")
AUTHORS = ("citation_author", "citation_authors", "ld:author", "dc.creator", "author", "article:author")
DATES = (
    *("citation_publication_date", "citation_date", "citation_online_date", "ld:datePublished"),
    *("article:published_time", "prism.publicationdate", "dc.date.issued", "dc.issued", "dc.date", "datepublished"),
)
ADDRESSES = ("<canonical>", "og:url", "citation_public_url")
DOIS = ("citation_doi", "prism.doi", "dc.identifier.doi", "dc.identifier")
WORKS = (r"\w*(?:Article|Posting)|Report|Thesis|Book|Chapter|Recipe", r"\w*Page")  # a page's own, and no comment's
# Each spelling of a date that can be read in only one way, and how many characters of the ISO date it gives.
DATE_FORMS = {
    **dict.fromkeys(("%Y-%m-%d", "%Y/%m/%d", "%Y %b %d", "%b %d, %Y", "%B %d, %Y", "%d %b %Y", "%d %B %Y"), 10),
    **dict.fromkeys(("%Y-%m", "%Y/%m", "%Y %b", "%b %Y", "%B %Y"), 7),
    "%Y": 4,
}


def parsed(html: str) -> "HtmlElement":
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    return lxml.html.document_fromstring(html.encode(errors="replace") + b"<p></p>", parser)  # it may be empty


def facts_of(html: str) -> Facts:
    return facts_in(parsed(html))


def facts_in(page: "HtmlElement") -> Facts:
    said: dict[str, list[str]] = defaultdict(list)
    for name, value in (*_tags(page), *_linked_data(page)):
        if value := " ".join(value.split()):
            said[name].append(value)

    def all_of(names: tuple[str, ...]) -> list[str]:
        return [value for name in names for value in said[name]]

    title = next(iter(all_of(TITLES)), "")
    for site in said["og:site_name"]:
        title = re.sub(rf"(?<=\S) [|·•–—-] {re.escape(site)}$", "", title)
    by_tag = ([each.strip() for value in said[name] for each in value.split(";")] for name in AUTHORS)
    people = ([name for name in names if name and not re.match(r"https?://|@", name)] for names in by_tag)
    return Facts(
        title=title,
        authors=list(dict.fromkeys(next(filter(None, people), []))),
        date=next(filter(None, map(_iso_date, all_of(DATES))), ""),
        url=next((each for each in all_of(ADDRESSES) if each.startswith(("http://", "https://"))), ""),
        doi=next(filter(None, map(doi_in, all_of(DOIS))), ""),
    )


def _tags(page: "HtmlElement") -> Iterator[tuple[str, str]]:
    for tag in page.iter("meta"):
        is_of_page = tag.getparent().tag == "head"  # an `itemprop` in the body may be a comment's
        name = tag.get("name") or tag.get("property") or (tag.get("itemprop") if is_of_page else "") or ""
        yield name.lower().replace("dcterms.", "dc."), tag.get("content", "")
    for title in page.xpath("//title[not(ancestor::svg)]"):
        yield "<title>", title.text_content()
    for address in page.xpath("//link[@rel='canonical']/@href"):
        yield "<canonical>", address


def _linked_data(page: "HtmlElement") -> Iterator[tuple[str, str]]:
    nodes: list[Mapping[str, Any]] = []
    for script in page.xpath("//script[@type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            for top in _objects(json.loads(script.text or "", strict=False)):
                nodes += [top, *_objects(top.get("@graph"))]
    names = {str(node["@id"]): node.get("name") for node in nodes if "@id" in node}
    for kinds in WORKS:
        works = [node for node in nodes if any(re.fullmatch(kinds, str(each)) for each in _listed(node.get("@type")))]
        if len({str(work.get("headline")) for work in works}) != 1:  # a list of articles is none of them
            continue
        for key in ("headline", "author", "datePublished"):
            for value in _listed(works[0].get(key)):
                text = value.get("name") or names.get(str(value.get("@id"))) if isinstance(value, dict) else value
                if isinstance(text, str):
                    yield f"ld:{key}", unescape(text)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _objects(value: Any) -> list[Mapping[str, Any]]:
    return [each for each in _listed(value) if isinstance(each, dict)]


def _iso_date(text: str) -> str:
    """Give the day that the page states, in its own time zone."""
    for form, length in DATE_FORMS.items():
        with suppress(ValueError):
            day = datetime.strptime(re.sub(r"[T ]\d\d:\d\d.*", "", text), form)
            return day.isoformat()[:length] if day.year > 1 and f"{day:%F}" != "1970-01-01" else ""  # those mean "none"
    return ""
