"""Start `loom`, and the programs that are named after one of its commands."""

import gc
import os
import sys


def run_program() -> int:
    gc.set_threshold(50_000)  # imports make many objects and no garbage, so this comes before them
    from loom.doors.cli import main

    status = main()
    gc.freeze()  # nor is there any use in collecting it on the way out
    return status


def by_program_name() -> int:
    """Run `loom-mcp` and its like as `loom mcp`."""
    from loom.doors.cli import main

    return main([os.path.basename(sys.argv[0]).removeprefix("loom-"), *sys.argv[1:]])
