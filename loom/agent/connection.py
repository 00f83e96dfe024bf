"""Set up the SDK's process, start it and wait for it, from code that is synchronous."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from threading import Event

import claude_agent_sdk as sdk

from loom.agent import local_model
from loom.agent.endpoint import chosen_endpoint
from loom.agent.environment import isolated
from loom.agent.stopping import STOP, Stopped
from loom.core.errors import RunFailed
from loom.core.settings import Settings

INTERRUPT_SECONDS = 0.2
RETRIES = 3  # about four seconds in all. The command line's own ten take three minutes.
LOCAL_SLOWNESS = 10
STREAM_TIMEOUTS = ("CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS", "CLAUDE_STREAM_IDLE_TIMEOUT_MS")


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


class Connection:
    """Holds what a run needs of one model: its endpoint, how long to wait, and the command line's variables."""

    def __init__(self, settings: Settings, model: str) -> None:
        self.settings = settings
        self.endpoint = chosen_endpoint(settings)
        self.silence_seconds = self.patience("silence_seconds", settings.silence_seconds)
        self.local = local_model.find(self.endpoint, model, patience=self.silence_seconds)
        self.model = self.local.name if self.local else model

    def patience(self, setting: str, seconds: int) -> int:
        """Lengthen a default time limit for a local server, which may load the model and read the prompt on a CPU."""
        return seconds * LOCAL_SLOWNESS if self.endpoint.is_local and setting not in self.settings.given else seconds

    def environment(self, scratch: Path) -> dict[str, str]:
        variables = isolated(self.endpoint, scratch) | {
            "CLAUDE_CODE_MAX_RETRIES": str(RETRIES),
            "ENABLE_TOOL_SEARCH": "false",  # a skill has few tools, and the model should see them all
            "API_TIMEOUT_MS": str(self.silence_seconds * 1000),
        }
        if self.endpoint.is_local:  # some send their headers at once, and only then read the prompt
            variables |= dict.fromkeys(STREAM_TIMEOUTS, variables["API_TIMEOUT_MS"]) | {"API_FORCE_IDLE_TIMEOUT": "0"}
        if self.local:
            variables["DISABLE_COMPACT"] = "1"  # a small model's summary would take the place of the evidence
        if not local_model.CLAUDE.match(self.model):
            # Other models' chat templates refuse a system message that follows the user's.
            variables["CLAUDE_CODE_MODEL_CAPABILITIES"] = "-mid_conv_system"
        return variables


def wait_for(conversation: Coroutine[None, None, None]) -> None:
    """Run a conversation to its end, also from inside an event loop: a notebook, a server, or another run's tool."""
    stop = STOP.get()
    if stop:
        conversation = _until(stop, conversation)
    if is_nested := _is_in_a_loop():
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, conversation).result()
    else:
        asyncio.run(conversation)
    if stop and stop.is_set():
        raise (RunFailed if is_nested else Stopped)("You stopped it.")  # the outer run ends as soon as its tool has


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _until(stop: Event, conversation: Coroutine[None, None, None]) -> None:
    running = asyncio.create_task(conversation)
    while not (running.done() or stop.is_set()):
        await asyncio.wait([running], timeout=INTERRUPT_SECONDS)
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running
