"""How a process that is webdelta's own manages its memory. A program that uses the library keeps its own ways."""

import gc
import sys

_ARENA_MAX, _MMAP_THRESHOLD = -8, -3  # from malloc.h


def before_imports() -> None:
    """Modules leave no garbage, so looking for it among them is time lost."""
    gc.disable()


def after_imports() -> None:
    gc.freeze()
    # A crawl makes millions of small objects and next to no cycles.
    gc.set_threshold(100_000)
    gc.enable()
    if sys.platform == "linux":
        import ctypes

        # By default glibc keeps a heap for every few threads, and gives none of it back after a large page.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_ARENA_MAX, 1)
            mallopt(_MMAP_THRESHOLD, 2**20)


def before_exit() -> None:
    """Python would look through all objects once more."""
    gc.freeze()
