"""An archive of the classes that Neo4j loads, which spares Java reading and verifying them at each start.

A server that finds none lists its classes as it loads them. Once it has ended, this module makes the archive from that
list, in a process that nobody waits for. All data folders share the archive.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from graphstore.files import put_in_place
from graphstore.processes import python_module, start_detached

CLASS_PATH = "classpath"  # a file of options for Java, in the server's folder
_LOADED = "classes.txt"
_ORDER = "classes.json"  # which Java is to make which archive
_LONGEST_LINE = 4000  # Java refuses its own list if a line has over 4,096 characters
_KEPT = 2  # archives, since each is large


class Order(NamedTuple):
    """All that it takes to make an archive."""

    java: str
    archive: Path
    class_path: bytes
    loaded: bytes


def options(java: str, jars: list[Path], cache: Path, folder: Path) -> list[str]:
    """Java itself checks that an archive fits its jars and is whole, and does without one that does not."""
    files = [(str(path), path.stat().st_mtime_ns) for path in (Path(java).resolve(), *jars)]
    name = hashlib.sha256(ascii([files, os.environ.get("JAVA_TOOL_OPTIONS")]).encode()).hexdigest()[:16]
    if (archive := cache / f"{name}.jsa").exists():
        return [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces", "-Xlog:cds*=off"]
    (folder / _ORDER).write_text(json.dumps([java, str(archive)]))
    return [f"-XX:DumpLoadedClassList={_LOADED}"]


def take_order(folder: Path) -> Order | None:
    """Once the server of `folder` has ended. If this fails, starts are only slower."""
    with suppress(OSError, ValueError):
        java, archive = json.loads((folder / _ORDER).read_text())
        (folder / _ORDER).unlink()
        order = Order(java, Path(archive), (folder / CLASS_PATH).read_bytes(), (folder / _LOADED).read_bytes())
        (folder / _LOADED).unlink()
        return order
    return None


def start_archiving(order: Order | None) -> None:
    if order is None or order.archive.exists():
        return
    with suppress(OSError):
        # It works on copies, so that the data folder can be started again or removed meanwhile.
        draft = Path(mkdtemp(".part", "classes-", order.archive.parent))
        (draft / CLASS_PATH).write_bytes(order.class_path)
        whole_lines = order.loaded.split(b"\n")[:-1]
        (draft / _LOADED).write_bytes(b"".join(line + b"\n" for line in whole_lines if len(line) < _LONGEST_LINE))
        command, environment = python_module(__name__, order.java, str(draft), str(order.archive))
        start_detached(command, draft.parent, subprocess.DEVNULL, environment)


def _make_archive(java: str, draft: Path, archive: Path) -> None:
    if sys.platform != "win32":
        os.nice(19)
    try:
        dump = ["-Xshare:dump", f"-XX:SharedClassListFile={_LOADED}", f"-XX:SharedArchiveFile={archive.name}"]
        subprocess.run([java, "-XX:+UseSerialGC", *dump, f"@{CLASS_PATH}"], cwd=draft, check=True)
        put_in_place(draft / archive.name, archive)
        for old in sorted(archive.parent.glob("*.jsa"), key=os.path.getmtime)[:-_KEPT]:
            old.unlink()
    finally:
        # Any other draft was cut short by a shutdown, or is of the same archive.
        for one in archive.parent.glob("classes-*.part") if archive.exists() else [draft]:
            shutil.rmtree(one, ignore_errors=True)


if __name__ == "__main__":
    _make_archive(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
