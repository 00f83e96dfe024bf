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
from typing import Annotated, Literal

from loom.core.errors import LoomError
from loom.core.parameters import Arg
from loom.core.result import Result, dim
from loom.core.settings.sources import xdg_home
from loom.operation.terminal import Terminal
from loom.run import units
from loom.run.logs import log_file
from loom.vault import files
from loom.vault.vault import Vault
from loom.work.steps import enabled_workers, last_ticks

FIRST_TICK_SECONDS = 20


Folder = Annotated[Path | None, Arg("Only write, list or delete the files there.", shown_as="DIR", flag="--dir")]
ManagerName = Annotated[Literal["systemd", "launchd"] | None, Arg("Default: launchd on macOS.", flag="--manager")]


def install(terminal: Terminal, *, folder: Folder = None, kind: ManagerName = None) -> Result:
    """Write a unit for each worker that is switched on, and start them."""
    vault, chosen, workers = terminal.vault, manager(kind), enabled_workers(terminal.settings)
    names = chosen.write(vault, workers, folder) if folder else chosen.install(vault, workers)
    for problem in units.secrets_left_out():
        terminal.warn(problem)
    if copied := [name for name in units.from_shell(secret=False) if name.startswith("LOOM_")]:
        terminal.warn(f"the units keep this shell's {', '.join(copied)}. To change one, install them again.")
    if folder:
        return _result(folder, names, f"Wrote in {folder}: {', '.join(names)}")
    if trouble := chosen.trouble_at_start(vault):
        terminal.warn(trouble)
    text = f"{'Installed' if trouble else 'Installed and started'} in {chosen.folder}: {', '.join(names)}"
    if chosen.name == "systemd":
        text += dim("\nTo keep them running while you are logged out: loginctl enable-linger")
    return _result(chosen.folder, names, text)


def status(terminal: Terminal, *, folder: Folder = None, kind: ManagerName = None) -> Result:
    """Show the state of each unit."""
    chosen = manager(kind)
    names, is_live = chosen.installed(folder), not folder and chosen.is_running()
    states = {name: chosen.state(name) if is_live else "not loaded" for name in names}
    text = "\n".join(f"{name:<24}{state}" for name, state in states.items())
    return _result(folder or chosen.folder, names, text, states)


def remove(terminal: Terminal, *, folder: Folder = None, kind: ManagerName = None) -> Result:
    """Stop the units, and delete their files."""
    chosen = manager(kind)
    names = chosen.installed(folder)
    chosen.remove(names, folder)
    return _result(folder or chosen.folder, names, f"Removed {', '.join(names)}.")


def _result(folder: Path, names: list[str], text: str, states: dict[str, str] | None = None) -> Result:
    data = {"units": names, "dir": str(folder), "states": states or {}}
    return Result(data, text if names else "No units are installed.")


class Manager(ABC):
    """What Loom needs of a service manager."""

    name: str
    folder: Path
    endings: tuple[str, ...]

    @abstractmethod
    def render(self, vault: Vault, workers: Sequence[str]) -> dict[str, bytes]: ...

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
        """Say what to do about a unit that does not run."""

    def trouble_at_start(self, vault: Vault) -> str | None:
        """Say why the units that were just started do no work, where the manager itself would not."""
        return None

    def installed(self, folder: Path | None = None) -> list[str]:
        """List the units that Loom wrote. A unit of the user's own may have a name like Loom's."""
        folder = folder or self.folder
        named = (name for name in files.names_in(folder) if name.startswith("loom-") and name.endswith(self.endings))
        return sorted(name for name in named if units.MARK.encode() in (files.read(folder / name) or b""))

    def write(self, vault: Vault, workers: Sequence[str], folder: Path) -> list[str]:
        rendered, ours = self.render(vault, workers), self.installed(folder)
        for own in units.own_folders():
            files.private_folder(own)
        for name, data in rendered.items():
            if name not in ours and (folder / name).exists():
                files.move(folder / name, files.free_name(folder / f"{name}.bak"))
            files.write(folder / name, data, files.read(folder / name))
        return list(rendered)

    def install(self, vault: Vault, workers: Sequence[str]) -> list[str]:
        if not self.is_running():
            raise LoomError(
                f"{self.name} is not running for this user. Use `loom up`, or --dir to only write the files."
            )
        vault.require_home()
        wanted = self.render(vault, workers)
        self.remove([name for name in self.installed() if name not in wanted])
        names = self.write(vault, workers, self.folder)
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

    def render(self, vault: Vault, workers: Sequence[str]) -> dict[str, bytes]:
        return units.systemd_units(vault, workers)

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

    def render(self, vault: Vault, workers: Sequence[str]) -> dict[str, bytes]:
        return units.launchd_units(vault, workers)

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
        """Do nothing, since launchd reads a plist each time that it is bootstrapped."""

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


def manager(kind: str | None = None) -> Manager:
    return Launchd() if kind == "launchd" or (not kind and sys.platform == "darwin") else Systemd()


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    except subprocess.TimeoutExpired:
        raise LoomError(f"`{' '.join(command)}` did not finish. Run it yourself to see why.") from None


def _require(*command: str) -> None:
    if (ran := _run(*command)).returncode:
        raise LoomError(f"`{' '.join(command)}` failed: {ran.stderr.strip()}")
