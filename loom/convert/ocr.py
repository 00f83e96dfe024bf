"""Read photos and scans on this machine with RapidOCR. This runs in the child process."""

import io
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from loom.convert.formats import Extracted, Unreadable

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2400


def read_image(data: bytes) -> Extracted:
    return Extracted("\n\n".join(map(text_in, _sheets(data))))


def text_in(image: "Image") -> str:
    """Read a picture's text. Pieces at the same height make one line, so a receipt's price stays beside its item."""
    found = _engine()(image)
    lines: list[list[tuple[float, str]]] = []
    bottom = 0.0
    for box, text in zip(found.boxes if found.txts else (), found.txts or (), strict=True):
        if not lines or box[:, 1].mean() > bottom:
            lines.append([])
            bottom = box[:, 1].max()
        lines[-1].append((box[:, 0].min(), text))
    return "\n".join(" ".join(text for _, text in sorted(line)) for line in lines)


def shrunk(data: bytes, most_bytes: int) -> list[bytes]:
    """Save each sheet as a JPEG within a size, without the place and time that a phone writes into a photo."""
    return [_as_jpeg(sheet, most_bytes) for sheet in _sheets(data)]


def _as_jpeg(image: "Image", most_bytes: int) -> bytes:
    side = LONGEST_SIDE
    while True:
        image.thumbnail((side, side))
        image.save(saved := io.BytesIO(), "JPEG", quality=85, comment=b"")
        if saved.tell() <= most_bytes:
            return saved.getvalue()
        side = side * 3 // 4


def _sheets(data: bytes) -> Iterator["Image"]:
    """Open a picture as its sheets. A TIFF from a fax or a scanner has several."""
    from PIL import Image, ImageSequence, UnidentifiedImageError

    if find_spec("pi_heif"):
        from pi_heif import register_heif_opener

        register_heif_opener()
    try:
        image = Image.open(io.BytesIO(data))
    except UnidentifiedImageError:
        raise Unreadable("It is damaged, or not a picture that Loom can open. Save it as JPEG or PNG.") from None
    return map(_upright, ImageSequence.Iterator(image) if image.format == "TIFF" else [image])


def _upright(image: "Image") -> "Image":
    """Turn a picture as the camera was held, and put it on white, since a transparent ground would turn black."""
    from PIL import Image, ImageOps

    turned = ImageOps.exif_transpose(image).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", turned.size, "white"), turned).convert("RGB")


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # By default it enlarges a picture until its shorter side is long, which makes a strip of text very slow.
    return RapidOCR(params={"Det.limit_type": "max", "Det.limit_side_len": 1600})
