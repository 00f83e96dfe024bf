"""Tell a model on the owner's own hardware from a paid one, and notice when its context is too small.

A local address proves nothing, since a gateway there may pass requests on to a service that bills for them.
"""

import re
import time
from typing import TYPE_CHECKING, Any, NamedTuple

from loom.agent.endpoint import Endpoint, ask, entries
from loom.agent.failures import context_too_small

if TYPE_CHECKING:
    import httpx

LLAMA_CPP, OLLAMA, LM_STUDIO, OTHER = "llama.cpp", "Ollama", "LM Studio", "the local server"
CLAUDE = re.compile(r"(.*[/.])?claude|(sonnet|opus|haiku|fable)(\[1m\])?$", re.IGNORECASE)
SIZE_IN_NAME = re.compile(r"\db\b|\.gguf$", re.IGNORECASE)  # as in qwen3:8b. Only open models are named so.
BYTES_A_TOKEN = 3  # English prose has about four, and JSON and other languages have fewer


class LocalModel(NamedTuple):
    endpoint: Endpoint
    server: str
    name: str

    def context_tokens(self) -> int | None:
        """Ask for a loaded model's context size, if its server drops what does not fit. llama.cpp refuses instead."""
        sizes = []
        if self.server == OLLAMA:
            loaded = _listed(self.endpoint, "/api/ps", "models")
            sizes = [each.get("context_length") for each in loaded if _is_in_ollama(self.name, each)]
        elif self.server == LM_STUDIO:
            loaded = _lm_studio_model(self.endpoint, self.name).get("loaded_instances", [])
            sizes = [each.get("config", {}).get("context_length") for each in loaded]
        return min(filter(None, sizes), default=None)


class Context:
    """Estimates how much of a local model's context a run has filled."""

    def __init__(self, model: LocalModel | None) -> None:
        self.model = model
        self.filled = 0
        self.size: int | None = None

    def add(self, text: str) -> None:
        self.filled += len(text.encode(errors="replace")) // BYTES_A_TOKEN

    def raise_to(self, tokens: int) -> None:
        """Take the server's own count, unless it is lower: it counts only what it kept."""
        self.filled = max(self.filled, tokens)

    def check(self) -> None:
        """Raise if the model may have lost part of the conversation, which can be the question itself."""
        if self.model:
            self.size = self.size or self.model.context_tokens()
        if self.size and self.filled > self.size:
            raise context_too_small(f" It holds {self.size:,} tokens, and this run needs about {self.filled:,}.")


def find(endpoint: Endpoint, model: str, *, patience: float = 0) -> LocalModel | None:
    """Ask a local server whether it runs the model itself. One that is loading gets `patience` seconds."""
    if not endpoint.is_local:
        return None
    deadline = time.monotonic() + patience
    while (reply := ask(endpoint, "/v1/models")) and _is_loading(reply) and time.monotonic() < deadline:
        time.sleep(0.5)
    if reply is None:
        return None
    offered = entries(reply, "data")
    if _is_loading(reply) or any(each.get("owned_by") == "llamacpp" for each in offered):
        # With one model it answers to any name, and under a name of Claude's it would be sent Claude's requests.
        return LocalModel(endpoint, LLAMA_CPP, str(offered[0].get("id")) if len(offered) == 1 else model)
    server = _other_server(endpoint, model)
    return LocalModel(endpoint, server, model) if server else None


def is_passed_on(endpoint: Endpoint, model: str) -> bool:
    """Say whether this is one of Ollama's cloud models, which a local Ollama only stands in front of."""
    if model.endswith((":cloud", "-cloud")):
        return True
    return endpoint.is_local and bool(_ollama_model(endpoint, model).get("remote_host"))


def _other_server(endpoint: Endpoint, model: str) -> str | None:
    if CLAUDE.match(model) or is_passed_on(endpoint, model):
        return None
    if _ollama_model(endpoint, model):
        return OLLAMA
    if _lm_studio_model(endpoint, model):
        return LM_STUDIO
    return OTHER if SIZE_IN_NAME.search(model) and not endpoint.has_key else None


def _is_loading(reply: "httpx.Response") -> bool:
    return reply.status_code == 503 and "Loading model" in reply.text


def _ollama_model(endpoint: Endpoint, model: str) -> dict[str, Any]:
    return next((each for each in _listed(endpoint, "/api/tags", "models") if _is_in_ollama(model, each)), {})


def _is_in_ollama(model: str, entry: dict[str, Any]) -> bool:
    return str(entry.get("name")).lower() in (model.lower(), f"{model.lower()}:latest")


def _lm_studio_model(endpoint: Endpoint, model: str) -> dict[str, Any]:
    for each in _listed(endpoint, "/api/v1/models", "models"):
        instances = [instance.get("id") for instance in each.get("loaded_instances", [])]
        if model in (each.get("key"), *each.get("variants", []), *instances):
            return each
    return {}


def _listed(endpoint: Endpoint, path: str, field: str) -> list[dict[str, Any]]:
    return entries(ask(endpoint, path), field)
