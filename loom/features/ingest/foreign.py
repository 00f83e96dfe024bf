"""Make other people's Markdown fit to stand in the vault, so that it shows as it reads and does nothing."""

import re
import unicodedata

from loom.core.redact import Redactor
from loom.vault import markdown
from loom.vault.authorship import inert
from loom.vault.links import EXTERNAL, LINK

LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
UNSEEN = re.compile(
    "[\0-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
LIGATURE = re.compile("[\ufb00-\ufb06]")
FENCE = re.compile(
    r"^([ \t>]*+(?:(?:[-*+]|\d+[.)])[ \t]++[ \t>]*+)*+(?:`{3,}+(?=[^`\n]*+$)|~{3,}+))[ \t]*+(.+)$", re.MULTILINE
)
# Any other word after a fence may be a plugin's, which would run the block.
PLAIN_LANGUAGES = "bash c cpp css diff go html java javascript js json latex python ruby rust sh sql ts xml yaml"
# The start of a wikilink, a tag, a link definition, or a word such as <file> that would vanish as HTML.
ACTIVE = re.compile(
    r"\[(?=\[)|(?<=\[)\[|(?<!\S)#(?=\d*+[^\s\d#!-,.:-@])|^[ \t>]*+\[(?=[^\]^\n]++\]:)"
    r"|<(?!/?(?:b|i|u|s|em|strong|br|sub|sup|mark|kbd)/?>)(?=/?[a-z][\w-]*+/?>)",
    re.MULTILINE | re.IGNORECASE,
)


def tidied(text: str, secrets: tuple[str, ...]) -> str:
    """Normalize line ends and letters, and mask each secret, even one that a converter has escaped."""
    text = LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), UNSEEN.sub("", LINE_END.sub("\n", text)))
    escaped = (re.sub(marks, r"\\\g<0>", secret) for secret in secrets for marks in (r"\*", r"[*_]", r"\|"))
    return Redactor([*secrets, *escaped])(unicodedata.normalize("NFC", text))


def harmless(text: str) -> str:
    text = re.sub(r"\[(?=!loom\])", "[ ", inert(_escaped(_without_local_links(text))), flags=re.I)
    text = FENCE.sub(lambda found: found[1] + (found[2] if found[2] in PLAIN_LANGUAGES.split() else "text"), text)
    return re.sub(r"(?<!`)(`+ *)(?==)", "\\1\u2060", text)  # Dataview runs code that starts with =


def without_headings(text: str) -> str:
    """Turn headings into bold text, so that a PDF page's own heading is the nearest one above its words."""
    for heading in reversed(markdown.headings(text)):
        text = f"{text[: heading.start]}**{heading.text}**{text[heading.end :]}"
    return text


def with_fences_closed(text: str) -> str:
    """Close an open code fence, which would swallow all that follows it."""
    start, end = max(markdown.spans(f"{text}\n\n.", "fence"), default=(0, 0))
    return text + "\n" + re.findall(r"`{3,}|~{3,}", text[start:])[0] if end > len(text) + 2 else text


def _without_local_links(text: str) -> str:
    """Turn remote pictures into links, and drop local links, which would point at the owner's notes."""
    code = markdown.blank(text, "fence", "span")
    parts, position = [], 0
    for found in LINK.finditer(text):
        if found["wiki"] or code[found.start()] == " ":
            continue
        is_image, label = text[found.start() - 1 : found.start()] == "!", _without_local_links(found["label"])
        address = found["angled"] or found["plain"]
        parts.append(text[position : found.start() - is_image])
        if EXTERNAL.match(address) and address.lower().startswith(("http://", "https://", "mailto:")):
            words = LINK.sub(lambda inner: inner["label"] or "", label).strip()
            parts.append(f"[{words or 'image'}]({address.replace(' ', '%20')})")
        else:
            parts.append(label)
        position = found.end()
    return "".join([*parts, text[position:]])


def _escaped(text: str) -> str:
    code = markdown.blank(text, "fence", "span")

    def escape(found: re.Match[str]) -> str:
        at = found.end() - 1
        return found[0] if code[at] == " " or text[at - 1 : at] == "\\" else f"{found[0][:-1]}\\{found[0][-1]}"

    return ACTIVE.sub(escape, text)
