"""The one place that calls a model: claude-agent-sdk, with nothing in reach but what its caller gives."""

import asyncio
import json
import math
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import claude_agent_sdk as sdk
from claude_agent_sdk.types import HookJSONOutput

from loom.agent import budget, environment, failures
from loom.agent.budget import open_tab
from loom.agent.connection import Connection, connected, wait_for
from loom.agent.local_model import Context
from loom.agent.memory_notes import with_memory_notes
from loom.agent.session import Session
from loom.agent.skill import Skill
from loom.agent.tool import Tool
from loom.bus import events
from loom.core.errors import (
    Conflict,
    LoomError,
    ModelUnavailable,
    NotFound,
    PrivateFolderMissing,
    Refused,
    RunFailed,
    UsageError,
    explain,
)
from loom.vault.private_folders import require_private_folders

SERVER = "loom"
FEW_TURNS = 3  # from here on, each result says how many are left
INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class Limits(NamedTuple):
    turns: int
    seconds: int
    dollars: float


def run(
    session: Session,
    skill: Skill,
    tools: Iterable[Tool | Callable[..., Any]],
    prompt: str,
    model: str = "",
    *,
    limits: Limits | None = None,
    web_search: bool = False,
    shell_in: Path | None = None,
) -> str:
    """Run until a tool sets the session's outcome or the model stops. Returns the model's last words.

    `shell_in` adds Claude Code's own tools, in that folder. No skill can ask for it.
    """
    require_private_folders(session.vault)
    offered = {tool.name: tool for tool in map(Tool.of, tools)}
    if unknown := [name for name in skill.tools if name not in offered]:
        raise UsageError(f"The skill {skill.name} names a tool that it cannot have: {unknown[0]}. See `loom tool`.")
    session.folders = session.folders or skill.folders
    chosen, settings = [offered[name] for name in skill.tools], session.vault.settings
    if len({tool.open_world for tool in chosen} | ({True} if web_search else set())) > 1:
        raise Refused(f"The skill {skill.name} would have both the notes and the web, which no run may.")
    limits = limits or Limits(settings.max_turns, settings.run_seconds, settings.run_budget)
    built_in = ["WebSearch"] if web_search else []
    if shell_in:
        built_in = list(environment.SHELL_TOOLS)
    if not (built_in or session.evidence_only or any(tool.open_world for tool in chosen)):
        skill = skill._replace(prompt=with_memory_notes(session, skill.prompt))
    if len(chosen) > 1:
        skill = skill._replace(
            prompt=f"{skill.prompt}\n\nYou have {limits.turns} turns, and each may make several calls."
        )
    running = Run(session, skill, chosen, model, limits, built_in, shell_in)
    try:
        return running.complete(prompt)
    except ModelUnavailable as error:  # which would have a queue run it again
        if shell_in and any(block.name in built_in for block in running.asked):
            raise RunFailed(str(error)) from None
        raise


