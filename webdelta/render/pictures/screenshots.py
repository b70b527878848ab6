"""Two screenshots of a page, with boxes around the regions that differ."""

from collections.abc import Iterator
from io import BytesIO
from zlib import crc32

from PIL import Image, ImageDraw

from crawler.browser.screenshots import differing, opened
from webdelta.changes.word_diff import Span, differences

NEAR = 12  # pixels, within which two regions are one
MARGIN = 4
COLOURS = ((207, 34, 46), (26, 127, 55))

Box = tuple[int, int, int, int]  # left, top, right, bottom


def marked(old_png: bytes, new_png: bytes) -> tuple[bytes, bytes]:
    images = opened(old_png), opened(new_png)
    boxes = list(regions(*images))
    old, new = (_drawn(image, [pair[side] for pair in boxes], COLOURS[side]) for side, image in enumerate(images))
    return old, new


def regions(old: Image.Image, new: Image.Image) -> Iterator[tuple[Box, Box]]:
    """Rows of pixels are aligned as lines of text are, so that what an insertion only pushes down is not marked."""
    for top, bottom, new_top, new_bottom in _bands(differences(_rows(old), _rows(new))):
        left, right = 0, max(old.width, new.width)
        if bottom - top == new_bottom - new_top:
            box = differing(old.crop((0, top, right, bottom)), new.crop((0, new_top, right, new_bottom))).getbbox()
            if box is None:
                continue
            left, right = box[0], box[2]
        yield (left, top, right, bottom), (left, new_top, right, new_bottom)


def _rows(image: Image.Image) -> list[str]:
    pixels, length = memoryview(image.tobytes()), 3 * image.width
    return [str(crc32(pixels[start : start + length])) for start in range(0, len(pixels), length)]


def _bands(spans: list[Span]) -> list[Span]:
    bands: list[Span] = []
    for span in spans:
        if bands and span[0] - bands[-1][1] <= NEAR:
            last = bands.pop()
            span = (last[0], span[1], last[2], span[3])
        bands.append(span)
    return bands


def _drawn(image: Image.Image, boxes: list[Box], colour: tuple[int, int, int]) -> bytes:
    pen = ImageDraw.Draw(image, "RGBA")
    for left, top, right, bottom in boxes:
        corners = max(left - MARGIN, 0), max(top - MARGIN, 0), min(right + MARGIN, image.width - 1), bottom + MARGIN
        pen.rectangle(corners, (*colour, 40), colour, 3)
    image.save(file := BytesIO(), "PNG")
    return file.getvalue()
