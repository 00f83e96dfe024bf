"""Read the figures in a text, each with its currency or unit: 12,500 and 12.500,00, $4, 4 €, 71.3 kg."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from loom.core.patterns import compiled_on_use
from loom.vault import markdown
from loom.vault.superscripts import LOWERED, RAISED, TO_PLAIN, with_plain_scripts
from loom.when.dates import dates_in

SIGNS = "$€£¥₹₩₽₺₪₫₱₴฿₦₿¢￥"
CODES = "USD EUR GBP CHF JPY CNY RMB INR CAD AUD NZD SEK NOK DKK PLN CZK HUF BRL MXN ZAR SGD HKD KRW RUB TRY UAH"
_SPELLINGS = {
    "$": "US$ USD dollar dollars buck bucks dólares",
    "€": "EUR euro euros",
    "£": "GBP quid",
    "¥": "￥ JPY CNY RMB yen yuan 円 元",
    "₹": "INR Rs Rs. rupee rupees",
    "₽": "RUB руб рублей рубля",
    "CHF": "Fr. Franken",
    "kr": "kr kr. kronor kroner",
    "CZK": "Kč",
    "PLN": "zł",
}
CURRENCIES = {each.lower(): each for each in (*SIGNS, *CODES.split())} | {
    word.lower(): currency for currency, words in _SPELLINGS.items() for word in words.split()
}
_SCALES = {
    3: "thousand tausend tsd",
    4: "万",
    5: "lakh lakhs",
    6: "million millions millionen millones mio",
    7: "crore crores",
    9: "billion milliard milliards milliarde milliarden mrd",
    12: "trillion",
}
SCALES = {word: power for power, words in _SCALES.items() for word in words.split()}
SCALES_OF_MONEY = {"k": 3, "m": 6, "mm": 6, "mn": 6, "b": 9, "bn": 9}  # with no currency, 5k is a run and 5m a length
SPACE = r"[ \xa0\u2009\u202f]"
IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
LETTER = rf"[^\W\d_{RAISED}]"
CODE = CODES.replace(" ", "|")
FRACTION = r"(?:(?:\d{1,2} )?(?:1/2|[12]/3|[13]/4|[1357]/8)(?= [^\W\d])|(?:\d{1,4} ?)?[¼½¾⅓⅔⅛])"
FIGURE = re.compile(
    rf"(?:(?<![^\s(\[|:=*_])(?P<minus>[-−]))?"
    rf"(?:(?P<before>(?:\b(?:{CODE}) ?\$|(?:\b[A-Z]{{1,2}})?\\?[{SIGNS}])"
    rf"|\b(?:{CODE}|eur|usd|gbp|chf|Rs\.?|Fr\.|kr\.?))[*_]*{SPACE}?(?P<then_minus>[-−])?"
    rf"|(?<![^\W_{IDEOGRAPHS}])(?:(?<![#^.])(?<![^\W\d]-)|(?<!\d\.)(?=\d[\d.,]*{SPACE}?[{SIGNS}](?!\d))))"
    rf"(?P<digits>(?P<fraction>{FRACTION})|\d{{1,9}}€\d\d(?![\d.,]*\d|€)|\d{{1,3}}(?:{SPACE}\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*|(?<!\.)\.\d+)"
)
# A sign between two figures goes with the one that it touches. If it touches neither, only $ and £ look ahead.
UNIT = re.compile(
    rf"(?:[.,][-–—]{{1,2}})?[*_=]*(?:{SPACE}[*_]*|-(?=[a-z]{{3}}))?"
    rf"(?P<unit>(?!(?<!\d)[$£]{SPACE}\d)[{SIGNS}](?!\d)|[%‰℃℉\u3380-\u33df]|°[CF]?|[{IDEOGRAPHS}]"
    rf"|(?:{LETTER}{{1,20}}/)?(?:[kcdmµ]?m|ft|in|yd|mi|s)[²³](?![{RAISED}])"  # on any other word it marks a footnote
    rf"|{LETTER}{{1,20}}(?:/{LETTER}{{1,4}}(?![^\W{RAISED}]))?)"
)
SCRIPT = compiled_on_use(
    rf"[*_]*(?:(?P<mark>\^\((?:[a-d*†‡§\\]+|\[.{{1,8}}\])\)|⁽.⁾)|[{RAISED}{LOWERED}]+|\^|_\(|<su[pb]>)"
)
POWER_OF_TEN = compiled_on_use(
    rf"(?P<times>\s?(?:[×x·⋅*]|\\times|\\cdot)\s?10)?(?P<power>[⁺⁻]?[⁰¹²³⁴-⁹]{{1,2}})(?![{RAISED}])"
)
# Their digits are no amounts: an address, a link, a footnote, a time of day, a date or a telephone number.
NO_AMOUNT = re.compile(
    r"\b[a-z]+://\S+|\]\([^)\n]*\)|\[\[[^\[\]\n]*\]\]|\[\^[^\]\n]*\]|</?[a-zA-Z!][^<>\n]*>"
    r"|~~[^~\n]+~~"  # struck out
    r"|<%[^<\n]*%>|\{\{[^{}\n]*\}\}|(?<!\S)#[^\s\d#][\w/-]*|(?<!\S)#\d+/[\w/-]*"  # a template's field, or a tag
    # A formula, as Obsidian finds it, unless it opens as a price does: "$5 or 6$".
    r"|\$\$(?!\$)[^$\n]+\$\$|(?<![\d\\])\$(?![\s$.,;)/]|\d[\d.,]* [^\W\d_]{2})[^$\n]+(?<=[^\s\\(])\$(?!\d)"
    r"|(?:\A|(?<=\| )|(?i:\b(?:am|vom|bis|zum|den) ))(?:[012]?\d|3[01])\.(?:0?\d|1[012])\.(?=\s+[^\s|]|:)"  # 14.03.
    r"|(?<![\d.,/])(?:0\d/\d\d?|\d\d?/0\d)(?![\d/])"  # 03/14
    r"|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?|(?<![\d.,])\d+(?::\d\d)+|(?<![\d.,])\d+([-/])\d+(?:\1\d+)+"
    r"|(?i:(?<![\d.,])\d\d?(?:\.\d\d)? ?[ap]\.?m\b|(?<![\d.,])\d+(?:st|nd|rd|th)\b)"
)
IN_SCRIPT = compiled_on_use(r"(?<=\S[\^_]\()[^()\n]{1,24}(?=\))|(?<=[\w)]\^)[-−{][-−]?\d+")  # x^(n+1), e^-3
# As statements write it: ($5), (1,250.00), 0.50- or - 25.00. Not (3), nor (0.05), which is a paper's standard error.
_MONEY = rf"(?:[A-Z]{{0,2}}[{SIGNS}] ?\d[\d.,]*+|\d[\d.,]*+ ?[{SIGNS}])"
_CENTS = r"\d[\d.,]*[.,]\d{2,3}"
DEBIT = compiled_on_use(
    rf"(?:\A|(?<=\|)|(?<=\| ))(?:\((?:{_MONEY}|(?!0){_CENTS})\)|[{SIGNS}] *\(\d[\d.,]*+\)|{_CENTS}-)(?= ?\||\Z)"
    rf"|(?<=\| )- (?:{_MONEY}|{_CENTS})(?= \|)"
)
# They follow a number and are no unit.
_NO_UNITS = (
    "a after also an and are as at be because but by each for from had has have i if in into is it last more my next "
    "of off on or out over per since so than that the then this to today tonight until up was we were when which with "
    "yesterday am an auf aus bei bis das der die für im ist mit nach oder pro und von war zu zum à au de du en et "
    "pour con para por y e di"
)
NO_UNITS = frozenset(_NO_UNITS.split())
GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}")
CODE_AFTER = re.compile(rf" ?({CODE})\b(?! ?\$?\d)")
PER_LITRE = re.compile(r" ?(?:/ ?|pro |per |le |par )(?:l|lit(?:er|re|ro))\b", re.IGNORECASE)
# Figures that can be read in one way only, and so show the habit of their writer.
WITH_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:\.\d{3})+,\d+|\d+,\d\d|\d+,\d(?= ?k[gm]\b))(?![.,]?\d)")
WITH_DECIMAL_POINT = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:,\d{3})+\.\d+|\d+\.\d\d?)(?!\.|,?\d)")
PRICE = re.compile(rf"[{SIGNS}][\d.,]+")
MOST_DIGITS = 18


class Amount(NamedTuple):
    start: int
    end: int
    number: Decimal  # it keeps the places that were written
    unit: str  # as written, or empty

    @property
    def currency(self) -> str:
        """The same sign or code however it is spelt, or nothing if this is no money."""
        return currency_of(self.unit)


def amounts_in(text: str, *, decimal_comma: bool = False) -> Iterator[Amount]:
    """Yield each figure. `decimal_comma` is the habit of the text's language, which decides 1.500 and 1,500.

    The offsets are those of the text `with_plain_scripts`.
    """
    if not re.search(r"\d", text):
        return
    text = with_minus_signs(with_plain_scripts(text))
    taken = [found.span() for found in NO_AMOUNT.finditer(text)]
    if "^" in text or "_(" in text:
        taken += [found.span() for found in IN_SCRIPT.finditer(text)]
    shown = markdown.blanked(text, taken) if taken else text
    lower = PRICE.sub(lambda price: " " * len(price[0]), shown.lower())  # "$20 May 5" has no 20 May
    dates = [written[:2] for written in dates_in(lower, True)] if len(lower) == len(shown) else []
    position = 0
    while found := FIGURE.search(shown, position):
        if ends := [end for start, end in dates if start < found.start() < end and _is_cut_at(found, end)]:
            position = ends[0]  # "March 3 120 €" has no 3,120
            continue
        amount, position = _amount(shown, found, decimal_comma)
        if amount and (SCRIPT.match(text, found.end()) or POWER_OF_TEN.match(text, found.end())):
            amount, position = _with_script(text, found, amount)
        if amount and (amount.currency or not any(start <= amount.start < end for start, end in dates)):
            yield amount


def with_minus_signs(text: str) -> str:
    """Write a debit that fills a cell or a value with its minus in front, in as many characters."""
    if "(" not in text and "-" not in text:
        return text
    return DEBIT.sub(lambda debit: f"-{re.sub('[-()]', '', debit[0]).strip()}".ljust(len(debit[0])), text)


def lead_of_decimal_comma(text: str) -> int:
    """Count by how many figures a text prefers the comma to the point."""
    return len(WITH_DECIMAL_COMMA.findall(text)) - len(WITH_DECIMAL_POINT.findall(text))


def unit_of_column(heading: str) -> str:
    """Read the unit that a table's heading gives its figures: EUR, Price in €, Weight (kg)."""
    words = re.findall(rf"[A-Z]{{0,2}}[{SIGNS}]|\w+", heading)
    in_brackets = re.search(r"[(\[]([^\W\d_]{1,5}|%)[)\]]\Z", heading)
    return next(filter(currency_of, words), in_brackets[1] if in_brackets else "")


