"""`loom setup`: ask for the few settings that matter, say what will leave the machine, and save them."""

import os
import sys
from getpass import getpass
from pathlib import Path

from loom.agent.endpoint import ANTHROPIC, shell_url
from loom.cli import setup_endpoint
from loom.cli.call import Call
from loom.convert.readers import uses_mathpix
from loom.core import registry
from loom.core.errors import SettingError, UsageError
from loom.core.feature import Hook
from loom.core.redact import Redactor
from loom.core.result import bold, dim
from loom.core.settings import load_settings
from loom.core.settings.addresses import advice_for, secrets_left_behind
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import field_name, unknown_setting
from loom.core.settings.store import env_file_settings, save_settings, stored_settings
from loom.features.chat.channels import enabled_services
from loom.health.checks import unusual_names
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault

PROVIDERS = """\
  claude  Loom calls Claude itself, or a compatible server such as a local model's.
  hermes  An MCP host, such as Hermes or Claude Desktop, brings the model.
  none    No model. Capture, search, queues and reminders still work."""
FIRST_STEPS = """\
loom "a question?"      ask your notes
loom service install    keep the workers running (or: loom up)
loom doctor             check everything"""
LEAVES = {
    "hermes": "The notes that your MCP host reads go to that host's model.",
    "none": "No note leaves this machine, unless you connect an MCP host to loom-mcp.",
}


def setup(call: Call) -> None:
    call.add("--provider", help="claude, hermes or none")
    call.add("--extraction", help="auto, local or mathpix")
    call.add("--private", metavar="FOLDERS", help="folders that no model may see, with commas")
    call.add("--daily-budget", metavar="DOLLARS")
    call.add("--set", action="append", default=[], metavar="NAME=VALUE", help="any other setting; NAME= removes one")
    call.add("--secret", action="append", default=[], metavar="NAME", help="take it from the environment or stdin")
    call.add("--yes", action="store_true", help="ask nothing")
    args = call.parse()
    if args.read_only:
        raise UsageError("Set-up writes the settings, so it cannot be read-only. Run it without --read-only.")
    stored = stored_settings()
    chosen = _from_flags(call)
    if not (args.yes or call.as_json) and sys.stdin.isatty():
        try:
            _interview(call, stored, chosen)
        except EOFError:
            raise UsageError("Set-up was cut short, and nothing was saved. Run `loom setup` again.") from None
    vault = chosen.get("vault") or stored.get("vault") or _in_shell("vault")
    if not vault:
        raise UsageError("There is no vault yet. Run: loom setup --vault PATH")
    chosen["vault"] = _checked("vault", vault)
    if url := setup_endpoint.url_to_store(stored, chosen):
        chosen["anthropic_url"] = url
    setup_endpoint.check_key_stays(stored, chosen)
    # Removing a secret does not reach one in the env file.
    given = {name: value for name, value in chosen.items() if value or not env_file_settings().get(name)}
    for secret, address in secrets_left_behind(stored, given).items():
        raise UsageError(f"Nothing was saved. {advice_for(secret, address)}")
    for name, value in (stored | chosen).items():
        if value and name in all_fields():
            all_fields()[name].check(value, "in the settings; `loom setup --set` replaces it")
    _report(call, stored | chosen, save_settings(chosen), is_first="vault" not in stored)


init = setup


def _from_flags(call: Call) -> dict[str, str]:
    args = call.args
    given = {name: getattr(args, name) for name in ("vault", "provider", "extraction", "private", "daily_budget")}
    for pair in args.set:
        name, is_pair, value = pair.partition("=")
        if not is_pair:
            raise UsageError("--set takes NAME=VALUE, such as --set LOOM_JOBS=1.")
        given[field_name(name)] = value
    for name in map(field_name, args.secret):
        given[name] = os.environ.get(f"LOOM_{name.upper()}") or (
            getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.readline()
        )
        if not given[name].strip():
            raise UsageError(f"No value came for {name}. Pipe it in, or remove the setting with --set {name}=")
    try:
        return {name: _checked(name, value.strip()) for name, value in given.items() if value is not None}
    except SettingError as error:
        raise UsageError(str(error)) from None


def _in_shell(name: str) -> str:
    return os.environ.get(f"LOOM_{name.upper()}", "")


