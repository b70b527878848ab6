"""What a signal handler raises, so that the driver lets go of a connection that it was in the middle of using."""

import sys
from traceback import walk_stack
from types import FrameType


def interruption(frame: FrameType | None) -> KeyboardInterrupt:
    """Outside the driver it is a plain one, because an event loop would take a cancellation for its own."""
    in_driver = any(one.f_globals.get("__name__", "").startswith("neo4j.") for one, _ in walk_stack(frame))
    # A handler must import nothing, and until that module has loaded there is no connection.
    cancelled = getattr(sys.modules.get("graphstore.database"), "Cancelled", KeyboardInterrupt)
    return cancelled() if in_driver else KeyboardInterrupt()
