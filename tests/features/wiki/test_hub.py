import re

import pytest

from loom.core.errors import Refused, UsageError
from tests.support.clock import Clock
from tests.support.command_line import loom, loom_json
from tests.support.hiding import files_showing, make_private, tools_showing
from tests.support.model import HttpError, call, say
from tests.support.wiki import brief_of, claim, written

HUB = "wiki/Tides/Tides.md"
NAMES = ["barrage", "lagoon", "mill", "weir", "sluice", "turbine", "fence", "kite", "buoy", "reef"]


def raw(name):
    return f"wiki/Tides/raw/On {name}.md"


def said(name, verb="needs", **more):
    """An overview's claim on a concept."""
    return claim(raw(name), f"The {name} needs the tide.", f"The [[{name}]] {verb} the tide.", **more)


def handed_in(name, **more):
    definition = claim(raw(name), f"A {name} makes power.")
    return written(raw(name), f"The {name} is costly.", name.title(), definition=definition) | more


@pytest.fixture
def store(box):
    return lambda name: box.write(
        raw(name), f"A {name} makes power. The {name} is costly. The {name} needs the tide.\n"
    )


@pytest.fixture
def add(store, use):
    def build(name, *overview):
        store(name)
        return use("write_wiki", **handed_in(name, overview=list(overview)))

    return build


@pytest.fixture(params=["Loom's", "Loom's, with Windows line ends", "the owner's"])
def hub(request, box, add):
    """A hub of each kind, with two paragraphs on two sources."""
    if request.param == "the owner's":
        box.write(HUB, "My hub.\n")
    add("barrage", said("barrage"))
    add("lagoon", said("barrage"), said("lagoon", new_paragraph=True))
    if "Windows" in request.param:
        (box.root / HUB).write_bytes((box.root / HUB).read_bytes().replace(b"\n", b"\r\n"))


def edit(box, old, new):
    data = (box.root / HUB).read_bytes()
    assert old.encode() in data
    (box.root / HUB).write_bytes(data.replace(old.encode(), new.encode(), 1))


def assert_footnotes_are_whole(text):
    defined = re.findall(r"\[\^([\w-]+)\]:", text)
    assert sorted(defined) == sorted(set(re.findall(r"\[\^([\w-]+)\](?!:)", text)))


def test_ten_sources_leave_one_overview_and_one_line_for_each_concept(box, add):
    for at, name in enumerate(NAMES):
        add(name, *(said(each, new_paragraph=True) for each in NAMES[max(0, at - 2) : at + 1]))
    text = box.read(HUB)
    assert re.findall(r"(?m)^## (.*)", text) == ["Overview", "Concepts", "Map", "Sources", "Quotes"]
    assert re.findall(r"(?m)^The \[\[.*\|(\w+)\]\] needs the tide\.\[\^\d+\] \^\w+\n\n(?!\n)", text) == NAMES[-3:]
    assert re.findall(r"(?m)^- A \*\*\[\[wiki/Tides/concepts/\w+\|(\w+)\]\]\*\* makes power\.\[\^", text) == NAMES
    assert_footnotes_are_whole(text)
    assert "Nothing is amiss" in loom("lint").out


def test_a_new_overview_replaces_the_old_one_and_undo_brings_that_back(box, hub, add):
    before = (box.root / HUB).read_bytes()
    add("mill", said("lagoon", "needed"), said("mill"))
    text = box.read(HUB)
    assert re.findall(r"\|(\w+)\]\] (\w+) the tide", text) == [("lagoon", "needed"), ("mill", "needs")]
    assert "barrage needs" not in text and text.count("Overview") == 1
    assert_footnotes_are_whole(text)
    loom("undo")
    assert (box.root / HUB).read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("barrage]] needs the tide", "barrage]] badly needs the tide"),
        ("barrage]] needs the tide", "barrage]] **needs** the tide"),
        ("tide.” — [[wiki/Tides/raw/On barrage|On barrage]]", "tide.” — [[wiki/Tides/raw/On barrage|On barrage]] (!)"),
    ],
)
def test_what_the_owner_changed_stays_and_is_not_said_again(box, hub, add, old, new):
    edit(box, old, new)
    add("mill", said("barrage"), said("lagoon"), said("mill"))
    add("weir", said("barrage"), said("mill"), said("weir"))
    text = box.read(HUB)
    assert new in text and [text.count(f"|{name}]] ") for name in ("barrage", "mill", "weir")] == [1, 1, 1]
    assert_footnotes_are_whole(text)


def test_a_move_or_a_stale_mark_is_no_edit_of_the_owners(box, hub, add):
    loom("move", "wiki/Tides/concepts/Barrage.md", "wiki/Tides/concepts/Dam.md")
    box.write(raw("barrage"), "A barrage makes power. The barrage is costly.\n")
    loom("sync")
    assert "==stale==" in box.read(HUB)
    add("mill", said("lagoon"), said("mill"))
    assert "==stale==" not in box.read(HUB) and "barrage]] needs" not in box.read(HUB)


@pytest.mark.parametrize(
    ("overview", "fault"),
    [([said("mill")], "must also cover"), ([said("lagoon"), *[said("mill", "needs 9 of")] * 2], "Too little")],
)
def test_a_poor_overview_does_not_replace_a_good_one(box, hub, add, overview, fault):
    with pytest.raises(Refused, match=fault):
        add("mill", *overview)
    add("mill", *overview)
    assert re.findall(r"\|(\w+)\]\] needs", box.read(HUB)) == ["barrage", "lagoon"] and "|mill]]" in box.read(HUB)


