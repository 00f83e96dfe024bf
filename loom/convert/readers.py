"""Choose what reads a file. Whatever goes wrong comes back as the text's `problem`."""

from pkgutil import resolve_name

from loom.convert import child_process, formats, ocr, pdf, speech
from loom.convert.formats import Extracted, Figure, Unreadable, joined
from loom.core.settings import Settings
from loom.core.wording import some

READERS = {  # by name, so that only the child process loads their libraries
    formats.OFFICE: "documents:read_office",
    formats.RTF: "documents:read_rtf",
    formats.EPUB: "epub:read_epub",
    formats.HTML: "html:read_html",
    formats.SHEET: "workbooks:read_workbook",
    formats.CSV: "delimited:read_csv",
    formats.TEXT: "json_files:read_text",
    formats.NOTEBOOK: "notebook:read_notebook",
    formats.SAVED_PAGE: "mail_readers:read_saved_page",
    formats.MAIL: "mail_readers:read_mail",
    formats.OUTLOOK: "mail_readers:read_outlook",
    formats.MAILBOX: "mail_readers:read_mailbox",
    formats.EVERNOTE: "evernote:read_export",
    formats.JSON: "json_files:read_json",
    formats.BIBLIOGRAPHY: "bibliography:read_bibliography",
}
WORKING_SHARE = 0.8  # of the time limit. A long job stops there, so that what it has read is not lost with the child
MOST_FIGURES_READ = 30
NO_TEXT = "No text was found in it."


def uses_mathpix(settings: Settings) -> bool:
    has_keys = bool(settings.mathpix_app_id and settings.mathpix_app_key)
    return settings.extraction == "mathpix" or (settings.extraction == "auto" and has_keys)


def convert(settings: Settings, name: str, data: bytes, *, may_send: bool) -> Extracted:
    """Turn a file into Markdown. Without `may_send`, nothing leaves this machine."""
    if not data:
        return Extracted("", problem="The file is empty.")
    if formats.format_of(name, data[: formats.HEAD_BYTES]) == formats.ZIP:
        return Extracted("")  # it has only members, which `archives` unpacks one at a time
    try:
        found = _read(settings, name, data, may_send and uses_mathpix(settings))
    except Unreadable as error:
        return Extracted("", problem=str(error))
    return found if found.all_text.strip() or found.members or found.problem else found._replace(problem=NO_TEXT)


def _read(settings: Settings, name: str, data: bytes, by_mathpix: bool) -> Extracted:
    format, seconds = formats.format_of(name, data[: formats.HEAD_BYTES]), settings.extract_seconds
    if format == formats.PDF:
        return _read_pdf(settings, data, by_mathpix)
    if format == formats.IMAGE:
        return _read_image(settings, data, by_mathpix)
    if format == formats.AUDIO:
        _require_extra(format)
        model, hub = settings.whisper_model, settings.huggingface_url
        return child_process.run(seconds, speech.transcribe, data, model, hub, seconds * WORKING_SHARE)
    is_binary = b"\0" in data[: formats.HEAD_BYTES] and not data.startswith((b"\xff\xfe", b"\xfe\xff"))
    if format is None and is_binary:
        raise Unreadable(f"Loom cannot read {formats.suffix_of(name) or 'such'} files. Save it as a PDF or as text.")
    return child_process.run(seconds, _read_with, READERS[format or formats.TEXT], data)


def _read_with(reader: str, data: bytes) -> Extracted:
    found: Extracted = resolve_name(f"loom.convert.{reader}")(data)
    return found


def _require_extra(format: str) -> None:
    if advice := formats.missing_extra(format):
        raise Unreadable(advice)


def _read_image(settings: Settings, data: bytes, by_mathpix: bool) -> Extracted:
    seconds, problem = settings.extract_seconds, None
    if by_mathpix:
        from loom.convert.mathpix import MAX_IMAGE_BYTES, Mathpix, MathpixError

        try:
            with Mathpix(settings, seconds) as mathpix:
                jpegs = child_process.run(seconds, ocr.shrunk, data, MAX_IMAGE_BYTES)
                read = [mathpix.read_image(jpeg) for jpeg in jpegs]
            figures = [figure for each in read for figure in each.figures]
            return Extracted("\n\n".join(each.text for each in read), figures, joined([each.problem for each in read]))
        except MathpixError as error:
            if formats.missing_extra(formats.IMAGE):
                raise
            problem = f"{error} It was read on this machine instead."
    _require_extra(formats.IMAGE)
    return child_process.run(seconds, ocr.read_image, data)._replace(problem=problem)


def _read_pdf(settings: Settings, data: bytes, by_mathpix: bool) -> Extracted:
    seconds = settings.extract_seconds
    document, scans = child_process.run(seconds, pdf.read_pdf, data)
    read: dict[int, Extracted] = {}
    problems: list[str | None] = []
    if scans and by_mathpix:
        from loom.convert.mathpix import Mathpix

        try:
            with Mathpix(settings, seconds) as mathpix:
                read.update(mathpix.read_pages(data, child_process.run(seconds, pdf.single_pages, data, scans)))
        except Unreadable as error:
            problems.append(str(error))
    if left := [number for number in scans if number not in read]:
        try:
            _require_extra(formats.IMAGE)
            texts = child_process.run(seconds, pdf.read_scans, data, left, seconds * WORKING_SHARE)
            read |= {number: Extracted(text) for number, text in texts.items()}
            if problems:
                problems.append("The scans were read on this machine instead.")
            if len(texts) < len(left):
                raise Unreadable("The time ran out. Raise LOOM_EXTRACT_SECONDS.")
        except Unreadable as error:
            unread = [number for number in left if number not in read]
            problems.append(f"Scanned pages were not read: {some(unread, formats.MOST_PAGES_NAMED)}. {error}")
    pages = [pdf.with_scan(text, read[at].text) if at in read else text for at, text in enumerate(document.pages, 1)]
    figures = [*document.figures, *(figure for page in read.values() for figure in page.figures)]
    problem = joined([document.problem, *problems, *(page.problem for page in read.values())])
    return document._replace(figures=figures, problem=problem, pages=pages)


def with_figures_read(settings: Settings, page: Extracted) -> Extracted:
    """Have Mathpix read a web page's figures, since pages show formulas as pictures."""
    if not page.figures or not uses_mathpix(settings):
        return page
    from loom.convert.mathpix import MAX_IMAGE_BYTES, Mathpix, MathpixError

    figures: list[Figure] = list(page.figures)
    seconds, problem = settings.extract_seconds, None
    try:
        with Mathpix(settings, seconds) as mathpix:
            for at, figure in enumerate(figures[:MOST_FIGURES_READ]):
                try:
                    jpeg, *_ = child_process.run(seconds, ocr.shrunk, figure.data, MAX_IMAGE_BYTES)
                except Unreadable:
                    continue  # such as an SVG, which is still shown
                figures[at] = figure._replace(text=mathpix.read_image(jpeg).text)
    except MathpixError as error:
        problem = f"Its figures were not all read. {error}"
    return page._replace(figures=figures, problem=joined([page.problem, problem]))
