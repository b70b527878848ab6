"""Colour, for a terminal that wants it."""

from webdelta.text import safe

_COLOURS = {"added": "32", "removed": "31", "modified": "33", "moved": "36", "dim": "2", "bold": "1"}


class Paint:
    """Makes a text safe to print, and colours it if colour is enabled."""

    def __init__(self, enabled: bool) -> None:
        self._enabled = enabled

    def __call__(self, text: str, colour: str = "") -> str:
        text = safe(text)
        return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m" if self._enabled and colour in _COLOURS and text else text
