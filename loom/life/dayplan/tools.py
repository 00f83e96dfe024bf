from loom.agent.tool import Tool
from loom.settings import Settings


def tools_for(settings: Settings, *, hosts: bool) -> tuple[Tool, ...]:
    return ()
