"""Move an install made under Loom's old name, Anvil: its config folder, ANVIL_* variables and anvil-* units."""

# It may run before Loom is installed, so it keeps to the standard library.
from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

MAPS = ("env", "secrets")
SECRET_ENDINGS = ("_KEY", "_TOKEN", "_SECRET", "_PASSWORD")
# An old unit could load these from the env file. Loom has names of its own for them.
ALSO_RENAMED = {"ANTHROPIC_API_KEY": "LOOM_ANTHROPIC_KEY", "ANTHROPIC_BASE_URL": "LOOM_ANTHROPIC_URL"}
BINDING = re.compile(
    r"""^(?P<lead>[ \t]*(?:export[ \t]+)?)(?P<name>\w+)"""
    r"""(?P<rest>[ \t]*=[ \t]*(?:'(?P<single>(?:\\'|[^'])*)'|"(?P<double>(?:\\"|[^"])*)"|(?P<bare>.*)).*\n?)""",
    re.MULTILINE,
)


class Problem(Exception):
    """Its message gives the cause and the next step."""


def renamed(name: str) -> str:
    return ALSO_RENAMED.get(name) or re.sub(r"^ANVIL_", "LOOM_", name, flags=re.IGNORECASE)


def variable(name: str) -> str:
    """`vault`, `ANVIL_VAULT` and `LOOM_VAULT` are one setting."""
    return "LOOM_" + re.sub(r"^LOOM_", "", renamed(name.strip()).upper().replace("-", "_"))


