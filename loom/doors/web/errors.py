"""What goes out: JSON and events that have passed the redactor, and errors of one shape."""

import json
from contextvars import ContextVar
from typing import Any

from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from loom.core.errors import LoomError, explain
from loom.core.redact import Redactor
from loom.core.result import Json

REDACTOR: ContextVar[Redactor] = ContextVar("redactor")  # the gate sets it from each request's settings
STATUS = {
    "usage": 400,
    "unclear": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "refused": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "conflict": 409,
    "too_large": 413,
    "run_failed": 502,
    "model_unavailable": 503,
    "unavailable": 503,
}
EVENT_STREAM: dict[int | str, Json] = {200: {"content": {"text/event-stream": {}}}}
FROM_ROUTER = {
    404: ("There is no such route. /api/openapi.json lists them.", "not_found"),
    405: ("This route does not take that method. /api/openapi.json lists the ones it does.", "method_not_allowed"),
}


class Error(BaseModel):
    error: str
    code: str


class Denied(HTTPException):
    """A refusal by the guard. While FastAPI reads a body, it turns any other kind of exception into a 400."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(STATUS[code], message, {"WWW-Authenticate": "Bearer"} if code == "unauthorized" else None)
        self.code = code


class RedactedResponse(JSONResponse):
    def render(self, content: Any) -> bytes:
        return _redacted(content).encode()


def server_event(name: str, data: Json) -> Json:
    return {"event": name, "data": _redacted(data)}


def error_reply(error: BaseException) -> RedactedResponse:
    body = described(error)
    return RedactedResponse(
        body, STATUS.get(body["code"], 500), error.headers if isinstance(error, HTTPException) else None
    )


def described(error: BaseException) -> Json:
    if isinstance(error, Denied):
        message, code = error.detail, error.code
    elif isinstance(error, HTTPException):
        message, code = FROM_ROUTER.get(error.status_code, (error.detail, "usage"))
    elif isinstance(error, LoomError):
        message, code = str(error), error.code
    elif isinstance(error, OSError):  # without its file, which may be a private one
        message, code = explain(OSError(error.errno, error.strerror)), "failed"
    else:
        message, code = f"Unexpected {type(error).__name__}. The server's output has the details.", "failed"
    return {"error": message, "code": code}


def _redacted(content: Any) -> str:
    return json.dumps(REDACTOR.get().deep(content))
