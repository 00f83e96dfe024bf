"""Build the environment of Claude's command line and its shell, so that only Loom chooses an endpoint or a key."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from loom.agent.endpoint import FOR_A_GATEWAY, Endpoint
from loom.vault.names import one_line
from loom.vault.vault import Vault

PROXIES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")
PROXY_EXCEPTIONS = ("NO_PROXY", "no_proxy")
# The command line obeys hundreds of variables, and each release adds more. So it gets these, and the rest are blanked.
KEPT = frozenset(
    (
        *("PATH", "HOME", "USER", "LOGNAME", "UID", "SHELL", "SHLVL", "PWD", "TMPDIR", "TZ", "LANG", "LC_ALL"),
        *("LD_LIBRARY_PATH", "NIX_LD", "NIX_LD_LIBRARY_PATH"),
        *PROXIES,
        *PROXY_EXCEPTIONS,
        *("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"),
        "CLAUDE_CODE_ENTRYPOINT",  # the SDK sets it
    )
)
QUIET = ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
PLACEHOLDER_KEY = "none"  # the command line sends nothing without a key, and a local server ignores it
SHELL_TOOLS = ("Bash", "Read", "Write", "Edit", "NotebookEdit", "Glob", "Grep", "WebFetch", "WebSearch")
CARRIER = "LOOM_SHELL_"


def isolated(endpoint: Endpoint, scratch: Path) -> dict[str, str]:
    """Return variables to lay over this process's own. The SDK can replace a variable, but not remove it."""
    variables = {
        **dict.fromkeys(os.environ.keys() - KEPT, ""),
        **dict.fromkeys(QUIET, "1"),
        # Even with no setting sources it would take variables from ~/.claude.json, and profiles from ~/.config.
        "CLAUDE_CONFIG_DIR": str(scratch / "claude"),
        "ANTHROPIC_CONFIG_DIR": str(scratch / "anthropic"),
        "ANTHROPIC_BASE_URL": endpoint.url,
        **endpoint.credentials,
    }
    if endpoint.uses_sign_in:
        variables |= _sign_in()
    else:
        variables["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = variables["CLAUDE_CONFIG_DIR"]
        variables["CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"] = "1"  # no settings file may then name another endpoint
        if not endpoint.has_key:
            variables["ANTHROPIC_API_KEY"] = PLACEHOLDER_KEY
    if not endpoint.may_use_proxy:
        direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
        if direct != "*":
            variables |= dict.fromkeys(PROXY_EXCEPTIONS, ",".join(filter(None, (endpoint.host, direct))))
    return variables


def _sign_in() -> dict[str, str]:
    """Lend Claude Code's sign-in, and nothing else of its configuration."""
    folder = os.environ.get("CLAUDE_CONFIG_DIR", "")
    return {
        # Empty means the usual file or keychain entry.
        "CLAUDE_SECURESTORAGE_CONFIG_DIR": os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", folder),
        "CLAUDE_CODE_OAUTH_TOKEN": os.environ.get("CLAUDE_CODE_OAUTH_TOKEN", ""),
        "ANTHROPIC_API_KEY": _console_key(Path(folder or Path.home()) / ".claude.json"),
    }


def _console_key(configuration: Path) -> str:
    """Read the key that a sign-in through the Console leaves in this file where there is no keychain."""
    try:
        return str(json.loads(configuration.read_bytes()).get("primaryApiKey") or "")
    except (OSError, ValueError, AttributeError):
        return ""


def for_shell_commands(vault: Vault, scratch: Path, replaced: Iterable[str]) -> dict[str, str]:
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


def progress_line(vault: Vault, tool: str, arguments: Mapping[str, Any]) -> str:
    """Describe a tool call as one line of progress."""
    about = (arguments.get(key) for key in ("description", "file_path", "command", "pattern", "query", "url"))
    return one_line(vault.redact(f"{tool}: {next(filter(None, about), '')}"))
