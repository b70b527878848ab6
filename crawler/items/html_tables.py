"""The rows of an HTML table, and the terms of a description list, with their values by name."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from crawler.items.data import MAX_FIELDS, Resolver, column_names, names_columns
from crawler.items.elements import Run, children, links_in, text_of
from crawler.items.rows import Row

Cell = tuple[str, LexborNode]  # with its text


def table_rows(table_rows: Sequence[LexborNode], resolve: Resolver) -> list[tuple[Run, Row]]:
    """A cell that is merged over several rows or columns stands in each. A row of one cell is only a heading."""
    above = _rows_above(table_rows[0])
    grid = _grid([*above, *table_rows])
    heads = max(len(above), next((n for n, row in enumerate(grid) if not _is_header(row, n)), len(grid)))
    width = max(map(len, grid))
    named = [row for row in grid[:heads] if len({id(cell) for cell in row}) > 1]
    header = [" ".join(dict.fromkeys(row[n][0] for row in named if n < len(row))).strip() for n in range(width)]
    names, found = column_names(header, width), []
    for element, cells in zip(table_rows[heads - len(above) :], grid[heads:], strict=True):
        row, last = Row({}), None
        for name, cell in zip(names, cells, strict=False):
            if cell is not last and cell[0]:
                row.values[name] = cell[0]
            last = cell
        if len(row.values) > (len({id(cell) for cell in cells}) == 1) and [cell[0] for cell in cells] != header:
            if element.css_first("a[href]"):
                _add_links(row, names, cells, resolve)
            found.append(([element], row))
    return found


def term_rows(terms: Sequence[Run], resolve: Resolver) -> list[tuple[Run, Row]]:
    """Each run is a `dt` with its `dd`s."""
    found = []
    for run in terms:
        cells = {"term": text_of(run[0]), "description": " ".join(map(text_of, run[1:]))}
        row = Row({name: text for name, text in cells.items() if text})
        _add_links(row, ["term"], [(cells["term"], run[0])], resolve)
        found += [(run, row)] if row.values else []
    return found


def _add_links(row: Row, names: list[str], cells: list[Cell], resolve: Resolver) -> None:
    for name, (_, node) in zip(names, cells, strict=False):
        for target, link in links_in([node], resolve)[:1]:
            row.links[name], row.labels[name] = target, text_of(link)


def _rows_above(first: LexborNode) -> list[LexborNode]:
    """The table's header, where that is not among the rows."""
    section = first.parent
    if section is None or section.parent is None:
        return []
    heads = [row for part in children(section.parent) if part.tag == "thead" != section.tag for row in children(part)]
    top = children(section)[0]
    return heads or ([top] if top.mem_id != first.mem_id and top.css_first("th") else [])


def _is_header(row: list[Cell], number: int) -> bool:
    if all(node.tag == "th" or not text for text, node in row):
        return True
    is_bold = all((bold := node.css_first("b, strong")) and text_of(bold) == text for text, node in row if text)
    return number == 0 and is_bold and names_columns([text for text, _ in row])


def _grid(rows: Sequence[LexborNode]) -> list[list[Cell]]:
    grid: list[list[Cell]] = []
    reaching: dict[int, tuple[Cell, int]] = {}  # by column: a cell from above, and the row after its last
    for number, row in enumerate(rows):
        cells: list[Cell] = []
        for node in (*children(row), None):
            while reaching.get(len(cells), (None, 0))[1] > number:
                cells.append(reaching[len(cells)][0])
            if node is None or len(cells) >= MAX_FIELDS:
                break
            cell, attributes = (text_of(node), node), node.attributes
            across, down = (_span(attributes.get(name)) for name in ("colspan", "rowspan")) if attributes else (1, 1)
            for _ in range(min(across, MAX_FIELDS)):
                if down > 1:
                    reaching[len(cells)] = cell, number + down
                cells.append(cell)
        grid.append(cells)
    return grid


def _span(written: str | None) -> int:
    return max(int(written), 1) if written and written.isdecimal() and len(written) < 6 else 1
