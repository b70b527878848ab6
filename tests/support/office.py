"""Office documents, written by other libraries than the one that reads them. Each takes a sentence and a table."""

from io import BytesIO

import docx
import odfdo
import openpyxl
import pptx
from pptx.util import Inches


def _saved(document):
    document.save(file := BytesIO())
    return file.getvalue()


def _filled(table, rows):
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            table.cell(number, column).text = str(value)


def word(sentence, rows):
    document = docx.Document()
    document.add_heading("Terms")
    document.add_paragraph(sentence)
    _filled(document.add_table(len(rows), len(rows[0])), rows)
    return _saved(document)


def excel(sentence, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("Notes").append([sentence])
    return _saved(book)


def powerpoint(sentence, rows):
    slides = pptx.Presentation()
    slide = slides.slides.add_slide(slides.slide_layouts[1])
    slide.shapes.title.text, slide.placeholders[1].text = "Terms", sentence
    _filled(slide.shapes.add_table(len(rows), len(rows[0]), 0, Inches(4), Inches(6), Inches(2)).table, rows)
    return _saved(slides)


def _open_document(kind, rows, *before):
    document, table = odfdo.Document(kind), odfdo.Table("Prices")
    table.set_values(rows)
    document.body.clear()
    for part in (*before, table):
        document.body.append(part)
    return _saved(document)


def writer(sentence, rows):
    return _open_document("text", rows, odfdo.Paragraph(sentence))


def calc(sentence, rows):
    notes = odfdo.Table("Notes")
    notes.set_values([[sentence]])
    return _open_document("spreadsheet", rows, notes)


def csv(sentence, rows):
    return "\r\n".join(",".join(map(str, row)) for row in [*rows, [sentence, ""]]).encode()


WRITERS = {"docx": word, "xlsx": excel, "pptx": powerpoint, "odt": writer, "ods": calc, "csv": csv}
