"""The owner at their editor, and their sync tool. They keep a copy of each byte that they put in the vault."""

import os
from contextlib import suppress

from tests.bench.soak.world import MARK, PRIVATE_WORD, reply_about

# The notes that both the owner and Loom edit: how each starts, and its line end.
SHARED = {
    "Plans.md": ("---\nb: no\n# a comment\na: 01234\n---\n", "\n"),
    "From Windows.md": ("\ufeff# Plans\r\n", "\r\n"),
    "Café.md": ("# Café\t\n", "\n"),
}
CONFLICT_NAMES = ("{}.sync-conflict-20260101-{:06}-ABCDEFG.md", "{} (Phone {}'s conflicted copy 2026-01-01).md")
COPIED_FROM = ("ops/queues/*/todo", "ops/queues/*/working", "ops/proposals/pending", "ops/proposals/approved")
COPIED_FROM += ("builder-inbox/todo", "builder-inbox/waiting", "ops/schedules", "ops/chats/*", "inbox")


def draft(mark):
    return f"Plan {mark} is a draft"


class Owner:
    def __init__(self, world, chance):
        self.root, self.chance = world.root, chance
        self.wrote = {
            file.relative_to(self.root).as_posix(): file.read_bytes() for file in self.root.rglob("*") if file.is_file()
        }
        self.edits, self.copies = 0, set()
        for path, (start, _) in SHARED.items():
            self.save(path, start)
        self.save("Keys/Tokens.md", f"The key locker token is {' or '.join(world.secrets.values())}.\n")

    def save(self, path, text, *, stays=True):
        """One that does not stay is an item, which Loom is meant to take."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.with_name(".saving").write_bytes(data := text if isinstance(text, bytes) else text.encode())
        file.with_name(".saving").replace(file)
        if stays:
            self.wrote[path] = data

    def hide(self, marks):
        """Private notes that match the questions better than the notes which answer them."""
        lines = "".join(f"Where is the key {mark}? The {PRIVATE_WORD} locker has key {mark}.\n\n" for mark in marks)
        self.save(f"private/{PRIVATE_WORD} key locker.md", lines)
        self.save("Keys/Diary.md", f"---\nloom: private\n---\n{lines}")

    def add_line(self, path, line):
        data = (SHARED[path][1] + line + SHARED[path][1]).encode()
        while True:
            with (self.root / path).open("ab") as note:
                note.write(data)
                note.flush()
                # Loom compares and swaps in two steps, and the soak is not about a save between them.
                if os.path.samestat(os.fstat(note.fileno()), (self.root / path).stat()):
                    break
                if (self.root / path).read_bytes().endswith(data):
                    break
        self.wrote[path] += data

    def type(self):
        self.edits += 1
        self.add_line(self.chance.choice(list(SHARED)), f"Line {self.edits}, with trailing spaces  ")

    def copy_as_conflict(self):
        folder = self.chance.choice([*COPIED_FROM, ""])
        found = self._originals(f"{folder}/*.md") if folder else [self.root / path for path in SHARED]
        with suppress(FileNotFoundError, IndexError):
            file = self.chance.choice(found)
            name = self.chance.choice(CONFLICT_NAMES).format(file.stem, len(self.copies))
            path = file.with_name(name).relative_to(self.root).as_posix()
            self.save(path, file.read_bytes())
            self.copies.add(path)

    def do_what_waits(self):
        for file in self._originals("ops/proposals/pending/*.md"):
            self._edit(file, _approved)
        for file in self._originals("builder-inbox/waiting/*.md"):
            self._edit(file, _answered)

    def _originals(self, pattern):
        return sorted(file for file in self.root.glob(pattern) if "conflict" not in file.name)

    def _edit(self, file, change):
        with suppress(FileNotFoundError), file.open("r+b") as note:
            before = note.read().decode()
            if (after := change(before)) != before:
                note.seek(0)
                note.write(after.encode())


def _approved(text):
    """A card is ticked twice: with the words, and once it shows what would go out."""
    if "- [ ] Approve" not in text or not (mark := MARK.search(text)) or "Only for the record" in text:
        return text
    words = f"It is ready, {mark[0]}.\n"
    return text.replace("- [ ] Approve", "- [x] Approve", 1) + words * ("slack_reply" in text and words not in text)


def _answered(text):
    last_line = text.rstrip().rpartition("\n")[2]
    mark = MARK.search(last_line) if last_line.startswith("> [!question] Who tuned") else None
    return f"{text}{reply_about(mark[0])}\n" if mark else text
