"""Draw a page of a PDF for someone to read."""

import io
from pathlib import Path

from loom.convert.child_process import Runner
from loom.convert.pdf import opened

WIDTH, MOST_HEIGHT = 1500, 6000  # in pixels
_drawing = Runner()  # so that a reader does not wait for a long conversion


def drawn_page(file: Path, number: int, seconds: int) -> tuple[int, bytes]:
    """Count the pages, and give one of them as a PNG. It is empty if there is no such page."""
    return _drawing.run(seconds, _draw, file, number)


def _draw(file: Path, number: int) -> tuple[int, bytes]:
    with opened(file.read_bytes()) as document:
        if number > len(document):
            return len(document), b""
        document.init_forms()  # or what was filled in would not show
        page = document[number - 1]
        width, height = page.get_size()
        picture = page.render(scale=min(WIDTH / width, MOST_HEIGHT / height)).to_pil()
        picture.save(saved := io.BytesIO(), "PNG", compress_level=1)
        return len(document), saved.getvalue()
