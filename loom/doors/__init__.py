"""The ways in: the shell, the REPL, MCP, HTTP and Python. Each is made from the declarations, and names no feature."""

from loom.core.feature import Check, Feature, Op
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


FEATURE = Feature(
    __name__,
    "Reach Loom from other programs.",
    group="Automate",
    settings=WebSettings,
    commands={"serve": "Serve the page and the API on this machine."},
    operations=[
        Op("help:list_commands", chat=("/help", "/start"), in_plain_words=True),
        Op("tools:call_tool", cli="tool"),
        Op("tools:serve_mcp", cli="mcp"),
        Op("web.ops:serve", cli=("serve run", "serve")),
        Op("web.ops:start", cli=("start", "serve start")),
        Op("web.ops:stop", cli=("stop", "serve stop")),
        Op("web.ops:status", cli="serve status"),
        Op("web.ops:token", cli="serve token"),
        Op("web.ops:open_page", cli="loop web"),
        Op("completion:completion", cli="completion"),
    ],
    doctor=[Check("page and api", "web.ops:check", may_use=["serve_token", "serve_plugin_token"])],
)
