"""Ordinary files that are easily misread. The kinds come from public bug reports, and the files are model-written."""

import base64
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

CASES = [json.loads(line) for line in Path(__file__).with_name("misread-files.jsonl").read_bytes().splitlines()]


def as_bytes(content):
    return base64.b64decode(content["b64"]) if isinstance(content, dict) else content.encode()


def dig(value, keys):
    """Follow a path into JSON, in which `*` stands for each item of a list."""
    if not keys:
        return value
    if keys[0] == "*":
        return [dig(each, keys[1:]) for each in value]
    return dig(value[int(keys[0]) if isinstance(value, list) else keys[0]], keys[1:])


def holds(expected, steps, vault):
    if "any" in expected:
        return any(holds(each, steps, vault) for each in expected["any"])
    step = steps[expected.get("step", -1)]
    if "file" in expected:
        seen = (vault / expected["file"]).read_bytes().decode()
    elif "json" in expected:
        seen = dig(json.loads(step.stdout), expected["json"].split("."))
    else:
        seen = step.returncode if "exit" in expected else step.stdout + step.stderr
    text = seen if isinstance(seen, str) else json.dumps(seen, ensure_ascii=False)
    within = seen if isinstance(seen, list) else text
    checks = {
        "equals": lambda value: seen == value,
        "contains": lambda value: value in within,
        "lacks": lambda value: value not in within,
        "matches": lambda value: re.search(value, text),
    }
    (name,) = checks.keys() & expected.keys()
    return checks[name](expected[name])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, tmp_path):
    (vault := tmp_path / "Cases").mkdir()
    for folder, files in ((vault, case["files"]), (tmp_path, case["outside"])):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(as_bytes(content))
    env = {"HOME": tmp_path, "LANG": "C.UTF-8", "TZ": "UTC", "LOOM_VAULT": vault, "LOOM_PROVIDER": "none"} | case["env"]

    steps = [
        subprocess.run(
            [sys.executable, "-m", "loom", *words], env=env, cwd=tmp_path, input="", capture_output=True, text=True
        )
        for words in case["steps"]
    ]

    assert [each for each in case["expect"] if not holds(each, steps, vault)] == [], case["why"]
