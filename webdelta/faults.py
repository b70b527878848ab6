"""A fault in wording something must not cost the snapshot that it is about."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from graphstore.errors import BusyError, DatabaseUnreachableError
from webdelta.progress import CancelledError

FAULT = "a bug in webdelta"

log = logging.getLogger("webdelta")


@contextmanager
def log_and_continue(what: str) -> Iterator[list[str]]:
    """Log a fault in the block, and go on after it. The list then holds its cause, in words for the user.

    Losing the database or the lease is no fault of wording, and neither is being cancelled.
    """
    causes: list[str] = []
    try:
        yield causes
    except (BusyError, DatabaseUnreachableError, CancelledError):
        raise
    except Exception as error:
        causes.append(f"{FAULT} ({type(error).__name__})")
        log.warning("Could not write %s, through %s: %s. The snapshot is not affected.", what, causes[0], error)
