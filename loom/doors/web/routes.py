"""Make a route for each operation that declares one, and the two routes that reach the tools."""

import asyncio
import inspect
import re
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Body, Form, Path, Query, UploadFile
from pydantic import BaseModel, ConfigDict
from sse_starlette import EventSourceResponse
from starlette.responses import FileResponse

from loom.agent.session import Session
from loom.agent.tool import arguments_of, find_tool, for_hosts
from loom.core import registry
from loom.core.caller import Caller
from loom.core.errors import LoomError, NotFound, UsageError, explain
from loom.core.feature import Op
from loom.core.parameters import Parameter, Upload, parameters_of
from loom.core.result import Json
from loom.doors.web import tokens
from loom.doors.web.errors import EVENT_STREAM, described, server_event
from loom.doors.web.following import followed
from loom.doors.web.guard import Bearer, takes_a_file
from loom.operation.request import HOST, Request, perform
from loom.vault.vault import Vault

ACTOR = "api"
LONGEST_ID = 200
BYTES = "application/octet-stream"
Id = Annotated[str, Path(max_length=LONGEST_ID)]


class Posted(Request):
    """A request that changes something. A yes with no seal is for the payload that the last of these returned."""

    def screen(self) -> str:
        return "http"


def all_routes() -> APIRouter:
    router = APIRouter()
    served = [op for op in registry.operations() if op.http]
    for op in sorted(served, key=lambda op: "{" in op.http):  # or /insights/{id} would take /insights/analytics
        method, path = op.http.split()
        is_stream = op.http_event or inspect.isgeneratorfunction(op.load())
        stream: Json = {"responses": EVENT_STREAM, "response_class": EventSourceResponse} if is_stream else {}
        download: Json = {"responses": {200: {"content": {BYTES: {}}}}} if op.http_file else {}
        router.add_api_route(
            path,
            _endpoint(op, method, path),
            methods=[method],
            status_code=op.http_status,
            name=op.http,
            summary=op.summary,
            tags=[op.package.rpartition(".")[2]],
            **stream,
            **download,
        )
    router.add_api_route("/tools", list_tools, tags=["tools"])
    router.add_api_route("/tools/{name}", call_tool, methods=["POST"], tags=["tools"])
    return router


def list_tools(http: fastapi.Request) -> Json:
    bearer: Bearer = http.scope["bearer"]
    every = for_hosts(bearer.vault.settings).values()
    return {"tools": [tool.described() for tool in every if bearer.holder == tokens.OWNER or tool.op.for_plugin]}


def call_tool(http: fastapi.Request, name: Id, arguments: Annotated[Json | None, Body()] = None) -> Json:
    """Call a tool. The body is its arguments."""
    vault = http.scope["bearer"].vault
    try:
        tool = find_tool(vault.settings, name)
    except UsageError as error:
        raise NotFound(str(error)) from None
    result = tool.call(Session.of_host(vault), arguments or {})
    if not tool.read_only:
        http.app.state.on_queued()
    return result


def _endpoint(op: Op, method: str, path: str) -> Callable[..., Any]:
    def endpoint(http: fastapi.Request, given: BaseModel | None = None, **single: Any) -> Any:
        bearer: Bearer = http.scope["bearer"]
        is_owner = op.http_as_owner or (op.page_as_owner and bearer.is_page)
        caller = Caller.remote_owner() if is_owner else Caller.model()
        request = (Request if method == "GET" else Posted)(bearer.vault, caller, actor=ACTOR, reply_to=HOST)
        arguments = _masked(bearer.vault, given) | {name: _unpacked(value) for name, value in single.items()}
        if inspect.isgeneratorfunction(op.load()):
            request.settings.require(*op.switch)
            batches = op.load()(request, **arguments)
            return EventSourceResponse(followed(bearer, request, next(batches), batches))
        if op.http_event:
            return EventSourceResponse(_with_progress(bearer, op, request, arguments, http.app.state.on_queued))
        result = perform(op, request, arguments)
        if not op.read_only:
            http.app.state.on_queued()
        if op.http_file and result:
            return _download(bearer.vault, result.file)
        return result.json() if result else {}

    # FastAPI reads what a route takes from the signature.
    taken = [_keyword("http", fastapi.Request), *_taken_by(op, method, path)]
    endpoint.__signature__ = inspect.Signature(taken, return_annotation=Json)  # type: ignore[attr-defined]
    return endpoint


def _download(vault: Vault, path: str) -> FileResponse:
    """Send a file under a type that no browser runs, whatever it holds."""
    return FileResponse(vault.root / path, media_type=BYTES, headers={"Content-Disposition": "attachment"})


def _taken_by(op: Op, method: str, path: str) -> Iterator[inspect.Parameter]:
    """Place each parameter: in the path if that names it, else in the query (of a GET, or by choice) or the body."""
    apart = []
    for each in parameters_of(op.load()):
        if annotation := _place_apart(op, each, path):
            apart.append(each.name)
            is_required = each.is_required or annotation is Id
            yield _keyword(each.name, annotation, inspect.Parameter.empty if is_required else each.default)
    shape = arguments_of(op.load(), re.sub(r"\W+", "_", op.http.lower()).strip("_"), for_tool=False, without=apart)
    if shape.model_fields and method == "GET":
        if op.for_plugin:  # a host may add names of its own to the query
            shape = type(shape.__name__, (shape,), {"model_config": ConfigDict(extra="ignore")})
        yield _keyword("given", Annotated[shape, Query()])
    elif any(field.is_required() for field in shape.model_fields.values()):
        yield _keyword("given", Annotated[shape, Body()])
    elif shape.model_fields:
        yield _keyword("given", Annotated[shape | None, Body()], None)


def _place_apart(op: Op, parameter: Parameter, path: str) -> Any:
    if f"{{{parameter.name}}}" in path:
        return Id
    if f"{{{parameter.name}:path}}" in path:
        return str
    if parameter.arg.in_query:
        return Annotated[parameter.annotation, Query()]
    if Upload in parameter.kinds:
        return list[UploadFile] if parameter.is_list else UploadFile
    return Annotated[parameter.annotation, Form()] if takes_a_file(op) else None


def _keyword(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _unpacked(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_unpacked, value)]
    return Upload(value.filename or "", value.file.read()) if hasattr(value, "filename") else value


def _masked(vault: Vault, given: BaseModel | None) -> Json:
    """Mask secrets on the way in too, since one that is then escaped or cut short would not be recognised."""
    if not given:
        return {}
    return dict(given.model_validate(vault.redact.deep(given.model_dump(exclude_unset=True, by_alias=True))))


async def _with_progress(
    bearer: Bearer, op: Op, request: Request, arguments: Json, on_queued: Callable[[], None]
) -> AsyncIterator[Json]:
    """Stream `progress` events, and then the result or an `error`."""
    loop, told = asyncio.get_running_loop(), asyncio.Queue[tuple[str, Json]]()

    def tell(name: str, data: Json) -> None:
        loop.call_soon_threadsafe(told.put_nowait, (name, data))

    def work() -> None:
        try:
            result = perform(op, request, arguments)
            tell(op.http_event, result.json() if result else {})
            on_queued()
        except Exception as error:
            if not isinstance(error, LoomError):
                bearer.warn(bearer.vault.redact(explain(error)))
            tell("error", described(error))

    request.progress = lambda line: tell("progress", {"text": line})
    # A thread of its own, so that a closed tab neither cuts the run off nor holds up a stop.
    threading.Thread(target=work, daemon=True).start()
    name = "progress"
    while name == "progress":
        name, data = await told.get()
        yield server_event(name, data)
