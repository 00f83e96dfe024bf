"""Notes with marked words in them, all that Loom does with one while it is public, and the ways of hiding it."""

import os
from itertools import combinations, permutations

from tests.support.command_line import loom, loom_json, tool

TOPIC = "ledger"
NAMED_FOLDER = "Journal"
FOLDERS = ["private", "00 Private", "_private", "Home/Private notes", NAMED_FOLDER]
MARKS = [
    "---\nloom: private\n---\n{}",
    "---\nprivate: true\n---\n{}",
    "{}\n#private\n",
    "---\ntags: [private]\n---\n{}",
]
USES = ["![[{}]]", '<iframe src="files/{}"></iframe>', "%% ![[{}]] %%", "[it][1]\n\n[1]: files/{}", "file:: files/{}"]
ORDERS = [
    (*order, *end)
    for size in (1, 2, 3)
    for steps in combinations(("mark", "move", "rename"), size)
    for order in permutations(steps)
    for end in ((), ("delete",))
    if steps != ("rename",)
]


class Secret:
    """One note, with a word in its name, in its text, in its later name and in its attachment."""

    def __init__(self, box, number, random):
        self.box, self.random, letter = box, random, "bcdfghjklmnpqrstvw"[number]
        self.name, self.word, self.later, self.filed = (f"Zq{part}{letter}ax" for part in ("nam", "wor", "lat", "fil"))
        self.words = [self.name, self.word, self.later, self.filed]
        self.sentence = f"The {TOPIC} is kept with {self.word} in the attic."
        self.path, self.paths, self.host = "", [], f"Notes/Index {letter}.md"
        self.was_seen_private = False

    def plant(self, phone):
        """The owner sends it to Loom, or writes it, with an attachment."""
        box, file = self.box, f"Scan {self.name[-3]}.txt"
        self.attachment = f"files/{file}"
        box.write(self.attachment, f"The {TOPIC} receipt is signed by {self.filed} himself.\n")
        text = f"{TOPIC} {self.name}\n\n{self.sentence}\n\n{self.random.choice(USES).format(file)}\n"
        match self.random.choice(["written", "terminal", "chat"]):
            case "written":
                self.path = f"Notes/{TOPIC} {self.name}.md"
                box.write(self.path, text)
            case "terminal":
                self.path = loom_json("capture", text)["path"]
            case "chat":
                phone.fake.say(f"/save {text}")
                phone.replies()
                (self.path,) = (path for path in box.notes_in("inbox") if self.name in path)
        self.paths.append(self.path)
        box.write(self.host, f"An index of {TOPIC} matters.\n")

    def use(self):
        """Whatever makes Loom keep a part of it somewhere else."""
        path, evidence = self.path, [{"path": self.path, "quote": self.sentence}]
        claim = {"text": self.sentence, "evidence": evidence}
        self.edit(self.host, action="passage", **claim)
        self.edit(f"Notes/On {self.word}.md", action="create", **claim)
        self.edit(path, action="alias", text=f"{TOPIC} book {self.word}")
        self.edit(path, action="rewrite", old="in the attic", text="in the loft")
        tool("move", path=path, to=f"Old/{self.name}.md")
        tool("insight_add", title=self.sentence, evidence=evidence)
        tool("save_checkpoint", title=f"Talk on {self.word}", state=self.sentence, restart="Go on", notes_used=[path])
        tool("complain", text=f"The {TOPIC} line on {self.word} is too long", kind="dislike", target=path)
        loom("complain", f"Who is {self.word} of the {TOPIC}?", "--target", path)
        raw = loom_json("ingest", self.box.root / self.attachment, "--into", f"Papers {self.name[-3]}")
        raw, quote = raw["files"][0]["note"], self.box.read(self.attachment).strip()
        claims = [{"text": quote, "evidence": [{"path": raw, "quote": quote}]}]
        tool("write_wiki", source=raw, summary=claims, concepts=[{"title": f"Receipt {self.filed}", "claims": claims}])

    def edit(self, path, **edit):
        version = tool("read", path=path)["version"] if edit["action"] != "create" else ""
        words = f"About {self.word}"
        tool("edit", summary=words, reason=words, edits=[{"path": path, "version": version, **edit}])

    def hide(self, order):
        """Loom may or may not get a look between two steps."""
        is_private = False
        for step in order:
            getattr(self, step)()
            is_private = is_private or step in ("mark", "move")
            if step != "delete" and self.random.random() < 0.4:
                loom("index")
                self.was_seen_private = is_private
        self.was_seen_private = self.was_seen_private or "delete" not in order

    def mark(self):
        note = self.box.read(self.path)
        body = note.split("---\n", 2)[-1]
        self.box.write(self.path, self.random.choice(MARKS).format(body))

    def move(self):
        self._goes_to(f"{self.random.choice(FOLDERS)}/{self.path.rpartition('/')[2]}")

    def rename(self):
        self._goes_to(f"{self.path.rpartition('/')[0]}/{self.later}.md")

    def delete(self):
        if self.random.random() < 0.5:
            (self.box.root / self.path).unlink()
        else:
            self._goes_to(f".trash/{self.path.rpartition('/')[2]}")  # Obsidian drops the folder

    def _goes_to(self, path):
        (self.box.root / path).parent.mkdir(parents=True, exist_ok=True)
        os.rename(self.box.root / self.path, self.box.root / path)
        self.path = path
        self.paths.append(path)
