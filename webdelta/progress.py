"""Progress reports of long work, and cancelling it."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""A callback that is told what is being done, how much is done, and how much there is if that is known."""


class CancelledError(Exception):
    """Raised by a `Progress` to end the work. No WebdeltaError, or an import would take it for a fault of the file."""


def no_progress(task: str, done: int, total: int | None) -> None:
    """The default: the library prints nothing."""
