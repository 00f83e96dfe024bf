"""The part of `loom setup` that fixes where notes go, and says so."""

import os
from collections.abc import Mapping

from loom.agent import endpoint
from loom.agent.endpoint import chosen_endpoint, is_same_service, shell_url
from loom.core.errors import ModelUnavailable, UsageError
from loom.core.settings import Settings
from loom.core.settings.store import env_file_settings

SENT = "Your questions, your captures, and the passages and notes that an agent reads"
TERMS = (
    "With no API key, Loom uses Claude Code's sign-in. A key is the supported way, and a sign-in is subject to "
    "Anthropic's terms: https://code.claude.com/docs/en/agent-sdk/overview"
)


def shell_points_elsewhere() -> bool:
    return not is_same_service(shell_url(), endpoint.ANTHROPIC)


def url_to_store(stored: Mapping[str, str], chosen: Mapping[str, str]) -> str:
    """The address that set-up is about to name, if it is not stored yet. Once stored, no other shell can change it."""
    saved = {**stored, **chosen}
    providers = (saved.get("provider", "").lower(), os.environ.get("LOOM_PROVIDER", "").lower())
    if saved.get("anthropic_url") or "claude" not in providers:
        return ""
    if own := os.environ.get("LOOM_ANTHROPIC_URL", "").strip():
        return own
    was_in_use = stored.get("provider", "").lower() == "claude" or stored.get("anthropic_key")
    if was_in_use and shell_points_elsewhere():
        return ""  # only the owner knows whether that address is meant for Loom
    return shell_url()


def check_key_stays(stored: Mapping[str, str], chosen: Mapping[str, str]) -> None:
    """Refuse a new address that would be sent the old one's key."""
    url = chosen.get("anthropic_url")
    if not url or not stored.get("anthropic_key") or chosen.get("anthropic_key"):
        return
    if "anthropic_key" in chosen and not env_file_settings().get("anthropic_key"):
        return
    unstored = (endpoint.ANTHROPIC, os.environ.get("LOOM_ANTHROPIC_URL") or shell_url())
    earlier = (stored["anthropic_url"],) if stored.get("anthropic_url") else unstored
    if not any(is_same_service(url, each) for each in earlier):
        raise UsageError(
            "The stored key was given for another endpoint. Add --secret LOOM_ANTHROPIC_KEY to give this one's key, "
            "or --set LOOM_ANTHROPIC_KEY= if it needs none. A key in the env file must be removed there."
        )


def where_notes_go(settings: Settings) -> tuple[str, list[str]]:
    """A sentence, and warnings."""
    try:
        chosen = chosen_endpoint(settings)
    except ModelUnavailable as unclear:
        return "No note goes to a model until you name its endpoint.", [str(unclear)]
    warnings = [TERMS] if chosen.uses_sign_in else []
    if shell_points_elsewhere() and not is_same_service(chosen.url, shell_url()):
        warnings.append("This shell's ANTHROPIC_BASE_URL names another endpoint. Loom uses neither it nor its key.")
    onward = "" if chosen.is_anthropic else ", and wherever that server passes them on"
    return f"{SENT} go to {chosen.name}{onward}.", warnings
