import re

from tests.support.sandbox import CHECKOUT

# What the gate is built on. Each tells only a part of the truth, so a feature that asked one would have a weaker rule.
FACTS = r"in_private_folder|has_private_folder|marked_private|declares_private|private_folders_of"
BELOW_THE_GATE = ("privacy", "bus", "index", "vault")


def test_only_the_privacy_package_decides_what_is_private():
    files = [file for file in (CHECKOUT / "loom").rglob("*.py") if file.parent.name not in BELOW_THE_GATE]
    lines = (f"{file.name}: {line.strip()}" for file in files for line in file.read_text().splitlines())

    assert len(files) > 100
    assert [line for line in lines if re.search(FACTS, line) and " import " not in line] == []
