"""How Loom starts itself in another process."""

import sys

from loom.vault.vault import Vault


def loom_command(vault: Vault, *arguments: str) -> list[str]:
    # -P keeps a folder named loom in the working directory from standing in for the package.
    return [sys.executable, "-P", "-m", "loom", "--vault", str(vault.root), *arguments]
