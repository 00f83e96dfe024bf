"""The marks by which a note says that it is private. `loom.privacy` decides what follows from them."""

import re

from loom.vault import markdown

# All are matched in the raw text, so that no YAML mistake or blank first line can make a private note public.
LOOSE_BLOCK = re.compile(r"\A[\s\ufeff]*+---(.*?)(?:^---[ \t\r]*$|\Z)", re.DOTALL | re.MULTILINE)
MARKING_ENTRY = re.compile(
    r"""^[ \t]*+["']?(loom|private|tags?)["']?[ \t]*+:(.*(?:\n(?:[ \t\r#-].*|$))*)""", re.IGNORECASE | re.MULTILINE
)
ALIAS = r"\A\s*\*"  # a YAML alias could stand for anything
YES = r"(?:true|yes|on|y|1)\b"
MISSPELT = r"\bp(?:riv|rvi|irv|rav|rva)\w*"
TAG = r"private(?![\w-])"
MARKING_VALUES = {
    "loom": re.compile(rf"{MISSPELT}|{ALIAS}", re.IGNORECASE),
    "private": re.compile(rf"""\A[\s"'\[-]*{YES}|{ALIAS}""", re.IGNORECASE),
    "tag": re.compile(rf"(?<![\w/-]){TAG}(?![ \t]+\w)|\A[ \t]*(?:[\w#/-]+[ \t]+)*#?{TAG}", re.IGNORECASE),
}
WORD = re.compile(r"priv\w*")
IN_BODY = re.compile(
    rf"""(?<![^\s*,%])\#{TAG}                                          # a tag
      | (?:^[ \t>*+-]*+|[\[(])\**loom\**::[ \t]*+["']?{MISSPELT}        # Dataview's inline fields
      | (?:^[ \t>*+-]*+|[\[(])\**private\**::[ \t]*+["']?{YES}
      | ^loom[ \t]*+:[ \t]*+["']?{MISSPELT}["']?[ \t\r]*$               # properties that are not at the top
      | ^private[ \t]*+:[ \t]*+["']?{YES}["']?[ \t\r]*$
      | ^tags?[ \t]*+:[ \t]*+(?:\[(?:[^\]\n]*[ ,"'])?|(?:\r?\n[ \t]*+-.*)*?\r?\n[ \t]*+-[ \t]++)?
        ["'\#]*{TAG}(?![ \t]+\w)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def declares_private(text: str, *, in_body: bool = True) -> bool:
    """Whether a note's text has a mark. Without `in_body`, only its properties count."""
    text = text.replace("\0", "").replace("\xa0", " ")  # UTF-16 with no byte-order mark has a NUL beside each letter
    block = LOOSE_BLOCK.match(text)
    if block and _marks_in_properties(block[1]):
        return True
    if not in_body or not any(map(_may_be_mark, WORD.finditer(text.lower()))):  # few notes get further
        return False
    return bool(IN_BODY.search(markdown.blank(text, "fence", "span")))


def _may_be_mark(word: re.Match[str]) -> bool:
    before, after = word.string[max(0, word.start() - 20) : word.start()], word.string[word.end() : word.end() + 20]
    return before.rstrip(" \t\"'").endswith(tuple("#:-[,")) or after.lstrip(" \t*").startswith(":")


def _marks_in_properties(source: str) -> bool:
    if source.lstrip().startswith("{"):
        source = re.sub(r"""[{,](?=\s*["']?[\w -]+["']?\s*:)""", "\n", source)  # JSON, whose keys need not start a line
    entries = MARKING_ENTRY.findall(source)
    return any(MARKING_VALUES[key.lower().removesuffix("s")].search(value) for key, value in entries)
