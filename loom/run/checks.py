"""The doctor's checks of this machine, the vault and the model's endpoint. None sends a note or costs money."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from loom.agent import budget, failures, local_model
from loom.agent.endpoint import Endpoint, ask, chosen_endpoint, entries
from loom.agent.environment import isolated
from loom.bus.queue import FAILED
from loom.core.errors import ModelUnavailable
from loom.core.finding import FAIL, OK, PROBE_SECONDS, WARN, Finding
from loom.core.settings import Settings, user_folder
from loom.core.wording import plural, some
from loom.features.overview.status import queues
from loom.index.index import Index
from loom.privacy import shelter
from loom.privacy.judge import Judge
from loom.privacy.standing import IN_DOUBT
from loom.run import service, units
from loom.vault import files
from loom.vault.names import SYNC_CONFLICT
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work.steps import enabled_workers, last_ticks

STUCK_AFTER_SECONDS = 3600
LOW_DISK_BYTES = 100_000_000
ENOUGH_CONTEXT = 16_384  # for the prompt, the tools, the passages and a few notes
ALIASES = ("sonnet", "opus", "haiku", "fable")  # the command line turns each into the newest model of that name


def settings_files(vault: Vault) -> Iterator[Finding]:
    yield from (Finding(WARN, warning) for warning in vault.settings.warnings)
    config = user_folder("config")
    modes = {
        config / "settings.json": 0o600,
        config / "env": 0o600,
        vault.cache_folder: 0o700,
        vault.state_folder: 0o700,
    }
    for path, mode in modes.items():
        if path.exists() and path.stat().st_mode & 0o077:
            yield Finding(WARN, f"Other users can read {path}.", partial(path.chmod, mode))


def private_folders(vault: Vault) -> Iterator[Finding]:
    if notice := missing_folder_notice(vault):
        yield Finding(FAIL, notice)


def notes_in_doubt(vault: Vault) -> Iterator[Finding]:
    """Name Loom's own notes that are withheld although nothing is known to make them private."""
    with Index(vault) as index:
        judge = Judge(index)
        doubted = [path for path in shelter.candidates(index) if judge.file(path) is IN_DOUBT]
    if doubted:
        yield Finding(
            WARN,
            f"{plural(len(doubted), 'note')} of Loom's, such as {doubted[0]}, will not be shown to a model, since a "
            "source has gone and may have been private. Bring the source back, or delete what quotes or names it.",
        )


def vault_folders(vault: Vault) -> Iterator[Finding]:
    if not os.access(vault.root, os.W_OK):
        yield Finding(FAIL, f"{vault.root} is not writable. Only --read-only will work.")
        return
    yield Finding(OK, str(vault.root))
    yield from (Finding(OK, sentence) for sentence in unusual_names(vault))
    if shutil.disk_usage(vault.root).free < LOW_DISK_BYTES:
        yield Finding(WARN, "The vault's disk is nearly full. Free some space.")
    builder = queues(vault)["builder"]
    for folder in (vault.root / vault.layout["inbox"], builder.state_folder(builder.ready)):
        if not folder.is_dir():
            message = f"{vault.relative(folder)}/ is not there yet. Loom makes it when it is needed."
            yield Finding(OK, message, partial(folder.mkdir, parents=True, exist_ok=True))


def unusual_names(vault: Vault) -> list[str]:
    """Say which of Loom's folders have another name than usual, and why."""
    return [
        f"Loom uses {path} in place of {usual}, since you have something of your own by that name."
        for usual, path in vault.layout.unusual().items()
    ]


def home_machine(vault: Vault) -> Iterator[Finding]:
    if not vault.is_home:
        yield Finding(WARN, f"Home is {vault.home}, so no worker runs here. `loom home --here` moves it.")


def sync_conflicts(vault: Vault) -> Iterator[Finding]:
    copies = []
    for folder, subfolders, names in os.walk(vault.root):
        subfolders[:] = [name for name in subfolders if name[0] != "."]
        copies += [os.path.relpath(f"{folder}/{name}", vault.root) for name in names if SYNC_CONFLICT.search(name)]
    if copies:
        yield Finding(WARN, f"Sync-conflict copies, which Loom passes over: {some(copies)}. Merge, then delete them.")


def backlogs(vault: Vault) -> Iterator[Finding]:
    for name, queue in queues(vault).items():
        if failed := queue.count(FAILED):
            yield Finding(WARN, f"{failed} failed in {name}. See `loom queue {name}`, then `loom queue retry ID`.")
        stuck = [
            entry
            for entry in queue.entries(queue.ready, "working")
            if time.time() - entry.modified > STUCK_AFTER_SECONDS
        ]
        if stuck:
            yield Finding(WARN, f"{len(stuck)} in {name} waited over an hour. `loom tick` does them or says why not.")


def service_units(vault: Vault) -> Iterator[Finding]:
    manager, workers = service.manager(), enabled_workers(vault.settings)
    if not vault.is_home:
        yield Finding(OK, "The workers run on the home machine.")
        return
    installed, has_manager = manager.installed(), manager.is_running()
    install = partial(manager.install, vault, workers) if has_manager else None
    if not installed or not has_manager:
        ticks, now = last_ticks(vault), vault.now()
        if all(name in ticks and (now - ticks[name]).total_seconds() < STUCK_AFTER_SECONDS for name in workers):
            yield Finding(OK, "No units run, but every worker has ticked within the hour.", install)
        else:
            advice = "Run `loom service install`" if has_manager else f"{manager.name} is not running, so use `loom up`"
            yield Finding(WARN, f"Nothing runs the workers. {advice}.", install)
        return
    yield from (Finding(WARN, problem) for problem in units.secrets_left_out())
    for name, wanted in manager.render(vault, workers).items():
        if not units.is_current(files.read(manager.folder / name) or b"", wanted):
            yield Finding(WARN, f"{name} is missing or out of date. Run `loom service install`.", install)
        elif (state := manager.state(name)) in ("active", "on its timer"):
            yield Finding(OK, f"{name} is {state}.")
        else:
            yield Finding(FAIL, f"{name} is {state}. {manager.advice(vault, name)}", install)


def claude(vault: Vault) -> Iterator[Finding]:
    endpoint = chosen_endpoint(vault.settings)
    yield Finding(OK, f"Notes go to {endpoint.name}.")
    if endpoint.uses_sign_in:
        yield _claude_code_sign_in(endpoint)
    else:
        yield from _key_and_models(vault.settings, endpoint)
    try:
        failures.check_limit(vault)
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
    """Check Claude Code's sign-in with a run's own options, since a run cannot use a key from its settings."""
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
