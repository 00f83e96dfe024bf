"""`loom ingest` as a whole process: each format at two sizes, and many files into a large vault.

Set MARKITDOWN to that program, installed with all its extras, to compare with it. PDFs and the formats that only an
office suite writes need LibreOffice.
"""

import json
import os
import random
import shutil
import subprocess
import time
from email.message import EmailMessage
from statistics import median

from pptx import Presentation

from tests.bench.data import LOOM, row
from tests.bench.moving import WORDS
from tests.support import samples

ROUNDS, TIMES = 3, 10
BY_LIBREOFFICE = {
    "html": ("docx:MS Word 2007 XML", "odt:writer8", "rtf:Rich Text Format", "pdf"),
    "xlsx": ("ods", "xls"),
}
NOT_READ_BY_MARKITDOWN = ("odt", "ods", "rtf", "eml", "mbox", "mhtml", "enex", "json")


def measure(data, work):
    peer = os.environ.get("MARKITDOWN")
    small, large = (_make_files(work / f"ingest-{size}", size) for size in (1, TIMES))
    row("Format", "kB", "Loom s", "markitdown s", "ten times: kB", "Loom s", "markitdown s", "ratio")
    for ending in small:
        cells, seconds = [], []
        for file in (small[ending], large[ending]):
            seconds.append(median(_ingest(_empty(work / "ingest-vault"), file) for _ in range(ROUNDS)))
            is_compared = peer and ending not in NOT_READ_BY_MARKITDOWN
            theirs = f"{median(_timed(peer, file) for _ in range(ROUNDS)):.2f}" if is_compared else ""
            cells += [f"{file.stat().st_size // 1000:,}", f"{seconds[-1]:.2f}", theirs]
        row(ending, *cells, f"{seconds[1] / seconds[0]:.1f}")
    many_files(work)


def many_files(work):
    row("Files", "Notes in the vault", "s")
    chance = random.Random(1)
    for files, notes in ((100, 10_000), (1000, 10_000), (1000, 0)):
        vault, folder = _empty(work / "ingest-vault"), _empty(work / "ingest-many")
        for number in range(notes):
            (vault / f"Note {number}.md").write_text(_sentences(chance, 8))
        for number in range(files):
            text = _sentences(chance, 30)
            name, contents = (f"{number}.docx", samples.docx(text)) if number % 2 else (f"{number}.txt", text.encode())
            (folder / name).write_bytes(contents)
        _timed(LOOM, "--vault", vault, "index")
        row(f"{files:,}", f"{notes:,}", f"{_ingest(vault, folder):.1f}")


def _make_files(folder, size):
    """Make a report of about 20 pages, a sheet of 1,000 rows, 20 slides and exports of 100 items, times the size."""
    chance, folder = random.Random(size), _empty(folder)
    cells = [[chance.choice(WORDS), chance.choice(WORDS), *chance.sample(range(9999), 4)] for _ in range(1000 * size)]
    table = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in each)}</tr>" for each in cells[:8])
    sections = [
        f"<h2>Part {at}</h2>{''.join(f'<p>{_sentences(chance, 6)} 10<sup>3</sup></p>' for _ in range(5))}"
        f"<ol><li>{_sentences(chance, 1)}</li><li><b>{_sentences(chance, 1)}</b></li></ol>"
        f"<table border='1'>{table}</table>"
        for at in range(20 * size)
    ]
    page, texts = "".join(sections), [_sentences(chance, 10) for _ in range(100 * size)]
    deck = Presentation()
    for text in texts[: 20 * size]:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = text[:20], text.replace(". ", "\n")
    code = [{"cell_type": "code", "source": [text], "outputs": [{"text": [text[:80]]}]} for text in texts]
    notes = "".join(f"<note><title>{text[:30]}</title><content>{text}</content></note>" for text in texts)
    turns = [[{"sender": who, "text": text} for who in ("human", "assistant")] for text in texts]
    made = {
        "html": f"<html><body>{page}</body></html>".encode(),
        "epub": samples.epub(page),
        "pptx": samples.saved(deck),
        "xlsx": samples.xlsx(*([*each[:-1], (each[-1], "#,##0.00")] for each in cells)),
        "csv": "\n".join(",".join(map(str, each)) for each in cells).encode(),
        "txt": "\n\n".join(texts).encode(),
        "ipynb": json.dumps({"nbformat": 4, "nbformat_minor": 4, "cells": code}).encode(),
        "eml": _mail("Report", page, "html"),
        "mhtml": _mail("Report", page, "html"),
        "mbox": b"".join(
            b"From a@example.com Mon Jan  4 10:00:00 2027\n%s\n" % _mail(text[:30], text) for text in texts
        ),
        "enex": f"<en-export>{notes}</en-export>".encode(),
        "json": json.dumps([{"name": each[0]["text"][:30], "chat_messages": each} for each in turns]).encode(),
    }
    for ending, contents in made.items():
        (folder / f"Sample.{ending}").write_bytes(contents)
    for source, targets in BY_LIBREOFFICE.items() if shutil.which("soffice") else ():
        as_text = ["--infilter=HTML (StarWriter)"] if source == "html" else []
        for target in targets:
            _timed(
                "soffice",
                "--headless",
                *as_text,
                "--convert-to",
                target,
                "--outdir",
                folder,
                folder / f"Sample.{source}",
            )
    return {file.suffix[1:]: file for file in sorted(folder.iterdir())}


def _mail(subject, text, kind="plain"):
    message = EmailMessage()
    message["From"], message["Subject"], message["Date"] = "a@example.com", subject, "Mon, 04 Jan 2027 10:00:00 +0000"
    message.set_content(text, subtype=kind)
    return message.as_bytes()


def _sentences(chance, count):
    return " ".join(" ".join(chance.choices(WORDS, k=14)).capitalize() + "." for _ in range(count))


def _empty(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _ingest(vault, path):
    return _timed(LOOM, "--vault", vault, "ingest", path)


def _timed(*command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, "LOOM_PROVIDER": "none"})
    return time.perf_counter() - start
