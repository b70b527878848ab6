"""Answers that may be long: JSON and downloads, sent as they are made."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Literal

from fastapi import Response
from fastapi.responses import StreamingResponse

from graphstore.batches import batches
from webdelta.render.data import as_json, as_rows

Download = Literal["", "csv", "json"]


def streamed(parts: dict[str, Any]) -> Response:
    return _lines(as_json.document(parts), "application/json")


def download(format: Download, name: str, columns: as_rows.Columns, rows: Iterable[Any]) -> Response:
    if format == "csv":
        response = _lines(as_rows.for_excel(as_rows.csv_lines(columns, rows)), "text/csv")
    else:
        response = streamed({name: iter(rows)})
    response.headers["Content-Disposition"] = f'attachment; filename="{name}.{format}"'
    return response


def _lines(lines: Iterable[str], media_type: str) -> Response:
    chunks = ("\n".join(batch) + "\n" for batch in batches(lines, 500))
    # The first chunk is made here, so that an early failure still has its status.
    return StreamingResponse(chain([next(chunks)], chunks), media_type=media_type)
