"""Find and list clusters. Each is one folder of the wiki: its raw sources, and the notes that are built from them."""

import posixpath
from typing import NamedTuple

from loom.core.errors import NotFound, UsageError
from loom.features.ingest.raw_note import MEMBERS, WARNING
from loom.index.index import Index
from loom.privacy.gate import Gate
from loom.vault import files
from loom.vault.authorship import ORIGINAL, wholly_by_loom
from loom.vault.links import find_links
from loom.vault.names import fold, is_under
from loom.vault.note import Note
from loom.vault.private_folders import with_its_shelter
from loom.vault.vault import Vault

COVERS = "covers"  # the property by which a source note says which raw note is built
CHECKPOINTS = "checkpoints"
PARTLY_READ_LENGTH = 400  # a raw note that has a problem and less text than this holds only the reason


class Cluster(NamedTuple):
    folder: str

    @property
    def name(self) -> str:
        return posixpath.basename(self.folder)

    @property
    def hub(self) -> str:
        return f"{self.folder}/{self.name}.md"

    @property
    def canvas(self) -> str:
        return f"{self.folder}/{self.name}.canvas"


def clusters_in(vault: Vault) -> list[Cluster]:
    wiki = vault.layout["wiki"]
    names = (name for name in sorted(files.names_in(vault.root / wiki)) if name[0] != "." and fold(name) != CHECKPOINTS)
    return [Cluster(f"{wiki}/{name}") for name in names if (vault.root / wiki / name).is_dir()]


def checkpoints_folder(vault: Vault) -> str:
    return vault.layout.existing_case(f"{vault.layout['wiki']}/{CHECKPOINTS}")


def public_clusters(notes: Gate) -> list[Cluster]:
    """List the clusters that may be shown. One whose notes are all withheld may be named for a private folder."""
    notes.require_open()
    vault, every = notes.vault, notes.index.notes()

    def is_shown(cluster: Cluster) -> bool:
        folders = tuple(f"{each}/" for each in with_its_shelter(vault, cluster.folder))
        its_notes = [path for path in every if path.startswith(folders)]
        return notes.shows_place(f"{cluster.folder}/") and (not its_notes or any(map(notes.shows, its_notes)))

    return list(filter(is_shown, clusters_in(vault)))


def cluster_of(vault: Vault, path: str) -> Cluster | None:
    return next((cluster for cluster in clusters_in(vault) if is_under(path, cluster.folder)), None)


def find_cluster(among: list[Cluster], name: str) -> Cluster:
    """Find a cluster by its folder, its name or a part of its name. It never guesses between two."""
    wanted = fold(name.strip().strip("/"))
    exact = [cluster for cluster in among if wanted in (fold(cluster.folder), fold(cluster.name))]
    found = exact or [cluster for cluster in among if wanted and wanted in fold(cluster.name)]
    if len(found) > 1:
        raise UsageError(f"{name!r} could be {' or '.join(cluster.name for cluster in found)}. Say which.")
    if not found:
        there = f"There are: {', '.join(cluster.name for cluster in among[:20])}." if among else ""
        raise NotFound(f"There is no cluster {name!r}. {there or '`loom ingest FILE --into NAME` starts one.'}")
    return found[0]


def covered(index: Index) -> set[str]:
    paths = set()
    for note in filter(None, map(index.read_if_present, index.having(COVERS))):
        for link in find_links(note.get(COVERS)) if wholly_by_loom(note) else ():
            paths.update(index.leads_to(link.target, note.path))
    return paths


def unbuilt(notes: Gate, *folders: str) -> list[str]:
    """List the notes in these folders that may be read, that have text to build from, and have no source note."""
    notes.require_open()
    built, found = covered(notes.index), []
    for path in notes.index.notes():
        is_new = path not in built and any(is_under(path, folder) for folder in folders)
        if is_new and notes.shows(path) and _has_something_to_say(notes.read(path)):
            found.append(path)
    return found


def _has_something_to_say(note: Note) -> bool:
    is_zip = any(link.target.lower().endswith(".zip") for link in find_links(note.get(ORIGINAL)))
    is_listing = is_zip or WARNING.sub("", note.body.lstrip()).lstrip().startswith(MEMBERS)
    least = PARTLY_READ_LENGTH + len(note.get("problem")) if note.get("problem") else 0
    return len(note.body.strip()) > least and not (wholly_by_loom(note) or is_listing)
