"""The backup file: gzipped JSON Lines. `docs/keeping.md` describes it."""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from graphstore import schema, watches
from graphstore.transfer import LABELS, TYPES, Node, Relationship
from webdelta_errors import WebdeltaError

FORMAT = 1
MAX_LINE = 2**28

Item = Node | Relationship

_END = {"end": True}
_HEAD_LENGTH = 200


def write_head(file: IO[bytes]) -> None:
    _write(file, [{"webdelta_backup": FORMAT, "storage": schema.VERSION}])


def write_watch(file: IO[bytes], name: str, items: Iterable[Item]) -> None:
    _write(file, [{"watch": name}])
    _write(file, items)


def write_end(file: IO[bytes]) -> None:
    _write(file, [_END])


def read(path: Path) -> Iterator[tuple[str, Item]]:
    """Each item with the name of its watch. Damage may show only at the end."""
    try:
        with gzip.open(path) as file:
            _check_head(path, file)
            yield from _items(
                json.loads(line, object_hook=_decoded) for line in iter(lambda: file.readline(MAX_LINE), b"")
            )
    except (EOFError, zlib.error, gzip.BadGzipFile, ValueError, TypeError, KeyError, RecursionError):
        raise WebdeltaError(f"{path} is cut off or damaged. Copy it again, or make a new backup.") from None
    except OSError as error:
        raise WebdeltaError(f"Cannot read {path}: {error.strerror or error}.") from None


def _check_head(path: Path, file: gzip.GzipFile) -> None:
    try:
        head = json.loads(file.readline(_HEAD_LENGTH))
        newer = head["webdelta_backup"] > FORMAT or head["storage"] > schema.VERSION
    except (gzip.BadGzipFile, ValueError, TypeError, KeyError):
        raise WebdeltaError(f"{path} is not a file that `webdelta backup` wrote.") from None
    if newer:
        raise WebdeltaError(f"{path} was written by a newer webdelta. Upgrade, and restore it again.")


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
        packed.writelines(f"{encode(line)}\n".encode() for line in lines)


def _encoded(value: datetime | bytes) -> dict[str, str]:
    return {"$time": value.isoformat()} if isinstance(value, datetime) else {"$bytes": b64encode(value).decode()}


def _decoded(value: dict[str, Any]) -> object:
    if "$time" in value:
        return datetime.fromisoformat(value["$time"])
    return b64decode(value["$bytes"]) if "$bytes" in value else value