def _is_cut_at(found: re.Match[str], at: int) -> bool:
    return at < found.end() and found.string[at].isspace()


def sole_amount(text: str, *, decimal_comma: bool = False) -> Amount | None:
    """Read a value that is one figure and no more, such as a property or a cell."""
    text = with_minus_signs(with_plain_scripts(text)).strip(" \t*_~+")
    first = next(amounts_in(text, decimal_comma=decimal_comma), None) if len(text) < 60 else None
    return first if first and (first.start, first.end) == (0, len(text)) else None


def _amount(text: str, found: re.Match[str], decimal_comma: bool) -> tuple[Amount | None, int]:
    """Read one figure with what stands around it. Also returns where to go on."""
    digits, before = found["digits"], (found["before"] or "").replace("\\", "")
    unit, scale, end = _after(text, found.end(), is_money=bool(before))
    if "€" in digits:  # 12€50
        return Amount(found.start(), found.end(), Decimal(digits.replace("€", ".")), "€"), found.end()
    if before.endswith("$") and (code := CODE_AFTER.match(text, end)):  # $40 CAD
        before, end = code[1], code.end()
    before = before[:3] if re.match(rf"(?:{CODE}) ?\$", before) else before
    is_one = decimal_comma or currency_of(unit) or found["fraction"] or re.search(r",\d\d\Z", digits)
    if " " in digits and not is_one:  # in English, "2 500 g packs" has two figures
        digits = digits.partition(" ")[0]
        unit, scale, end = "", 0, found.start("digits") + len(digits)
    unit = before or unit
    number: Decimal | None
    if found["fraction"]:
        number = _fraction(digits)
    elif currency_of(unit) and PER_LITRE.match(text, end) and re.fullmatch(r"\d[.,]\d{3}", digits):
        number = Decimal(digits.replace(",", "."))
    else:
        number = _number(digits, decimal_comma, currency_of(unit) if not scale else "")
    if number is None:
        return None, found.end()
    sign = -1 if found["minus"] or found["then_minus"] else 1
    return Amount(found.start(), end, sign * number.scaleb(scale), unit), end