class Run:
    def __init__(
        self,
        session: Session,
        skill: Skill,
        tools: list[Tool],
        model: str,
        limits: Limits,
        built_in: list[str],
        shell_in: Path | None,
    ) -> None:
        self.limits, self.built_in, self.shell_in = limits, built_in, shell_in
        self.session, self.skill, self.tools = session, skill, tools
        self.vault, self.settings = session.vault, session.vault.settings
        budget.require_model(self.vault)
        self.connection = Connection(self.settings, model or self.settings.model)
        self.allowance = budget.run_allowance(self.vault, self.connection.local, limits.dollars)
        self.is_metered = math.isfinite(self.allowance)
        self.model = self.connection.model
        self.context = Context(self.connection.local)
        self.trouble = failures.Trouble(self.connection.endpoint, self.model, self.connection.silence_seconds)
        self.result: sdk.ResultMessage | None = None
        self.replies: set[str | None] = set()
        self.asked: list[sdk.ToolUseBlock] = []
        self.served: list[tuple[str, dict[str, Any]]] = []
        self.tool_failure: Exception | None = None
        self.started = time.monotonic()
        self.timeout: asyncio.Timeout | None = None

    def complete(self, prompt: str) -> str:
        for text in (self.skill.prompt, prompt, *(f"{tool.description} {tool.schema}" for tool in self.tools)):
            self.context.add(text)
        self.context.check()
        # If this cannot be written, neither can the cost, and spending would go uncounted.
        events.record(self.vault, self.session.actor, "agent.start", skill=self.skill.name, about=self.session.subject)
        ended = "cancelled"
        with open_tab(self.vault) as note_on_tab:
            try:
                with tempfile.TemporaryDirectory(prefix="loom-run-") as empty:
                    wait_for(self._converse(self.vault.redact(prompt), Path(empty), note_on_tab))
                text = self._conclude()
                ended = "finished"
                return text
            except Exception as error:
                ended = error.code if isinstance(error, LoomError) else "failed"
                if isinstance(error, failures.UsageLimit):
                    failures.remember_limit(self.vault, error)
                raise
            finally:
                if self.replies and ended != ModelUnavailable.code:
                    failures.forget_limit(self.vault)
                bill = self._bill(ended, len(self.replies))
                self.session.spent += bill["cost_usd"]
                events.announce(self.vault, type=budget.RUN_EVENT, **bill)

    async def _converse(self, prompt: str, folder: Path, note_on_tab: Callable[[Mapping[str, Any]], None]) -> None:
        seconds = self.connection.patience("run_seconds", self.limits.seconds)
        try:
            async with asyncio.timeout(seconds) as self.timeout, connected(self._options(folder)) as client:
                await client.query(prompt)
                async for message in client.receive_response():
                    self._hear(message)
                    if self.trouble.is_silent and not self.result:
                        await client.interrupt()  # or each retry would wait as long again
                    note_on_tab(self._bill("killed", len(self.replies) + 1))  # the next request may be under way
        except TimeoutError:
            if self.session.outcome is None:
                raise self.trouble.out_of_time(seconds, self.vault.now()) from None
        except sdk.ClaudeSDKError as error:
            if not self.result:  # otherwise the result says what went wrong, in fields
                raise failures.could_not_start(error) from error
        if self.result and self.result.subtype == "error_max_budget_usd":
            await self._serve_last_reply()

    def _hear(self, message: sdk.Message) -> None:
        if isinstance(message, sdk.ResultMessage):
            self.result = message
        elif isinstance(message, sdk.RateLimitEvent):
            limit = message.rate_limit_info
            self.trouble.resets_at = limit.resets_at if limit.status == "rejected" else None
        elif isinstance(message, sdk.SystemMessage) and message.subtype == "api_retry":
            self.trouble.note_retry(message.data.get("error_status"), message.data.get("retry_delay_ms", 0) / 1000)
        elif isinstance(message, sdk.AssistantMessage) and message.error:
            self.trouble.kind = message.error
        elif isinstance(message, sdk.AssistantMessage):
            self.trouble.note_progress()
            self.replies.add(message.message_id)
            self.context.raise_to(sum((message.usage or {}).get(name) or 0 for name in INPUT_COUNTS))
            self.context.add(str(message.content))
            self._note_calls([block for block in message.content if isinstance(block, sdk.ToolUseBlock)])
        elif isinstance(message, sdk.UserMessage):
            self.trouble.note_progress()
            self.context.add(str(message.content))

    def _note_calls(self, calls: list[sdk.ToolUseBlock]) -> None:
        self.asked += calls
        for call in calls:
            if self.shell_in and call.name in self.built_in:
                self.session.progress(environment.progress_line(self.vault, call.name, call.input))

    async def _serve_last_reply(self) -> None:
        """Run the last reply's tool calls, which are paid for. The CLI may stop at the limit before passing them on."""
        for tool in self.tools:
            for block in self.asked:
                if block.name == f"mcp__{SERVER}__{tool.name}" and (tool.name, block.input) not in self.served:
                    await self._served(tool).handler(block.input)

    def _conclude(self) -> str:
        if self.tool_failure:
            raise self.tool_failure
        if self.session.outcome is None and self.session.last_resort:
            with suppress(Refused, Conflict, NotFound):
                self.session.last_resort()
        if self.session.outcome is not None:
            return ""
        self.context.check()
        if self.result and self.result.subtype == "error_max_budget_usd" and self.allowance < self.limits.dollars:
            raise budget.used_up(self.vault)
        if not self.result or self.result.is_error:
            raise self.trouble.explain(self.result, self.vault.now())
        return self.vault.redact(self.result.result or "")

    def _options(self, folder: Path) -> sdk.ClaudeAgentOptions:
        prompt_file = folder / "prompt.md"  # in argv it would be size-limited, and visible to other users
        prompt_file.write_text(self.vault.redact(self.skill.prompt), encoding="utf-8")
        variables = self.connection.environment(folder)
        if self.shell_in:
            variables |= environment.for_shell_commands(self.vault, folder, variables)
        return sdk.ClaudeAgentOptions(
            model=self.model,
            system_prompt={"type": "file", "path": str(prompt_file)},
            cwd=self.shell_in or folder,
            tools=self.built_in,
            setting_sources=[],
            strict_mcp_config=True,
            verbatim_prompts=True,  # or "@/some/file" in a question would send that file
            permission_mode="dontAsk",
            mcp_servers={SERVER: sdk.create_sdk_mcp_server(SERVER, tools=[self._served(tool) for tool in self.tools])},
            allowed_tools=[*self.built_in, *(f"mcp__{SERVER}__{tool.name}" for tool in self.tools)],
            hooks={"PostToolUse": [sdk.HookMatcher(hooks=[self._stop_when_over])]},
            max_turns=self.limits.turns,
            max_budget_usd=self.allowance if self.is_metered else None,
            extra_args={"no-session-persistence": None},
            stderr=lambda line: None,
            env=variables,
        )

    def _served(self, tool: Tool) -> sdk.SdkMcpTool[Any]:
        async def handle(arguments: dict[str, Any]) -> dict[str, Any]:
            self.served.append((tool.name, arguments))
            if self._is_over:
                return _reply("This run is over.")
            try:
                self.context.check()
            except RunFailed as error:  # nothing is done on the word of a model that has lost the question
                self.tool_failure = error
                return _reply("This run is over.")
            try:
                return _reply(self._result_of(tool, arguments))
            except Exception as error:
                if isinstance(error, LoomError) and type(error) not in (LoomError, PrivateFolderMissing):
                    # The hook that ends a run is heeded only after a result that is not an error.
                    return _reply(self.vault.redact(explain(error)), is_error=not self._is_over)
                # A broken index or disk is not the model's to work around: it would report a gap that is none.
                self.tool_failure = error
                return _reply("This run is over.")

        return sdk.SdkMcpTool(tool.name, tool.description, tool.schema, handle)

    def _result_of(self, tool: Tool, arguments: dict[str, Any]) -> str:
        started = time.monotonic()
        try:
            result = tool.call(self.session, arguments)
        finally:  # a tool may start runs of its own, and those have their own limits
            if self.timeout and (deadline := self.timeout.when()):
                with suppress(RuntimeError):  # the conversation is over already
                    self.timeout.reschedule(deadline + time.monotonic() - started)
        if (turns_left := self.limits.turns - len(self.replies)) <= FEW_TURNS:
            result["turns_left"] = turns_left
        return json.dumps(result, ensure_ascii=False, separators=(",", ":"))

    @property
    def _is_over(self) -> bool:
        return self.session.outcome is not None or self.tool_failure is not None

    async def _stop_when_over(self, *_: object) -> HookJSONOutput:
        """Stop the run once it is over, which saves the request in which the model would only say so."""
        return {"continue_": not self._is_over}

    def _bill(self, ended: str, requests: int) -> dict[str, Any]:
        cost = self.result.total_cost_usd if self.result else None
        if not self.is_metered:
            cost = 0.0  # the command line prices every model as if it were Claude
        return {
            "actor": self.session.actor,
            "skill": self.skill.name,
            "about": self.session.subject,
            "model": self.model,
            "ended": ended,
            "requests": requests,
            "seconds": round(time.monotonic() - self.started, 2),
            # A run that was cut off reports no cost, so it is charged its share of what it was allowed.
            "cost_usd": self.allowance * requests / self.limits.turns if cost is None else cost,
            "estimated": cost is None,
        }


def _reply(text: str, *, is_error: bool = False) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "is_error": is_error}
