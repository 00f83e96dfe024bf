"""`loom` in this process, which saves a start-up a call, and `loom` on a real terminal."""

import io
import json
import signal
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pexpect

from loom.doors.cli import main
from tests.support.sandbox import LOOM


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def loom(*arguments, input=b"", status=0):
    """With `status=None`, any exit status will do."""
    out, err, on_stop = io.StringIO(), io.StringIO(), signal.getsignal(signal.SIGTERM)
    with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", io.TextIOWrapper(io.BytesIO(input))):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as exit:
            code = exit.code
        finally:
            signal.signal(signal.SIGTERM, on_stop)
    assert status in (None, code), out.getvalue() + err.getvalue()
    return Ran(code, out.getvalue(), err.getvalue())


def loom_json(*arguments, **options):
    return json.loads(loom("--json", *arguments, **options).out)


def on_terminal(*arguments):
    """The time limit only ends a hang; it measures nothing."""
    command = ["TERM=xterm", "PROMPT_TOOLKIT_NO_CPR=1", *LOOM, *arguments]
    child = pexpect.spawn("env", command, encoding="utf-8", timeout=60, dimensions=(50, 200))
    child.delaybeforesend = None
    return child


def exit_status(child):
    child.expect(pexpect.EOF)
    return child.wait()


def tool(name, /, status=0, **arguments):
    return loom_json("tool", name, json.dumps(arguments), status=status)
