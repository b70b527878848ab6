"""The archives and mirrors that wait to be imported: which are new, whether they are whole, and their order."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from crawler.errors import CrawlError
from graphstore.records import Import

# Of these packings only gzip can be read. The others count, so that they are refused and not passed over.
_ARCHIVE = re.compile(r"(?i)\.(w?arc(\.(gz|zst|xz|bz2|zip))?|wacz)$")
_UNFINISHED = re.compile(r"(?i)^\.|\.(part|partial|tmp|open|crdownload)$")
_DATE = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[T_ -]?(\d\d)[-:.h]?(\d\d)(?:[-:.]?(\d\d))?)?(?!\d)"
)


class Arrival:
    """An archive, a mirror, or a folder of archives that together are one capture."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.name = os.fsencode(self.path).decode(errors="replace")

    @cached_property
    def stamp(self) -> str:
        """Changes when a file does, and is quick to get."""
        files = [(name, found.st_size, found.st_mtime_ns) for name, found in self._files.items()]
        return hashlib.sha256(repr(files).encode()).hexdigest()

    @property
    def age(self) -> float:
        """Seconds since it last changed here. A copy can keep the old modification time, but not the other."""
        now = time.time()
        # On Windows the other is the time of creation, which writing leaves alone.
        written = [found.st_mtime for found in self._files.values() if found.st_mtime <= now]
        return now - max([*written, *(found.st_ctime for found in self._files.values())], default=0)

    @cached_property
    def parts(self) -> list[Path]:
        inside = _listed(self.path) if self.path.is_dir() else []
        archives = [path for path in inside if _ARCHIVE.search(path.name)]
        is_site = any(path.is_dir() or path.suffix in (".html", ".htm") for path in inside)
        return archives if archives and not is_site else [self.path]

    @cached_property
    def named_date(self) -> datetime | None:
        with suppress(ValueError):
            if self.parts[0].is_dir() and (found := _DATE.search(self.path.name)):
                year, month, day, hour, minute, second = map(int, found.groups("0"))
                return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        return None

    @cached_property
    def captured_at(self) -> datetime:
        """Of an archive, its last record that can be read. Of a mirror, the date in its name, or its newest file."""
        newest = self.named_date
        if not self.parts[0].is_dir():
            from crawler.archives.warc import read_records

            with suppress(CrawlError):
                for record in (record for path in self.parts for record in read_records(path, 0)):
                    newest = max(newest or record.date, record.date)
        modified = max((found.st_mtime for found in self._files.values()), default=0)
        return newest or datetime.fromtimestamp(int(min(modified, time.time())), UTC)

    @cached_property
    def digest(self) -> str:
        """A mirror holds no date, so the same pages under another date or name are another capture."""
        total = hashlib.sha256(ascii(self.named_date or self.path.name).encode() if self.parts[0].is_dir() else b"")
        for name in self._files:
            with suppress(OSError):
                if (file := self.path / name).is_file():
                    with file.open("rb") as opened:
                        total.update(os.fsencode(name) + hashlib.file_digest(opened, "sha256").digest())
        return total.hexdigest()

    @cached_property
    def _files(self) -> dict[str, os.stat_result]:
        """By relative path, folders included: a page that was deleted shows in its folder's time."""
        paths = [os.path.join(folder, name) for folder, inner, files in os.walk(self.path) for name in inner + files]
        found = {}
        for path in (str(self.path), *sorted(paths)):
            with suppress(OSError):
                found[path[len(str(self.path)) + 1 :]] = os.stat(path)
        return found


def in_source(folder: str) -> list[Arrival]:
    """Logs, indexes and files that say they are unfinished are passed over."""
    try:
        return [Arrival(p) for p in _listed(Path(folder).expanduser()) if p.is_dir() or _ARCHIVE.search(p.name)]
    except OSError as error:
        raise CrawlError(f"Cannot read the source {folder}: {error.strerror}.") from None


def unseen(arrivals: Iterable[Arrival], known: Mapping[str, Import], published: int, revision: int) -> list[Arrival]:
    """A refusal holds until the file or the watch changes."""

    def seen(arrival: Arrival) -> bool:
        last = known.get(arrival.name)
        if last is None or (last.error and last.revision != revision):
            return False
        # Once a later capture is in, a dated folder could only be refused, so its files need no look.
        return bool(last.snapshot and last.snapshot < published and arrival.named_date) or last.stamp == arrival.stamp

    return [arrival for arrival in arrivals if not seen(arrival)]


def settled(arrivals: list[Arrival], seconds: float) -> tuple[list[Arrival], list[Arrival]]:
    """Those to import now, in order of capture, and those that are still growing."""
    young = [arrival for arrival in arrivals if arrival.age < seconds]
    time.sleep(max([0, *(min(seconds - arrival.age, seconds) for arrival in young)]))
    growing = [arrival for arrival in young if Arrival(arrival.path).stamp != arrival.stamp]
    whole = [arrival for arrival in arrivals if arrival not in growing]
    if len(whole) > 1:
        whole.sort(key=lambda arrival: (arrival.captured_at, re.sub(r"\d+", lambda n: n[0].zfill(20), arrival.name)))
    # Dates only go forward, so what was captured after a growing one has to wait for it.
    return [one for one in whole if all(one.captured_at <= other.captured_at for other in growing)], growing


def _listed(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not _UNFINISHED.search(path.name))
