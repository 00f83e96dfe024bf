"""The settings of `loom serve`."""

from loom.core.settings.values import Field, Given


def port(value: str) -> int:
    if not (value.isascii() and value.isdecimal() and int(value) < 65536):
        raise ValueError("use a port from 1 to 65535, or 0 for any free one")
    return int(value)


def token(value: str) -> str:
    if not (value.isascii() and value.isprintable()) or " " in value:
        raise ValueError("use ASCII letters, digits and marks, with no space")
    return value


class WebSettings(Given):
    serve_port = Field(port, "8666", "The port of `loom serve`, on 127.0.0.1.")
    serve_token = Field(token, "", "The API's bearer token. Empty: Loom makes one.", secret=True)
    serve_plugin_token = Field(token, "", "A second token, which reaches only schema memory.", secret=True)
