"""Turn the SDK's failures into Loom's own words, and keep a usage limit on disk so that every queue waits for it."""

import json
import re
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from loom.agent.endpoint import Endpoint, chosen_endpoint
from loom.core.errors import LoomError, ModelUnavailable, RunFailed
from loom.vault import files
from loom.vault.names import digest
from loom.vault.vault import Vault

if TYPE_CHECKING:
    import claude_agent_sdk as sdk

LONGEST_WAIT = timedelta(hours=6)  # the owner may raise a monthly limit, and nothing would tell Loom
WAIT_FOR_UNKNOWN_RESET = timedelta(hours=1)
# These come as a plain 400 or 500, so only their words tell them from a malformed request.
SPEND_LIMIT = re.compile(r"(usage|spend(ing)?) (limit|cap)|out of (extra usage|usage credits)", re.IGNORECASE)
RESET = re.compile(r"(\d{4}-\d\d-\d\d) at (\d\d:\d\d) UTC")
OVERFLOW = re.compile(r"prompt is too long|context (size|length|window)|n_ctx", re.IGNORECASE)
V1_TWICE = "The endpoint answers 404. Take /v1 off the end of LOOM_ANTHROPIC_URL."
NO_RESULT = "The model stopped without a result. Try again."


class Inconclusive(RunFailed):
    """The model had its full chance and reached nothing usable. A retry would most likely only cost as much again."""


def could_not_start(error: "sdk.ClaudeSDKError") -> LoomError:
    return ModelUnavailable(
        f"Claude's command line stopped ({type(error).__name__}). Try again, or reinstall Loom.", 60
    )


def context_too_small(figures: str = "") -> RunFailed:
    return RunFailed(
        f"The model's context is too small.{figures} Give its server a larger one, or choose another LOOM_MODEL."
    )


class Trouble:
    """Collects what a run hears of failing requests, and turns that into one error."""

    def __init__(self, endpoint: Endpoint, model: str, silence_seconds: int) -> None:
        self.endpoint, self.model, self.silence_seconds = endpoint, model, silence_seconds
        self.who = "Claude" if endpoint.is_anthropic else "The model's server"
        self.kind: str | None = None  # the SDK's word for the error that ended the run
        self.resets_at: int | None = None
        self.is_silent = False
        self._is_retrying = False
        self._retried_status: int | None = None
        self._asked_at = time.monotonic()

    def note_progress(self) -> None:
        self._is_retrying, self._asked_at = False, time.monotonic()

    def note_retry(self, status: int | None, delay_seconds: float) -> None:
        self.is_silent = status is None and time.monotonic() - self._asked_at >= self.silence_seconds
        self._is_retrying, self._retried_status, self._asked_at = True, status, time.monotonic() + delay_seconds

    def out_of_time(self, seconds: int, now: datetime) -> LoomError:
        """Explain a time-out. One that came between retries is an outage, which costs no attempt."""
        if self._is_retrying:
            return self._from_status(self._retried_status, now)
        return RunFailed(f"The model took over {seconds} seconds. Try again or raise LOOM_RUN_SECONDS.")

    def explain(self, result: "sdk.ResultMessage | None", now: datetime) -> LoomError:
        if self.is_silent:
            return self._from_status(None, now)
        if result is None:
            return RunFailed(NO_RESULT)
        if result.subtype == "error_max_turns":
            return Inconclusive("The model used all its turns without finishing. Try again or raise LOOM_MAX_TURNS.")
        if result.subtype == "error_max_budget_usd":
            return Inconclusive("The run reached its spending limit. Try again or raise LOOM_RUN_BUDGET.")
        status, words = result.api_error_status, result.result or ""
        if not (status or self.kind):
            return RunFailed(NO_RESULT)
        if result.terminal_reason == "prompt_too_long" or OVERFLOW.search(words):
            return context_too_small()
        if SPEND_LIMIT.search(words):
            return UsageLimit(now, _reset_named_in(words) or self._reset)
        return self._from_status(status, now)

    @property
    def _reset(self) -> datetime | None:
        return datetime.fromtimestamp(self.resets_at, UTC) if self.resets_at else None

    def _from_status(self, status: int | None, now: datetime) -> LoomError:
        who = self.who
        if self.is_silent:
            advice = "If it is only slow, raise LOOM_SILENCE_SECONDS."
            return ModelUnavailable(f"{who} sent nothing for {self.silence_seconds} seconds. {advice}", 60)
        if status in (401, 403):
            return ModelUnavailable(rejection(self.endpoint, status), 600)
        if self.kind == "authentication_failed":
            return ModelUnavailable("Not signed in to Claude. Set LOOM_ANTHROPIC_KEY with `loom setup`.", 600)
        if self.kind == "billing_error" or status == 402:
            return ModelUnavailable("The model's account is out of credit. Top it up, then try again.", 600)
        if self.kind == "rate_limit" or status == 429:
            if self._reset:
                return UsageLimit(now, self._reset)
            return ModelUnavailable(f"{who} has reached a rate limit (429). Try again in a few minutes.", 120)
        if status and status >= 500:
            return ModelUnavailable(f"{who} is overloaded or down ({status}). Try again in a few minutes.", 60)
        if status == 404 and self.endpoint.url.endswith("/v1"):
            return ModelUnavailable(V1_TWICE, 600)
        if status == 404:
            return ModelUnavailable(f"The endpoint does not know the model {self.model} (404). Check LOOM_MODEL.", 600)
        if status:
            return RunFailed(f"{who} refused the request ({status}). Check LOOM_MODEL and LOOM_ANTHROPIC_URL.")
        return ModelUnavailable(unreachable(self.endpoint), 60)