def _checked(name: str, value: str) -> str:
    if name not in all_fields():
        raise SettingError(unknown_setting(name, "on the command line"))
    if value:
        all_fields()[name].check(value, "as given")
    if name != "vault":
        return value
    # A folder that is dragged into a terminal arrives quoted, or with its spaces escaped.
    spellings = (
        Path(all_fields()[name].parse(each)) for each in (value, value.strip("'\""), value.replace("\\", "")) if each
    )
    if folder := next((each for each in spellings if each.is_dir()), None):
        return os.path.abspath(folder)
    raise SettingError(f"There is no folder at {value!r}. Give the vault's folder, or make it first.")


def _interview(call: Call, stored: dict[str, str], chosen: dict[str, str]) -> None:
    def ask(name: str, question: str, offered: str = "") -> str:
        field = all_fields()[name]
        current = stored.get(name) or ("" if field.secret else _in_shell(name)) or offered or field.default
        while name not in chosen:
            prompt = f"{question} [{('set' if current else 'empty') if field.secret else current}]: "
            typed = (getpass(prompt) if field.secret else input(prompt)).strip()
            try:
                chosen[name] = _checked(name, "" if typed == "-" else typed or current)
            except SettingError as error:
                call.say(str(error))
        return chosen[name].lower()

    call.say(dim("Enter keeps the value in brackets, and - clears it."))
    ask("vault", "Your Obsidian vault's folder", os.getcwd() if Path(".obsidian").is_dir() else "")
    if "provider" not in chosen:
        call.say(PROVIDERS)
    if ask("provider", "Who brings the model", "claude") == "claude":
        if setup_endpoint.shell_points_elsewhere() and not stored.get("anthropic_url"):
            ask("anthropic_url", f"The endpoint for your notes (Anthropic's is {ANTHROPIC})", shell_url())
        setup_endpoint.check_key_stays(stored, chosen)
        ask("anthropic_key", "API key (empty: a local model, or Claude Code's sign-in under Anthropic's terms)")
        ask("daily_budget", "Most to spend a day, in US dollars")
    ask("private", "Folders that no model may see, with commas")
    if ask("extraction", "Read photos and scans: local, mathpix, or auto (Mathpix if it has keys)") == "mathpix":
        ask("mathpix_app_id", "Mathpix app id")
        ask("mathpix_app_key", "Mathpix app key")


def _report(call: Call, saved: dict[str, str], file: Path, *, is_first: bool) -> None:
    # What leaves the machine follows from all the sources together, not only from what was just saved.
    settings = load_settings(vault=saved["vault"])
    call.redact = Redactor(settings.secrets)
    services = enabled_services(settings)
    if settings.provider == "claude":
        to_the_model, about_the_model = setup_endpoint.where_notes_go(settings)
    else:
        to_the_model, about_the_model = LEAVES[settings.provider], []
    leaves = [to_the_model]
    from_features = registry.hooked(Hook.WHAT_LEAVES, settings)
    if settings.provider == "none" and (services or from_features):
        leaves = []
    leaves += from_features
    if services:
        leaves.append(f"Your chats, with the passages and files that Loom sends you, go through {', '.join(services)}.")
    if uses_mathpix(settings):
        leaves.append("Photos, scanned pages and the figures of web pages that you ingest go to Mathpix.")
    folders = ", ".join([*settings.private, "any folder named Private"])
    leaves.append(f"Never sent: notes in {folders}, and notes with #private, `private: true` or `loom: private`.")
    warnings = [*settings.warnings, *about_the_model, *filter(None, [missing_folder_notice(Vault(settings))])]
    for name, field in all_fields().items():
        in_shell = os.environ.get(field.variable, "").strip()
        if name in saved and in_shell not in ("", saved[name]):
            warnings.append(f"{field.variable} is set in this shell, and wins over the file.")
        elif saved.get(name) == "" and name in settings.given:
            warnings.append(f"{field.variable} is still set in the env file. Remove it there.")
    for warning in warnings:
        call.warn(warning)
    lines = [f"Saved in {file}.", *unusual_names(Vault(settings)), "", bold("What leaves this machine"), *leaves]
    lines += ["", bold("Next"), FIRST_STEPS] if is_first else []
    facts = {"path": str(file), "vault": settings.vault, "provider": settings.provider}
    call.report({**facts, "leaves": leaves, "warnings": warnings}, "\n".join(lines))
