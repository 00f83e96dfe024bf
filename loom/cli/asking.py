"""UNDECLARED: a spinner for the commands that have no `busy` yet."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from loom.agent import budget
from loom.cli.call import Call
from loom.operation.display import printable
from loom.operation.request import Progress
from loom.vault.names import one_line


@contextmanager
def spinner(call: Call) -> Iterator[Progress | None]:
    if not budget.has_model(call.vault) or not sys.stderr.isatty():
        call.busy("Searching your notes")
        try:
            yield None
        finally:
            call.idle()
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("Searching your notes") as status:
        yield lambda line: status.update(Text(printable(one_line(call.redact(line), 70), sys.stderr)))
