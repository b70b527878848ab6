"""Text from the web stays text in a spreadsheet."""

import csv

import pytest

from webdelta.render.data.as_rows import csv_lines, named


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("title", ["Tea;=cmd|' /C calc'!A0", "a, b; +1", 'a;"=1+1";b', "a;;@SUM(A1)", "a\t=1", ";＝1"])
def test_no_cell_starts_a_formula_however_the_line_is_split(title, delimiter):
    lines = list(csv_lines(named("url title tags"), [{"url": "u", "title": title, "tags": [title, "x y"]}]))
    cells = [cell.strip() for row in csv.reader(lines, delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@＝"))] == []


def test_numbers_and_plain_semicolons_are_left_alone():
    assert list(csv_lines(named("title fall"), [{"title": "Tea; loose", "fall": -3}]))[1] == "Tea; loose,-3"
