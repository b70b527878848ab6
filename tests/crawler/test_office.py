import zipfile
from io import BytesIO

import anydoc
import odfdo
import openpyxl
import pytest

from crawler.content.office import extract_office
from crawler.parser_pool import _attempt
from crawler.records import Response
from tests.crawler.test_documents import GUIDE
from tests.support.deltas import SITE, content
from tests.support.office import WRITERS, word
from tests.support.site import Reply
from webdelta.changes.pair import Pair

ROWS = [["Item", "Price"], ["Mug", 5], ["Kettle", 30]]


def edits(path, old, new, type="application/octet-stream"):
    pair = Pair(SITE + path, content(path, Reply(old, type=type)), content(path, Reply(new, type=type)))
    return [(edit.headings, edit.deleted, edit.inserted) for edit in pair.word_diff.edits()]


@pytest.mark.parametrize("ending", WRITERS)
def test_a_word_and_a_cell(ending):
    write, path = WRITERS[ending], f"/terms.{ending}"
    old = write("Fee is ten euros", ROWS)
    assert [edit[1:] for edit in edits(path, old, write("Fee is twenty euros", ROWS))] == [("ten", "twenty")]
    ((where, *changed),) = edits(path, old, write("Fee is ten euros", [*ROWS[:2], ["Kettle", 24]]))
    assert (where[-2:], changed) == (("row 3 (Kettle)", "column 2 (Price)"), ["30", "24"])


def test_a_csv_file_as_spreadsheets_save_it():
    clean = "Item,Price\nCafé,5\n"
    for saved in (b"\xef\xbb\xbf" + clean.encode(), clean.encode("utf-16"), b'"Item";"Price"\r\n"Caf\xc3\xa9";5'):
        assert edits("/a.csv", clean, saved, "text/csv") == []


def repacked(body, **parts):
    with zipfile.ZipFile(BytesIO(body)) as old, zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in reversed(old.namelist()):
            new.writestr(name, parts.get(name.rpartition("/")[2].removesuffix(".xml")) or old.read(name))
    return file.getvalue()


def test_saving_again_is_no_change_and_damage_is_named():
    def read(body):
        return _attempt(GUIDE.read, f"{SITE}/a.docx", Response(f"{SITE}/a.docx", 200, body))

    whole = word("Fee is ten euros", ROWS)
    assert read(repacked(whole)).identity == read(whole).identity
    assert "damaged document" in read(whole[: len(whole) // 2]).reason
    assert "past the limits" in read(repacked(whole, document=b"<a>" * 5_000_000)).reason


def with_stray_cell(ending, column, row):
    file = BytesIO()
    if ending == "xlsx":
        book = openpyxl.Workbook()
        for cells in [*ROWS, ["Hidden"], ["Merged"]]:
            book.active.append(cells)
        book.active.row_dimensions[4].hidden = True
        book.active.merge_cells("A5:B6")
        book.active.cell(row + 1, column, "stray")
        book.save(file)
    else:
        document, table = odfdo.Document("spreadsheet"), odfdo.Table("Prices")
        table.set_values([*ROWS, ["Merged"]])
        table.set_value((column - 1, row - 1), "stray")
        document.body.clear()
        document.body.append(table)
        document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("ending", "column", "row"),
    [("xlsx", 1, 1_048_575), ("xlsx", 16_384, 1_048_575), ("xlsx", 16_384, 100), ("ods", 1, 1_048_576)],
)
def test_a_stray_cell_costs_no_more_than_another(monkeypatch, ending, column, row):
    def counted(*arguments):
        document = to_document(*arguments)
        assert sum(len(cells) + 1 for cells in document.blocks[-1].table.grid) < 100
        return document

    to_document = anydoc.to_document
    monkeypatch.setattr(anydoc, "to_document", counted)
    *near, far = (line for line in extract_office(with_stray_cell(ending, column, row), "").lines if line.columns)
    assert [line.text for line in near] == ["Item | Price", "Mug | 5", "Kettle | 30", "Merged"]
    assert (far.where, far.text.strip("| ")) == ((f"row {row} (stray)",), "stray")
    assert far.columns[far.text.count("|")].split()[1] == str(column)


def test_every_header_of_a_long_document_is_read():
    with zipfile.ZipFile(file := BytesIO(word("Terms", ROWS)), "a") as package:
        for number in range(300):
            package.writestr(f"word/header{number}.xml", f"<hdr><p><t>Part {number}</t></p></hdr>")
    assert sum(line.text.startswith("Part") for line in extract_office(file.getvalue(), "").lines) == 300
