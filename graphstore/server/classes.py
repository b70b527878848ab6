"""An archive of the classes that Neo4j loads, which spares Java reading and verifying them at each start.

A server that finds none writes one as it stops. All data folders share it.
"""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from graphstore.files import put_in_place
from graphstore.server.java import can_share_classes


def options(java: str, jars: list[Path], cache: Path, folder: Path) -> list[str]:
    """Java itself checks that an archive fits its jars and is whole, and does without one that does not."""
    files = [(str(path), path.stat().st_mtime_ns) for path in (Path(java).resolve(), *jars)]
    name = hashlib.sha256(ascii([files, os.environ.get("JAVA_TOOL_OPTIONS")]).encode()).hexdigest()[:16]
    keep_written(folder, cache)
    if (archive := cache / f"{name}.jsa").exists():
        return [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces", "-Xlog:cds*=off"]
    return [f"-XX:ArchiveClassesAtExit={name}.jsa", "-Xlog:cds*=off"] if can_share_classes(java) else []


def keep_written(folder: Path, cache: Path) -> None:
    """Once the server of `folder` has ended. Only the two newest archives stay, since each is large."""
    for written in folder.glob("*.jsa"):
        with suppress(OSError):
            put_in_place(Path(shutil.move(written, cache / f"{written.stem}.{os.getpid()}.part")), cache / written.name)
            for old in sorted(cache.glob("*.jsa"), key=os.path.getmtime)[:-2]:
                old.unlink()
