"""The text of systemd units and launchd plists, with this machine's paths filled in.

A systemd unit leaves writable only the places where the workers write.
"""

import os
import plistlib
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from loom.agent.environment import PROXIES, PROXY_EXCEPTIONS
from loom.core.errors import UsageError
from loom.core.settings import user_folder
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import field_name
from loom.core.settings.store import stored_settings
from loom.net.token_store import tokens_folder
from loom.run.logs import log_file
from loom.shipped import shipped
from loom.vault.vault import Vault
from loom.work.process import loom_command
from loom.work.steps import is_listener

MARK = "Written by `loom service install`, which overwrites it."
TICK_SECONDS = 900
RESTART_SECONDS = 60  # launchd waits so long only after a job that has failed at once
PASSED_ON = (
    *("PATH", "TZ", "PYTHONUTF8", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME"),
    *("LD_LIBRARY_PATH", "NIX_LD", "NIX_LD_LIBRARY_PATH"),
    *PROXY_EXCEPTIONS,
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("HF_ENDPOINT", "HF_HOME", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_XET"),
    *("ANTHROPIC_BASE_URL", "CLAUDE_CONFIG_DIR", "CLAUDE_SECURESTORAGE_CONFIG_DIR"),
    *("CLAUDE_CODE_CLIENT_CERT", "CLAUDE_CODE_CLIENT_KEY"),  # the paths of files
)
MODEL_TOKENS = ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
OTHER_SECRETS = ("ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE")
NOT_FOR_UNITS = ("vault", "read_only", "debug")
RUN_AGENTS_WITH_A_SHELL = ("retrieve", "tasks", "tick")
TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
SEARCH_PATH = re.compile(rb'^Environment="PATH=.*$|<key>PATH</key>\s*<string>.*</string>', re.MULTILINE)


def from_shell(*, secret: bool) -> dict[str, str]:
    """List the settings in this shell. A service that lacked one could send a private folder to a model."""
    names = [
        field.variable for name, field in all_fields().items() if field.secret == secret and name not in NOT_FOR_UNITS
    ]
    names += ("ANTHROPIC_API_KEY", *MODEL_TOKENS, *OTHER_SECRETS) if secret else PASSED_ON
    names += [name for name in PROXIES if ("@" in os.environ.get(name, "")) == secret]  # a password comes before it
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def secrets_left_out() -> list[str]:
    """Say which secrets a terminal has and the workers would lack."""
    stored = stored_settings()
    problems = []
    for name in from_shell(secret=True):
        setting = "anthropic_key" if name in ("ANTHROPIC_API_KEY", *MODEL_TOKENS) else field_name(name)
        if stored.get(setting):
            continue
        if name == "ANTHROPIC_API_KEY" or name.startswith("LOOM_"):
            advice = "Store it with `loom setup`."
        elif sys.platform == "darwin":
            advice = f'Hand it over at each login: launchctl setenv {name} "${name}"'
        else:
            advice = f"Hand it over at each login: systemctl --user import-environment {name}"
        problems.append(f"{name} is set only in this shell, and units hold no secret. {advice}")
    return problems


def is_current(installed: bytes, wanted: bytes) -> bool:
    """Compare two units, leaving out the order of their variables, and PATH, which differs between terminals."""

    def meaning(unit: bytes) -> list[bytes]:
        lines = SEARCH_PATH.sub(b"PATH", unit).splitlines()
        return sorted(lines, key=lambda line: line if line.startswith(b"Environment=") else b"")

    return meaning(installed) == meaning(wanted)


def systemd_units(vault: Vault, workers: Sequence[str]) -> dict[str, bytes]:
    # The downloader of models has a second cache, which only this variable moves.
    variables = from_shell(secret=False) | {"HF_XET_CACHE": str(user_folder("cache") / "xet")}
    environment = [f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()]
    loom, hardening = _command(loom_command(vault)), _hardening(vault)
    has_shell = vault.settings.is_on("code_sessions", "full_agent")
    templates = {
        worker: "loom-listener.service" if is_listener(worker) else "loom-worker.service" for worker in workers
    }
    units = {}
    for worker, template in (templates | {"tick": "loom-tick.service"}).items():
        # The owner who turns a shell on means it to do what they can: build a project, use sudo, write anywhere.
        common = environment if has_shell and worker in RUN_AGENTS_WITH_A_SHELL else [hardening, *environment]
        units[f"loom-{worker}.service"] = _filled(
            template, {"LOOM": loom, "WORKER": worker, "COMMON": "\n".join(common)}
        )
    units["loom-tick.timer"] = _filled("loom-tick.timer", {})
    return {name: f"# {MARK}\n{text}".encode() for name, text in units.items()}


def _hardening(vault: Vault) -> str:
    own, optional = own_folders(), optional_paths(vault)
    shares_tmp = reaches_into_tmp(vault, [vault.root, *own, *optional])
    if shares_tmp:
        optional += TEMPORARY
    writable = [str(vault.root), *map(str, own), *(f"-{path}" for path in optional)]  # with a dash it may be missing
    values = {
        "FOLDERS": " ".join(map(_argument, map(str, own))),
        "PRIVATETMP": "no" if shares_tmp else "yes",
        "WRITABLE": " ".join(map(_quoted, writable)),
    }
    return _filled("hardening.conf", values).strip()


def launchd_units(vault: Vault, workers: Sequence[str]) -> dict[str, bytes]:
    resident = {"KeepAlive": True, "ThrottleInterval": RESTART_SECONDS}
    programs = {worker: (["worker", worker, "--watch"], resident) for worker in workers}
    programs["tick"] = (["tick"], {"StartInterval": TICK_SECONDS})
    return {
        f"loom-{name}.plist": plistlib.dumps(
            {
                "Label": f"loom-{name}",
                "Comment": MARK,
                "ProgramArguments": [*loom_command(vault), *arguments],
                "EnvironmentVariables": from_shell(secret=False),
                "RunAtLoad": True,
                "MaterializeDatalessFiles": True,  # or a note that iCloud has evicted cannot be read
                "StandardErrorPath": str(log_file(name)),
                **timing,
            }
        )
        for name, (arguments, timing) in programs.items()
    }


def _command(words: Sequence[str]) -> str:
    return " ".join([_quoted(words[0]), *map(_argument, words[1:])])


def _argument(word: str) -> str:
    return _quoted(word.replace("$", "$$"))


def _filled(template: str, values: Mapping[str, str]) -> str:
    return re.sub(r"@([A-Z]+)@", lambda name: values[name[1]], (shipped("deploy") / template).read_text())


def _quoted(word: str) -> str:
    if not word.isprintable():
        raise UsageError(f"{word!r} holds a character that a unit file cannot. Rename it.")
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'


def own_folders() -> list[Path]:
    """List Loom's folders outside the vault. The settings are not among them, since no worker changes one."""
    return [user_folder("cache"), user_folder("state"), tokens_folder()]


def optional_paths(vault: Vault) -> list[Path]:
    """List what may be missing: Claude Code's sign-in, which it refreshes, and what the vault links to."""
    sign_in = os.environ.get("CLAUDE_SECURESTORAGE_CONFIG_DIR") or os.environ.get("CLAUDE_CONFIG_DIR")
    paths = [Path(sign_in or Path.home() / ".claude"), Path.home() / ".claude.json", *sorted(_linked_folders(vault))]
    if (event_log := vault.root / vault.layout["event_log"]).is_symlink():
        paths.append(event_log.resolve())
    return paths


def reaches_into_tmp(vault: Vault, writable: list[Path]) -> bool:
    """Tell whether a /tmp of the unit's own would hide something that Loom needs."""
    named = [Path(part.strip(' "')) for value in vault.settings.given.values() for part in value.split(",")]
    needed = [*writable, Path(sys.executable), Path(__file__), *(path for path in named if path.is_absolute())]
    return any(Path(os.path.realpath(path)).is_relative_to(folder) for path in needed for folder in TEMPORARY)


def _linked_folders(vault: Vault) -> Iterator[Path]:
    """Follow links out of the vault as the index does, and also in the trash and in Loom's own folders."""
    walked = [vault.root]
    for folder, subfolders, _ in os.walk(vault.root, followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if name == ".trash" or not name.startswith("."))
        for name in [name for name in subfolders if os.path.islink(f"{folder}/{name}")]:
            target = Path(os.path.realpath(f"{folder}/{name}"))
            if vault.root.is_relative_to(target) or any(target.is_relative_to(each) for each in walked):
                subfolders.remove(name)
            else:
                walked.append(target)
                yield target
