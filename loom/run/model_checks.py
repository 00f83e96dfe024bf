"""The doctor's checks of the model's endpoint. None of them sends a note or costs money."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from loom.agent import budget, failures, local_model, usage_limit
from loom.agent.endpoint import Endpoint, ask, chosen_endpoint, entries
from loom.agent.environment import isolated
from loom.core.errors import ModelUnavailable
from loom.core.finding import FAIL, OK, PROBE_SECONDS, WARN, Finding
from loom.core.settings import Settings
from loom.vault.vault import Vault

ENOUGH_CONTEXT = 16_384  # for the prompt, the tools, the passages and a few notes
ALIASES = ("sonnet", "opus", "haiku", "fable")  # the command line turns each into the newest model of that name


def claude(vault: Vault) -> Iterator[Finding]:
    endpoint = chosen_endpoint(vault.settings)
    yield Finding(OK, f"Notes go to {endpoint.name}.")
    if endpoint.uses_sign_in:
        yield _claude_code_sign_in(endpoint)
    else:
        yield from _key_and_models(vault.settings, endpoint)
    try:
        usage_limit.check(vault)
    except ModelUnavailable as limit:
        yield Finding(WARN, str(limit))


def spending(vault: Vault) -> Iterator[Finding]:
    spent, allowed = budget.spent_today(vault), vault.settings.daily_budget
    yield Finding(OK if spent < allowed else WARN, f"${spent:.2f} of today's ${allowed:.2f} is spent.")


def mcp_command(vault: Vault) -> Iterator[Finding]:
    if found := shutil.which("loom-mcp"):
        yield Finding(OK, f"Hosts start {found}.")
    else:
        yield Finding(WARN, "loom-mcp is not on PATH. Give hosts its full path.")


def _key_and_models(settings: Settings, endpoint: Endpoint) -> Iterator[Finding]:
    reply = ask(endpoint, "/v1/models?limit=1000" if endpoint.is_anthropic else "/v1/models", PROBE_SECONDS)
    if reply is None:
        yield Finding(FAIL, failures.unreachable(endpoint))
    elif reply.status_code in (401, 403):
        yield Finding(FAIL, failures.rejection(endpoint, reply.status_code))
    elif reply.status_code == 404 and endpoint.url.endswith("/v1"):
        yield Finding(FAIL, failures.V1_TWICE)
    elif reply.status_code != 200:
        yield Finding(WARN, f"The endpoint answers {reply.status_code}, so its key and models could not be checked.")
    else:
        yield Finding(OK, "The endpoint accepts the key." if endpoint.has_key else "The endpoint answers with no key.")
        offered = [str(each.get("id")) for each in entries(reply, "data")]
        has_list = "data" in reply.text  # Ollama with no model says `"data": null`
        for model, variable in _models(settings).items():
            yield from _model(settings, endpoint, model, variable, offered if has_list else None)


def _models(settings: Settings) -> dict[str, str]:
    """List each language model that the settings name, with the first variable that names it."""
    names = ("model", *(f"{job}_model" for job in ("retrieve", "chat", "builder", "wiki", "research", "loop")))
    return {model: f"LOOM_{name.upper()}" for name in reversed(names) if (model := settings.value(name))}


def _model(
    settings: Settings, endpoint: Endpoint, model: str, variable: str, offered: list[str] | None
) -> Iterator[Finding]:
    local = local_model.find(endpoint, model)
    model = local.name if local else model
    is_served = local and local.server in (local_model.OLLAMA, local_model.LM_STUDIO)  # by their own lists
    if local_model.is_passed_on(endpoint, model):
        yield Finding(WARN, f"{model} is a cloud model, so the server passes your notes on to the internet.")
    elif offered is None:
        yield Finding(WARN, f"The endpoint lists no models, so {variable} could not be checked.")
    elif not (is_served or any(_is_named(model, each) for each in offered)):
        choice = f"Set {variable} to one that it has: {', '.join(offered[:8])}." if offered else "It has none."
        yield Finding(FAIL, f"The endpoint does not have the model {model}. {choice}")
    elif local:
        cost = "counts against the budget" if budget.is_metered(settings, local) else "costs nothing"
        yield Finding(OK, f"{model} runs on {local.server}, and {cost}.")
        if (tokens := local.context_tokens()) and tokens < ENOUGH_CONTEXT:
            yield Finding(WARN, f"{model} has a context of {tokens:,} tokens. Give it {ENOUGH_CONTEXT:,} or more.")
    elif endpoint.is_local and settings.metered == "auto":
        yield Finding(OK, f"{model} may be paid for, so the budget counts it. If it is free, set LOOM_METERED=off.")


def _is_named(model: str, offered: str) -> bool:
    model = model.removesuffix("[1m]")
    if model in ALIASES:
        return model in offered or offered.endswith("*")
    # A gateway may list a pattern, Anthropic adds a date, and Ollama a tag.
    return fnmatchcase(model, offered) or offered == f"{model}:latest" or fnmatchcase(offered, f"{model}-20??????")


def _claude_code_sign_in(endpoint: Endpoint) -> Finding:
    """Ask with a run's own options, since a run cannot use a key from Claude Code's settings."""
    sdk = find_spec("claude_agent_sdk")
    bundled = Path(sdk.origin or "").parent / "_bundled" / "claude" if sdk else None
    program = str(bundled) if bundled and bundled.exists() else shutil.which("claude")
    if not program:
        return Finding(FAIL, "Claude's command line is missing. Run ./install.sh again.")
    with tempfile.TemporaryDirectory(prefix="loom-run-") as empty:
        command, variables = [program, "--setting-sources=", "auth", "status"], isolated(endpoint, Path(empty))
        asked = subprocess.run(
            command, env=os.environ | variables, cwd=empty, capture_output=True, timeout=30, check=False
        )
    if asked.returncode:
        return Finding(FAIL, "There is no key, and Claude Code has no sign-in that Loom can use. Run `loom setup`.")
    return Finding(OK, "Claude Code has a sign-in. Whether it is still valid shows only when it is used.")
