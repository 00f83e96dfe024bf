"""The text of systemd units and launchd plists, with this machine's paths filled in."""

import os
import plistlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from loom.errors import UsageError
from loom.settings import user_folder
from loom.settings.fields import CHAT_SERVICES, FIELDS
from loom.settings.sources import flatten, read_env_file, read_settings_json
from loom.shipped import shipped
from loom.vault.vault import Vault
from loom.work.launching import loom_command

MARK = "Written by `loom service install`, which overwrites it."
TICK_SECONDS = 900
PASSED_ON = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "ANTHROPIC_BASE_URL", "CLAUDE_CONFIG_DIR", "TZ")
NOT_FOR_UNITS = ("vault", "read_only", "debug")


def from_shell(*, secret: bool) -> dict[str, str]:
    """The settings that only this shell has. A service that lacked one could send a private folder to a model."""
    fields = (field for name, field in FIELDS.items() if field.secret == secret and name not in NOT_FOR_UNITS)
    names = [field.variable for field in fields]
    names += ["ANTHROPIC_API_KEY"] if secret else PASSED_ON
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def secrets_left_out() -> list[str]:
    folder = user_folder("config")
    stored = flatten(read_env_file(folder / "env")) | flatten(read_settings_json(folder / "settings.json"))
    as_field = {"ANTHROPIC_API_KEY": "anthropic_key"}
    return [
        f"{name} is set only in this shell, and units hold no secret. Store it with `loom setup`."
        for name in from_shell(secret=True)
        if not stored.get(as_field.get(name) or name.partition("_")[2].lower())
    ]


def writable_folders(vault: Vault) -> list[Path]:
    return [vault.root, user_folder("cache"), user_folder("state")]


def systemd_units(vault: Vault, roles: Sequence[str]) -> dict[str, bytes]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    # Claude Code refreshes its sign-in there. The dash lets a path be missing.
    writable = [*map(str, writable_folders(vault)), f"-{claude}", f"-{Path.home() / '.claude.json'}"]
    common = [_filled("hardening.conf", {"WRITABLE": " ".join(map(_quoted, writable))}).strip()]
    common += [f"Environment={_quoted(f'{name}={value}')}" for name, value in from_shell(secret=False).items()]
    program, *arguments = loom_command(vault)
    command = " ".join([_quoted(program), *(_quoted(argument.replace("$", "$$")) for argument in arguments)])
    values = {"LOOM": command, "COMMON": "\n".join(common)}
    templates = {role: "loom-listener.service" if role in CHAT_SERVICES else "loom-worker.service" for role in roles}
    units = {f"loom-{role}.service": _filled(templates[role], {**values, "ROLE": role}) for role in roles}
    units |= {name: _filled(name, values) for name in ("loom-tick.service", "loom-tick.timer")}
    return {name: f"# {MARK}\n{text}".encode() for name, text in units.items()}


def launchd_units(vault: Vault, roles: Sequence[str]) -> dict[str, bytes]:
    jobs = {role: (["worker", role, "--watch"], {"KeepAlive": True, "ThrottleInterval": 10}) for role in roles}
    jobs["tick"] = (["tick"], {"StartInterval": TICK_SECONDS})
    return {
        f"loom-{name}.plist": plistlib.dumps(
            {
                "Label": f"loom-{name}",
                "Comment": MARK,
                "ProgramArguments": [*loom_command(vault), *arguments],
                "EnvironmentVariables": from_shell(secret=False),
                "RunAtLoad": True,
                "StandardErrorPath": str(user_folder("state") / f"{name}.log"),
                **timing,
            }
        )
        for name, (arguments, timing) in jobs.items()
    }


def _filled(template: str, values: Mapping[str, str]) -> str:
    return re.sub(r"@([A-Z]+)@", lambda name: values[name[1]], (shipped("deploy") / template).read_text())


def _quoted(word: str) -> str:
    if not word.isprintable():
        raise UsageError(f"{word!r} holds a character that a unit file cannot. Rename it.")
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'
