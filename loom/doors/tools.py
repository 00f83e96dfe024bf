"""`loom tool` and `loom mcp`: the tools that agents have, for a shell and for a host."""

import json
from typing import Annotated

from loom.core.errors import UsageError
from loom.core.parameters import Arg, Text
from loom.core.result import Result, bold
from loom.operation.terminal import Terminal


def call_tool(
    terminal: Terminal,
    name: Annotated[str, Arg("With none, list the tools.")] = "",
    arguments: Annotated[str, Text("An object, or - to read one from stdin.", shown_as="JSON")] = "{}",
    *,
    schema: Annotated[bool, Arg("Show the tool's arguments instead of calling it.")] = False,
) -> Result:
    """List the tools that agents have, or call one."""
    from loom.agent.session import Session
    from loom.agent.tool import find_tool, for_hosts

    terminal.warns_of_missing_folder = False  # a model may be reading, and the warning names the folder
    if not name:
        tools = for_hosts(terminal.settings).values()
        return Result(
            {"tools": [each.described() for each in tools]},
            [f"{bold(each.name)}  {each.description}" for each in tools],
        )
    chosen = find_tool(terminal.settings, name)
    return Result(chosen.described() if schema else chosen.call(Session.of_host(terminal.vault), _object(arguments)))


def serve_mcp(terminal: Terminal) -> None:
    """Serve the tools to an MCP host, over stdio."""
    from loom.doors.mcp import serve

    terminal.settings  # noqa: B018 - a bad setting stops it here, where the host shows the reason
    serve(terminal.fresh_settings)


def _object(text: str) -> dict[str, object]:
    try:
        arguments = json.loads(text)
        json.dumps(arguments, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The arguments are not valid JSON ({error}). Correct them.") from None
    if not isinstance(arguments, dict):
        raise UsageError('The arguments must be one object, such as {"query": "boiler"}.')
    return arguments
