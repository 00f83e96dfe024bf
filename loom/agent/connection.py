"""Start the SDK's process and wait for it, from code that is synchronous."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

import claude_agent_sdk as sdk

from loom.settings import Settings

INTERRUPT_SECONDS = 0.2
QUIET = ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")


@asynccontextmanager
async def connected(options: sdk.ClaudeAgentOptions) -> AsyncIterator[sdk.ClaudeSDKClient]:
    async with sdk.ClaudeSDKClient(options) as client:
        try:
            yield client
        except BaseException:
            # Or the SDK would wait five seconds for the reply. On the way out, nothing may be left to confirm it.
            with suppress(Exception):
                await asyncio.wait_for(client.interrupt(), INTERRUPT_SECONDS)
            raise


def environment(settings: Settings) -> dict[str, str]:
    chosen = {"ANTHROPIC_BASE_URL": settings.anthropic_url} if settings.anthropic_url else {}
    if settings.anthropic_key:  # a token that is set for another program must not travel to Loom's endpoint
        chosen |= {"ANTHROPIC_API_KEY": settings.anthropic_key, "ANTHROPIC_AUTH_TOKEN": ""}
    return {
        **dict.fromkeys(QUIET, "1"),
        **chosen,
        "CLAUDE_CODE_MAX_RETRIES": "0",  # its own retries take three minutes; Loom's queues retry instead
        "ENABLE_TOOL_SEARCH": "false",  # a skill has few tools, and the model should see them all
        "API_TIMEOUT_MS": str(settings.silence_seconds * 1000),
    }


def wait_for(conversation: Coroutine[None, None, None]) -> None:
    """Callers are synchronous, but one may be inside an event loop: a notebook, a server, or another run's tool."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, conversation).result()
    return asyncio.run(conversation)
