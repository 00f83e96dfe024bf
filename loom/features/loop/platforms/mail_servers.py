"""Find the owner's mail servers, and word the error when one cannot be used."""

import ssl
from typing import NamedTuple
from urllib.parse import urlsplit

from loom.core.errors import NothingDone
from loom.features.loop import LoopSettings
from loom.net.service import MISCONFIGURED_SECONDS

PORTS = {"imaps": 993, "imap": 143, "smtps": 465, "smtp": 587}
KNOWN = {
    ("gmail.com", "googlemail.com"): ("imaps://imap.gmail.com", "smtps://smtp.gmail.com"),
    ("icloud.com", "me.com", "mac.com"): ("imaps://imap.mail.me.com", "smtp://smtp.mail.me.com"),
    ("fastmail.com", "fastmail.fm"): ("imaps://imap.fastmail.com", "smtps://smtp.fastmail.com"),
    ("yahoo.com", "ymail.com"): ("imaps://imap.mail.yahoo.com", "smtps://smtp.mail.yahoo.com"),
    ("gmx.de", "gmx.net"): ("imaps://imap.gmx.net", "smtps://mail.gmx.net"),
    ("mailbox.org",): ("imaps://imap.mailbox.org", "smtps://smtp.mailbox.org"),
}


class MailServer(NamedTuple):
    host: str
    port: int
    starts_plain: bool  # and then must take STARTTLS
    variable: str

    def failure(self, error: Exception) -> NothingDone:
        """Word a failure without the server's own words, since they may repeat the login."""
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = f"Check {self.variable}, or name a private authority in LOOM_MAIL_CA_FILE."
            return misconfigured(f"The certificate of {self.host} is not trusted ({error.verify_message}). {advice}")
        advice = f"Check the network, and the scheme and port of {self.variable}."
        return NothingDone(f"The mail server {self.host} cannot be used ({type(error).__name__}). {advice}")

    def without_starttls(self) -> NothingDone:
        return misconfigured(f"{self.host} offers no STARTTLS, so Loom sent no password. Check {self.variable}.")

    def bad_login(self) -> NothingDone:
        advice = "Check LOOM_MAIL_ADDRESS and LOOM_MAIL_PASSWORD. Most providers want an app password."
        return misconfigured(f"{self.host} refuses the login. {advice}")


def imap_server(settings: LoopSettings) -> MailServer:
    return _server(settings.imap_url or _guess(settings)[0], "LOOM_IMAP_URL", "imaps://imap.example.org")


def smtp_server(settings: LoopSettings) -> MailServer:
    return _server(settings.smtp_url or _guess(settings)[1], "LOOM_SMTP_URL", "smtps://smtp.example.org")


def credentials(settings: LoopSettings) -> tuple[str, str]:
    if "@" not in settings.mail_address or not settings.mail_password:
        raise misconfigured("Set LOOM_MAIL_ADDRESS to your whole address, and LOOM_MAIL_PASSWORD.")
    return settings.mail_login or settings.mail_address, settings.mail_password


def checked_tls(settings: LoopSettings) -> ssl.SSLContext:
    """Make a TLS context that checks certificates, which imaplib and smtplib do not do by themselves."""
    context = ssl.create_default_context()
    if settings.mail_ca_file:
        try:
            context.load_verify_locations(settings.mail_ca_file)
        except OSError:
            raise misconfigured(f"LOOM_MAIL_CA_FILE ({settings.mail_ca_file}) is no PEM certificate file.") from None
    return context


def misconfigured(message: str) -> NothingDone:
    return NothingDone(message, MISCONFIGURED_SECONDS)


def _guess(settings: LoopSettings) -> tuple[str, str]:
    """Look up a known provider's two servers, by the IMAP server if that is given, and else by the address."""
    given, domain = urlsplit(settings.imap_url).hostname, settings.mail_address.rpartition("@")[2].lower()
    for domains, urls in KNOWN.items():
        if urlsplit(urls[0]).hostname == given or (not given and domain in domains):
            return urls
    return "", ""


def _server(url: str, variable: str, example: str) -> MailServer:
    parts = urlsplit(url)
    if not parts.hostname:
        raise misconfigured(f"Loom does not know your provider's server. Set {variable}, such as {example}.")
    return MailServer(parts.hostname, parts.port or PORTS[parts.scheme], not parts.scheme.endswith("s"), variable)
