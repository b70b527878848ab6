"""Text and links of Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import accumulate
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile

import anydoc
from defusedxml.ElementTree import fromstring

from crawler.content.extract import Extract, RawLink, of_lines
from crawler.content.sparse_sheets import COLUMN_GAP, ROW_GAP, without_gaps
from crawler.content.tables import table_lines
from crawler.content.text import Line, words
from crawler.errors import FetchError

# The library leaves out headers, footers and comments, which is where a date or "Draft" often stands.
_MARGINS = re.compile(r"word/(?:header|footer|comments)\d*\.xml|styles\.xml")
_WORKBOOKS = ("xlsx", "ods")  # the first stands for all of Excel's formats
_MAY_HIDE = re.compile(r"xl/(?:workbook|worksheets/[^/]+)\.xml")
_HIDDEN = re.compile(rb'<(?:\w+:)?(?:row|col|sheet) [^>]*?(?:hidden="(?:1|true)"|state="(?:hidden|veryHidden)")')
_MARGIN_BYTES = 2**25  # of all those parts together, unpacked


def extract_office(body: bytes, ending: str) -> Extract:
    """`ending` is that of the format that the server or the file name gives, if any."""
    document = _document(body, anydoc.format_from_bytes(body) or anydoc.format_from_extension(ending))
    if document is None:
        return Extract()
    reader = _Reader(document)
    blocks = [*document.blocks, *(block for note in document.notes for block in note.blocks)]
    extract = of_lines([line for line in (*reader.lines(blocks), *_margins(body)) if line.text])
    extract.links = reader.links
    return extract


def sheets(body: bytes) -> list[list[list[str]]] | None:
    """The rows of each visible sheet that has any. None if this is no workbook. Raises FetchError."""
    kind = anydoc.format_from_bytes(body)
    document = _document(body, kind) if kind in _WORKBOOKS else None
    if document is None:
        return None
    reader = _Reader(document)
    return [_blanked(reader.rows(table)) for block in document.blocks if (table := block.table)]


def hides_cells(body: bytes) -> bool:
    """Whether a workbook has rows, columns or sheets that `sheets` leaves out."""
    if not body.startswith(b"PK"):
        return False
    with ZipFile(BytesIO(body)) as package:
        return any(_HIDDEN.search(package.read(name)) for name in filter(_MAY_HIDE.fullmatch, package.namelist()))


def _document(body: bytes, kind: "anydoc.Format | None") -> anydoc.Document | None:
    if kind is None:
        return None
    if kind in _WORKBOOKS and body.startswith(b"PK"):
        with suppress(BadZipFile, zlib.error, EOFError, ParseError, ValueError):  # the library names the damage
            body = without_gaps(body)
    try:
        return anydoc.to_document(body, kind)
    except anydoc.EncryptedError:
        raise FetchError("needs_password", "is a document that needs a password") from None
    except anydoc.ResourceLimitError as error:
        raise FetchError("too_large", f"is a document that unpacks past the limits ({error.limit})") from None
    except anydoc.UnsupportedError:
        return None
    except anydoc.ConvertError as error:
        raise FetchError("unreadable", f"is a damaged document ({str(error)[:200]})") from None


class _Reader:
    """The lines of one document, and the links that it has met in them."""

    def __init__(self, document: anydoc.Document) -> None:
        self._pictures = {asset.id: f" [picture {zlib.crc32(asset.data):08x}] " for asset in document.assets}
        self.links: list[RawLink] = []

    def lines(self, blocks: Iterable[anydoc.Block]) -> Iterator[Line]:
        for block in blocks:
            if table := block.table:
                if table.kind == "layout":
                    cells = (cell for row in table.grid for slot in row if (cell := slot.cell))
                    yield from self.lines(inner for cell in cells for inner in cell.blocks)
                else:
                    yield from _table_lines(self.rows(table))
            elif listed := block.list:
                yield from self.lines(inner for item in listed.items for inner in item.blocks)
            elif inner := block.blocks:
                yield from self.lines(inner)
            else:
                yield Line(words(block.text or self._text(block.content or ())), block.level or 0)

    def rows(self, table: anydoc.Table) -> list[list[str]]:
        return [[self._cell_text(slot.cell) for slot in row] for row in table.grid]

    def _cell_text(self, cell: anydoc.Cell | None) -> str:
        blocks = cell.blocks if cell else None
        return " ".join(line.text for line in self.lines(blocks)) if blocks else ""

    def _text(self, inlines: Iterable[anydoc.Inline]) -> str:
        parts = []
        for inline in inlines:
            parts.append(inline.text or self._text(inline.content or ()))
            if inline.target and inline.target.kind == "external":
                self.links.append((inline.target.value, words(parts[-1]), ""))
            elif inline.source and inline.source.asset_id is not None:
                parts.append(self._pictures[inline.source.asset_id])
            elif inline.kind == "checkbox":
                parts.append(" ☑ " if inline.checked else " ☐ ")
            elif inline.kind == "line_break":
                parts.append(" ")
        return "".join(parts)


def _table_lines(rows: list[list[str]]) -> list[Line]:
    """Where gaps were closed, rows and columns get back the numbers that they had."""
    gaps = [(row, column, cell) for row, cells in enumerate(rows) for column, cell in enumerate(cells) if _is_gap(cell)]
    if not gaps:
        return table_lines(rows)
    heights, widths = [1] * len(rows), [1] * max(map(len, rows))
    for row, column, marker in gaps:
        sizes, place = (heights, row) if marker.startswith(ROW_GAP) else (widths, column)
        sizes[place] = int(marker.partition(":")[2])
    row_numbers, column_numbers = list(accumulate(heights)), list(accumulate(widths))
    lines = table_lines(_blanked(rows))
    columns = _renumbered(lines[0].columns, column_numbers) if lines else ()
    return [line._replace(where=_renumbered(line.where, row_numbers), columns=columns) for line in lines]


def _is_gap(cell: str) -> bool:
    return cell.startswith((ROW_GAP, COLUMN_GAP))


def _blanked(rows: list[list[str]]) -> list[list[str]]:
    return [["" if _is_gap(cell) else cell for cell in row] for row in rows]


def _renumbered(names: Iterable[str], numbers: list[int]) -> tuple[str, ...]:
    return tuple(re.sub(r"\d+", lambda found: str(numbers[int(found[0]) - 1]), name, count=1) for name in names)


def _paragraphs(root: Element, name: str) -> Iterator[Element]:
    """Beside its headers and footers, OpenDocument keeps the sample text of its slide layouts."""
    margins = [root] if "/" in name else (one for one in root.iter() if re.search("}(header|footer)", one.tag))
    return (paragraph for margin in margins for paragraph in margin.iterfind(".//{*}p"))


def _margins(body: bytes) -> Iterator[Line]:
    if not body.startswith(b"PK"):
        return
    with ZipFile(BytesIO(body)) as package:
        names = sorted(filter(_MARGINS.fullmatch, package.namelist()))
        if sum(package.getinfo(name).file_size for name in names) > _MARGIN_BYTES:
            raise FetchError("too_large", "is a document that unpacks past the limits (headers, footers and comments)")
        for name in names:
            root = fromstring(package.read(name))
            for paragraph in _paragraphs(root, name):
                # Word keeps the codes of fields and the text of tracked deletions in other elements.
                runs = (
                    [run.text or "" for run in paragraph.iterfind(".//{*}t")] if "/" in name else paragraph.itertext()
                )
                yield Line(words("".join(runs)), where=("(margins)",))
