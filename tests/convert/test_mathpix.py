import io
import random

import pytest
from PIL import Image
from pypdfium2 import PdfDocument

from loom.convert.formats import Extracted, Figure
from loom.convert.mathpix import for_obsidian
from loom.features.ingest import doctor
from loom.features.ingest.sources import extract_attachment, ingest_bytes, ingest_paths
from tests.support.mathpix import STATES, FakeMathpix, error
from tests.support.samples import pdf, picture, saved

PHOTO = saved(picture("A circle"), "PNG")
MIXED = pdf("A typed page", picture("A circle"))
PAGE = r"""\section*{Circles}
The area is <m>\pi r^2</m>.
\begin{figure}
\includegraphics[width=\textwidth]{URL/cropped/j-01.jpg?height=1&top_left_y=2}
\captionsetup{labelformat=empty}
\caption{Figure 1: A radius of <m>\frac{1}{2}</m>}
\end{figure}
![](URL/cropped/j-01.jpg?height=1&top_left_y=9)
\begin{tabular}{|l|l|}
\hline Radius & Area \\
\hline 1 & <m>\pi</m> \\
\end{tabular}"""


@pytest.fixture
def mathpix(box, monkeypatch):
    """With no local OCR, so that any text is known to be Mathpix's."""
    monkeypatch.setattr("loom.convert.formats.find_spec", lambda module: None)
    fake = FakeMathpix(monkeypatch)
    yield fake
    fake.close()


def test_a_photo_that_a_private_note_takes_up_during_a_run_is_not_sent(box, mathpix):
    root = box.vault().root
    (root / "A.csv").write_text("a,b")
    (root / "Scan.png").write_bytes(PHOTO)

    def embed(filed):
        box.write("Diary.md", "---\nloom: private\n---\n![[Scan.png]]\n")

    _, scan = ingest_paths(box.vault(), [root / "A.csv", root / "Scan.png"], on_filed=embed)

    assert "ocr extra" in scan.problem and "loom: private" in box.read(scan.note)


def test_a_large_photo_is_shrunk_stripped_and_not_retained(box, mathpix):
    noise = Image.frombytes("RGB", (2000, 1500), random.Random(1).randbytes(9_000_000))
    tags = noise.getexif()
    tags[0x010F] = "Camera maker"

    (filed,) = ingest_bytes(box.vault(), "Board.jpg", saved(noise, "JPEG", quality=95, exif=tags))

    ((_, sent, options),) = mathpix.uploads
    assert "The area is $\\pi r^2$." in box.read(filed.note)
    assert options["metadata"] == {"improve_mathpix": False} and not Image.open(io.BytesIO(sent)).getexif()


def test_only_scanned_pages_are_sent_and_come_back_with_figures_and_tables(box, mathpix):
    mathpix.text = PAGE.replace("URL", mathpix.url)

    (filed,) = ingest_bytes(box.vault(), "Maths.pdf", MIXED)

    assert filed.problem is None and [len(PdfDocument(sent)) for _, sent, _ in mathpix.uploads] == [1]
    assert [line for line in box.read(filed.note).partition("|Open page 2]]")[2].splitlines() if line] == [
        "**Circles**",
        "The area is $\\pi r^2$.",
        "![[attachments/Maths figure 1.jpg]]",
        "*Figure 1: A radius of $\\frac{1}{2}$*",
        "![[attachments/Maths figure 2.jpg]]",
        "| Radius | Area |",
        "| --- | --- |",
        "| 1 | $\\pi$ |",
    ]
    assert [key for _, key in mathpix.downloads] == [None, None]


def test_a_picture_that_is_not_mathpixs_is_not_fetched(box, mathpix):
    mathpix.text = f"Words ![]({mathpix.url.replace('127.0.0.1', 'localhost')}/cropped/a.jpg?height=1)"

    assert "figure could not be fetched" in ingest_bytes(box.vault(), "a.png", PHOTO)[0].problem
    assert not mathpix.downloads


@pytest.mark.parametrize(
    ("failures", "uploads", "cause"),
    [
        ([error("sys_exception"), error("http_max_requests", 429), (502, b"<html>")], 4, None),
        ([error("http_max_requests", 429, limit_name="image_monthly_limit")], 1, "quota"),
        ([error("http_unauthorized", 401)], 1, "rejects"),
        ([error("image_no_content")], 1, "No text"),
        ([error("image_decode_error")], 1, "image_decode_error"),
        ([error("sys_exception")] * 9, 4, "sys_exception"),
    ],
)
def test_only_a_passing_failure_is_tried_again(box, mathpix, failures, uploads, cause):
    mathpix.failures = failures

    (filed,) = ingest_bytes(box.vault(), "a.png", PHOTO)

    assert len(mathpix.uploads) == uploads and (cause in filed.problem if cause else filed.problem is None)


