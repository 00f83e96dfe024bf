import os
import shutil
import sys

import pexpect
import pytest

from tests.support.command_line import loom, loom_json


def after(*words):
    return loom_json("completion", "--after", "--", *words)["candidates"]


def test_commands_actions_and_flags_are_offered_with_no_vault():
    assert {"search", "--vault"} <= set(after()) and after("--vault", "search") == after()
    assert "--limit" in after("--json", "search", "bees")
    assert "add" in after("insights") and "--valid-from" in after("insights", "add")
    assert "install" in after("service") and "pause" in after("jobs") and "pause" not in after("jobs", "add")
    assert after("a thought") == after("--vault") == []
    assert "bash" in loom("completion", "csh", status=2).err


@pytest.mark.parametrize(
    ("shell", "options", "setup"),
    [
        ("bash", ["--norc"], 'eval "$(loom completion bash)"'),
        ("zsh", ["-f"], 'autoload compinit; compinit -u; eval "$(loom completion zsh)"'),
        ("fish", ["--no-config"], "loom completion fish | source"),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_tab_completes_in_a_real_shell(shell, options, setup):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    env = {**os.environ, "TERM": "xterm", "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
    child = pexpect.spawn(shell, options, env=env, encoding="utf-8", timeout=60)
    child.sendline(f"{setup}; echo RE''ADY")
    child.expect("READY")
    child.sendline("loom insi\tad\t--help")

    assert child.expect(["usage: loom insights add", "is not a"]) == 0
    child.close(force=True)


def test_a_line_that_is_wrong_so_far_gets_no_candidates_and_no_error():
    assert after("anki", "--push", "--export") == []
