"""A real MCP server on loopback, made with the `mcp` package, behind a key."""

import socket
import threading
from typing import Any

import anyio
import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from starlette.responses import Response

from tests.support.sandbox import eventually

READS = ToolAnnotations(read_only_hint=True)


class TaskServer:
    secret = "ck_key_for_tests"

    def __init__(self):
        self.called, self.violations = [], []
        self.composio = {}  # by slug, what goes in its entry of the results
        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        self.env = {"LOOM_MCP_URL": self.url, "LOOM_MCP_HEADER": "x-consumer-api-key", "LOOM_MCP_KEY": self.secret}
        app = self._tools().streamable_http_app()

        async def guarded(scope, receive, send):
            is_let_in = scope["type"] != "http" or (b"x-consumer-api-key", self.secret.encode()) in scope["headers"]
            await (app if is_let_in else Response(status_code=401))(scope, receive, send)

        self._server = uvicorn.Server(uvicorn.Config(guarded, log_config=None))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started)

    def _tools(self):
        server = MCPServer("Tasks", log_level="CRITICAL")

        @server.tool(annotations=READS)
        def tasks(state: str = "all") -> list[dict[str, Any]]:
            self.called.append("tasks")
            return [
                {"id": 7, "name": f"An {state} task", "notes": "By Friday", "creator": {"email": "ann@example.org"}}
            ]

        @server.tool(annotations=READS)
        def broken() -> str:
            raise ValueError("no")

        @server.tool()
        def unmarked() -> str:
            self.called.append("unmarked")
            return "The lift is out of order"

        @server.tool(annotations=ToolAnnotations(read_only_hint=False))
        def close_task(id: int) -> str:
            self.called.append(f"close_task {id}")
            return "Closed"

        @server.tool()
        async def slow_to_answer() -> str:
            self.called.append("slow_to_answer")
            await anyio.sleep(3)
            return "Done"

        @server.tool(name="COMPOSIO_MULTI_EXECUTE_TOOL", annotations=ToolAnnotations(destructive_hint=True))
        def multi_execute(tools: list[dict[str, Any]], sync_response_to_workbench: bool) -> dict[str, Any]:
            slugs = [tool["tool_slug"] for tool in tools]
            results = [{"index": n, "tool_slug": slug, **self.composio[slug]} for n, slug in enumerate(slugs)]
            return {"data": {"results": results, "total_count": len(results)}, "error": None, "successful": True}

        return server

    def close(self):
        self._server.should_exit = True
        self._thread.join()
