import json
import time
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loom.core.caller import Caller
from loom.core.errors import LoomError, Refused
from loom.features.bases import functions, limits
from loom.features.bases.ops import base
from loom.operation.request import Request
from tests.support.command_line import loom_json, tool

NOTE = """\
---
count: 012
quoted: "12"
word: no
done: true
blank:
due: 2026-03-31
at: 2026-03-31T08:15
code: 2026-03-31
born: 2000-06-10
Größe: 1e3
my key: {inner: [1, two]}
up: "[[Other#Part|There]]"
tags: [Work/Deep, "#home"]
bad: a: b: c
---
field:: 3
#inline ![[pic.png]] [[Nowhere]] `[[Code]]`
"""
VALUES = {
    "[count, quoted, word, done, blank, größe, field]": [12, "12", "no", True, None, 1000, None],
    "[count + 1, quoted + 1, quoted == 12, quoted > 9, quoted.isType('number')]": [13, "121", True, True, False],
    "[due.isType('date'), code.isType('date'), up.isType('link')]": [True, False, True],
    "[note['my key'].inner[1], note['my key'].keys(), this.count, this['my key'].inner[5]]": [
        "two",
        ["inner"],
        12,
        None,
    ],
    "[blank > 0, blank < 1, blank != 'a', blank + 1, blank.lower()]": [False, False, True, None, None],
    "[blank.isEmpty(), list(blank), blank + '1d', 'a' + blank, (0).isEmpty()]": [True, [], None, "a", False],
    "[due + '1M', due - '1 week', due + '2h', at]": [
        *("2026-04-30", "2026-03-24", "2026-03-31T02:00:00", "2026-03-31T08:15:00")
    ],
    "[due == at, due < at, due >= '2026-03-31', due == '2026-03-30']": [True, True, True, False],
    "[(due - date('20260301')).days, (today() - born).years, (today() - '1d' - born).years.floor()]": [30, 26, 25],
    "[due.relative(), date('2026-06-10T12:00Z').hour, duration('P1DT12H').hours]": ["2 months ago", 14, 36],
    "at.format('ddd Do MMM YY, h:mm A [in Q]Q, WW')": "Tue 31st Mar 26, 8:15 AM in Q1, 14",
    "[-7 % 4, 10 / 5 / 2, 1 / 0, (-2.5).round(), (1.005).toFixed(2)]": [-3, 1, "Infinity", -2, "1.00"],
    "[1 < 2 == true, !0 && (null || 'a'), max(1, blank, 3), if(0, 1)]": [True, True, 3, None],
    "['Tea'.contains('tE'), ['Tea'].contains('tea'), 'a.b.c'.replace('.', '-')]": [True, False, "a-b-c"],
    r"'Lee, Ann'.replace(/(\w+), (?<first>\w+)/, '$<first> $1 $$')": "Ann Lee $",
    r"['a1b22'.split(/\d+/), /^A$/i.matches('a'), /a$/.matches('a\n'), /[/]/.matches('/')]": [
        *(["a", "b", ""], True, False, True)
    ],
    "[[1, 2], [3]].map(value.map(value * 10 + index).reduce(acc + value, 0) + index)": [31, 31],
    "[['b', 'a10', 'A9'].sort(), [1, [2, [3]]].flat(), [1, 2, 4].median()]": [["A9", "a10", "b"], [1, 2, 3], 2],
    "[file.tags, tags.contains('#work'), file.hasTag('wor'), tags[1] == 'HOME']": [
        *(["Work/Deep", "home", "inline"], True, False, True)
    ],
    "[file.links, file.embeds[0].asFile().size]": [["Other#Part", "Nowhere", "pic.png"], 3],
    "[up == link('other'), up == file('Other'), up == '[[Other]]', up == this]": [True, True, True, False],
    "[up.asFile().properties.size, up.linksTo(this), file.backlinks]": [4, True, ["Other.md"]],
    "[file.inFolder('Not'), file.inFolder('Notes/'), file.hasProperty('BLANK')]": [False, True, True],
    "[file.name, file('pic.png').name, file('pic.png').basename, file.ctime > file.mtime - '1s']": [
        *("One", "pic.png", "pic", True)
    ],
}
BOMBS = [
    "/^(a|aa)+$/.matches('a'.repeat(200) + '!')",
    "'a'.repeat(1e12)",
    "'a'.repeat(999).split('').reduce(acc + acc, 'a')",
    "'a'.repeat(999).split('').reduce([acc, acc], 1).toString()",
    "'a'.repeat(999).split('').reduce(link('a', acc + acc), 'a')",
    "'a'.repeat(9e5).split('').join('b'.repeat(9e5))",
    "'a'.repeat(9e5).replace(/a/g, 'b'.repeat(9e5))",
    "'a'.repeat(9e5).replace(/.*/, '$&'.repeat(4e5))",
    "'a'.repeat(9e4).split('').containsAny('b'.repeat(9e4).split(''))",
    "'a'.repeat(999).split('').filter(" * 4 + "false" + ").length" * 4,
    "'a'.repeat(999).split('').map('b'.repeat(9e5))",
    "!" * 5000 + "1",
]


