"""Tell what kind of file it is from what it holds, and read its watches."""

import json
import re
from pathlib import Path

from w3lib.encoding import html_to_unicode

from webdelta.moving import changedetection, lists, urlwatch_jobs
from webdelta.moving.found import Found, mapping
from webdelta.moving.plain_yaml import documents
from webdelta_errors import WebdeltaError

MAX_SIZE = 50 * 10**6
MAX_WATCHES = 50_000
_CONFIGS = ("urlwatch.yaml", "config.yaml", "webchanges.yaml")
_JOB = re.compile(r"""(?m)^(?:[ {-]*["']?(?:url|navigate|command)["']?:(?:\s|$)|---\s*$)""")


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_SIZE + 1)
    if len(data) > MAX_SIZE:
        raise WebdeltaError(f"It is larger than {MAX_SIZE // 10**6} MB.")
    return re.sub("\r\n?", "\n", html_to_unicode(None, data)[1])


def read(path: Path) -> list[Found]:
    with path.open("rb") as file:
        is_zip = file.read(4) == b"PK\x03\x04"
    found = list(changedetection.watches(changedetection.unpacked(path))) if is_zip else _of_text(path, read_text(path))
    if not found:
        raise WebdeltaError(
            "It holds no watch. Give the jobs of urlwatch or webchanges, a backup of changedetection.io, "
            "a CSV file, a list of addresses, or bookmarks."
        )
    if len(found) > MAX_WATCHES:
        raise WebdeltaError(f"It holds {len(found):,} watches, and up to {MAX_WATCHES:,} are imported at once.")
    return found


def _of_text(path: Path, text: str) -> list[Found]:
    start = text.lstrip()[:1]
    if start == "<":
        return list(lists.bookmarks(text))
    if start == "{" and not _JOB.match(text.lstrip()):
        try:
            data = mapping(json.loads(text))
            return list(changedetection.watches(data) if "watching" in data else lists.stored_bookmarks(data))
        except (ValueError, RecursionError) as error:
            raise WebdeltaError(f"It is not JSON: {error}.") from None
    if re.search(r"(?m)^watches:", text):
        raise WebdeltaError("This is a file for `webdelta apply`.")
    if _JOB.search(text):
        return list(urlwatch_jobs.jobs(documents(text), _config_beside(path)))
    return list(lists.listed(text, path.suffix.lower() == ".csv"))


def _config_beside(path: Path) -> object:
    for config in (path.with_name(name) for name in _CONFIGS if name != path.name):
        if config.is_file():
            try:
                return next(iter(documents(read_text(config))), None)
            except WebdeltaError as error:
                raise WebdeltaError(f"In {config.name} beside it: {error}") from None
    return None