@pytest.mark.parametrize(("is_forgotten", "uploads"), [(False, 1), (True, 2)])
def test_a_slow_job_is_taken_up_again_without_paying_twice(box, mathpix, monkeypatch, is_forgotten, uploads):
    mathpix.states = ("loaded",)
    with monkeypatch.context() as patch:
        patch.setattr("loom.convert.mathpix.FIRST_PAUSE_SECONDS", 1000)
        (first,) = ingest_bytes(box.vault(), "Maths.pdf", MIXED)
    assert "did not finish in time" in first.problem and "not read: 2" in first.problem
    assert "A typed page" in box.read(first.note)
    mathpix.states, mathpix.jobs = STATES, {} if is_forgotten else mathpix.jobs

    assert ingest_bytes(box.vault(), "Maths.pdf", MIXED) == [first._replace(problem=None)]
    assert "The area" in box.read(first.note) and len(mathpix.uploads) == uploads


def test_the_math_in_a_web_pages_figure_goes_under_it(box, mathpix):
    figures = [Figure("a.png", PHOTO, "Area"), Figure("b.svg", b"<svg/>", "")]
    page = Extracted("See:\n\n![Area](figure:a.png)\n\n![](figure:b.svg)", figures)

    (filed,) = ingest_bytes(box.vault(), "p.html", b"<html>", title="Circles", url="https://a.test/p", extracted=page)

    assert filed[1:3] == ("wiki/library/raw/Circles.md", None)
    assert "![[attachments/p figure 1.png]]\n*Area*\n\nThe area is $\\pi r^2$.\n" in box.read(filed.note)


def test_nothing_private_or_unasked_for_is_sent(box, mathpix, monkeypatch):
    box.write("Diary.md", "---\nloom: private\n---\n![[linked.png]]")
    paths = ("linked.png", "Private/a.png", "drop/Private/b.png", "found.png")
    *private, _ = (box.write(path, saved(picture(path), "PNG")) for path in paths)
    results = ingest_paths(box.vault(), private)
    results += ingest_bytes(box.vault(), "Copy.png", private[1].read_bytes())
    results += ingest_bytes(box.vault(), "Maths.pdf", MIXED, cluster="private")
    results.append(extract_attachment(box.vault(), "found.png"))
    monkeypatch.setenv("LOOM_EXTRACTION", "local")
    results += ingest_bytes(box.vault(), "a.png", PHOTO)

    assert not mathpix.uploads and ["--with ocr" in each.problem for each in results] == [True] * 7


def test_merged_cells_keep_their_columns():
    rows = r"\multicolumn{2}{|c|}{Wide} & C \\ \multirow{2}{*}{Tall} & 1 & 2 \\ & 3 & 4"

    text = for_obsidian(rf"\begin{{tabular}}{{lll}}{rows}\end{{tabular}}", lambda address, caption: caption)

    assert text.splitlines() == ["| Wide |  | C |", "| --- | --- | --- |", "| Tall | 1 | 2 |", "|  | 3 | 4 |"]


@pytest.mark.parametrize(("query", "most_bytes"), [("", 10_000_000), ("?height=1", 10)], ids=["gone", "too large"])
def test_a_figure_that_cannot_be_had_costs_only_itself(box, mathpix, monkeypatch, query, most_bytes):
    monkeypatch.setattr("loom.convert.mathpix.MAX_FIGURE_BYTES", most_bytes)
    mathpix.text = f"Words ![]({mathpix.url}/cropped/a.jpg{query})"

    (filed,) = ingest_bytes(box.vault(), "a.png", PHOTO)

    assert "figure could not be fetched" in filed.problem and "Words" in box.read(filed.note)


def test_a_mathpix_that_is_out_of_reach_is_named_and_the_typed_pages_are_kept(box, mathpix):
    mathpix.close()

    (filed,) = ingest_bytes(box.vault(), "Maths.pdf", MIXED)

    assert "Mathpix cannot be reached" in filed.problem and "LOOM_MATHPIX_URL" in filed.problem
    assert "A typed page" in box.read(filed.note)


def test_the_doctor_checks_the_keys_for_free(box, mathpix, monkeypatch):
    assert [found.level for found in doctor.mathpix(box.vault())] == ["ok"]
    monkeypatch.setenv("LOOM_MATHPIX_APP_KEY", "another-dummy-key")

    assert [found.level for found in doctor.mathpix(box.vault())] == ["fail"] and not mathpix.uploads
    assert "--with speech" in list(doctor.converters(box.vault()))[-1].message
