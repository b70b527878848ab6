"""What a picture is made of."""

from dataclasses import dataclass

from webdelta.text import safe

# By kind: a mark, so that colour is not the only sign; a fill; a stroke; and whether that is dashed.
STYLES = {
    "added": ("+", "#dafbe1", "#1a7f37", False),
    "removed": ("−", "#ffebe9", "#cf222e", True),
    "modified": ("~", "#fff8c5", "#9a6700", False),
    "moved": ("→", "#ddf4ff", "#0969da", False),
    "unknown": ("?", "#fbefff", "#8250df", True),
    "unchanged": ("", "#ffffff", "#8c959f", False),
    "bound": ("", "#ddf4ff", "#0969da", False),
    "fold": ("…", "#f6f8fa", "#57606a", False),
}


@dataclass(frozen=True)
class Box:
    """A node of a picture: its lines of text, and the kind that gives it its style."""

    lines: list[str]
    kind: str

    @property
    def text(self) -> list[str]:
        first, *rest = (safe(line).replace("\n", " ") for line in self.lines)
        return [f"{STYLES[self.kind][0]} {first}".strip(), *rest]
