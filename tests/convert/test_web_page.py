import json

import pytest

from loom.convert.formats import Facts
from loom.convert.html import read_markup
from loom.convert.page_facts import facts_of
from loom.convert.web_page import main_text
from loom.net.web import Fetched
from tests.support.site import article

PROSE = "<p>The barrage at Saint-Malo has made power from the tide since 1966, and it is still running today.</p>"
MATH = "<math display='block'><mfrac><mi>a</mi><msup><mi>b</mi><mn>2</mn></msup></mfrac></math>"
TABLE = (
    "<table><tr><th rowspan=2>Route<th colspan=2>Fare<tr><th>Adult<th>Child"
    "<tr><td>Dinard<td><td>4<tr><td>Cancale<td colspan=2>9</table>"
)


def text_of(page):
    return main_text(Fetched("http://127.0.0.1/a/page", "text/html", "utf-8", page.encode())).text


@pytest.mark.parametrize(
    "part",
    [
        "<p>It moves 10<sup>5</sup> tonnes of H<sub>2</sub>O.</p>",
        f"<div>{MATH}</div>",
        f"<p>So {MATH.replace('block', 'inline')} holds.</p>",
        f"<div class='scroll'>{TABLE}</div>",
        "<ol start=4><li>Open<li value=9><a href='/x'>Wait</a><li>Close<ol type=a><li>Slowly</ol></ol>",
        "<pre>a = 1\n  b = 2</pre>",
        "<dl><dt>Ebb<dd>Falling water</dl>",
    ],
)
@pytest.mark.parametrize("frame", ["article", "div", "td"])
@pytest.mark.parametrize("is_last", [False, True])
def test_the_main_text_is_as_faithful_as_a_saved_page(part, frame, is_last):
    prose = [PROSE.replace("1966", str(year)) for year in range(1966, 1971)]
    main = f"<{frame}>{''.join([*prose, part] if is_last else [*prose[:2], part, *prose[2:]])}</{frame}>"
    main = f"<table><tr><td><a href='/'>MENU</a></td>{main}</tr></table>" if frame == "td" else main

    text = text_of(f"<body><nav><a href='/'>MENU</a></nav>{main}<footer>BANNER</footer>")

    assert read_markup(part).text.strip() in text and "1966" in text and "1970" in text
    assert "MENU" not in text and "BANNER" not in text


def test_what_is_around_and_between_the_paragraphs_is_left_out():
    related = "<div class='related'><ul><li><a href='/1'>OTHER story</a><li><a href='/2'>OTHER tale</a></ul></div>"
    text = text_of(article("Tides", PROSE, related, "<aside><p>ADVERT for boats</p></aside>", "The end is near."))

    assert "The end is near." in text and not any(word in text for word in ("OTHER", "ADVERT", "MENU", "\u205c"))


@pytest.mark.parametrize("page", ["", "<html></html>", "<body><div id=app></div><script>run()</script>"])
def test_a_page_with_no_text_gives_none(page):
    assert not text_of(page).strip()


def test_a_papers_tags_come_before_the_sites():
    tags = [("citation_title", "On tides"), ("og:title", "Journal"), ("author", "The publisher")]
    tags += [("citation_author", "Ann Lee"), ("citation_author", "Bo Ek"), ("citation_publication_date", "2020/3/5")]
    tags += [("citation_doi", "doi:10.1000/t.1"), ("og:url", "https://j.example/1")]

    facts = facts_of("".join(f"<meta name='{name}' content='{value}'>" for name, value in tags))

    assert facts == Facts("On tides", ["Ann Lee", "Bo Ek"], "2020-03-05", "https://j.example/1", "10.1000/t.1")


def test_linked_data_gives_the_articles_facts_and_not_a_comments():
    post = {"@type": "BlogPosting", "headline": "Ebb &amp; flow", "author": {"@id": "#a"}}
    post["datePublished"] = "2021-12-31T23:30:00-05:00"
    others = [{"@type": "Comment", "author": "Troll", "datePublished": "2024-01-01"}, {"@id": "#a", "name": "Ann"}]

    facts = facts_of(f"<script type='application/ld+json'>{json.dumps({'@graph': [*others, post]})}</script>")

    assert facts == Facts("Ebb & flow", ["Ann"], "2021-12-31")


@pytest.mark.parametrize(
    ("stated", "date"),
    [
        ("03/04/2020", ""),
        ("2020", "2020"),
        ("2020 Mar", "2020-03"),
        ("March 5, 2020", "2020-03-05"),
        ("2020-13-01", ""),
    ],
)
def test_no_date_is_guessed(stated, date):
    page = f"<meta name=citation_date content='{stated}'><link rel=canonical href='https://a.example/2019/01/02/x'>"

    assert facts_of(f"{page}<p>Posted 1 May 2018. © 2017</p>").date == date


@pytest.mark.parametrize(
    ("words", "encoding", "charset", "label"),
    [
        ("The café costs £5 or ½ of it.", "cp1252", None, ""),
        ("The café costs €5.", "cp1252", "iso-8859-1", ""),
        ("The café has 50 µg.", "utf-8", None, "<meta charset=iso-8859-1>"),
        ("The café has 50 µg.", "utf-8", "ISO-8859-1", ""),
        ("The café has 50 µg.", "utf-16", "utf-8", ""),
        ("Станция использует энергию приливов.", "cp1251", "windows-1251", "<meta charset=iso-8859-1>"),
    ],
)
def test_a_fetched_pages_letters_are_read_as_a_saved_ones(words, encoding, charset, label):
    data = article("Tides", words).replace("<head>", f"<head>{label}").encode(encoding)

    assert words in main_text(Fetched("http://127.0.0.1/", "text/html", charset, data)).text


def test_a_stray_byte_in_a_fetched_page_costs_only_itself():
    data = article("Tides", "The café has 50 µg in each of its cups, XX.").encode().replace(b"XX", b"\xff")

    assert "café has 50 µg" in main_text(Fetched("http://127.0.0.1/", "text/html", "utf-8", data)).text
