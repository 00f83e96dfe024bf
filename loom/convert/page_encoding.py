"""Turn the bytes of an HTML page into text, whether it was fetched or saved."""

import webencodings
from bs4.dammit import EncodingDetector, UnicodeDammit

from loom.convert.text import decoded


def decoded_page(data: bytes, charset: str | None = None) -> str:
    """`charset` is what the server said. A label is often left over from before, so valid UTF-8 comes first."""
    declared = webencodings.lookup(charset or EncodingDetector.find_declared_encoding(data, is_html=True) or "")
    if charset and declared is webencodings.UTF8:  # one stray byte must not make it another encoding
        return str(webencodings.decode(data, declared, errors="replace")[0])
    labels = ["utf-8", declared.codec_info.name] if declared and declared.name != "utf-8" else None
    return (UnicodeDammit(data, user_encodings=labels).unicode_markup or "") if labels else decoded(data)
