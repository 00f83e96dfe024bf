import pytest
from playwright.sync_api import expect

from loom.query import kept
from tests.support import samples
from tests.support.browser import MARKUP, PHONE

FILLER = "".join(f"Filler number {number}.\n\n" for number in range(60))
BOILER = f"""---
make: Vaillant ecoTEC
up: "[[Loft]]"
---
It is due in May.

{FILLER}It is due in May. It
was **serviced by [[Loft|Ann]]** at [the shop](https://example.org/shop_(a)) shop, for $5 and $6.

- [x] Pay $x^2$ &amp; go

> [!warning]- Pressure
> Keep it at 1.5 bar.

| Who | Cost |
|---|--:|
| [[Loft\\|Ann]] | 90 |

```sh
boiler --reset now
```

It runs on

## Page 2
[[Manual.pdf#page=2|Open page 2]]

to the next page.[^1] %%aside%%

[^1]: Outer.
    [^2]: Inner.

{FILLER}"""
HOSTILE = f"""---
cover: '<img src="https://example.org/p.png">'
---
{MARKUP}

<div id="toast" class="button looms-name" style="position:fixed;inset:0" data-embed data-wiki="Loft">overlay</div>
<form name="querySelector" action="https://example.org"><input name="x"><button>Approve</button></form>
<style>@import "https://example.org/a.css";</style><link rel="stylesheet" href="https://example.org/b.css">
<base href="https://example.org"><meta http-equiv="refresh" content="0;url=https://example.org">
<iframe src="https://example.org/frame"></iframe>
<video poster="https://example.org/c.png" src="//example.org/v"></video>
<svg><image href="https://example.org/d.png"/></svg><table background="https://example.org/e.png"></table>
<a href="java&#10;script:alert(1)">one</a> <a href=" data:text/html,x" ping="https://example.org">two</a>

![remote](https://example.org/f.png) [app](obsidian://new?name=x) [mail](mailto:ann@example.org) ![[Bad.svg]]

$\\href{{javascript:alert(1)}}{{x}}$ $\\pmb{{y}}$ $$\\begin{{equation}}\\label{{toast}} a\\end{{equation}}$$
"""
MOVE = "async ([to, quote]) => (await import('./address.js')).visit(to, {carried: {quote}})"
FIGURE = """async (query) => {
  const { figure } = await import('./notes/rows.js');
  const drawn = figure({ id: 'a', summary: 'A list', rests_on: 1, ...query });
  document.querySelector('#rows-view .reading').replaceChildren(drawn);
}"""


def line_of(words):
    return BOILER[: BOILER.index(words)].count("\n") + 1


def fits(page):
    return page.evaluate(
        "[...document.querySelectorAll('.sheet')].every((view) => view.scrollWidth <= view.clientWidth)"
    )


def test_a_quote_is_highlighted_exactly_wherever_it_stands(site, box):
    box.write("Boiler.md", BOILER)
    box.write("Loft.md", "Above.\n")
    page = site.open("note/Loft")
    marks, second = page.locator("#note-view .quoted"), line_of("It is due in May. It")
    for quote, shown in {
        "by [[Loft|Ann]]** at [the shop](https://example.org/shop_(a)) shop, for": "by Ann at the shop shop, for",
        "and $6.\n\n- [x] Pay": "and $6.Pay",
        "&amp; go": "& go",
        "at 1.5 bar": "at 1.5 bar",
        "[[Loft\\|Ann]] | 90": "Ann90",
        "--reset": "--reset",
        "ecoTEC": "ecoTEC",
        "runs on to the next": "runs onPage 2Open page 2to the next",
        "Outer.": "Outer.",
    }.items():
        page.evaluate(MOVE, ["#/note/Boiler.md", quote])
        expect(marks.first).to_be_in_viewport()
        assert "".join(marks.all_text_contents()) == shown

    page.evaluate(MOVE, [f"#/note/Boiler.md?line={second}", "due in May"])
    page.reload()
    expect(page.locator("p:has(> .quoted)")).to_contain_text("for $5 and $6.")
    expect(marks).to_be_in_viewport()
    expect(page.locator(".task math")).to_be_visible()
    expect(page.locator("#note-view")).not_to_contain_text("aside")

    page.locator("#note-view").hover()
    page.mouse.wheel(0, -100_000)
    expect(page.locator(".properties")).to_be_in_viewport()
    site.link("Loft").click()
    site.expect_view("Loft")
    site.press("Escape")
    expect(marks).to_have_count(1)
    expect(page.locator(".properties")).to_be_in_viewport()

    page.evaluate(MOVE, [f"#/note/Boiler.md?line={line_of('| [[Loft')}", None])
    expect(page.locator("tr.aimed")).to_be_in_viewport()
    page.evaluate(MOVE, ["#/note/Boiler.md?line=5", "due in June"])
    expect(page.locator("#note-view .notice")).to_have_text("This quote is no longer in the note: due in June")