def _with_script(text: str, found: re.Match[str], plain: Amount) -> tuple[Amount | None, int]:
    """Read a figure that something raised or lowered follows: 10⁵, 3 x 10⁸, or £450² with its footnote.

    2¹⁰ may be a power or have a footnote, and $4⁹⁹ may have cents, so they are no amounts.
    """
    power, script = POWER_OF_TEN.match(text, found.end()), SCRIPT.match(text, found.end())
    is_money = bool(found["before"])
    if power and (power["times"] or (found["digits"] == "10" and not is_money)):
        number = (plain.number if power["times"] else plain.number / 10).scaleb(int(power["power"].translate(TO_PLAIN)))
        unit, scale, end = _after(text, power.end(), is_money=is_money)
        return Amount(plain.start, end, number.scaleb(scale), plain.unit if is_money else unit), end
    if script and (script["mark"] or (is_money and found["digits"] != "10" and len(script[0]) == 1 and power)):
        unit, scale, end = _after(text, script.end(), is_money=is_money)
        return Amount(plain.start, end, plain.number.scaleb(scale), plain.unit if is_money else unit), end
    return None, found.end()


def _after(text: str, at: int, *, is_money: bool, is_scaled: bool = False) -> tuple[str, int, int]:
    """Read the unit and the power of ten that follow a figure, and where they end."""
    found = UNIT.match(text, at)
    if not found or found["unit"].lower() in NO_UNITS:
        return "", 0, at
    word = found["unit"].lower()
    if not is_scaled and (word in SCALES or word in SCALES_OF_MONEY):
        unit, _, end = _after(
            text, found.end() + text.startswith((". €", ". E"), found.end()), is_money=is_money, is_scaled=True
        )
        if word in SCALES:
            return unit, SCALES[word], end
        starts_a_word = found.start("unit") > at and len(word) == 1 and _goes_on(text, found.end())
        if currency_of(unit) or (is_money and not starts_a_word):  # "$5 M&Ms" is no five million
            return unit, SCALES_OF_MONEY[word], end
    return ("", 0, at) if is_money else (found["unit"], 0, found.end())


