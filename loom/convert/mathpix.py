"""Read photos and scanned pages with Mathpix, and rewrite its part-LaTeX Markdown for Obsidian.

Most of its errors come with status 200.
"""

import json
import re
import time
from collections.abc import Callable, Iterator, Mapping
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any, Self

import httpx

from loom.convert.formats import Extracted, Figure, Unreadable
from loom.convert.tables import table
from loom.core.errors import Unavailable
from loom.core.settings import Settings, user_folder
from loom.net.service import Rejected, Service

MAX_IMAGE_BYTES = 1_400_000  # it takes 2 MB, counted as base64
MAX_FIGURE_BYTES = 10_000_000
FIGURE_HOST = "cdn.mathpix.com"
OPTIONS = {
    "math_inline_delimiters": ["$", "$"],
    "math_display_delimiters": ["$$", "$$"],
    "metadata": {"improve_mathpix": False},  # or it keeps the upload
}
ATTEMPTS = 4
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.5, 5
REQUEST_SECONDS = 60
NO_CONTENT, UNKNOWN_JOB, NOT_READY = "image_no_content", "pdf_unknown_id", "not_ready"

BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
FIGURE = re.compile(r"\\begin\{figure\}(.*?)\\end\{figure\}", re.DOTALL)
GRAPHIC = re.compile(r"\\includegraphics(?:\[[^\]]*\])?\{([^{}]+)\}")
IMAGE = re.compile(r"!\[([^\]\n]*)\]\((https?://[^\s)]+)\)")
CAPTION = re.compile(rf"\\caption{BRACED}")
TABULAR = re.compile(
    rf"\\begin\{{tabular\}}(?:\[\w\])?{BRACED}((?:(?!\\begin\{{tabular\}}).)*?)\\end\{{tabular\}}", re.S
)
MERGED_CELL = re.compile(rf"\\multi(column|row)(?:\[\w\])?\{{(\d{{1,2}})\}}\{{[^{{}}]*\}}{BRACED}")
TITLE = re.compile(rf"\\(?:title|(?:sub)*section)\*?{BRACED}")
WRAPPING = re.compile(rf"\\(?:begin|end)\{{(?:table|abstract|center)\}}(?:\[\w+\])?|\\captionsetup{BRACED}|\\centering")
MATH = re.compile(r"(\$\$.*?\$\$|\$[^$\n]+\$)", re.DOTALL)


class MathpixError(Unreadable):
    def __init__(self, message: str, id: str = "") -> None:
        super().__init__(message)
        self.id = id


