import os
import subprocess
import sys
import time

import pytest

from loom.convert import child_process
from tests.support.sandbox import eventually

PARENT = """
import os, time
from loom.convert.child_process import run
print(run(60, os.getpid), flush=True)
run(600, time.sleep, 600)
"""


@pytest.mark.parametrize(
    ("seconds", "call", "cause"), [(1, (time.sleep, 600), "LOOM_EXTRACT_SECONDS"), (60, (os._exit, 1), "crashed")]
)
def test_a_hang_or_a_crash_costs_that_call_only(seconds, call, cause):
    first = child_process.run(60, os.getpid)
    with pytest.raises(child_process.Unreadable, match="ValueError"):
        child_process.run(60, int, "text")
    assert child_process.run(60, os.getpid) == first

    with pytest.raises(child_process.Unreadable, match=cause):
        child_process.run(seconds, *call)

    assert child_process.run(60, os.getpid) not in (first, os.getpid())


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_child_dies_with_a_parent_that_is_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        child = int(parent.stdout.readline())
        assert os.path.exists(f"/proc/{child}/exe")
        parent.kill()

    eventually(lambda: not os.path.exists(f"/proc/{child}/exe"))
