"""The settings that switch a tool on."""

from loom.core import registry

SWITCHES = sorted({switch for op in registry.operations() if op.tool for switch in op.switch})
