"""The settings of mail."""

import re
from collections.abc import Callable

from loom.core.errors import SettingError
from loom.core.settings.values import Field, Given, count, path


def mail_url(scheme: str) -> Callable[[str], str]:
    def parse(value: str) -> str:
        if "@" in value:  # a ValueError would show the value, and so the password
            where = "LOOM_MAIL_LOGIN and LOOM_MAIL_PASSWORD"
            raise SettingError(f"LOOM_{scheme.upper()}_URL cannot hold a login. That goes in {where}.")
        found = re.fullmatch(rf"{scheme}s?://(?:[\w.-]+|\[[\da-f:]+\])(?::(\d{{1,5}}))?/?", value.lower(), re.ASCII)
        if value and not (found and int(found[1] or 0) < 65536):
            raise ValueError(f"use {scheme}s://HOST[:PORT] for TLS, or {scheme}://HOST[:PORT] for STARTTLS")
        return value.lower().rstrip("/")

    return parse


class MailSettings(Given):
    mail_address = Field(str, "", "Your mail address.", receives="mail_password")
    mail_password = Field(str, "", "Its password, or an app password, which switches mail on.", secret=True)
    mail_login = Field(str, "", "The name to log in with. Empty: the address.")
    imap_url = Field(
        mail_url("imap"),
        "",
        "`imaps://HOST`, or `imap://HOST` for STARTTLS. Empty: a known provider's.",
        receives="mail_password",
    )
    smtp_url = Field(
        mail_url("smtp"),
        "",
        "`smtps://HOST`, or `smtp://HOST` for STARTTLS. Empty: a known provider's.",
        receives="mail_password",
    )
    mail_ca_file = Field(path, "", "A PEM file with a private authority's certificate, to trust for mail.")
    mail_days = Field(count, "3", "How many days back the first look at the inbox goes.")