def rejection(endpoint: Endpoint, status: int) -> str:
    if endpoint.has_key:
        return f"The endpoint rejected the key ({status}). Set a new LOOM_ANTHROPIC_KEY with `loom setup`."
    if endpoint.uses_sign_in:
        return f"Claude rejected the sign-in ({status}). Sign in again, or set LOOM_ANTHROPIC_KEY with `loom setup`."
    return f"The endpoint needs a key ({status}), and Loom has none for it. Set LOOM_ANTHROPIC_KEY with `loom setup`."


def unreachable(endpoint: Endpoint) -> str:
    advice = "Start the server, or check" if endpoint.is_local else "Check the network and"
    return f"{endpoint.host} cannot be reached. {advice} LOOM_ANTHROPIC_URL."


class UsageLimit(ModelUnavailable):
    def __init__(self, now: datetime, resets: datetime | None) -> None:
        self.resets = resets if resets and resets > now else None
        if self.resets:
            when = f"It resets on {self.resets.astimezone():%Y-%m-%d at %H:%M}, and queued work waits until then."
            wait = min(self.resets - now, LONGEST_WAIT)
        else:
            when, wait = "Queued work waits until it resets or you raise it.", WAIT_FOR_UNKNOWN_RESET
        super().__init__(f"The model's account has reached its usage limit. {when}", wait.total_seconds())


def remember_limit(vault: Vault, limit: UsageLimit) -> None:
    met = {
        "account": _account_digest(vault),
        "at": vault.timestamp(),
        "seconds": limit.retry_seconds,
        "message": str(limit),
    }
    with suppress(OSError):  # then the next process finds the limit out for itself
        files.private_folder(vault.state_folder)
        _limit_file(vault).write_text(json.dumps(met))


def forget_limit(vault: Vault) -> None:
    with suppress(OSError):
        _limit_file(vault).unlink()


def check_limit(vault: Vault) -> None:
    """Raise `ModelUnavailable` while the limit that a run met with this endpoint and key still holds."""
    try:
        met = json.loads(_limit_file(vault).read_text())
    except (OSError, ValueError):
        return
    waited = (vault.now() - datetime.fromisoformat(met["at"])).total_seconds()
    if 0 <= waited < met["seconds"] and met["account"] == _account_digest(vault):
        raise ModelUnavailable(met["message"], met["seconds"] - waited)


def _account_digest(vault: Vault) -> str:
    return digest(json.dumps(chosen_endpoint(vault.settings)).encode())


def _limit_file(vault: Vault) -> Path:
    return vault.state_folder / "usage-limit.json"


def _reset_named_in(words: str) -> datetime | None:
    if found := RESET.search(words):
        with suppress(ValueError):
            return datetime.fromisoformat(f"{found[1]}T{found[2]}Z")
    return None
