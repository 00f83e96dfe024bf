"""Loom's tools, as an MCP host has them."""

from collections.abc import Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request

from loom import catalogue
from loom.agent.session import Session
from loom.agent.tool import Tool
from loom.core.errors import NotFound, UsageError
from loom.operation.request import HOST
from loom.vault.vault import Vault
from loom.web import tokens
from loom.web.asked import Id, TheBearer, TheVault
from loom.web.guard import PLUGIN_TOOLS
from loom.web.replies import Json

DESCRIBED = ("name", "description", "read_only", "destructive", "schema")
router = APIRouter()


@router.get("/tools")
def list_tools(bearer: TheBearer) -> Json:
    every = catalogue.for_hosts(bearer.vault.settings).values()
    given = (tool for tool in every if bearer.holder == tokens.OWNER or tool.name in PLUGIN_TOOLS)
    return {"tools": [{key: getattr(tool, key) for key in DESCRIBED} for tool in given]}


@router.post("/tools/{name}")
def call_tool(request: Request, vault: TheVault, name: Id, arguments: Annotated[Json | None, Body()] = None) -> Json:
    """The body is the tool's arguments."""
    try:
        tool = catalogue.find_tool(vault.settings, name)
    except UsageError as error:
        raise NotFound(str(error)) from None
    result = called(vault, tool, arguments or {})
    if result.get("task"):
        request.app.state.on_queued()
    return result


def called(vault: Vault, tool: Tool, arguments: Mapping[str, Any]) -> Json:
    return tool.call(Session(vault, HOST, hosted=True, reply_to=HOST), arguments)
