"""Tell which web addresses are safe to open unasked, and when two are the same page."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|igshid|mc_[ce]id|msclkid|ref_src)(?:=|$)")
ACTS = re.compile(
    r"\b(?:(?:log|sign) ?(?:in|on|out|up)|o?auth2?|authori[sz]e|sso|saml|magic ?link|verify|confirm|activate|reset"
    r"|(?:e?mail|account) (?:verification|confirmation|activation)|(?:reset|forgot|change) ?password|password ?reset"
    r"|unsub(?:scribe\w*)?|opt ?out|invite|invitations?|rsvp|abmelden|anmelden|d[ée]sabonner|d[ée]sinscription)\b"
)
MOST_WORDS_IN_A_STEP = 3  # "reset-your-password" is a step, and "how-to-reset-a-router" an article
ACTING_HOST = re.compile(r"(?:log-?in|sign-?in|auth|sso|accounts|unsubscribe)\.[^.]+\.")
NAMES_AN_ACTION = ("a", "action", "cmd", "do", "mode", "op", "type")
CREDENTIAL = re.compile(
    r"(?:^|[?&#;])(?:[\w.-]*(?:token|secret|password|signature|jwt|otp|nonce|session(?:_?id)?|ticket)(?:_hash)?"
    r"|(?:api|access|auth|reset|login|confirmation|activation|verification|oob)?[_-]?(?:key|code)|auth|sig|sid|pwd)=[^&]{6}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}",
    re.IGNORECASE,
)


def would_act(address: str) -> bool:
    """Whether opening an address may sign in, reset, confirm or unsubscribe. Such a link often works only once."""
    parts = urlsplit(address)
    query = parse_qsl(parts.query, keep_blank_values=True)
    steps = [*parts.path.split("/"), *(value if name.lower() in NAMES_AN_ACTION else name for name, value in query)]
    for step in (re.sub(r"(?<=[a-z])(?=[A-Z])|\.\w{2,4}$", " ", unquote(each)) for each in steps):
        words = re.findall(r"[^\W_]+", step.lower())
        if len(words) <= MOST_WORDS_IN_A_STEP and ACTS.search(" ".join(words)):
            return True
    return bool(ACTING_HOST.match(parts.hostname or ""))


def has_credential(address: str) -> bool:
    return bool(CREDENTIAL.search(address))


def without_tracking(address: str) -> str:
    page, _, query = address.partition("#")[0].partition("?")
    kept = "&".join(part for part in query.split("&") if part and not TRACKING.match(part))
    return f"{page}?{kept}" if kept else page


def page_of(address: str) -> str:
    """Give what the spellings of one page's address have in common."""
    place, mark, query = without_tracking(address).partition("?")
    host, _, path = place.partition("://")[2].partition("/")
    return f"{host.lower().removeprefix('www.')}/{unquote(path).rstrip('/')}{mark}{query}"


def spellings_of(address: str) -> set[str]:
    """List the ways in which a note may have written an address."""
    place, mark, query = without_tracking(address).partition("?")
    place = re.sub(r"^\w+://(?:www\.)?", "", place).rstrip("/")
    starts = ("http://", "https://", "http://www.", "https://www.")
    places = {f"{each}{end}" for each in (place, unquote(place)) for end in ("", "/")}
    return {address, *(f"{start}{each}{mark}{query}" for start in starts for each in places)}
