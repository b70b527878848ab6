"""Text and links of Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from xml.etree.ElementTree import Element
from zipfile import ZipFile
from zlib import crc32

import anydoc
from defusedxml.ElementTree import fromstring

from crawler.content.extract import Extract, RawLink, of_lines
from crawler.content.tables import table_lines
from crawler.content.text import Line, words
from crawler.errors import UncheckedError

# The library leaves out headers, footers and comments, which is where a date or "Draft" often stands.
_MARGINS = re.compile(r"word/(?:header|footer|comments)\d*\.xml|styles\.xml")
_LARGEST_MARGIN = 2**23
_MOST_MARGINS = 200


def extract_office(body: bytes, ending: str) -> Extract:
    """`ending` is that of the format that the server or the file name gives, if any."""
    kind = anydoc.format_from_bytes(body) or anydoc.format_from_extension(ending)
    if kind is None:
        return Extract()
    try:
        document = anydoc.to_document(body, kind)
    except anydoc.EncryptedError:
        raise UncheckedError("is a document that needs a password") from None
    except anydoc.ResourceLimitError as error:
        raise UncheckedError(f"is a document that unpacks past the limits ({error.limit})") from None
    except anydoc.UnsupportedError:
        return Extract()
    except anydoc.ConvertError as error:
        raise UncheckedError(f"is a damaged document ({str(error)[:200]})") from None
    reader = _Reader(document)
    blocks = [*document.blocks, *(block for note in document.notes for block in note.blocks)]
    extract = of_lines([line for line in (*reader.lines(blocks), *_margins(body)) if line.text])
    extract.links = reader.links
    return extract


class _Reader:
    def __init__(self, document: anydoc.Document) -> None:
        self._pictures = {asset.id: f" [picture {crc32(asset.data):08x}] " for asset in document.assets}
        self.links: list[RawLink] = []

    def lines(self, blocks: Iterable[anydoc.Block]) -> Iterator[Line]:
        for block in blocks:
            if table := block.table:
                cells = [[slot.cell.blocks if slot.cell else [] for slot in row] for row in table.grid]
                if table.kind == "layout":
                    yield from self.lines(inner for row in cells for cell in row for inner in cell)
                else:
                    yield from table_lines([" ".join(one.text for one in self.lines(c)) for c in row] for row in cells)
            elif listed := block.list:
                yield from self.lines(inner for item in listed.items for inner in item.blocks)
            elif inner := block.blocks:
                yield from self.lines(inner)
            else:
                yield Line(words(block.text or self._text(block.content or ())), block.level or 0)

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


def _paragraphs(root: Element, name: str) -> Iterator[Element]:
    """Beside its headers and footers, OpenDocument keeps the sample text of its slide layouts."""
    margins = [root] if "/" in name else (one for one in root.iter() if re.search("}(header|footer)", one.tag))
    return (paragraph for margin in margins for paragraph in margin.iterfind(".//{*}p"))


def _margins(body: bytes) -> Iterator[Line]:
    if not body.startswith(b"PK"):
        return
    with ZipFile(BytesIO(body)) as package:
        for name in sorted(filter(_MARGINS.fullmatch, package.namelist()))[:_MOST_MARGINS]:
            with package.open(name) as part:
                root = fromstring(part.read(_LARGEST_MARGIN))
            for paragraph in _paragraphs(root, name):
                # Word keeps the codes of fields and the text of tracked deletions in other elements.
                runs = (
                    [run.text or "" for run in paragraph.iterfind(".//{*}t")] if "/" in name else paragraph.itertext()
                )
                yield Line(words("".join(runs)), where=("(margins)",))
