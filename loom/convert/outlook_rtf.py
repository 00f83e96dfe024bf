"""Take the HTML out of the RTF in which Outlook wraps it (MS-OXRTFEX), and name Windows' code pages."""

import re
from typing import NamedTuple

from loom.convert import mail

TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|[^\\{}])+)|\\(.)|([{}])", re.DOTALL)
FONT = re.compile(rb"\\f(\d{1,10})[^;{}]{0,80}?\\fcharset(\d{1,3})")
WORDS = {
    b"par": "\n",
    b"line": "\n",
    b"tab": "\t",
    b"bullet": "•",
    b"endash": "–",
    b"emdash": "—",
    b"lquote": "‘",
    b"rquote": "’",
    b"ldblquote": "“",
    b"rdblquote": "”",
}
SYMBOLS = {b"\\": "\\", b"{": "{", b"}": "}", b"~": "\xa0", b"_": "-", b"\n": "\n", b"\r": "\n"}
NOT_TEXT = (b"fonttbl", b"colortbl", b"stylesheet", b"info", b"pict", b"pntext")
FONT_CODEPAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256}
FONT_CODEPAGES |= {186: 1257, 204: 1251, 222: 874, 238: 1250}
LABELS = {0: "", 866: "ibm866", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 1200: "utf-16le"}
LABELS |= {10000: "macintosh", 20127: "", 20866: "koi8-r", 21866: "koi8-u", 38598: "iso-8859-8-i", 51932: "euc-jp"}
LABELS |= {51949: "euc-kr", 54936: "gb18030", 65001: "utf-8", **dict.fromkeys((50220, 50221, 50222), "iso-2022-jp")}
ANSI = {20866: 1251, 21866: 1251, 28592: 1250, 28595: 1251, 28596: 1256, 28597: 1253, 28598: 1255, 38598: 1255}
ANSI |= {51949: 949, 65001: 0, **dict.fromkeys((50220, 50221, 50222, 51932), 932)}


class _Group(NamedTuple):
    codepage: int
    is_skipped: bool = False
    is_rtf_only: bool = False  # what stands in for the HTML in a program that shows RTF
    stand_ins: int = 1  # the letters that follow a Unicode one, for programs that know no Unicode


def label_of(codepage: int) -> str:
    if 28591 <= codepage <= 28606:
        return f"iso-8859-{codepage - 28590}"
    return LABELS.get(codepage, f"windows-{codepage}")


def ansi_for(internet_codepage: int) -> int:
    """Give the code page in which Windows stores the text of a mail that was sent in this one."""
    return ANSI.get(internet_codepage, internet_codepage)


def html_in(rtf: bytes) -> str:
    """Give the wrapped HTML, or nothing if this is RTF of its own."""
    if b"\\fromhtml1" not in rtf[:200]:
        return ""
    default = int(found[1]) if (found := re.search(rb"\\ansicpg(\d{1,5})", rtf[:200])) else 1252
    fonts = {int(font): FONT_CODEPAGES.get(int(charset), default) for font, charset in FONT.findall(rtf)}
    pieces: list[str] = []
    outer: list[_Group] = []
    group, to_skip = _Group(default), 0
    for word, digits, letters, symbol, brace in TOKEN.findall(rtf):
        text, number = "", int(digits or 1)
        if brace == b"{":
            outer.append(group)
        elif brace:
            group, to_skip = outer.pop() if outer else group, 0
        elif word == b"htmltag":
            group = _Group(default, stand_ins=group.stand_ins)
        elif symbol == b"*" or word in NOT_TEXT:
            group = group._replace(is_skipped=True)
        elif word == b"htmlrtf":
            group = group._replace(is_rtf_only=bool(number))
        elif word == b"f":
            group = group._replace(codepage=fonts.get(number, default))
        elif word == b"uc":
            group = group._replace(stand_ins=number)
        elif word == b"u":
            text, to_skip = chr(number % 0x10000), group.stand_ins
        elif letters:
            data = re.sub(rb"\\'(..)|[\r\n]", lambda code: bytes.fromhex((code[1] or b"").decode()), letters)
            text, to_skip = mail.decode(data[to_skip:], label_of(group.codepage))[0], max(0, to_skip - len(data))
        else:
            text = WORDS.get(word) or SYMBOLS.get(symbol, "")
        if not group.is_skipped and not group.is_rtf_only:
            pieces.append(text)
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the halves of an emoji
