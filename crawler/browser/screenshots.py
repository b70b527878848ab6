"""How much two screenshots differ."""

from io import BytesIO

from PIL import Image, ImageChops

WIDTH = 1280
MAX_HEIGHT = 10_000
_NOISE = 16  # of 255, in any colour: what smoothing alone can do to an edge


def opened(png: bytes) -> Image.Image:
    return Image.open(BytesIO(png), formats=["PNG"]).convert("RGB")


def differing(old: Image.Image, new: Image.Image) -> Image.Image:
    """A mask that is white where the images differ, over the area that both have."""
    red, green, blue = ImageChops.difference(old, new).split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue).point(lambda level: 255 if level > _NOISE else 0)


def percent_changed(old_png: bytes, new_png: bytes) -> float:
    if old_png == new_png:
        return 0
    old, new = opened(old_png), opened(new_png)
    same = differing(old, new).histogram()[0]
    return 100 * (1 - same / (max(old.width, new.width) * max(old.height, new.height)))