def test_links_embeds_and_files_work_and_looms_text_is_marked(site, box):
    embeds = "![[Loft#Roof]] ![[Loft#^deep]] ![[Pic.png|120]] ![[All.base]]\n\n[[Manual.pdf#page=2|Open page 2]]"
    box.write(
        "Home.md", f"[[Diary]]: word\n\n[[Nowhere]] [roof](Loft.md#roof)\nMine.\nNot mine. %%loom%%\n\n{embeds}\n"
    )
    box.write(
        "Loft.md", f"---\nwritten-by: loom\n---\nDeep. ^deep\n\n{FILLER}# Roof\nSlate. ![[Home]]\n# Floor\nOak.\n"
    )
    box.write("Bare.md", "---\ncolour: green\n---\n")
    box.write("private/Diary.md", "Mine.\n")
    box.write("All.base", "filters: colour == 'green'\nviews: [{type: table, name: Green, order: [file.name, colour]}]")
    box.write("Pic.png", samples.saved(samples.picture(), "PNG"))
    box.write("Manual.pdf", samples.pdf("One", "Two"))
    box.write("Data.bin", b"\0\1\2")
    page = site.open("note/Home")
    page.set_viewport_size(PHONE)
    view = page.locator("#note-view")
    expect(view.locator(".embedded .by-loom .markdown")).to_have_text(
        ["Roof Slate. Home", "Deep."], use_inner_text=True
    )
    expect(view.locator("img")).to_have_js_property("width", 120)
    expect(view.locator(".looms")).to_have_text("Not mine.")
    expect(view.locator(".unresolved")).to_have_text("Nowhere")
    expect(view.locator("p").first).to_have_text("[private]: word")
    assert site.link("Open in Obsidian").get_attribute("href").endswith("&file=Home.md") and fits(page)

    site.link("Bare").click()
    expect(view.locator(".reading")).to_have_text("Barecolourgreen")
    site.button("Back").click()
    site.link("roof").click()
    expect(view.locator(".aimed", has_text="Roof")).to_be_in_viewport()
    site.button("Back").click()
    site.link("Open page 2").click()
    expect(view.get_by_alt_text("Page 2 of Manual.pdf")).to_be_visible()
    site.button("Previous").click()
    expect(view.get_by_role("status")).to_have_text("Page 1 of 2")
    page.evaluate(MOVE, ["#/note/Data.bin", None])
    site.expect_view("Data.bin")
    with page.expect_download() as downloading:
        site.button("Download").click()
    assert downloading.value.path().read_bytes() == b"\0\1\2"