def as_text(value: Any) -> str:
    return ",".join(map(as_text, value)) if isinstance(value, list) else "" if value is None else str(value).strip()


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig") if file.exists() else ""
    except UnicodeDecodeError:
        raise Problem(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None


def read_json(file: Path) -> dict[str, Any]:
    try:
        stored = json.loads((file.read_bytes() if file.exists() else b"") or b"{}")
    except ValueError as error:
        raise Problem(f"{file} is not valid JSON ({error}). Correct it.") from None
    if not isinstance(stored, dict) or not all(isinstance(stored.get(name, {}), dict) for name in MAPS):
        raise Problem(f'{file} must hold one object, in which "env" and "secrets" are objects. Correct it.')
    return stored


def json_entries(stored: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """The map, name and value of each setting, strongest first. A friendly field has no map."""
    yield from (("", name, value) for name, value in stored.items() if name not in MAPS)
    yield from ((place, name, value) for place in reversed(MAPS) for name, value in stored.get(place, {}).items())


def env_values(text: str) -> dict[str, str]:
    return {
        found["name"]: found["single"] or found["double"] or re.sub(r"\s+#.*", "", found["bare"] or "").strip()
        for found in BINDING.finditer(text)
    }


def unit_lines(units: list[Path], key: str) -> Iterator[tuple[Path, str]]:
    for file in (file for unit in units for file in (sorted(unit.glob("*.conf")) if unit.is_dir() else [unit])):
        for line in re.findall(rf"^[ \t]*{key}[ \t]*=(.*)", read_text(file).replace("\\\n", " "), re.MULTILINE):
            yield file, re.sub(r"%([%h])", lambda code: "%" if code[1] == "%" else str(Path.home()), line.strip())


def unit_variables(units: list[Path]) -> dict[str, str]:
    found: dict[str, str] = {}
    for file, line in unit_lines(units, "Environment"):
        try:
            found.update(word.split("=", 1) for word in shlex.split(line) if "=" in word)
        except ValueError:
            raise Problem(f"An Environment line in {file} has an unclosed quote. Correct it.") from None
    for _, line in unit_lines(units, "EnvironmentFile"):  # systemd lets these win
        if (file := Path(line.removeprefix("-"))).is_file():
            found.update(env_values(read_text(file)))
    return {name: value for name, value in found.items() if renamed(name) != name}


def strongest_first(env_text: str) -> list[tuple[str, str]]:
    """As Loom reads an env file: MODEL counts, but a name with a prefix wins over it."""
    return sorted(env_values(env_text).items(), key=lambda line: not renamed(line[0]).upper().startswith("LOOM_"))


class Merge:
    """Loom's two settings files, with the old settings added. The first to give a setting keeps it."""

    def __init__(self, folder: Path) -> None:
        self.stored, self.env = read_json(folder / "settings.json"), read_text(folder / "env")
        own = strongest_first(self.env)[::-1]
        own += reversed([(name, as_text(value)) for _, name, value in json_entries(self.stored)])
        self.values = {variable(name): value for name, value in own if value}
        self.added: dict[str, list[str]] = {"settings.json": [], "env": []}
        self.passed_over: list[str] = []
        self._rename_in_own_env()

    def _rename_in_own_env(self) -> None:
        """Loom's own env file may have lines with the old prefix. A LOOM_ line for the same setting wins."""
        present = {name.upper() for name in env_values(self.env)}

        def carried(found: re.Match[str]) -> str:
            if not found["name"].upper().startswith("ANVIL_"):
                return found[0]
            self.added["env"].append(name := variable(found["name"]))
            return "" if name in present else found["lead"] + name + found["rest"]

        self.env = BINDING.sub(carried, self.env)

    def add_variables(self, variables: dict[str, str], origin: str) -> None:
        for name, value in sorted(variables.items()):
            self.add_json("secrets" if name.endswith(SECRET_ENDINGS) else "env", name, value, origin)

    def add_json(self, place: str, name: str, value: Any, origin: str) -> None:
        if self._takes("settings.json", name, as_text(value), origin):
            for holder in (self.stored, *(self.stored.get(each, {}) for each in MAPS)):
                for empty in [key for key in holder if key not in MAPS and variable(key) == variable(name)]:
                    del holder[empty]  # it would hide the new value
            (self.stored.setdefault(place, {}) if place else self.stored)[renamed(name)] = value

    def add_env(self, text: str, origin: str) -> None:
        taken = {name for name, value in strongest_first(text) if self._takes("env", name, value, origin)}

        def carried(found: re.Match[str]) -> str:
            return found["lead"] + renamed(found["name"]) + found["rest"] if found["name"] in taken else ""

        if taken:
            self.env = "".join(f"{part.rstrip()}\n" for part in (self.env, BINDING.sub(carried, text)) if part)

    def text_of(self, file: str) -> str:
        return self.env if file == "env" else json.dumps(self.stored, indent=2, ensure_ascii=False) + "\n"

    def _takes(self, file: str, name: str, value: str, origin: str) -> bool:
        is_new = bool(value) and variable(name) not in self.values
        if is_new:
            self.values[variable(name)] = value
            self.added[file].append(variable(name))
        elif value and self.values[variable(name)] != value:
            self.passed_over.append(f"{variable(name)} has a value already, so the other one {origin} is not used.")
        return is_new


class Migration:
    def __init__(self) -> None:
        chosen = os.environ.get("XDG_CONFIG_HOME", "")
        self.config = Path(chosen) if os.path.isabs(chosen) else Path.home() / ".config"
        self.old, self.new, self.unit_folder = (self.config / name for name in ("anvil", "loom", "systemd/user"))
        if self.old.exists() and self.old.resolve() == self.new.resolve():
            raise Problem(f"{self.old} and {self.new} are one folder. Remove the link, and keep the folder as anvil.")
        kinds = (".service", ".timer", ".path", ".socket", ".target", ".d")
        self.units = sorted(unit for unit in self.unit_folder.glob("anvil-*") if unit.suffix in kinds)
        self.links = sorted(link for link in self.unit_folder.glob("*.wants/anvil-*") if link.is_symlink())
        self.exported = {name: value for name, value in os.environ.items() if name.startswith("ANVIL_")}
        self.merge = Merge(self.new)
        self.merge.add_variables(self.exported, "in this shell")
        for entry in json_entries(read_json(self.old / "settings.json")):
            self.merge.add_json(*entry, f"in {self.old / 'settings.json'}")
        self.merge.add_env(read_text(self.old / "env"), f"in {self.old / 'env'}")
        self.merge.add_variables(unit_variables(self.units), "in the old units")
        entries = sorted(self.old.iterdir()) if self.old.is_dir() else []
        self.staying = [entry for entry in entries if self._is_named_by_a_setting(entry)]
        self.leaving = [entry for entry in entries if entry not in self.staying]
        others = [entry.name for entry in self.leaving if entry.name not in self.merge.added]
        self.clashing = [name for name in others if os.path.lexists(self.new / name)]

    def steps(self) -> Iterator[tuple[str, Callable[[], object]]]:
        """Nothing old is removed before the new is on disk, so a run that is cut short can be repeated."""
        for file, names in self.merge.added.items():
            if names:
                write = partial(write_private, self.new / file, self.merge.text_of(file))
                yield f"Store {', '.join(names)} in {self.new / file}", write
        for entry in self.leaving:
            if entry.name not in self.merge.added and entry.name not in self.clashing:
                yield f"Copy {entry.name} to {self.new}", partial(copy, entry, self.new)
        has_systemd = bool(self.units) and systemd_runs()
        names = sorted({unit.name for unit in self.units + self.links if unit.suffix != ".d" and "@." not in unit.name})
        if has_systemd and names:
            yield (
                f"Stop and disable {', '.join(names)}",
                partial(run, "systemctl", "--user", "disable", "--now", *names),
            )
        whole = self.old.is_dir() and not self.staying
        for path in [*([self.old] if whole else self.leaving), *self.links, *self.units]:
            yield f"Remove {path}", partial(remove, path)
        if has_systemd:
            yield "Reload systemd", partial(run, "systemctl", "--user", "daemon-reload")
        if self.units and (loom := find_loom()):
            where = () if has_systemd else ("--dir", str(self.unit_folder))
            yield "Install Loom's units", partial(run, loom, "service", "install", *where)

    def back_up(self) -> None:
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("anvil-backup-%Y%m%d-%H%M%S-"), dir=self.config))
        own = [self.new / file for file in self.merge.added]
        for name, paths in {"anvil": self.leaving, "units": self.units, "loom": own}.items():
            for path in paths:
                copy(path, folder / name)
        print(f"The backup is in {folder}. It may hold secrets.")

    def remarks(self) -> Iterator[str]:
        yield from self.merge.passed_over
        yield from (f"{self.new} has its own {name}, so the old one is only in the backup." for name in self.clashing)
        yield from (f"{entry} stays, because a setting names it." for entry in self.staying)
        if self.exported:
            yield f"Loom no longer needs {', '.join(sorted(self.exported))} in your shell's start-up files."
        if self.units and not find_loom():
            yield "Loom is not installed yet. Run ./install.sh, then `loom service install`."
        elif self.units and not systemd_runs():
            yield "systemd is not running here. Where it is, start the units with `loom service install`."

    def _is_named_by_a_setting(self, entry: Path) -> bool:
        values = (os.path.expanduser(os.path.expandvars(value)) for value in self.merge.values.values())
        paths = [Path(os.path.normpath(value)) for value in values]
        in_named_folder = self.old in paths and entry.name not in self.merge.added
        return in_named_folder or any(entry == path or entry in path.parents for path in paths)