def _goes_on(text: str, at: int) -> bool:
    following = UNIT.match(text, at)
    return text.startswith(("&", "-", "'", "’"), at) or bool(following and following["unit"].lower() not in NO_UNITS)


def _fraction(written: str) -> Decimal:
    *whole, over, under = map(
        int, re.findall(r"\d+", unicodedata.normalize("NFKC", re.sub("(?=[¼-¾⅓-⅛])", " ", written)))
    )
    return sum(whole) + Decimal(str(round(over / under, 4)))


def _number(digits: str, decimal_comma: bool, currency: str) -> Decimal | None:
    digits = re.sub(rf"{SPACE}|['’]", "", digits)
    last = max(digits.rfind("."), digits.rfind(","))
    whole, fraction = (digits, "") if last < 0 else (digits[:last], digits[last + 1 :])
    if GROUPED.fullmatch(digits) and _groups_thousands(digits, decimal_comma, currency):
        whole, fraction = digits, ""
    elif not (whole.isdecimal() or not whole or (GROUPED.fullmatch(whole) and digits[last] not in whole)):
        return None  # a version, or a list with no spaces
    plain = "".join(str(unicodedata.decimal(char)) for char in whole if char.isdecimal())
    return Decimal(f"{plain or 0}.{fraction}") if len(plain) <= MOST_DIGITS else None


def _groups_thousands(digits: str, decimal_comma: bool, currency: str) -> bool:
    """Tell 1.500 as fifteen hundred from one and a half. Only fuel has a price with three places."""
    if len(re.findall(r"[.,]", digits)) > 1 or (digits.endswith("000") and len(digits) > 5):
        return True
    if "," in digits:
        return not decimal_comma or currency in ("$", "£")
    return decimal_comma or currency not in ("", "$", "£")


def currency_of(unit: str) -> str:
    if unit.lower() in ("try", "rub") and not unit.isupper():  # they are words too
        return ""
    return CURRENCIES.get(unit.lower()) or (unit if unit[-1:] == "$" else "")
