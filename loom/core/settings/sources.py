"""Gather settings. Strongest first: flag, LOOM_* variable, settings.json, the env file."""

import json
import os
from collections.abc import Container, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from loom.core.errors import SettingError
from loom.core.settings.addresses import advice_for, secrets_left_behind
from loom.core.settings.fields import Settings, all_fields
from loom.core.settings.values import as_list

XDG_DEFAULTS = {"config": ".config", "cache": ".cache", "state": ".local/state"}
SECRET_ENDINGS = ("_KEY", "_TOKEN", "_SECRET", "_PASSWORD")
MAX_FILE_BYTES = 1_000_000
SECRET_OWNERS = ("LOOM_", "ANTHROPIC_", "CLAUDE_CODE_")


def xdg_home(kind: str) -> Path:
    chosen = os.environ.get(f"XDG_{kind.upper()}_HOME", "")
    return Path(chosen) if os.path.isabs(chosen) else Path.home() / XDG_DEFAULTS[kind]


def user_folder(kind: str) -> Path:
    """Loom's `config`, `cache` or `state` folder for this user."""
    return xdg_home(kind) / "loom"


def load_settings(**flags: str | None) -> Settings:
    json_file, env_file = user_folder("config") / "settings.json", user_folder("config") / "env"
    stored, lines = read_settings_json(json_file), read_env_file(env_file)
    _refuse_old_names(lines, f"in {env_file}")
    weakest_first = [
        (f"in {env_file}", by_field(lines)),
        (f"in {json_file}", flatten(stored)),
        ("in the environment", shell_settings()),
        ("on the command line", {name: value for name, value in flags.items() if value}),
    ]
    given: dict[str, str] = {}
    origins: dict[str, str] = {}
    warnings = []
    for origin, values in weakest_first:
        for name, value in values.items():
            if name not in all_fields():
                warnings.append(unknown_setting(name, origin))
                if value and _may_mean_private(name):
                    raise SettingError(f"{warnings[-1]} Correct it, or those notes would not be private.")
            elif value:
                given[name], origins[name] = value, origin
    _refuse_old_names(os.environ, "in the environment", replaced=given)
    for name, value in given.items():
        all_fields()[name].check(value, origins[name])
    for secret, address in secrets_left_behind(by_field(lines) | flatten(stored), shell_settings()).items():
        del given[secret]
        warnings.append(advice_for(secret, address))
    return Settings(given, _secrets_in(stored, lines), tuple(warnings))


def shell_settings() -> dict[str, str]:
    return {name: value for name, value in _with_prefix(os.environ, "LOOM_").items() if value}


def _refuse_old_names(variables: Mapping[str, str], origin: str, replaced: Container[str] = ()) -> None:
    """Stop at a setting that only has its old name. Going on without it could make a private folder public."""
    # Other programs use ANVIL_ too, so only the names of Loom's settings count.
    old = [name for name, value in _with_prefix(variables, "ANVIL_").items() if value and name in all_fields()]
    if names := ", ".join(f"ANVIL_{name.upper()}" for name in sorted(old) if name not in replaced):
        raise SettingError(
            f"Loom does not read {names} ({origin}), and will not run on settings that are not yours. "
            "Run ./migrate-to-loom.sh in Loom's checkout, then `loom service install` if you use units."
        )


def configured_secrets() -> tuple[str, ...]:
    """Find as many secrets as can be found, also when the settings are too broken to load."""
    stored: dict[str, Any] = {}
    lines: dict[str, str] = {}
    with suppress(SettingError, OSError):
        stored = read_settings_json(user_folder("config") / "settings.json")
    with suppress(SettingError, OSError):
        lines = read_env_file(user_folder("config") / "env")
    return _secrets_in(stored, lines)


