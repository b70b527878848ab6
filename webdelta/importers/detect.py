"""Tell what kind of file it is from what it holds, and read its watches."""

import json
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from w3lib.encoding import html_to_unicode

from crawler.content.formats import OFFICE_SIGNATURES
from webdelta.importers import changedetection, distill, lists, urlwatch
from webdelta.importers.convert import ImportedWatch, mapping
from webdelta.importers.plain_yaml import documents
from webdelta.watch.url_lists import listed_pages, lists_more_than
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand

MAX_SIZE = 50 * 10**6
MAX_WATCHES = 50_000
_CONFIGS = ("urlwatch.yaml", "config.yaml", "webchanges.yaml")
_JOB = re.compile(r"""(?m)^(?:[ {-]*["']?(?:url|navigate|command)["']?:(?:\s|$)|---\s*$)""")
_SNIFFED = 10**6  # characters, by which the kind of a file is told
_OF_WORKBOOK = frozenset(("[Content_Types].xml", "mimetype"))
# Each of these stands once for every entry of its kind of file.
_JOB_ADDRESS = re.compile(r"\n(?:url|navigate|command):")
_BOOKMARK = re.compile(r"(?i)<a\s[^<>]*?href\s*=")
_JSON_ADDRESS = re.compile(r'"ur[li]"\s*:')


class TooManyWatchesError(WebdeltaError):
    """A file holds more entries than one import takes."""

    def __init__(self) -> None:
        super().__init__(f"It holds more than the {MAX_WATCHES:,} watches that are imported at once. Split it.")


def read_text(path: Path) -> str:
    data = _read_bytes(path)
    # Only exported bookmarks are HTML, and may name their encoding.
    text = html_to_unicode(None, data)[1]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_SIZE + 1)
    if len(data) > MAX_SIZE:
        raise WebdeltaError(f"It is larger than {MAX_SIZE // 10**6} MB.")
    return data


def read(path: Path) -> list[ImportedWatch]:
    with path.open("rb") as file:
        signature = file.read(8)
    if signature.startswith(b"PK\x03\x04"):
        entries = _of_zip(path)
    elif signature.startswith(OFFICE_SIGNATURES):
        entries = lists.of_workbook(_read_bytes(path))
    else:
        entries = _of_text(path, read_text(path))
    found = list(islice(entries, MAX_WATCHES + 1))
    if not found:
        raise WebdeltaError(
            "It holds no watch. Give the jobs of urlwatch or webchanges, a backup of changedetection.io, "
            "an export of Distill, a spreadsheet, a list of addresses, or bookmarks."
        )
    if len(found) > MAX_WATCHES:
        raise TooManyWatchesError
    return found


def _of_zip(path: Path) -> Iterator[ImportedWatch]:
    """A workbook, or a backup. Only the first has to fit in memory."""
    try:
        with zipfile.ZipFile(path) as package:
            is_workbook = not _OF_WORKBOOK.isdisjoint(package.namelist())
    except zipfile.BadZipFile as error:
        raise WebdeltaError(f"This zip file or workbook is damaged: {error}.") from None
    if is_workbook:
        return lists.of_workbook(_read_bytes(path))
    return changedetection.watches(changedetection.unpacked(path))


def _of_text(path: Path, text: str) -> Iterator[ImportedWatch]:
    start = text[:_SNIFFED].lstrip()
    if start.startswith("<"):
        _refuse_too_many(_BOOKMARK, text)
        return lists.bookmarks(text)
    if start.startswith("{") and not _JOB.match(start):
        _refuse_too_many(_JSON_ADDRESS, text)
        return _of_json(path, text)
    if re.search(r"(?m)^watches:", start):
        raise WebdeltaError("This is a file of webdelta's own watches.", RunCommand("load it", ("apply", "FILE")))
    if _JOB.search(start):
        _refuse_too_many(_JOB_ADDRESS, text)
        return urlwatch.jobs(documents(text), _config_beside(path))
    if lists_more_than(text, MAX_WATCHES):
        raise TooManyWatchesError
    return lists.listed(listed_pages(text, path.suffix.lower() == ".csv"))


def _refuse_too_many(entry: re.Pattern[str], text: str) -> None:
    """Before the text is parsed, which takes far more time and memory."""
    if next(islice(entry.finditer(text), MAX_WATCHES, None), None):
        raise TooManyWatchesError


def _of_json(path: Path, text: str) -> Iterator[ImportedWatch]:
    data = _json(text)
    if "watching" in data:
        proxies = path.with_name("proxies.json")
        beside = {"proxies": _json(read_text(proxies))} if proxies.is_file() else {}
        return changedetection.watches(data | beside)
    return distill.monitors(data) if distill.is_export(data) else lists.stored_bookmarks(data)


def _json(text: str) -> dict[str, Any]:
    try:
        return mapping(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise WebdeltaError(f"It is not JSON: {error}.") from None


def _config_beside(path: Path) -> object:
    for config in (path.with_name(name) for name in _CONFIGS if name != path.name):
        if config.is_file():
            try:
                return next(iter(documents(read_text(config))), None)
            except WebdeltaError as error:
                raise WebdeltaError(f"In {config.name} beside it: {error.cause}", *error.remedies) from None
    return None
