"""Put a finished file in its place, so that it is there after a power cut too."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_TRIES = 20


def put_in_place(draft: Path, target: Path) -> None:
    for left in reversed(range(_TRIES)):
        try:
            draft.replace(target)
            break
        except PermissionError:
            # Windows refuses while a reader or a virus scanner has either file open.
            if sys.platform != "win32" or not left:
                raise
            time.sleep(0.1)
    # Windows cannot open a folder, and some file systems cannot flush one.
    with suppress(OSError):
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
