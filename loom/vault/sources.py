"""Tell the links that Loom's words rest on from those that only name a note."""

import re
from collections.abc import Iterator

from loom.vault.links import Link, find_links, find_mentions

# The start of a line on which Loom names what its words came from: a quote, or the notes that a model had read.
RESTING = re.compile(r"[>+ \t-]*(?:(?:-|\[\^[^\s\[\]]+\]:) “.*” — |%%after reading |(?:covers|sources?|loom-read):)")
PLANNED = re.compile(r".{0,2000}%%[a-z]-\w{6}%% %%loom%%")  # the rest of a line that Loom wrote in a day plan
LIST_OF_SOURCES = re.compile(r"^#+ Sources[ \t\r]*$(?:\n(?!#).*)*", re.MULTILINE | re.IGNORECASE)


def links_in(text: str) -> Iterator[tuple[Link, bool]]:
    """Each link, and whether Loom's words rest on what it names."""
    links = list(find_mentions(text))
    listed = [found.span() for found in LIST_OF_SOURCES.finditer(text)] if links and "written-by" in text else []
    has_planned = "%% %%loom%%" in text
    planned = {link.start for link in find_links(text) if PLANNED.match(text, link.end)} if has_planned else ()
    for link in links:
        line_start = text.rfind("\n", max(0, link.start - 5000), link.start) + 1
        is_listed = link.start in planned or any(start < link.start < end for start, end in listed)
        resting = RESTING.match(text, line_start, link.start)
        # Only the note that is quoted: a link within a quote may never have led anywhere.
        yield link, is_listed or bool(resting and (resting.end() == link.start or "“" not in resting[0]))
