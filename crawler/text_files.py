"""Decode a text file that a person has saved, such as a query, a list of URLs or cookies."""

from w3lib.encoding import read_bom, to_unicode


def file_text(data: bytes) -> str:
    """The text in the encoding that its byte order mark names, or else in UTF-8."""
    encoding, mark = read_bom(data)
    return to_unicode(data.removeprefix(mark or b""), encoding or "utf-8")
