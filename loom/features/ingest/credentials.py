"""Recognise a file of passwords or keys, by its name or by its text. In doubt, it is one."""

import re

from loom.vault.names import fold

_PASSWORD = (
    r"pass(?:words?|phrases?|codes?|wd|w(?:o|ö|oe)rt(?:er)?)|kennw(?:o|ö)rt(?:er)?|mots? de passe|contraseñas?|senhas?"
    r"|wachtwoord(?:en)?|lösenord|парол[ьи]"
)
_RECOVERY = (
    r"(?:recovery|backup|back up|scratch|emergency|verification) (?:codes?|keys?|kit|phrase)|seed (?:phrase|words)"
    r"|mnemonic phrase|wiederherstellungs(?:codes?|schlüssel)|codes de (?:secours|récupération)"
)
_KEY = r"(?:api|access|secret|private|ssh|pgp|gpg) ?keys?|client secret|(?:access|auth|api|bot) tokens?"
_SAID_OF_ONE = r"(?:required|needed|incorrect|wrong|invalid|optional|case-sensitive)\b"
NAME = re.compile(
    rf"(?<![^\W\d])(?:{_PASSWORD}|{_RECOVERY}|{_KEY}|credentials|logins|zugangsdaten|2fa|totp"
    r"|id (?:rsa|dsa|ecdsa|ed25519)"
    r"|1password|bitwarden|dashlane|enpass|keepass(?:xc?)?|lastpass|nordpass|proton ?pass|roboform|keychain)(?![^\W\d])"
    r"|(?:^|/) ?(?:secrets?|tokens|env)(?: \w{1,5})?(?:/|$)"
)
ENDING = re.compile(r"\.(?:env|pem|key|ppk|p12|pfx|jks|kdbx?|1pux|1pif|ovpn|netrc|npmrc|pgpass)(?:\.\w+)?$")
TEXT = re.compile(
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File|AGE-SECRET-KEY-1|otpauth(?:-migration)?://"
    r"|\b(?:AKIA[A-Z0-9]{16}|gh[pos]_\w{30}|github_pat_\w{20}|xox[abp]-[\w-]{20}|sk[-_](?:ant|proj|live)[-_][\w-]{16})"
    r"|://[^\s/:@]{1,100}:[^\s/@]{1,200}@"  # a password in an address
    r"|^[ \t]*(?:export +)?[A-Z0-9_]{0,60}(?:KEY|SECRET|TOKEN|PASS|PASSWORD|PWD)(?:_[A-Z0-9_]{1,60})? ?= ?\S",
    re.MULTILINE,
)
FIELD = re.compile(
    # A column of a table, or of an export that was saved as text
    rf"(?:^|[|,;\t])[ \"'*]*(?:\w{{1,20}} )?(?:{_PASSWORD}|{_KEY}|pwd|totp)[ \"'*]*[|,;\t](?! [a-z]+ [a-z]+ )"
    rf"|[|,;\t][ \"'*]*(?:login )?(?:{_PASSWORD}|pwd)[ \"'*\r]*$"
    r"|\b(?:user(?: ?name)?|login|e-?mail)[ \"'*]*[|,;\t/][ \"'*]*(?:pass|pw|pin)\b"
    # A label with its value
    rf"|\b(?:{_PASSWORD}|{_KEY}|{_RECOVERY}|pwd|pw|pin(?: code)?|puk)[ \"'*]*(?:[:=>]|\bis\b(?= \S*\d))[ \t\"'*]*"
    r"(?:\r?\n)?[^\s.…*\"',]{3}"
    # As people jot one down: "Password for the bank: x", "Password - x", "password x1", "My password is x"
    rf"|\b(?:{_PASSWORD}|pwd|pw|pin(?: code)?|puk)\b(?: (?:for|to|of|für)(?: [\w.'’]{{1,30}}){{1,4}}?)?[ \"'*)]*"
    r"(?:(?:[:=]| [-–—] )[ \t\"'*]*[^\s.…*\"',]{3}|(?:\bis |\bist |(?<=\s)|\s{1,4})(?=\S{0,60}\d)\S{4})"
    rf"|\b(?:{_PASSWORD})(?: (?:for|to|für)(?: [\w.'’]{{1,30}}){{1,4}}?)? ist? (?!{_SAID_OF_ONE})\S+[ \t\r]*$",
    re.IGNORECASE | re.MULTILINE,
)
RECOVERY = re.compile(_RECOVERY, re.IGNORECASE)
CODE = re.compile(
    r"(?<![\w-])(?=[a-z -]{0,30}\d)(?:[a-z0-9]{4,8}(?:-[a-z0-9]{4,8})+|\d{4} ?\d{4}|[a-z0-9]{8,16})(?![\w-])"
)
SEED_PHRASE = re.compile(
    r"\s*(?:(?:\d+[.)]? +)?[a-z]{3,8}(?:\s+|\Z)){12}(?:(?:(?:\d+[.)]? +)?[a-z]{3,8}(?:\s+|\Z)){12})?"
)
FEWEST_CODES = 4


def is_named_for_credentials(path: str) -> bool:
    """Whether the name of a file, or of a folder above it, suggests passwords or keys."""
    name = fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", path))
    spellings = (re.sub(r"[ _.-]+", " ", each) for each in (name, fold(path)))
    return bool(ENDING.search(name)) or any(map(NAME.search, spellings))


def holds_credentials(text: str) -> bool:
    text = text.replace("\\", "")  # converters escape Markdown
    spaced = text.replace("_", " ")
    return bool(TEXT.search(text) or FIELD.search(spaced) or SEED_PHRASE.fullmatch(text)) or _lists_codes(spaced)


def _lists_codes(text: str) -> bool:
    """Whether several codes follow the words that announce them, or the text is little but codes."""
    text = text.lower()
    for found in RECOVERY.finditer(text):
        codes = CODE.findall(text, found.end(), found.end() + 1000)
        if len(codes) >= FEWEST_CODES or any(code.count("-") >= FEWEST_CODES for code in codes):
            return True
    codes = CODE.findall(text) if len(text) < 1000 else []
    return len(codes) >= FEWEST_CODES and 2 * sum(map(len, codes)) > len("".join(text.split()))
