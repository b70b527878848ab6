"""The backup file: gzipped JSON Lines. `docs/database.md` describes it."""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

from graphstore import schema, watches
from graphstore.backup import LABELS, TYPES, Node, Relationship
from webdelta.storage.data_folder import Belongings
from webdelta_errors import WebdeltaError

FORMAT = 2
MAX_LINE = 2**28

Item = Node | Relationship

_END = {"end": True}
_HEAD_LENGTH = 200


def write_head(file: IO[bytes], belongings: Belongings) -> None:
    """A file names the lowest format that can hold it."""
    lines = [{"belongings": belongings.model_dump(mode="json")}] if belongings != Belongings() else []
    _write(file, [{"webdelta_backup": FORMAT if lines else 1, "storage": schema.VERSION}, *lines])


def write_watch(file: IO[bytes], name: str, items: Iterable[Item]) -> None:
    _write(file, [{"watch": name}])
    _write(file, items)


def write_end(file: IO[bytes]) -> None:
    _write(file, [_END])


def read(path: Path) -> Iterator[tuple[str, Item]]:
    """Each item with the name of its watch. Damage may show only at the end."""
    with _opened(path) as (_, lines):
        yield from _items(lines)


def read_belongings(path: Path) -> Belongings:
    with _opened(path) as (belongings, _):
        return belongings


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Belongings, Iterator[Any]]]:
    try:
        with gzip.open(path) as file:
            format = _checked_format(path, file)
            lines = (json.loads(line, object_hook=_decoded) for line in iter(lambda: file.readline(MAX_LINE), b""))
            first: dict[str, object] = next(lines, {}) if format > 1 else {"belongings": {}}
            yield Belongings.model_validate(first["belongings"]), lines
    except (EOFError, zlib.error, gzip.BadGzipFile, ValueError, TypeError, KeyError, RecursionError):
        raise WebdeltaError(f"{path} is cut off or damaged. Copy it again, or make a new backup.") from None
    except OSError as error:
        raise WebdeltaError(f"Cannot read {path}: {error.strerror or error}.") from None


def _checked_format(path: Path, file: gzip.GzipFile) -> int:
    try:
        head = json.loads(file.readline(_HEAD_LENGTH))
        newer = head["webdelta_backup"] > FORMAT or head["storage"] > schema.VERSION
    except (gzip.BadGzipFile, ValueError, TypeError, KeyError):
        raise WebdeltaError(f"{path} is not a backup of webdelta's.") from None
    if newer:
        raise WebdeltaError(f"{path} was written by a newer webdelta. Upgrade, and restore it again.")
    return int(head["webdelta_backup"])


def _items(lines: Iterator[Any]) -> Iterator[tuple[str, Item]]:
    watch, nodes, seen = "", 0, {""}
    for line in lines:
        match line:
            case {"watch": str(watch)} if watches.is_name(watch) and watch not in seen:
                seen.add(watch)
                nodes = 0
            case [["Watch"], {"published": int(), "revision": int()}] if watch and not nodes:
                nodes = 1
                yield watch, Node(*line)
            case [list(names), dict(own)] if nodes and {*names} <= LABELS - {"Watch"} and "unique" not in own:
                nodes += 1
                yield watch, Node(*line)
            case [int(a), int(b), str(kind), dict()] if kind in TYPES and min(a, b) >= 0 and max(a, b) < nodes:
                yield watch, Relationship(*line)
            case _:
                # Reading on to the end makes gzip check its sums.
                if line == _END and next(lines, None) is None:
                    return
                break
    raise ValueError("no end")


def _write(file: IO[bytes], lines: Iterable[object]) -> None:
    """Each call adds a gzip member, so a failed one can be cut off again."""
    encode = json.JSONEncoder(separators=(",", ":"), default=_encoded).encode
    with gzip.GzipFile("", "wb", 3, file, 0) as packed:
        for line in lines:
            data = f"{encode(line)}\n".encode()
            if len(data) > MAX_LINE:
                raise WebdeltaError(f"A stored page takes more than {MAX_LINE // 2**20} MiB, which no backup can hold.")
            packed.write(data)


def _encoded(value: date | bytes) -> dict[str, str]:
    if isinstance(value, date):
        return {"$time" if isinstance(value, datetime) else "$date": value.isoformat()}
    return {"$bytes": b64encode(value).decode()}


def _decoded(value: dict[str, Any]) -> object:
    if "$time" in value:
        return datetime.fromisoformat(value["$time"])
    if "$date" in value:
        return date.fromisoformat(value["$date"])
    return b64decode(value["$bytes"]) if "$bytes" in value else value
