"""`loom setup`: ask for the few settings that matter, say what will leave the machine, and save them."""

import os
import sys
from collections.abc import Mapping, Sequence
from getpass import getpass
from pathlib import Path
from typing import Annotated

from loom.agent.endpoint import ANTHROPIC, chosen_endpoint, is_same_service, shell_url
from loom.convert.readers import uses_mathpix
from loom.core import registry
from loom.core.errors import ModelUnavailable, SettingError, UsageError
from loom.core.feature import Hook
from loom.core.parameters import Arg
from loom.core.redact import Redactor
from loom.core.result import Result, bold, dim
from loom.core.settings import Settings, load_settings
from loom.core.settings.addresses import advice_for, secrets_left_behind
from loom.core.settings.fields import all_fields
from loom.core.settings.sources import field_name, unknown_setting
from loom.core.settings.store import env_file_settings, save_settings, stored_settings
from loom.features.models.offer import offer_models
from loom.ondevice.models import Models
from loom.operation.terminal import Terminal
from loom.run import hiding
from loom.run.checks import unusual_names
from loom.vault.private_folders import missing_folder_notice
from loom.vault.vault import Vault
from loom.work.steps import enabled_workers, is_listener

PROVIDERS = """\
  claude  Loom calls Claude itself, or a compatible server such as a local model's.
  hermes  An MCP host, such as Hermes or Claude Desktop, brings the model.
  none    No model. Capture, search, queues and reminders still work."""
FIRST_STEPS = """\
loom "a question?"      ask your notes
loom service install    keep the workers running (or: loom up)
loom doctor             check everything"""
GET_MODELS = "loom models get         fetch the small models that answer on this machine"
LEAVES = {
    "hermes": "The notes that your MCP host reads go to that host's model.",
    "none": "No note leaves this machine, unless you connect an MCP host to loom-mcp.",
}
SENT = "Your questions, your captures, and the passages and notes that an agent reads"
TERMS = (
    "With no API key, Loom uses Claude Code's sign-in. A key is the supported way, and a sign-in is subject to "
    "Anthropic's terms: https://code.claude.com/docs/en/agent-sdk/overview"
)


def setup(
    terminal: Terminal,
    *,
    provider: Annotated[str | None, Arg("claude, hermes or none.")] = None,
    extraction: Annotated[str | None, Arg("auto, local or mathpix.")] = None,
    private: Annotated[str | None, Arg("Folders that no model may see, with commas.", shown_as="FOLDERS")] = None,
    daily_budget: Annotated[str | None, Arg("The most to spend a day.", shown_as="DOLLARS")] = None,
    pairs: Annotated[Sequence[str], Arg("Any setting. NAME= removes one.", shown_as="NAME=VALUE", flag="--set")] = (),
    secret: Annotated[Sequence[str], Arg("Take it from the environment or stdin.", shown_as="NAME")] = (),
    hide_records: Annotated[bool, Arg("Keep Loom's records out of Obsidian's search and graph.")] = False,
    models: Annotated[bool, Arg("Download the small models that run on this machine.")] = False,
    yes: Annotated[bool, Arg("Ask nothing. Without --models, download nothing.")] = False,
) -> Result:
    """Choose the vault, the model and what stays private."""
    if terminal.read_only_flag:
        raise UsageError("Set-up writes the settings, so it cannot be read-only. Run it without --read-only.")
    stored = stored_settings()
    flags = {"provider": provider, "extraction": extraction, "private": private, "daily_budget": daily_budget}
    chosen = _from_flags({"vault": terminal.vault_flag, **flags}, pairs, secret)
    asks = not (yes or terminal.as_json) and sys.stdin.isatty()
    if asks:
        try:
            _interview(terminal, stored, chosen)
            hide_records = hide_records or _wants_hiding(chosen["vault"] or stored.get("vault", ""))
        except EOFError:
            raise UsageError("Set-up was cut short, and nothing was saved. Run `loom setup` again.") from None
    vault = chosen.get("vault") or stored.get("vault") or _in_shell("vault")
    if not vault:
        raise UsageError("There is no vault yet. Run: loom setup --vault PATH")
    chosen["vault"] = _checked("vault", vault)
    if url := _url_to_store(stored, chosen):
        chosen["anthropic_url"] = url
    _check_key_stays(stored, chosen)
    # Removing a secret does not reach one in the env file.
    given = {name: value for name, value in chosen.items() if value or not env_file_settings().get(name)}
    for name, address in secrets_left_behind(stored, given).items():
        raise UsageError(f"Nothing was saved. {advice_for(name, address)}")
    for name, value in (stored | chosen).items():
        if value and name in all_fields():
            all_fields()[name].check(value, "in the settings; `loom setup --set` replaces it")
    if hide_records:
        hiding.hide_records(Vault(load_settings(vault=chosen["vault"])))
        terminal.say("Obsidian will leave Loom's records out of its search and graph, from its next start.")
    report = _report(terminal, stored | chosen, save_settings(chosen))
    terminal.say("" if terminal.as_json else report.text())
    terminal.vault_flag, terminal.warns_of_settings = chosen["vault"], False  # the report has warned
    fetched = offer_models(terminal, asks=not models) if asks or models else {}
    return Result(report.json() | fetched, [] if "vault" in stored else ["", bold("Next"), *_first_steps(terminal)])