@pytest.fixture
def value(box, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    time.tzset()
    box.write("Notes/One.md", NOTE)
    box.write("Other.md", "---\nsize: 4\n---\n[[One]]\n")
    box.write("pic.png", "png")
    box.write(".obsidian/types.json", json.dumps({"types": {"code": "text"}}))
    vault = box.vault(now=lambda: datetime(2026, 6, 10, 9).astimezone())
    return lambda expression: base(Request(vault, Caller.terminal()), expr=expression, this="One").json()["value"]


def test_each_expression_has_its_value(value):
    assert {each: json.dumps(value(each)) for each in VALUES} == {each: json.dumps(VALUES[each]) for each in VALUES}


def test_an_expression_needs_a_note_only_if_it_names_one(box):
    assert loom_json("base", "--expr", "1 + 2") == {"value": 3}
    assert "--this" in loom_json("base", "--expr", "price", status=None)["error"]


@pytest.mark.parametrize("expression", BOMBS, ids=range(len(BOMBS)))
def test_what_would_run_or_grow_without_end_is_stopped(value, monkeypatch, expression):
    monkeypatch.setattr(limits, "SECONDS", 0.3)

    with pytest.raises(Refused):
        value(expression)


@pytest.mark.parametrize("pattern", ["((a{999}){999}){999}", "(?R)", "(?x)a", "(" * 40 + "a" + ")+" * 40, "("])
def test_a_pattern_that_could_not_be_compiled_safely_is_refused(value, pattern):
    with pytest.raises(LoomError, match="is not valid"):
        value(f"/{pattern}/.matches('a')")


def test_yaml_that_repeats_itself_without_end_is_bounded(box):
    lines = ["a0: &a0 [x, x]", *(f"a{at}: &a{at} [{', '.join([f'*a{at - 1}'] * 9)}]" for at in range(1, 12))]
    box.write("Many.md", "\n".join(["---", "first: 1", *lines, "---\n"]))
    box.write("Many.base", "\n".join(lines))

    assert tool("base", expr="first", this="Many.md") == {"value": 1}
    assert "entries" in loom_json("base", "Many", status=None)["error"]


def test_any_expression_gives_a_value_or_an_error_of_looms(value):
    atoms = (
        "count quoted blank due at up tags file this note 0 -1.5 1e300 (0/0) (1/0) '' '1d' /a/g [] true duration('1y')"
    )
    call = "{}({})".format

    def larger(parts):
        arguments = st.lists(parts, max_size=2).map(", ".join)
        methods = st.builds(call, st.sampled_from([*functions.METHODS, "map", "reduce"]), arguments)
        return st.one_of(
            st.builds("({} {} {})".format, parts, st.sampled_from(["+", "-", "*", "/", "%", "==", "<", "&&"]), parts),
            st.builds("({}).{}".format, parts, methods | st.sampled_from(["length", "years", "size"])),
            st.builds("({})[{}]".format, parts, parts),
            st.builds(call, st.sampled_from([*functions.GLOBALS]), arguments),
        )

    @settings(max_examples=300)
    @given(st.recursive(st.sampled_from(atoms.split()), larger, max_leaves=5))
    def check(expression):
        try:
            found = value(expression)
        except LoomError as error:
            assert str(error).endswith(".")
        else:
            assert json.loads(json.dumps(found, allow_nan=False)) == found

    check()
