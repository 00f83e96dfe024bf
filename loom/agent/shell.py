"""Prepare Claude Code's own tools for a run. Only the two opt-in remote-code settings allow them."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from loom.agent.endpoint import FOR_A_GATEWAY
from loom.vault.names import one_line
from loom.vault.vault import Vault

TOOLS = ("Bash", "Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep", "WebFetch", "WebSearch")
CARRIER = "LOOM_SHELL_"


def environment(vault: Vault, scratch: Path, replaced: Iterable[str]) -> dict[str, str]:
    """Return variables that give commands the owner's environment back, without secrets or the run's credential.

    `replaced` names what the command line itself gets in another form. The owner's values of those travel under other
    names, so that none is written to disk.
    """
    secrets = set(filter(None, vault.settings.secrets))
    hidden = {name for name, value in os.environ.items() if value.strip() in secrets or vault.redact(value) != value}
    hidden = (hidden | {*FOR_A_GATEWAY, "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}) - {"PATH", "HOME"}
    unset = sorted(name for name in {*replaced, *hidden} if name.isascii() and name.isidentifier())
    restored = [name for name in unset if name in os.environ and name not in hidden]
    lines = [f"unset {' '.join(unset)}"]
    lines += [f'export {name}="${CARRIER}{name}"; unset {CARRIER}{name}' for name in restored]
    before_each_command = scratch / "environment.sh"
    before_each_command.write_text("\n".join(lines) + "\n")
    return {**{CARRIER + name: os.environ[name] for name in restored}, "CLAUDE_ENV_FILE": str(before_each_command)}


def step(vault: Vault, tool: str, arguments: Mapping[str, Any]) -> str:
    """Describe a tool call as one line of progress."""
    about = (arguments.get(key) for key in ("description", "file_path", "command", "pattern", "query", "url"))
    return one_line(vault.redact(f"{tool}: {next(filter(None, about), '')}"))
