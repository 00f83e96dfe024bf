"""How often `loom similar` finds the note of a link that was taken out, beside a search for the note's own text."""

import os
import random
import shutil
from itertools import islice

from loom.core.caller import Caller
from loom.core.settings import load_settings
from loom.features.search.similar import SimilarNotes
from loom.index.index import Index
from loom.index.vector_store import embed, fetch_embedder
from loom.privacy.gate import Gate
from loom.vault.links import find_links
from loom.vault.markdown import blanked
from loom.vault.vault import Vault
from loom.work.conventions import Templates
from tests.bench.data import row, unpack_vault

MOST_HIDDEN = 200


def vault_at(folder, meaning="off"):
    return Vault(load_settings(vault=str(folder), embed=meaning))


def hide_links(folder, seed):
    """Take every link to one target, with its text, out of some notes. The target must not link back."""
    chance, pairs = random.Random(seed), []
    with Index(vault_at(folder)) as index:
        templates = Templates(index.vault)
        paths = [path for path in index.notes() if path not in templates]
        for path in chance.sample(paths, len(paths)):
            links = index.links(path)
            targets = sorted(set(links.resolved).intersection(paths) - {path, *links.backlinks})
            if targets and len(pairs) < MOST_HIDDEN:
                target, text = chance.choice(targets), index.read(path).text
                spans = [link[:2] for link in find_links(text) if index.resolve(link.target, path) == target]
                (folder / path).write_text(blanked(text, spans))
                pairs.append((path, target))
    return pairs


def rankings(index, pairs):
    notes = Gate(index, Caller.terminal())
    similar = SimilarNotes(notes)
    yield "similar", [[each.hit.path for each in islice(similar.like(path), 10)] for path, _ in pairs]
    texts = ((note.path, f"{note.title} {note.text[:1500]}") for note in map(index.read, dict(pairs)))
    found = ((path, notes.search(text.replace('"', " ").replace("[", " "), 11)) for path, text in texts)
    yield "search", [[match.hit.path for match in matches if match.hit.path != path][:10] for path, matches in found]


def scores(pairs, ranked):
    ranks = [paths.index(target) + 1 for (_, target), paths in zip(pairs, ranked, strict=True) if target in paths]
    return f"{len(ranks) / len(pairs):.2f}", f"{sum(1 / rank for rank in ranks) / len(pairs):.2f}"


def measure(data, work, with_vectors=False, seed=2):
    row("Vault", "Links", "Meaning", "By", "In the first ten", "MRR@10")
    for name in ("jzhao", "kepano", "bramses"):
        shutil.rmtree(work / "similar" / name, ignore_errors=True)
        pairs = hide_links(folder := unpack_vault(data, name, work / "similar"), seed)
        for meaning in ("off", "auto") if with_vectors else ("off",):
            with Index(vault_at(folder, meaning)) as index:
                if meaning == "auto":
                    fetch_embedder(index)
                    embed(index, threads=os.cpu_count())
                for way, ranked in rankings(index, pairs):
                    row(name, len(pairs), meaning, way, *scores(pairs, ranked))
