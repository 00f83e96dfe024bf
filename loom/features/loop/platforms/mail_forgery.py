"""Tell whether a mail failed the check of its From address.

A sender can write Authentication-Results too, and providers spread their own over several headers under several names.
So no header is believed when it says pass, and every one is when it says fail: forging that gains a sender nothing.
"""

import re
from collections.abc import Mapping
from typing import Any

HEADER = "Authentication-Results"
# Comments are not removed first, since they repeat the sender's words, which could then hide the verdict.
FAILURE = re.compile(r"(?<![\w.-])(?:dmarc|compauth)(?:/\d)?\s*=\s*(?:fail|quarantine|reject)\b", re.IGNORECASE)


def failure_in(header: str) -> str:
    found = FAILURE.search(header)
    return " ".join(found[0].split()) if found else ""


def may_be_forged(mail: Mapping[str, Any]) -> bool:
    headers = mail.get("headers") or {}
    return any(name.lower() == HEADER.lower() and failure_in(str(value)) for name, value in headers.items())
