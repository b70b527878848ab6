"""A fault in wording something must not cost the snapshot that it is about."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from graphstore.errors import BusyError, UnreachableError

log = logging.getLogger("webdelta")


@contextmanager
def harmless(what: str) -> Iterator[None]:
    """Tell of a fault in the block, and go on after it. Losing the database or the lease is no fault of wording."""
    try:
        yield
    except (BusyError, UnreachableError):
        raise
    except Exception as error:
        log.warning("Could not write %s (%s: %s). The snapshot is not affected.", what, type(error).__name__, error)
