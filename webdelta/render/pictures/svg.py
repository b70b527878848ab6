"""Draw a picture as SVG, in layers from left to right."""

import unicodedata
from itertools import pairwise

from webdelta.render.pictures.boxes import STYLES, Box
from webdelta.render.pictures.layout import lay_out
from webdelta.text import clipped, xml_text

_LINE = 17
_MARGIN = 16
_GAP = 70  # between layers, where arrows bend


def svg(title: str, boxes: list[Box], arrows: list[tuple[int, int, str]]) -> str:
    layout = lay_out(len(boxes), {(a, b) for a, b, _ in arrows if a != b})
    layers, rows = layout.layers, layout.rows
    row_height = max((len(box.lines) for box in boxes), default=1) * _LINE + 24
    # Each label stands just before the box that its arrow enters, so the labels of different boxes never meet.
    labels: dict[int, list[str]] = {}
    for _, target, label in arrows:
        labels.setdefault(target, []).append(label)
    entering = {target: " · ".join(dict.fromkeys(filter(None, texts))) for target, texts in labels.items()}
    widths = {number: max(map(_width, box.text)) + 20 for number, box in enumerate(boxes)}
    columns, right = [], _MARGIN - _GAP
    for layer in range(max(layers.values(), default=0) + 1):
        members = [number for number in widths if layers[number] == layer]
        start = right + _GAP
        left = start + max((int(_width(entering.get(n, "")) * 0.85) + 14 for n in members if n in entering), default=0)
        right = left + max((widths[number] for number in members), default=0)
        columns.append((start, left, right))

    def y(node: int) -> float:
        return round(44 + (rows[node] + 0.5) * row_height, 1)

    parts = []
    for edge in layout.paths:
        # An arrow that closes a cycle is drawn like the others, with its tip at the other end.
        path, tip = (edge, "end") if layers[edge[0]] < layers[edge[-1]] else (edge[::-1], "start")
        d = f"M{columns[layers[path[0]]][1] + widths[path[0]]},{y(path[0])}"
        for a, b in pairwise(path):
            end, start = columns[layers[a]][2], columns[layers[b]][0]
            d += f"H{end}C{end + _GAP / 2},{y(a)} {start - _GAP / 2},{y(b)} {start},{y(b)}"
        parts.append(
            f'<path d="{d}H{columns[layers[path[-1]]][1] - 2}" fill="none" stroke="#8c959f" marker-{tip}="url(#tip)"/>'
        )
    for number, box in enumerate(boxes):
        _, fill, stroke, dashed = STYLES[box.kind]
        x, height = columns[layers[number]][1], len(box.lines) * _LINE + 12
        top, dashes = y(number) - height / 2, ' stroke-dasharray="4 3"' if dashed else ""
        parts.append(
            f'<rect class="box {box.kind}" x="{x}" y="{top}" width="{widths[number]}" height="{height}" rx="6" '
            f'fill="{fill}" stroke="{stroke}"{dashes}/>'
        )
        parts += [
            f'<text x="{x + 10}" y="{top + (i + 1) * _LINE + 2}">{xml_text(line)}</text>'
            for i, line in enumerate(box.text)
        ]
        if label := entering.get(number, ""):
            parts.append(
                f'<text x="{x - 12}" y="{y(number) - 5}" text-anchor="end" '
                f'class="faint" font-size="11" fill="#57606a">{xml_text(label)}</text>'
            )
    title = clipped(title, 120)
    width = max(right, int(_width(title) * 1.15)) + 2 * _MARGIN
    height = int(44 + (max(rows.values(), default=0) + 1) * row_height + _MARGIN)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328" role="img" class="picture">',
            f"<title>{xml_text(title)}</title>",
            '<marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8" '
            'orient="auto-start-reverse">'
            '<path d="M0,0L8,4L0,8z" fill="#8c959f"/></marker>',
            '<rect class="paper" width="100%" height="100%" fill="#fff"/>',
            f'<text x="{_MARGIN}" y="26" font-weight="bold">{xml_text(title)}</text>',
            *parts,
            "</svg>",
        ]
    )


def _width(text: str) -> int:
    """Generous, since the reader's font is unknown."""
    return int(
        sum(13 if unicodedata.east_asian_width(c) in "WF" else 9.5 if c.isupper() or c in "mw" else 7 for c in text)
    )
