"""Turn bytes into text."""

import re

from loom.convert.formats import Unreadable

COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")  # as in saved terminal output
# Signs such as £ and ½ tell of no language, so a detector would guess blindly and make them Ł and ˝.
ONLY_SIGNS = re.compile(rb"(?:[\0-\x7f]*+[%s])++[\0-\x7f]*+" % "€£¥¢§©®™°±²³µ·¼½¾…‘’“”•–—\xa0".encode("cp1252"))


def decoded(data: bytes) -> str:
    import chardet

    data = re.sub(COLOUR_CODE.pattern.encode(), b"", data)  # they would count as binary
    among = ["cp1252"] if ONLY_SIGNS.fullmatch(data) else None
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, include_encodings=among, max_bytes=len(data) + 1)
    if not found["encoding"]:
        raise Unreadable("It holds binary data. Save it as UTF-8 text, or as a PDF.")
    return COLOUR_CODE.sub("", data.decode(found["encoding"], "replace").replace("\0", ""))
