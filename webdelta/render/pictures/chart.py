"""Trends as a line chart, in SVG."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate

from graphstore.records import Series, Snapshot
from webdelta.records import Figures
from webdelta.render.pictures.labels import told_apart
from webdelta.text import figure, when, xml_text

# Six colours that differ for most eyes, solid and then dashed.
_COLOURS = ("#0969da", "#cf222e", "#1a7f37", "#9a6700", "#8250df", "#57606a")
MAX_LINES = 2 * len(_COLOURS)
_LEFT, _RIGHT, _TOP, _BOTTOM, _WIDTH = 90, 850, 48, 330, 900

Line = list[tuple[float, float | None]]  # a time, and the value from then on


def trend_chart(trends: Figures) -> str:
    if not trends.asked:
        return _changes_chart(trends)
    dates = {watch: {s.number: s.taken_at.timestamp() for s in taken} for watch, taken in trends.snapshots.items()}
    numeric = [one for one in trends.series() if _numbers(one)]
    shown = heapq.nlargest(MAX_LINES, numeric, key=lambda one: max(_numbers(one)) - min(_numbers(one)))
    # A fall is what most people watch a number for, so larger rises do not crowd out the largest.
    if numeric and (fallen := max(numeric, key=_fall)) not in shown and _fall(fallen):
        shown[-1] = fallen
    some = f": the {MAX_LINES} of {len(numeric):,} that moved most" if len(shown) < len(numeric) else ""
    namesakes = Counter((one.watch, one.title, one.name) for one in shown)

    def label(one: Series) -> str:
        needs_url = not one.title or namesakes[one.watch, one.title, one.name] > 1
        parts = [
            one.watch if len(dates) > 1 else "",
            one.title,
            one.url.partition("://")[2] if needs_url else "",
            one.name if len(trends.asked) > 1 else "",
        ]
        return " · ".join(filter(None, parts))

    lines = [(label(one), list(_line(one, dates[one.watch]))) for one in sorted(shown, key=label)]
    return _chart(", ".join(trends.asked) + some, lines, steps=True)


def count_chart(title: str, counts: Mapping[str, Sequence[tuple[Snapshot, int]]]) -> str:
    """A line for each watch, or for those with the highest counts."""
    highest = heapq.nlargest(MAX_LINES, counts, key=lambda watch: max((n for _, n in counts[watch]), default=0))
    lines: list[tuple[str, Line]] = [
        (watch, [(snapshot.taken_at.timestamp(), count) for snapshot, count in counts[watch]]) for watch in highest
    ]
    return _chart(title, lines, steps=True, are_counts=True)


def _changes_chart(trends: Figures) -> str:
    counts: dict[str, Line] = {
        watch: [(s.taken_at.timestamp(), s.added + s.removed + s.modified) for s in snapshots]
        for watch, snapshots in trends.snapshots.items()
    }
    busiest = heapq.nlargest(MAX_LINES, counts, key=lambda watch: sum(count or 0 for _, count in counts[watch]))
    some = f": the {MAX_LINES} of {len(counts):,} watches that changed most" if len(counts) > MAX_LINES else ""
    lines = [(watch, line) for watch, line in counts.items() if watch in busiest]
    return _chart(f"Changed pages in each snapshot{some}", lines, steps=False, are_counts=True)


def _numbers(series: Series) -> list[float]:
    return [value for _, _, value, _ in series.spans if isinstance(value, float)]


def _fall(series: Series) -> float:
    numbers = _numbers(series)
    return max(peak - number for peak, number in zip(accumulate(numbers, max), numbers, strict=True))


def _line(series: Series, dates: dict[int, float]) -> Iterator[tuple[float, float | None]]:
    starts = {span[0] for span in series.spans if isinstance(span[2], float)}
    for since, until, value, _ in series.spans:
        if isinstance(value, float):
            yield dates[since], value
            if until not in starts:
                yield dates[until - 1], None


def _chart(title: str, lines: list[tuple[str, Line]], steps: bool, are_counts: bool = False) -> str:
    times = [time for _, line in lines for time, _ in line]
    values = [value for _, line in lines for _, value in line if value is not None]
    parts = [f'<text x="16" y="26" font-weight="bold">{xml_text(title)}</text>']
    if not values:
        return _framed(title, [*parts, '<text x="16" y="56">There is no number to draw in this period.</text>'], 80)
    ticks = _ticks(0, max(*values, 4)) if are_counts else _ticks(min(values), max(values))
    first, last = min(times), max(times)

    def x(time: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * ((time - first) / (last - first) if last > first else 0.5), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    for tick in ticks:
        parts.append(f'<path class="rule" d="M{_LEFT},{y(tick)}H{_RIGHT}" stroke="#d0d7de"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{figure(tick)}</text>')
    for time in dict.fromkeys(first + (last - first) * i / 4 for i in range(5)):
        date = when(datetime.fromtimestamp(time, UTC))
        date = date[:10] if last - first > 5 * 86400 else date
        parts.append(f'<text x="{x(time)}" y="{_BOTTOM + 20}" text-anchor="middle" font-size="12">{date}</text>')
    legend = told_apart([label for label, _ in lines], 50)
    for index, (label, line) in enumerate(lines):
        kind = f"pen pen{index % len(_COLOURS)}"
        colour = _COLOURS[index % len(_COLOURS)]
        dashes = ' stroke-dasharray="6 4"' if index >= len(_COLOURS) else ""
        pen, path, drawing = f'fill="none" stroke="{colour}" stroke-width="2"{dashes}', "", False
        for time, value in line:
            if value is None:
                path += f"H{x(time)}"
            else:
                path += (
                    f"H{x(time)}V{y(value)}" if drawing and steps else f"{'L' if drawing else 'M'}{x(time)},{y(value)}"
                )
                if len(line) <= 100:
                    tip = f"{xml_text(label)}: {figure(value)} on {when(datetime.fromtimestamp(time, UTC))}"
                    parts.append(
                        f'<circle class="{kind}" cx="{x(time)}" cy="{y(value)}" r="3" fill="{colour}">'
                        f"<title>{tip}</title></circle>"
                    )
            drawing = value is not None
        left, top = _LEFT + index % 2 * 400, _BOTTOM + 48 + index // 2 * 20
        parts.append(f'<path class="series {kind}" d="{path}" {pen}/>')
        parts.append(f'<path class="{kind}" d="M{left},{top - 4}h24" {pen}/>')
        parts.append(f'<text x="{left + 32}" y="{top}">{xml_text(legend[index])}</text>')
    return _framed(title, parts, _BOTTOM + 48 + (len(lines) + 1) // 2 * 20)


def _ticks(low: float, high: float) -> list[float]:
    """About five round numbers that span the values."""
    rough = (high - low or abs(high) or 4) / 4
    step = next(s for factor in (1, 2, 5, 10) if (s := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    start = math.floor(low / step)
    return [n * step for n in range(start, max(math.ceil(high / step), start + 1) + 1)]


def _framed(title: str, parts: list[str], height: int) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" viewBox="0 0 {_WIDTH} {height}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328" role="img" '
        f'class="picture" aria-label="{xml_text(title)}">\n'
        '<rect class="paper" width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>"
    )
