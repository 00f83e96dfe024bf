"""Claude Code's own tools, which only the two opt-in remote-code settings give to a run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from loom.vault.names import one_line
from loom.vault.vault import Vault

TOOLS = ("Bash", "Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep", "WebFetch", "WebSearch")
SIGN_IN = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")


def without_secrets(vault: Vault, scratch: Path) -> dict[str, str]:
    """Variables to lay over the environment. Claude Code needs its sign-in, so that is dropped only in its shell."""
    before_each_command = scratch / "environment.sh"
    before_each_command.write_text(f"unset {' '.join(SIGN_IN)}\n")
    secrets = set(filter(None, vault.settings.secrets))
    blanked = (name for name, value in os.environ.items() if value.strip() in secrets or vault.redact(value) != value)
    kept = (*SIGN_IN, "PATH", "HOME")
    return {**{name: "" for name in blanked if name not in kept}, "CLAUDE_ENV_FILE": str(before_each_command)}


def step(vault: Vault, tool: str, arguments: Mapping[str, Any]) -> str:
    """One line of progress."""
    about = (arguments.get(key) for key in ("description", "file_path", "command", "pattern", "query", "url"))
    return one_line(vault.redact(f"{tool}: {next(filter(None, about), '')}"))