def write_private(file: Path, text: str) -> None:
    file = file.resolve()  # it may be a link into a folder of dotfiles
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("wb", dir=file.parent, delete=False) as temporary:  # mode 600
        temporary.write(text.encode(errors="surrogateescape"))
        temporary.flush()
        os.fsync(temporary.fileno())
    os.replace(temporary.name, file)


def copy(path: Path, folder: Path) -> None:
    if path.is_dir() or path.is_file():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Under another name first, or a repeat would take half a copy for a whole one.
        with tempfile.TemporaryDirectory(dir=folder) as aside:
            (partial(shutil.copytree, symlinks=True) if path.is_dir() else shutil.copy2)(path, Path(aside, path.name))
            Path(aside, path.name).rename(folder / path.name)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def find_loom() -> str | None:
    return shutil.which("loom") or shutil.which("loom", path=Path.home() / ".local" / "bin")  # as install.sh has it


def systemd_runs() -> bool:
    command = ["systemctl", "--user", "show-environment"]
    return bool(shutil.which("systemctl")) and not subprocess.run(command, capture_output=True, check=False).returncode


def run(*command: str) -> None:
    # Without the old variables, or the new units would keep them.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANVIL_")}
    if subprocess.run(command, env=environment, check=False).returncode:
        raise Problem(f"`{shlex.join(command)}` failed. Mend the cause, run it, then run this again.")


def main() -> int:
    parser = argparse.ArgumentParser("migrate-to-loom.sh", description=__doc__, allow_abbrev=False)
    parser.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
    dry_run = parser.parse_args().dry_run
    try:
        migration = Migration()
        steps = list(migration.steps())
        if steps and not dry_run and migration.config.exists():
            migration.back_up()
        for what, do in steps:
            print(f"Would {what[0].lower()}{what[1:]}" if dry_run else what, flush=True)
            if not dry_run:
                do()
        end = "Nothing was changed." if dry_run else "Done. `loom doctor` checks the result."
        print(*migration.remarks(), end if steps else "There is nothing to migrate.", sep="\n")
    except (Problem, OSError) as error:
        print(f"migrate-to-loom.sh: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
