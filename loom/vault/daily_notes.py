"""Find a day's note, or start it as Obsidian would, from the vault's own folder, format and template."""

import posixpath
import re
from datetime import date, datetime, timedelta
from fnmatch import fnmatchcase

from loom.core.errors import SettingError
from loom.vault.names import stem
from loom.vault.note import Note, note_at
from loom.vault.vault import Vault
from loom.when.moment_format import formatted

USUAL_FORMAT = "YYYY-MM-DD"
VARIABLE = re.compile(
    r"\{\{\s*(?P<name>date|time|title|yesterday|tomorrow)\s*(?:(?P<count>[+-]\d{1,4})(?P<unit>[dw]))?"
    r"(?::(?P<format>[^{}\n]+))?\}\}",
    re.IGNORECASE,
)
# The calls of Templater's that only give a date or the title. Any other is code, and stays for Templater to run.
TEMPLATER_CALL = re.compile(
    r"<%[-_]?\s*tp\.(?:date|file)\.(?P<name>now|yesterday|tomorrow|creation_date|title|cursor)"
    r"""(?:\(\s*(?:["'](?P<format>[^"'\n]+)["']\s*(?:,\s*(?P<count>[+-]?\d{1,4})\s*"""
    r"""(?:,\s*tp\.file\.title\s*,\s*["'][^"'\n]+["']\s*)?)?|\d*)\))?\s*[-_]?%>"""
)
DAYS_ON = {"yesterday": -1, "tomorrow": 1}


class DailyNotes:
    def __init__(self, vault: Vault) -> None:
        self._vault, settings = vault, vault.obsidian()
        periodic = settings.read("plugins/periodic-notes/data").get("daily")
        given = periodic if isinstance(periodic, dict) and periodic.get("enabled") else settings.read("daily-notes")
        if settings.problems:
            raise SettingError(f"{min(settings.problems)} cannot be read, so the daily note cannot be found. Fix it.")
        self._folder, self._format, self._template = (
            str(given.get(key) or "").strip().strip("/") for key in ("folder", "format", "template")
        )
        self._format = self._format or USUAL_FORMAT

    def path_for(self, day: date) -> str:
        path = self._vault.layout.existing_case(self._named(day, self._format))
        if (self._vault.root / path).exists() or not re.search(r"(?<!M)MM?(?!M)", self._format):
            return path
        # Obsidian words months and weekdays in its own language. The figures alone tell the day.
        pattern = self._named(day, re.sub(r"M{3,4}|d{2,4}", "[*]", self._format))
        there = self._vault.root.glob(pattern) if "*" in pattern else ()
        return min((each for each in map(self._vault.relative, there) if fnmatchcase(each, pattern)), default=path)

    def fresh(self, path: str, day: date) -> Note:
        """Make a day's note from the template. Nothing is written."""
        name = f"{self._template.removesuffix('.md')}.md"
        is_inside = self._template and ".." not in name.split("/")
        template = note_at(self._vault.root, self._vault.layout.existing_case(name)) if is_inside else None
        then = datetime.combine(day, self._vault.now().time())

        def filled(found: re.Match[str]) -> str:
            name, is_variable = found["name"].lower(), found.re is VARIABLE
            if name in ("title", "cursor"):
                return stem(path) if name == "title" else ""
            days = DAYS_ON.get(name, 0) + int(found["count"] or 0) * (7 if is_variable and found["unit"] == "w" else 1)
            usual = "HH:mm" if name == "time" else USUAL_FORMAT
            if name == "creation_date":
                usual = f"{USUAL_FORMAT} HH:mm"
            elif is_variable and name in DAYS_ON:
                usual = posixpath.basename(self._format)  # they are there to link to those days' notes
            return formatted(then + timedelta(days), (found["format"] or usual).strip())

        return Note.from_text(path, TEMPLATER_CALL.sub(filled, VARIABLE.sub(filled, template.text)) if template else "")

    def _named(self, day: date, format: str) -> str:
        return posixpath.join(self._folder, f"{formatted(datetime(day.year, day.month, day.day), format)}.md")