def _secrets_in(stored: Mapping[str, Any], lines: Mapping[str, str]) -> tuple[str, ...]:
    """Collect the secrets in every source, since one that is overridden or misspelt is still a secret."""
    ours = [(name, value) for name, value in os.environ.items() if name.startswith(SECRET_OWNERS)]
    named = [*ours, *lines.items(), *flatten(stored).items()]
    secrets = [value.strip() for name, value in named if name.upper().endswith(SECRET_ENDINGS)]
    named += [(name, _as_text(value)) for name, value in stored.get("env", {}).items()]
    finders = {name: field.secret_parts for name, field in all_fields().items() if field.secret_parts}
    secrets += [_as_text(value) for name, value in stored.get("secrets", {}).items() if field_name(name) not in finders]
    named += [(name, _as_text(value)) for name, value in stored.get("secrets", {}).items()]
    for setting, find_parts in finders.items():
        secrets += [part for name, value in named if field_name(name).endswith(setting) for part in find_parts(value)]
    return tuple(secrets)


def _may_mean_private(name: str) -> bool:
    from difflib import get_close_matches

    return not name.upper().endswith(SECRET_ENDINGS) and bool(get_close_matches("private", name.split("_"), 1, 0.7))


def read_settings_json(file: Path) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if repeated := [key for key, value in pairs if found[key] is not value and found[key] != value]:
            raise SettingError(f'{file} gives "{repeated[0]}" two values. Keep one.')
        return found

    if not file.exists():
        return {}
    _check_size(file)
    try:
        stored = json.loads(file.read_bytes() or b"{}", object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise SettingError(f"{file} is not valid JSON ({error}). Correct it, or save it again as UTF-8.") from None
    if not isinstance(stored, dict):
        raise SettingError(f'{file} must hold one object, such as {{"vault": "~/Notes"}}.')
    stored = {key.strip().lower(): value for key, value in stored.items()}
    if not all(isinstance(stored.get(name, {}), dict) for name in ("env", "secrets")):
        raise SettingError(f'In {file}, "env" and "secrets" must be objects, such as {{"LOOM_MODEL": "sonnet"}}.')
    for key, value in stored.items():
        if key not in ("env", "secrets") and field_name(key) in all_fields() and isinstance(value, dict):
            raise SettingError(f'In {file}, "{key}" cannot be an object. Give its value, or a list of values.')
    return stored


def read_env_file(file: Path) -> dict[str, str]:
    if not file.exists():
        return {}
    from dotenv.parser import parse_stream

    _check_size(file)
    try:
        with file.open(encoding="utf-8-sig") as stream:
            lines = list(parse_stream(stream))
    except UnicodeDecodeError:
        raise SettingError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None
    for line in lines:
        # A line that is passed over could be the one that lists the private folders.
        if line.error or (line.key and (line.value is None or not line.key.isidentifier())):
            text = line.original.string  # it starts with the blank lines before it
            number = line.original.line + text.removesuffix(text.lstrip()).count("\n")
            raise SettingError(f"Line {number} of {file} is not NAME=value. Correct or remove it.")
    return {line.key.upper(): line.value or "" for line in lines if line.key}


def _check_size(file: Path) -> None:
    if file.stat().st_size > MAX_FILE_BYTES:
        raise SettingError(f"{file} is larger than {MAX_FILE_BYTES // 1_000_000} MB. Keep only settings in it.")


def by_field(lines: Mapping[str, str]) -> dict[str, str]:
    """Name the env file's values by field. It is Loom's alone, so the prefix may be left out; a name with it wins."""
    weakest_first = sorted(lines, key=lambda name: name.startswith("LOOM_"))
    return {field_name(name): lines[name].strip() for name in weakest_first}


def flatten(stored: Mapping[str, Any]) -> dict[str, str]:
    """Turn settings.json into field names and text. A friendly field wins over the two maps."""
    friendly = {key: value for key, value in stored.items() if key not in ("env", "secrets")}
    merged = [*stored.get("env", {}).items(), *stored.get("secrets", {}).items(), *friendly.items()]
    return {field_name(key): _as_text(value) for key, value in merged}


def field_name(key: str) -> str:
    return key.strip().lower().replace("-", "_").removeprefix("loom_")


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return as_list(map(_as_text, value))
    return "" if value is None else str(value).strip()


def _with_prefix(variables: Mapping[str, str], prefix: str) -> dict[str, str]:
    return {name[len(prefix) :].lower(): value.strip() for name, value in variables.items() if name.startswith(prefix)}


def unknown_setting(name: str, origin: str) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name, all_fields(), n=1, cutoff=0)[0]
    return f"LOOM_{name.upper()} ({origin}) is not a setting. The nearest is {all_fields()[nearest].variable}."
