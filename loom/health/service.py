"""Install, inspect and remove Loom's units in the user's service manager."""

import os
import re
import shutil
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from loom.core.errors import LoomError
from loom.core.settings.sources import xdg_home
from loom.health import mounts, units
from loom.health.logs import log_file
from loom.vault import files
from loom.vault.vault import Vault
from loom.work.steps import last_ticks

FIRST_TICK_SECONDS = 20


class Manager(ABC):
    name: str
    folder: Path
    endings: tuple[str, ...]

    @abstractmethod
    def render(self, vault: Vault, roles: Sequence[str]) -> dict[str, bytes]: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    @abstractmethod
    def start(self, names: Sequence[str]) -> None: ...

    @abstractmethod
    def stop(self, names: Sequence[str]) -> None: ...

    @abstractmethod
    def reload(self) -> None: ...

    @abstractmethod
    def state(self, name: str) -> str: ...

    @abstractmethod
    def advice(self, vault: Vault, name: str) -> str:
        """What to do about a unit that does not run."""

    def trouble_at_start(self, vault: Vault) -> str | None:
        """Say why the units that were just started do no work, where the manager itself would not."""
        return None

    def installed(self, folder: Path | None = None) -> list[str]:
        """Only what Loom wrote. A unit of the user's own may have a name like Loom's."""
        folder = folder or self.folder
        named = (name for name in files.names_in(folder) if name.startswith("loom-") and name.endswith(self.endings))
        return sorted(name for name in named if units.MARK.encode() in (files.read(folder / name) or b""))

    def write(self, vault: Vault, roles: Sequence[str], folder: Path) -> list[str]:
        rendered, ours = self.render(vault, roles), self.installed(folder)
        for own in mounts.own_folders():
            files.private_folder(own)
        for name, data in rendered.items():
            if name not in ours and (folder / name).exists():
                files.move(folder / name, files.free_name(folder / f"{name}.bak"))
            files.write(folder / name, data, files.read(folder / name))
        return list(rendered)

    def install(self, vault: Vault, roles: Sequence[str]) -> list[str]:
        if not self.is_running():
            raise LoomError(
                f"{self.name} is not running for this user. Use `loom up`, or --dir to only write the files."
            )
        vault.require_home()
        wanted = self.render(vault, roles)
        self.remove([name for name in self.installed() if name not in wanted])
        names = self.write(vault, roles, self.folder)
        self.start(names)
        return names

    def remove(self, names: Sequence[str], folder: Path | None = None) -> None:
        is_live = bool(names) and not folder and self.is_running()
        if is_live:
            self.stop(names)
        for name in names:
            ((folder or self.folder) / name).unlink()
        if is_live:
            self.reload()


class Systemd(Manager):
    name, endings = "systemd", (".service", ".timer")

    def __init__(self) -> None:
        self.folder = xdg_home("config") / "systemd" / "user"

    def render(self, vault: Vault, roles: Sequence[str]) -> dict[str, bytes]:
        return units.systemd_units(vault, roles)

    def is_running(self) -> bool:
        return bool(shutil.which("systemctl")) and not _run("systemctl", "--user", "show-environment").returncode

    def start(self, names: Sequence[str]) -> None:
        wanted = [name for name in names if not self._has_timer(name, names)]
        self.reload()
        _require("systemctl", "--user", "enable", *wanted)
        _require("systemctl", "--user", "restart", *wanted)

    def stop(self, names: Sequence[str]) -> None:
        _require("systemctl", "--user", "disable", "--now", *names)

    def reload(self) -> None:
        _require("systemctl", "--user", "daemon-reload")

    def state(self, name: str) -> str:
        state = _run("systemctl", "--user", "is-active", name).stdout.strip() or "unknown"
        return "on its timer" if state != "failed" and self._has_timer(name, self.installed()) else state

    def advice(self, vault: Vault, name: str) -> str:
        return f"See `journalctl --user -u {name}`, then run `loom service install`."

    def _has_timer(self, name: str, names: Sequence[str]) -> bool:
        return name.endswith(".service") and f"{name.removesuffix('.service')}.timer" in names


class Launchd(Manager):
    name, endings = "launchd", (".plist",)

    def __init__(self) -> None:
        self.folder = Path.home() / "Library" / "LaunchAgents"
        self._domain = f"gui/{os.getuid()}"
        self._started = 0.0

    def render(self, vault: Vault, roles: Sequence[str]) -> dict[str, bytes]:
        return units.launchd_units(vault, roles)

    def is_running(self) -> bool:
        return bool(shutil.which("launchctl"))

    def start(self, names: Sequence[str]) -> None:
        self.stop(names)
        self._started = time.time()
        for name in names:
            _require("launchctl", "bootstrap", self._domain, str(self.folder / name))

    def stop(self, names: Sequence[str]) -> None:
        for name in names:
            _run("launchctl", "bootout", self._domain, str(self.folder / name))  # it fails when not loaded

    def reload(self) -> None:
        """launchd reads a plist each time that it is bootstrapped."""

    def state(self, name: str) -> str:
        printed = _run("launchctl", "print", f"{self._domain}/{Path(name).stem}")
        if printed.returncode:
            return "inactive"
        # The job's own facts have one tab before them. Those of its endpoints have more.
        facts = dict(re.findall(r"^\t(\w[\w ]*) = (.*)$", printed.stdout, re.MULTILINE))
        if facts.get("state") == "running":
            return "active"
        ending = facts.get("last terminating signal") or facts.get("last exit reason") or facts.get("last exit code")
        if ending not in (None, "0", "(never exited)"):
            return f"failed ({ending})"
        return "on its timer" if facts and name == "loom-tick.plist" else "inactive"

    def advice(self, vault: Vault, name: str) -> str:
        return (
            f"See {log_file(Path(name).stem.removeprefix('loom-'))}. macOS keeps background programs out of Documents, "
            f"Desktop, iCloud Drive and other disks. If {vault.root} is in one, add {os.path.realpath(sys.executable)} "
            "under System Settings > Privacy & Security > Full Disk Access. Then run `loom service install`."
        )

    def trouble_at_start(self, vault: Vault) -> str | None:
        """Wait for a real tick. A job that macOS keeps out of the vault is loaded all the same, and may just hang."""
        deadline = time.monotonic() + FIRST_TICK_SECONDS
        while not any(tick.timestamp() >= self._started for tick in last_ticks(vault).values()):
            if time.monotonic() > deadline or self.state("loom-tick.plist").startswith("failed"):
                return f"No worker has done anything yet. {self.advice(vault, 'loom-tick.plist')}"
            time.sleep(0.25)
        return None


def manager(kind: str = "") -> Manager:
    return Launchd() if kind == "launchd" or (not kind and sys.platform == "darwin") else Systemd()


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        raise LoomError(f"`{' '.join(command)}` did not finish. Run it yourself to see why.") from None


def _require(*command: str) -> None:
    if (ran := _run(*command)).returncode:
        raise LoomError(f"`{' '.join(command)}` failed: {ran.stderr.strip()}")