def _from_flags(given: dict[str, str | None], pairs: Sequence[str], secrets: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        name, is_pair, value = pair.partition("=")
        if not is_pair:
            raise UsageError("--set takes NAME=VALUE, such as --set LOOM_JOBS=1.")
        given[field_name(name)] = value
    for name in map(field_name, secrets):
        value = _in_shell(name) or (getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.readline())
        if not value.strip():
            raise UsageError(f"No value came for {name}. Pipe it in, or remove the setting with --set {name}=")
        given[name] = value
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


def _interview(terminal: Terminal, stored: dict[str, str], chosen: dict[str, str]) -> None:
    def ask(name: str, question: str, offered: str = "") -> str:
        field = all_fields()[name]
        current = stored.get(name) or ("" if field.secret else _in_shell(name)) or offered or field.default
        while name not in chosen:
            prompt = f"{question} [{('set' if current else 'empty') if field.secret else current}]: "
            typed = (getpass(prompt) if field.secret else input(prompt)).strip()
            try:
                chosen[name] = _checked(name, "" if typed == "-" else typed or current)
            except SettingError as error:
                terminal.say(str(error))
        return chosen[name].lower()

    terminal.say(dim("Enter keeps the value in brackets, and - clears it."))
    ask("vault", "Your Obsidian vault's folder", os.getcwd() if Path(".obsidian").is_dir() else "")
    if "provider" not in chosen:
        terminal.say(PROVIDERS)
    if ask("provider", "Who brings the model", "claude") == "claude":
        if _shell_points_elsewhere() and not stored.get("anthropic_url"):
            ask("anthropic_url", f"The endpoint for your notes (Anthropic's is {ANTHROPIC})", shell_url())
        _check_key_stays(stored, chosen)
        ask("anthropic_key", "API key (empty: a local model, or Claude Code's sign-in under Anthropic's terms)")
        ask("daily_budget", "Most to spend a day, in US dollars")
    ask("private", "Folders that no model may see, with commas")
    if ask("extraction", "Read photos and scans: local, mathpix, or auto (Mathpix if it has keys)") == "mathpix":
        ask("mathpix_app_id", "Mathpix app id")
        ask("mathpix_app_key", "Mathpix app key")
    if "capture_to" in all_fields() and _is_obsidians(chosen["vault"]):
        ask("capture_to", "Where your thoughts go: inbox (a note each) or daily (today's daily note)")


def _is_obsidians(folder: str) -> bool:
    return bool(folder) and Path(folder, ".obsidian").is_dir()


def _wants_hiding(folder: str) -> bool:
    if not _is_obsidians(folder) or not hiding.unhidden(Vault(load_settings(vault=folder))):
        return False
    return input("Hide Loom's records from Obsidian's search and graph [yes]: ").strip().lower() in ("", "y", "yes")


def _report(terminal: Terminal, saved: dict[str, str], file: Path) -> Result:
    # What leaves the machine follows from all the sources together, not only from what was just saved.
    settings = load_settings(vault=saved["vault"])
    terminal.redact = Redactor(settings.secrets)
    vault = Vault(settings)
    leaves, about_the_model = _what_leaves(settings)
    warnings = [*settings.warnings, *about_the_model, *filter(None, [missing_folder_notice(vault)])]
    for name, field in all_fields().items():
        in_shell = os.environ.get(field.variable, "").strip()
        if name in saved and in_shell not in ("", saved[name]):
            warnings.append(f"{field.variable} is set in this shell, and wins over the file.")
        elif saved.get(name) == "" and name in settings.given:
            warnings.append(f"{field.variable} is still set in the env file. Remove it there.")
    for warning in warnings:
        terminal.warn(warning)
    lines = [f"Saved in {file}.", *unusual_names(vault), "", bold("What leaves this machine"), *leaves]
    facts = {"path": str(file), "vault": settings.vault, "provider": settings.provider}
    return Result({**facts, "leaves": leaves, "warnings": warnings}, lines)


def _first_steps(terminal: Terminal) -> list[str]:
    return [FIRST_STEPS] if Models(terminal.settings).are_wanted else [GET_MODELS, FIRST_STEPS]


def _what_leaves(settings: Settings) -> tuple[list[str], list[str]]:
    """Say what leaves this machine, and where it goes. Returns the sentences, and any warnings about the model."""
    leaves: list[str] = registry.hooked(Hook.WHAT_LEAVES, settings)
    warnings: list[str] = []
    if services := [name for name in enabled_workers(settings) if is_listener(name)]:
        leaves.append(f"Your chats, with the passages and files that Loom sends you, go through {', '.join(services)}.")
    if settings.provider == "claude":
        to_the_model, warnings = _where_notes_go(settings)
        leaves.insert(0, to_the_model)
    elif settings.provider == "hermes" or not leaves:
        leaves.insert(0, LEAVES[settings.provider])
    if uses_mathpix(settings):
        leaves.append("Photos, scanned pages and the figures of web pages that you ingest go to Mathpix.")
    folders = ", ".join([*settings.private, "any folder named Private"])
    leaves.append(f"Never sent: notes in {folders}, and notes with #private, `private: true` or `loom: private`.")
    return leaves, warnings


def _shell_points_elsewhere() -> bool:
    return not is_same_service(shell_url(), ANTHROPIC)


def _url_to_store(stored: Mapping[str, str], chosen: Mapping[str, str]) -> str:
    """Give the address that set-up is about to name, unless it is stored. Once it is, no other shell can change it."""
    saved = {**stored, **chosen}
    providers = (saved.get("provider", "").lower(), os.environ.get("LOOM_PROVIDER", "").lower())
    if saved.get("anthropic_url") or "claude" not in providers:
        return ""
    if own := os.environ.get("LOOM_ANTHROPIC_URL", "").strip():
        return own
    was_in_use = stored.get("provider", "").lower() == "claude" or stored.get("anthropic_key")
    if was_in_use and _shell_points_elsewhere():
        return ""  # only the owner knows whether that address is meant for Loom
    return shell_url()


def _check_key_stays(stored: Mapping[str, str], chosen: Mapping[str, str]) -> None:
    """Refuse a new address that would be sent the old one's key."""
    url = chosen.get("anthropic_url")
    if not url or not stored.get("anthropic_key") or chosen.get("anthropic_key"):
        return
    if "anthropic_key" in chosen and not env_file_settings().get("anthropic_key"):
        return
    unstored = (ANTHROPIC, os.environ.get("LOOM_ANTHROPIC_URL") or shell_url())
    earlier = (stored["anthropic_url"],) if stored.get("anthropic_url") else unstored
    if not any(is_same_service(url, each) for each in earlier):
        raise UsageError(
            "The stored key was given for another endpoint. Add --secret LOOM_ANTHROPIC_KEY to give this one's key, "
            "or --set LOOM_ANTHROPIC_KEY= if it needs none. A key in the env file must be removed there."
        )


def _where_notes_go(settings: Settings) -> tuple[str, list[str]]:
    """Say which endpoint gets the notes. Returns that sentence, and any warnings."""
    try:
        chosen = chosen_endpoint(settings)
    except ModelUnavailable as unclear:
        return "No note goes to a model until you name its endpoint.", [str(unclear)]
    warnings = [TERMS] if chosen.uses_sign_in else []
    if _shell_points_elsewhere() and not is_same_service(chosen.url, shell_url()):
        warnings.append("This shell's ANTHROPIC_BASE_URL names another endpoint. Loom uses neither it nor its key.")
    onward = "" if chosen.is_anthropic else ", and wherever that server passes them on"
    return f"{SENT} go to {chosen.name}{onward}.", warnings
