"""List the proposals in full, for the page and for programs."""

from typing import Annotated, Literal

from loom.core.parameters import Arg
from loom.core.result import Result
from loom.operation.request import Request
from loom.work import decision_list, decisions


def list_decisions(
    request: Request,
    *,
    status: Literal["pending", "done", "dismissed", "failed", "all"] = "pending",
    limit: Annotated[int, Arg("How many.", least=1)] = 200,
) -> Result:
    """List the proposals in full, newest first."""
    with request.notes() as notes:
        found = decision_list.every(notes) if status == "all" else decision_list.every(notes, status)
        listed = [decisions.masked(notes, each).as_json() for each in found[:limit]]
    return Result({"decisions": listed, "more": len(found) > limit})
