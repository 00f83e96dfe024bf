"""Make a route for each operation that declares one. A GET takes its arguments in the query, and the rest in a body."""

import inspect
import re
from typing import Annotated, Any

import fastapi
from fastapi import APIRouter, Body, Path, Query
from pydantic import BaseModel, ConfigDict

from loom.agent.tool import arguments_of
from loom.core import registry
from loom.core.caller import Caller
from loom.core.feature import Op
from loom.operation.request import HOST, Request, perform
from loom.vault.vault import Vault
from loom.web.asked import ACTOR, TheVault
from loom.web.replies import Json

LONGEST_ID = 200


def declared_routes() -> APIRouter:
    router = APIRouter()
    served = [op for op in registry.operations() if op.http]
    for op in sorted(served, key=lambda op: "{" in op.http):  # or /insights/{id} would take /insights/analytics
        method, path = op.http.split()
        router.add_api_route(
            path,
            _endpoint(op, method, re.findall(r"\{(\w+)", path)),
            methods=[method],
            status_code=op.http_status,
            name=op.http,
            summary=op.summary,
            tags=[op.package.rpartition(".")[2]],
        )
    return router


def _endpoint(op: Op, method: str, in_path: list[str]) -> Any:
    def endpoint(http: fastapi.Request, vault: Vault, given: BaseModel | None = None, **from_path: str) -> Json:
        caller = Caller.remote_owner() if op.http_as_owner else Caller.model()
        request = Request(vault, caller, actor=ACTOR, reply_to=HOST)
        result = perform(op, request, {**_masked(vault, given), **from_path})
        if method != "GET":
            http.app.state.on_queued()
        return result.json() if result else {}

    # FastAPI reads what a route takes from the signature.
    taken = [_parameter("http", fastapi.Request), _parameter("vault", TheVault)]
    taken += [_parameter(name, Annotated[str, Path(max_length=LONGEST_ID)]) for name in in_path]
    shape = arguments_of(op.load(), re.sub(r"\W+", "_", op.http.lower()).strip("_"), for_tool=False, without=in_path)
    if shape.model_fields and method == "GET":
        if op.for_plugin:  # a host may add names of its own to the query
            shape = type(shape.__name__, (shape,), {"model_config": ConfigDict(extra="ignore")})
        taken.append(_parameter("given", Annotated[shape, Query()]))
    elif any(field.is_required() for field in shape.model_fields.values()):
        taken.append(_parameter("given", Annotated[shape, Body()]))
    elif shape.model_fields:
        taken.append(_parameter("given", Annotated[shape | None, Body()], default=None))
    endpoint.__signature__ = inspect.Signature(taken, return_annotation=Json)  # type: ignore[attr-defined]
    return endpoint


def _parameter(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def _masked(vault: Vault, given: BaseModel | None) -> Json:
    """Mask secrets on the way in too, since one that is then escaped or cut short would not be recognised."""
    return dict(given.model_validate(vault.redact.deep(given.model_dump(exclude_unset=True)))) if given else {}