def test_no_text_runs_loads_or_imitates_anything(site, box):
    box.write("Bad.md", HOSTILE)
    box.write("Bad.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>alert(1)</script></svg>')
    page = site.open("note/Bad")
    expect(page.locator("#note-view math")).to_have_count(2)
    assert page.locator("#note-view img").get_attribute("src").startswith("data:image/svg+xml")
    page.evaluate(
        """async (text) => {
          const { rendered, renderedQuote } = await import('./notes/markdown.js');
          document.querySelector('#note-view .markdown').append(rendered(text), renderedQuote(text));
        }""",
        HOSTILE,
    )
    expect(page.locator("#note-view math")).to_have_count(6)
    body = page.locator("#note-view .markdown").first
    active = "script, style, link, base, meta, form, input, button, iframe, video, svg, .button, .looms-name"
    marked = "[id], [name], [style]:not(math, math *), [onerror], [ping], [background], .markdown-quote a"
    assert (body.locator(f"{active}, {marked}").count(), body.locator("img").count()) == (0, 1)
    addresses = body.locator("[href]").evaluate_all("(links) => links.map((link) => link.getAttribute('href'))")
    assert {address.partition("/")[0] for address in addresses} == {"https:", "mailto:ann@example.org", "#"}
    assert {"https://example.org/f.png", "https://example.org/frame"} <= set(addresses) and page.title() == "Loom"


def test_a_part_of_looms_text_keeps_its_label_and_a_short_note_cannot_make_a_huge_page(site, box):
    box.write("Plan.md", "> [!loom] Summary\n> One.\n>\n> Two. ^two\n")
    box.write("Long.md", "**a** *b* `c` " * 4000)
    swelling = r"$$\def\a{" + "x" * 9000 + r"}\def\b{" + r"\a" * 30 + r"}\def\c{" + r"\b" * 30 + r"}\c$$"
    cell = "<table><td colspan=1000 rowspan=65000>x</table>"
    defining = r"$\newcommand{\R}{7}\newcommand\mine[1]{#1}\R$ $\mine{\R}$"
    box.write("Hub.md", f"![[Plan#^two]]\n\n{cell}\n\n{defining} {swelling}\n\n" + "![[Long]]\n\n" * 50)
    view = site.open("note/Hub").locator("#note-view")
    expect(view.locator(".embedded .markdown").first).to_have_text("LoomTwo.")
    expect(view.locator(".embedded")).to_have_count(3)
    expect(view.locator("a.unembedded")).to_have_count(48)
    expect(view.locator(".math.unreadable")).to_have_count(1)
    expect(view.locator("math")).to_have_text(["7", "7"])
    expect(view.locator("td")).to_have_js_property("colSpan", 30)


def test_a_web_address_ends_where_a_reader_would_end_it(site):
    wiki = "https://en.wikipedia.org/wiki/Boiler_(water_heating)"
    text = f"({wiki}), [a]({wiki})[b](https://a.org/?x[]=1). <https://a.org/s|Slack> https://a.org/\u202ex ftp://a.org"
    found = site.open().evaluate(
        "async (text) => (await import('./text.js')).linked(text).flatMap((each) => each.href ? each.text : [])",
        text,
    )
    assert found == [wiki, wiki, "https://a.org/?x[]=1", "https://a.org/s", "https://a.org/"]


def test_a_series_is_drawn_true_to_its_figures_and_its_rows_open_their_lines(site, box):
    box.write("Log.md", "".join(f"- Ran {number} km.\n" for number in range(450)))
    rows = [["Log.md", number + 1, f"Ran {number} km."] for number in range(450)]
    kept.keep(box.vault(), kept.CITED, "a", {"sql": "", "paths": ["Log.md"], "rows": rows})
    page = site.open("rows/a")
    page.set_viewport_size(PHONE)
    expect(site.rows).to_have_count(200)
    page.get_by_role("button", name="Show more").click()
    expect(site.button("Show more (50 left)")).to_be_visible()
    site.rows.nth(300).click()
    expect(page.locator("li.aimed")).to_have_text("Ran 300 km.")
    site.press("Escape")
    expect(site.rows.nth(300)).to_be_in_viewport()

    def charts(columns, *rows):
        page.evaluate(FIGURE, {"columns": columns, "rows": [*map(list, rows)]})
        assert fits(page)
        return page.locator(".chart figcaption").all_text_contents()

    months = [("2026-03", 20), ("2025-12", 40), ("2026-02", None), ("2026-01", -10), (None, 5)]
    assert charts(["month", "total"], *months) == ["total"]
    december, january, march = (bar.bounding_box() for bar in page.locator(".chart-bar").all())
    assert december["height"] == pytest.approx(4 * january["height"], 0.01) == pytest.approx(2 * march["height"], 0.01)
    assert january["y"] == pytest.approx(december["y"] + december["height"], abs=0.1)
    assert march["x"] - january["x"] == pytest.approx(2 * (january["x"] - december["x"]), 0.01)
    expect(page.locator(".chart small")).to_have_text("No figure for 1 of the 4 periods. Not drawn: 1 with no month.")

    days = [("2026-01-01", 80), ("2026-01-02", 79), ("2026-01-03", None), ("2026-01-04", 78)]
    assert charts(["date", "kg"], *days) == ["kg"] and page.locator(".chart-line").count() == 1
    spent = [(year, currency, 5) for year in (2025, 2026) for currency in ("EUR", "USD")]
    assert charts(["year", "currency", "sum"], *spent) == ["sum · EUR", "sum · USD"]
    assert (
        charts(["week", "km"], ("2026-W01", 1), ("2025-W52", 2)) == ["km"] and not page.locator(".chart small").count()
    )
    assert charts(["year", "month", "km"], (2025, 12, 1), (2026, 1, 2)) == ["km"] and page.locator(".chart-bar").count()
    assert charts(["year", "currency", "sum"], *spent[:3]) == ["sum · EUR"]
    expect(page.get_by_role("cell", name="USD")).to_be_visible()
    assert charts(["date", "amount_id", "sum"], ("2026-01-01", 7, 5), ("2026-01-02", 8, 3)) == ["sum"]
    assert charts(["date", "dearest"], ("2026-01-09", 9), ("2026-01-01", 8), ("2026-01-05", 7)) == []
    assert charts(["rent", "rooms"], (1990, 2), (2010, 3)) == []
    expect(page.locator(".result tbody tr")).to_have_count(2)