class Mathpix:
    """Makes the requests for one file, which share one deadline."""

    def __init__(self, settings: Settings, seconds: float) -> None:
        if not (settings.mathpix_app_id and settings.mathpix_app_key):
            raise MathpixError("Mathpix needs LOOM_MATHPIX_APP_ID and LOOM_MATHPIX_APP_KEY. Run `loom setup`.")
        self._base, self._deadline = settings.mathpix_url, time.monotonic() + seconds
        # As bytes, so that a key with a stray non-ASCII character is reported as a wrong key.
        self._keys = {b"app_id": settings.mathpix_app_id.encode(), b"app_key": settings.mathpix_app_key.encode()}
        self._service = Service("Mathpix", "LOOM_MATHPIX_URL")
        self._service.wait_at_most(min(seconds, REQUEST_SECONDS))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._service.close()

    def check_keys(self) -> None:
        """Check the keys by asking after a job that does not exist, which is free."""
        self._status("loom-doctor")

    def read_image(self, jpeg: bytes) -> Extracted:
        try:
            reply = self._upload("/v3/text", "image.jpg", jpeg, formats=["text"])
        except MathpixError as error:
            if error.id != NO_CONTENT:
                raise
            return Extracted("")
        return self._with_figures(str(reply.get("text", "")))

    def read_pages(self, document: bytes, pages: Mapping[int, bytes]) -> Iterator[tuple[int, Extracted]]:
        """Read each page as a job of its own, so only scans leave the machine and each text has its page number."""
        key = sha256(document).hexdigest()
        jobs, failure = {}, None
        try:
            for number, page in pages.items():
                jobs[number] = self._job(f"{key}-{number}", page)
        except MathpixError as error:  # the pages that are paid for are still fetched
            failure = error
        for number, job in jobs.items():
            try:
                yield number, self._with_figures(self._result(job))
            except MathpixError as error:
                failure = failure or error
        if failure:
            raise failure

    def _job(self, key: str, page: bytes) -> str:
        """Start a job for a page, or return the saved one, so that a second try does not pay again."""
        saved = user_folder("cache") / "mathpix" / key
        job = saved.read_text() if saved.exists() else ""
        if not job or self._status(job) in (UNKNOWN_JOB, "error"):
            job = str(self._upload("/v3/pdf", "page.pdf", page).get("pdf_id", ""))
            saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            saved.write_text(job)
        return job

    def _status(self, job: str) -> str:
        try:
            return str(_fields(self._request("GET", f"/v3/pdf/{job}")).get("status"))
        except MathpixError as error:
            if error.id in (UNKNOWN_JOB, NOT_READY):
                return UNKNOWN_JOB
            if error.id.startswith("pdf_"):
                return "error"
            raise

    def _result(self, job: str) -> str:
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                status = _fields(self._request("GET", f"/v3/pdf/{job}")).get("status")
                if status == "completed":
                    return self._request("GET", f"/v3/pdf/{job}.mmd").content.decode(errors="replace")
                if status == "error":
                    raise MathpixError("Mathpix could not read a page.")
            except MathpixError as error:
                if error.id != NOT_READY:
                    raise
            pause = self._wait(pause)

    def _upload(self, path: str, name: str, data: bytes, **options: object) -> dict[str, Any]:
        form = {"options_json": json.dumps(OPTIONS | options)}
        return _fields(self._request("POST", path, data=form, files={"file": (name, data)}))

    def _request(self, method: str, path: str, **body: Any) -> httpx.Response:
        pause, attempts = FIRST_PAUSE_SECONDS, 0
        while True:
            self._require_time(0)
            try:
                response = self._service.request(method, self._base + path, headers=self._keys, **body)
            except Unavailable as error:
                raise MathpixError(str(error)) from None
            fields, status = _fields(response), response.status_code
            if status == 200 and not (fields.get("error") or fields.get("error_info")):
                return response
            info = found if isinstance(found := fields.get("error_info"), dict) else {}
            id = str(info.get("id") or (NOT_READY if status in (202, 404) and method == "GET" else f"status {status}"))
            if status in (401, 403):
                raise MathpixError("Mathpix rejects the app id or key. Set them with `loom setup`.")
            if str(info.get("limit_name")).endswith("monthly_limit"):
                raise MathpixError("This month's Mathpix quota is used up. Raise it, or wait.")
            attempts += 1
            if attempts == ATTEMPTS or not (status == 429 or status >= 500 or id == "sys_exception"):
                raise MathpixError(f"Mathpix did not read it ({id[:60]}).", id)
            pause = self._wait(pause)

    def _wait(self, pause: float) -> float:
        self._require_time(pause)
        time.sleep(pause)
        return min(pause * 2, LONGEST_PAUSE_SECONDS)

    def _require_time(self, seconds: float) -> None:
        if time.monotonic() + seconds > self._deadline:
            raise MathpixError("Mathpix did not finish in time. Raise LOOM_EXTRACT_SECONDS.")

    def _with_figures(self, text: str) -> Extracted:
        """Rewrite the text and fetch its pictures now, since their addresses expire within a month."""
        figures: dict[str, Figure] = {}
        lost = []

        def take(address: str, caption: str) -> str:
            address = address.replace("\\&", "&")
            if not (data := self._download(address)):
                lost.append(address)
                return caption
            # The query is the crop, so two figures on one page differ in nothing else.
            name = sha256(address.encode()).hexdigest()[:12] + (PurePosixPath(httpx.URL(address).path).suffix or ".jpg")
            figures[name] = Figure(name, data, caption)
            return f"![](figure:{name})"

        text = for_obsidian(text, take)
        return Extracted(text, list(figures.values()), "A figure could not be fetched from Mathpix." if lost else None)

    def _download(self, address: str) -> bytes | None:
        """Fetch a picture without the keys, and only from Mathpix: a scanned page can show any address."""
        if not address.startswith((f"https://{FIGURE_HOST}/", f"{self._base}/")) or time.monotonic() > self._deadline:
            return None
        try:
            return self._service.download(address, MAX_FIGURE_BYTES)
        except (Rejected, Unavailable):
            return None


def _fields(response: httpx.Response) -> dict[str, Any]:
    try:
        fields = response.json()
    except ValueError:
        return {}
    return fields if isinstance(fields, dict) else {}


def for_obsidian(text: str, figure: Callable[[str, str], str]) -> str:
    """Rewrite LaTeX as Markdown. `figure` turns a picture's address and caption into what stands in its place."""

    def captioned(found: re.Match[str]) -> str:
        caption = " ".join(" ".join(CAPTION.findall(found[1])).split())
        return "\n\n".join(figure(address, caption) for address in GRAPHIC.findall(found[1])) or caption

    text = IMAGE.sub(lambda found: figure(found[2], found[1]), text)
    text = GRAPHIC.sub(lambda found: figure(found[1], ""), FIGURE.sub(captioned, text))
    while (flatter := TABULAR.sub(_as_table, text)) != text:
        text = flatter
    text = TITLE.sub(lambda found: f"### {' '.join(found[1].split())}", WRAPPING.sub("", text))
    return re.sub(rf"\\(?:caption|author|footnotetext){BRACED}", r"\1", text).strip()


def _unmerged(cell: re.Match[str]) -> str:
    """Write a merged cell as its text, followed by an empty cell for each further column that it spans."""
    direction, span, text = cell.groups()
    if direction == "row":
        return text
    return text + "&" * (int(span) - 1)


def _as_table(found: re.Match[str]) -> str:
    body = re.sub(r"\\hline|\\cline\{[^{}]*\}", "", found[2])
    body = MERGED_CELL.sub(_unmerged, body)
    rows: list[list[str]] = [[""]]
    for at, part in enumerate(MATH.split(body)):
        for piece in [part] if at % 2 else re.split(r"(\\\\|(?<!\\)&)", part):  # a matrix has these marks too
            if piece == "\\\\":
                rows.append([""])
            elif piece == "&":
                rows[-1].append("")
            else:
                rows[-1][-1] += piece
    if all(len(row) == 1 for row in rows):  # the lines of one cell in another table
        return " ".join(row[0].strip() for row in rows)
    return f"\n{table(rows)}\n"