@pytest.mark.parametrize("is_swept", [True, False])
def test_a_withheld_hub_keeps_its_overview_and_tells_a_model_nothing(box, hub, add, is_swept):
    make_public = make_private(box, raw("barrage"), "mark")
    if is_swept:
        Clock(box).tick()
    told = add("mill", said("mill"))
    assert "barrage" not in str(told).lower() and "left_out" not in told
    assert tools_showing(box.vault(), ["barrage"], read={"path": HUB}, why={"path": HUB}) == []
    Clock(box).tick()
    assert files_showing(box, "barrage") == [raw("barrage")]
    make_public()
    Clock(box).tick()
    assert re.findall(r"\|(\w+)\]\] needs", box.read(HUB)) == ["barrage", "lagoon"] and "|mill]]" in box.read(HUB)
    assert_footnotes_are_whole(box.read(HUB))


def test_a_hub_that_is_a_bare_list_gets_an_overview_and_its_lines(box, store, add, use):
    box.write("wiki/Tides/concepts/Barrage.md", "---\nwritten-by: loom\n---\nA dam.\n")
    listed = (
        "## Map\n- [[wiki/Tides/Tides.canvas|Tides.canvas]]\n\n## Concepts\n- [[wiki/Tides/concepts/Barrage|Barrage]]"
    )
    box.write(HUB, f"---\nwritten-by: loom\n---\n\nMy remark.\n\n{listed}\n")
    add("barrage")
    use("write_wiki", source=HUB, overview=[said("barrage")])
    text = box.read(HUB)
    assert (
        "My remark.\n\n## Overview\nThe [[" in text and "## Concepts\n- A **[[" in text and text.count("concepts/") == 2
    )
    with pytest.raises(UsageError, match="nothing else"):
        use("write_wiki", **handed_in("barrage", source=HUB))


def test_an_earlier_source_is_undone_unless_the_overview_rests_on_its_footnote(box, add, use):
    changes = [add(name)["change"] for name in NAMES[:4]]
    loom("undo", changes[1])
    assert "lagoon" not in box.read(HUB).lower()
    use("write_wiki", source=HUB, overview=[claim(raw("mill"), "A mill makes power.", "Mills make power.")])
    assert "uses a footnote" in loom("undo", changes[2], status=1).err
    assert_footnotes_are_whole(box.read(HUB))


def writes(request):
    brief = brief_of(request)
    if request.results:
        return say("No.")
    if "source" not in brief:
        return call("write_wiki", source=HUB, overview=[said(name.lower()) for name in brief["concepts_so_far"]])
    name = brief["source"]["path"].split()[-1][:-3]
    return call("write_wiki", **handed_in(name, overview=[said(name)] if "hub" in brief else []))


def test_one_source_brings_its_overview_in_the_same_run(box, store, model):
    store("barrage")
    model.respond = writes
    loom("wiki", "Tides")
    assert len(model.requests) == 1 and "barrage]] needs" in box.read(HUB)


def test_several_sources_get_one_overview_afterwards_even_if_the_model_drops_out_before_it(box, store, model):
    for name in NAMES[:2]:
        store(name)
    model.respond = lambda request: (
        writes(request) if "source" in brief_of(request) else HttpError(429, "rate_limit_error")
    )
    assert loom("wiki", "Tides", status=None).status and "Overview" not in box.read(HUB)
    model.respond, model.requests[:] = writes, []
    assert loom_json("wiki", "Tides")["notes"] == [HUB]
    assert re.findall(r"\|(\w+)\]\] needs", box.read(HUB)) == NAMES[:2]
    loom("wiki", "Tides")
    assert len(model.requests) == 1


def test_looms_own_model_is_not_given_a_withheld_hub(box, add, store, model):
    add("barrage", said("barrage"))
    make_private(box, raw("barrage"), "mark")
    model.respond, model.reviews[:] = writes, []
    for names in (NAMES[1:2], NAMES[2:4]):
        for name in names:
            store(name)
        loom("wiki", "Tides")
    assert len(model.requests) == 3 and not model.saw("barrage")


def test_why_shows_a_quote_once_however_many_callouts_have_it(box, add):
    box.write(HUB, "My hub.\n")
    add("barrage", claim(raw("barrage"), "A barrage makes power.", "The barrage makes power."))
    assert box.read(HUB).count("“A barrage makes power.”") == 2
    assert loom("why", HUB).out.count("A barrage makes power.") == 1


def test_a_paragraph_stays_once_the_owner_has_written_under_its_footnote(box, add):
    add("barrage", said("barrage"))
    footnote = "tide.” — [[wiki/Tides/raw/On barrage|On barrage]]\n"
    edit(box, footnote, f"{footnote}    I doubt that.\n")
    add("lagoon", said("lagoon"))
    assert f"{footnote}    I doubt that.\n" in box.read(HUB) and "barrage]] needs the tide" in box.read(HUB)


def test_a_paragraph_stays_while_a_note_links_to_it(box, add):
    add("barrage", said("barrage"))
    (id,) = re.findall(r"(?m) \^(\w+)$", box.read(HUB))
    box.write("Talk.md", f"![[Tides#^{id}]]\n")
    add("lagoon", said("barrage", "needed"), said("lagoon"))
    assert f" ^{id}\n" in box.read(HUB) and "lagoon]] needs the tide" in box.read(HUB)
    assert_footnotes_are_whole(box.read(HUB))
