"""Every tool. Each is defined beside its feature, and reaches agents, MCP hosts and `loom tool` from here."""

from difflib import get_close_matches

from loom.agent import tool as declared
from loom.agent.tool import Tool
from loom.core.errors import UsageError
from loom.core.settings import Settings

SWITCHES = ("jobs", "tutor", "feynman", "readiness", "anki", "calendar", "kanban", "fitness", "dayplan")


def for_skills(settings: Settings) -> dict[str, Tool]:
    """What a skill that the owner runs by name may ask for."""
    tools: list[Tool] = []
    return {tool.name: tool for tool in map(Tool.of, tools)} | declared.for_skills(settings)


def for_hosts(settings: Settings) -> dict[str, Tool]:
    """A host also gets the tools that start another agent, or that play one of Loom's own."""
    more: list[Tool] = []
    return for_skills(settings) | {tool.name: tool for tool in map(Tool.of, more)} | declared.for_hosts(settings)


def find_tool(settings: Settings, name: str) -> Tool:
    tools = for_hosts(settings)
    if name in tools:
        return tools[name]
    for switch in SWITCHES:
        if name in for_hosts(Settings({**settings.given, switch: "1"})):
            raise UsageError(f"{name} is switched off. The owner can set LOOM_{switch.upper()}=1.")
    raise UsageError(f"There is no tool {name!r}. The nearest is {get_close_matches(name, tools, 1, 0)[0]}.")
