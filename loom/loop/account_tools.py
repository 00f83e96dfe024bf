from loom.agent.tool import Tool

FOR_SKILLS: tuple[Tool, ...] = ()
FOR_HOSTS: tuple[Tool, ...] = ()
