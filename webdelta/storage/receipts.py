"""The stamps of the notices that this data folder has delivered, so that a restore does not bring them back.

They are kept outside the database, because a backup is most needed when that is lost.
"""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

log = logging.getLogger("webdelta")


def record(home: Path, stamps: Iterable[str]) -> None:
    try:
        home.mkdir(parents=True, exist_ok=True)
        with open(_file(home), "a", encoding="ascii") as file:
            file.write("".join(f"{stamp}\n" for stamp in stamps))
    except OSError as error:
        log.warning("Cannot write %s (%s), so a restore could repeat a notice.", _file(home), error.strerror)


def among(home: Path, stamps: Collection[str]) -> set[str]:
    """Those of the stamps that were delivered."""
    if not stamps or not _file(home).exists():
        return set()
    try:
        with open(_file(home), encoding="ascii", errors="replace") as file:
            return {stamp for line in file if (stamp := line.strip()) in stamps}
    except OSError as error:
        log.warning("Cannot read %s (%s), so a notice may be sent again.", _file(home), error.strerror)
        return set()


def _file(home: Path) -> Path:
    return home / "delivered"
