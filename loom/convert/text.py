"""Turn bytes into text."""

import re

from loom.convert.formats import Unreadable

COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # as in saved terminal output
# Signs such as £ and ½, and a lone ï, tell of no language. A detector would guess blindly, and make them Ł, ˝ and ď.
SIGNS = "€£¥¢§©®™°±²µ·¼½¾…‘’“”•–—\xa0".encode("cp1252")
ASCII = bytes(range(128))


def decoded(data: bytes) -> str:
    import chardet

    data = re.sub(COLOUR_CODE.pattern.encode(), b"", data)  # they would count as binary
    tells_nothing = not re.search(rb"[\0\x1b]", data) and len(set(data.translate(None, ASCII + SIGNS))) < 2
    among = ["ascii", "utf-8", "cp1252"] if tells_nothing else None
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, include_encodings=among, max_bytes=len(data) + 1)
    if not found["encoding"]:
        raise Unreadable("It holds binary data. Save it as UTF-8 text, or as a PDF.")
    return COLOUR_CODE.sub("", data.decode(found["encoding"], "replace").replace("\0", ""))
