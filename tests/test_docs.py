"""The docs name only commands, flags, settings and files that exist."""

import re
import shlex
from urllib.parse import unquote

import pytest

from loom.core.settings.fields import all_fields
from loom.doors import completion
from loom.doors.commands import EVERYWHERE, tree
from loom.work import slash
from tests.support.sandbox import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"""(?:^ *|\| |\$\()loom ((?:"[^"]*"|'[^']*'|(?! \| |\)).)*)""")
VARIABLES = {field.variable for field in all_fields().values()}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))


def commands_in(text):
    blocks = [code.replace("\\\n", " ") for language, code in FENCE.findall(text) if language in ("", "sh")]
    spans = [span.replace("\n", " ") for span in re.findall(r"`([^`]+)`", FENCE.sub("", text))]
    lines = [*"\n".join(blocks).splitlines(), *spans]
    return [found[1] for line in lines if (found := COMMAND.search(line))]


def faults_in(command):
    words = [word.strip("[]…") for word in shlex.split(command, comments=True)]
    plain = [word for before, word in zip(["", *words], words, strict=False) if before != "--vault" and word[:1] != "-"]
    name, *rest = plain or [""]
    if name == "help":
        return []
    faults, flags = [], EVERYWHERE
    if name in tree().actions:
        found = tree().actions[name]
        while rest and rest[0] in found.actions:
            found = found.actions[rest.pop(0)]
        with_flags = [found, *(action for word, action in found.actions.items() if word.startswith("--"))]
        flags = [flag for each in with_flags for flag in completion.flags_of(each)]
        allowed = [] if found.op and found.actions and not found.default else completion.first_words(found)
        follows_a_flag = rest and words[words.index(rest[0]) - 1].startswith("--")
        if rest and allowed and rest[0] not in allowed and not (rest[0].isupper() or follows_a_flag):
            faults.append(rest[0])
    elif re.fullmatch(r"[a-z-]+", name):  # anything else is a thought, a question or a placeholder
        faults.append(name)
    return faults + [word for word in words if re.match(r"--\w", word) and word.partition("=")[0] not in flags]


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_check_finds_a_wrong_command_action_or_flag():
    text = "`loom serch x`, `loom loop\ninbx`\n```sh\necho | loom search x \\\n --limt 3\nloom jobs ad # --so\n```"
    assert [faults_in(command) for command in commands_in(text)] == [["--limt"], ["ad"], ["serch"], ["inbx"]]


@each_page
def test_commands_are_real(page):
    assert {command: faults for command in commands_in(page.read_text()) if (faults := faults_in(command))} == {}


@each_page
def test_variables_are_settings(page):
    named = set(re.findall(r"\bLOOM_[A-Z0-9_]*[A-Z0-9]\b", page.read_text()))
    families = set(re.findall(r"\b(LOOM_[A-Z0-9_]*)[*<]", page.read_text()))
    assert {name for name in named - VARIABLES if "_TEST_" not in name} == set()
    assert [family for family in families if not any(name.startswith(family) for name in VARIABLES)] == []


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]+`", "", FENCE.sub("", page.read_text()))
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / unquote(target) if target else page
        assert file.exists(), target
        assert not anchor or anchor in anchors_in(file), f"{target}#{anchor}"


@each_page
def test_source_files_are_real(page):
    paths = re.findall(r"`((?:loom|tests|deploy)/[\w./-]+)`", FENCE.sub("", page.read_text()))
    assert [path for path in paths if not (CHECKOUT / path).exists()] == []


def test_the_page_of_slash_commands_has_them_all():
    listed = re.findall(r"`(/\w+)", (CHECKOUT / "docs/slash-commands.md").read_text())
    assert set(listed) == {*slash.names(), "/exit"}
