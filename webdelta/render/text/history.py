"""Changes, a page's history, trends and a statement's rows, as text."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice

from graphstore.records import Change, CypherResult, Series, Snapshot
from webdelta.records import Figures, PageHistory
from webdelta.render.data.as_rows import cell_text
from webdelta.render.items import items_gist, told_items
from webdelta.render.reasons import because, by_model, was_pruned, why
from webdelta.render.text.page import item_block
from webdelta.render.text.paint import Paint
from webdelta.text import caught, clipped, columns, counted, figure, safe, when

_BARS = "▁▂▃▄▅▆▇█"
MOST_ITEMS = 100  # of one change
_WIDTH = 30  # of a sparkline
_MEASURED = 200  # rows that decide the columns' widths; the rest stream


def change_lines(
    changes: Iterable[Change], paint: Paint, pruned: Collection[int] = (), several: bool = False
) -> Iterator[str]:
    """`pruned` may grow as the changes are read."""
    count = 0
    for (watch, number, date), group in groupby(changes, lambda one: (one.watch, one.snapshot, one.taken_at)):
        of_watch = f" of {watch}" if several else ""
        yield paint(f"Snapshot {number}{of_watch} ({when(date)})", "bold")
        for change in group:
            count += 1
            title = paint(
                f"{change.change:<8} {clipped(change.title, 60)}".rstrip(), "" if change.why else change.change
            )
            minor = f"; minor: {because(change.why)}" if change.why else ""
            minor += caught(change.fetched_at, date, "; ")
            yield f"  {title}  {safe(change.url)}  {paint(f'({why(change)}{minor})', 'dim')}"
            if told_items(change):
                yield from (f"      {line}" for line in item_block(change, paint, MOST_ITEMS))
            elif change.excerpt:
                yield paint(f"      {change.excerpt}", "dim" if change.why else "")
            if said := by_model(change):
                yield paint(f"      {said}", "dim")
    unsearched = f" {was_pruned(pruned)}, and could not be searched." if pruned else ""
    yield f"{counted(count, 'change')}.{unsearched}"


def history_lines(history: PageHistory, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    dates = {snapshot.number: when(snapshot.taken_at) for snapshot in snapshots}
    dates |= {one.since: when(one.fetched_at) for one in history.versions if one.fetched_at}
    rows = [(c.snapshot, c.change, clipped(c.title, 60), why(c), items_gist(c)) for c in history.changes]
    changed = {change.snapshot for change in history.changes}
    for version in history.versions:
        if version.since not in changed:
            state = "seen" if version.state == "version" else version.state
            rows.append((version.since, state, clipped(version.detail, 60), "", ""))
    yield safe(history.url)
    rows.sort(key=lambda row: row[0])
    yield from columns([("snapshot", "taken (UTC)", "what", "", "", ""), *((n, dates[n], *rest) for n, *rest in rows)])
    if history.pruned:
        yield f"{was_pruned(history.pruned)}: the changes are kept, but not the versions."


def trend_lines(trends: Figures) -> Iterator[str]:
    for heading, rows in trend_tables(trends):
        yield heading
        yield from (f"  {line}" for line in streamed_columns(rows))
        yield ""


def trend_tables(trends: Figures) -> Iterator[tuple[str, Iterable[Sequence[object]]]]:
    """Each with a heading, and a first row that names its columns."""
    if trends.asked:
        names = ("watch", "page", "value", "first", "lowest", "highest", "last", "trend", "")
        yield "Values", chain([names], (_series_row(one, trends.snapshots[one.watch]) for one in trends.series()))
        return
    rates = [
        (
            *(rate[name] for name in ("watch", "snapshots", "changes")),
            *(figure(rate[name]) for name in ("per_day", "percent_per_snapshot")),
            sparkline([s.added + s.removed + s.modified for s in trends.snapshots[rate["watch"]]], max),
        )
        for rate in trends.rates
    ]
    yield "Change rates", [("watch", "snapshots", "changes", "a day", "% of pages a snapshot", "trend"), *rates]
    if trends.pages:
        pages = ((page["changes"], clipped(page["title"], 50), page["url"]) for page in trends.pages)
        yield "Pages that change most", [("changes", "title", "URL"), *pages]
        folders = ((folder["changes"], folder["pages"], folder["url"]) for folder in trends.folders)
        yield "Folders that change most", [("changes", "pages", "URL"), *folders]


def sparkline(values: Sequence[float | None], pick: Callable[[list[float]], float]) -> str:
    """Past its width, each bar stands for several snapshots. A gap is a missing value."""
    step = -(-len(values) // _WIDTH) or 1
    groups = ([v for v in values[i : i + step] if v is not None] for i in range(0, len(values), step))
    bars = [pick(group) if group else None for group in groups]
    known = [bar for bar in bars if bar is not None]
    low, span = min(known, default=0), max(known, default=0) - min(known, default=0) or 1
    return "".join(" " if bar is None else _BARS[round((bar - low) / span * 7)] for bar in bars)


def _series_row(series: Series, snapshots: Sequence[Snapshot]) -> Sequence[object]:
    line: list[float | None] = [None] * len(snapshots)
    for since, until, value, _ in series.spans:
        if isinstance(value, float):
            line[since - snapshots[0].number : until - snapshots[0].number] = [value] * (until - since)
    numbers = [span[2] for span in series.spans if isinstance(span[2], float)]
    _, until, last, reason = series.spans[-1]
    shown = (series.spans[0][2], min(numbers, default=None), max(numbers, default=None), last)
    note = reason or (f"not matched since snapshot {until}" if until <= snapshots[-1].number else "")
    name = clipped(series.title, 40) or clipped(series.url, 40, keep_end=True)
    return series.watch, name, series.name, *map(figure, shown), sparkline(line, lambda group: group[-1]), note


def answer_lines(answer: CypherResult) -> Iterator[str]:
    rows = ([cell_text(row[name]).replace("\n", " ") for name in answer.columns] for row in answer.rows)
    return streamed_columns(chain([answer.columns], rows))


def streamed_columns(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = ([safe(str(cell)) for cell in row] for row in rows)
    first = list(islice(cells, _MEASURED))
    widths = [min(80, max(map(len, column))) for column in zip(*first, strict=True)]
    for row in chain(first, cells):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
