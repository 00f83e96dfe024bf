"""How well search finds notes in other languages than English, and across two languages."""

import gzip
import json
import os
import re
from pathlib import Path
from statistics import fmean

from bs4 import BeautifulSoup

from loom.core.settings import load_settings
from loom.index.diagnostics import DEPTH, result_of
from loom.index.embedder_choice import ENGLISH, MULTILINGUAL
from loom.index.index import Index
from loom.index.vector_store import embed, fetch_embedder
from loom.vault.vault import Vault
from tests.bench.data import row

FAQ = Path("/usr/share/doc/debian/FAQ")  # from the packages debian-faq, debian-faq-zh-cn and debian-faq-ru
FAQ_LANGUAGES = {"zh-cn": "Chinese", "ru": "Russian"}


def measure(data, work):
    row("nDCG@10, held out", "Questions", "Keywords", "English embedder", "Multilingual embedder")
    for vault, notes, cases in vaults(data):
        folder = written(work / "languages" / vault, notes)
        for title, (_, held_out) in cases.items():
            figures = (ndcg(folder, model, held_out) for model in (None, ENGLISH, MULTILINGUAL))
            row(title, len(held_out), *(f"{figure:.3f}" for figure in figures))


def written(folder, notes):
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in notes.items():
        (folder / path).write_text(text)
    return folder


def ndcg(folder, model, questions):
    settings = load_settings(vault=str(folder), embed="auto" if model else "off", embed_model=model or "")
    with Index(Vault(settings)) as index:
        if model:
            fetch_embedder(index)
            embed(index, threads=os.cpu_count())
        found = ([match.hit.path for match in index.search(text, DEPTH)] for text, _ in questions)
        return fmean(result_of("", paths, {path}).ndcg for paths, (_, path) in zip(found, questions, strict=True))


def vaults(data):
    """Give each vault's name and notes, and its questions in two halves: one to choose settings on, one to report."""
    yield from _xquad(data)
    for code, language in FAQ_LANGUAGES.items():
        if (FAQ / code).is_dir():
            yield from _faq(code, language)


def _lines(file):
    with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as lines:
        return [json.loads(line) for line in lines]


def _xquad(data):
    """gaps/ has the first questions of XQuAD in English, and every second paragraph of their articles."""
    german = {note["path"]: note["text"] for note in _lines(data / "sets/xquad-de/notes.jsonl.gz")}
    paragraphs = enumerate(_lines(data / "gaps/notes.jsonl.gz"))
    english = {f"{at // 3:02}-{at % 3 * 2}.md": note["text"] for at, note in paragraphs}
    in_german = [(each["question"], *each["relevant"]) for each in _lines(data / "sets/xquad-de/questions.jsonl")]
    asked = zip(_lines(data / "gaps/questions.jsonl"), in_german, strict=False)
    in_english = [(each["question"], path) for each, (_, path) in asked]
    both = in_german[: len(in_english)]

    def halves(questions, among=german):
        return [[each for each in questions if each[1] in among and int(each[1][:2]) % 2 == half] for half in (0, 1)]

    yield "german", german, {"German notes": halves(in_german), "German notes, asked in English": halves(in_english)}
    yield "english", english, {"English notes, asked in German": halves(both, english)}
    rest = german.keys() - english.keys()
    same = zip(halves(in_english, english), halves(both, rest), strict=True)
    other = zip(halves(in_english, rest), halves(both, english), strict=True)
    yield "mixed", german | english, _mixed("German", same, other)


def _mixed(language, same, other):
    title = f"{language} and English notes, asked in"
    joined = [[one + two for one, two in halves] for halves in (same, other)]
    return dict(zip([f"{title} the note's language", f"{title} the other"], joined, strict=True))


def _faq(code, language):
    """Each section of the Debian FAQ is a note, and its heading, which the note lacks, is the question."""
    english, own = _sections(FAQ.glob("*.en.html")), _sections((FAQ / code).glob("*.html"))
    paths = sorted(path for path in english.keys() & own.keys() if english[path][0] != own[path][0])
    paths = {path: f"{at}.md" for at, path in enumerate(paths)}
    order = list(paths)

    def notes(sections, among):
        return {paths[path]: sections[path][1] for path in among}

    def halves(sections, among):
        asked = [(sections[path][0], paths[path]) for path in among if english[path][0].endswith("?")]
        return asked[0::2], asked[1::2]

    title = f"{language} notes"
    yield code, notes(own, order), {title: halves(own, order), f"{title}, asked in English": halves(english, order)}
    translated, original = order[0::2], order[1::2]
    same = zip(halves(own, translated), halves(english, original), strict=True)
    other = zip(halves(english, translated), halves(own, original), strict=True)
    yield f"mixed-{code}", notes(own, translated) | notes(english, original), _mixed(language, same, other)


def _sections(files):
    found = {}
    for file in files:
        for section in reversed(BeautifulSoup(file.read_text(), "html.parser").select("div.section")):
            heading = section.extract().select_one(".title").extract()
            for link in section.select("a.xref"):  # it would spell out another section's question
                link.decompose()
            text = "\n\n".join(" ".join(each.get_text().split()) for each in section.select("p, pre"))
            if text.strip():
                found[heading.a["id"]] = re.sub(r"^[\d.]+ ", "", " ".join(heading.get_text().split())), text
    return found
