"""How a process that is webdelta's own manages its memory. A program that uses the library keeps its own ways."""

import gc
import sys

_ARENA_MAX, _MMAP_THRESHOLD = -8, -3  # from malloc.h


def tune() -> None:
    # A crawl makes millions of small objects and next to no cycles.
    gc.set_threshold(100_000)
    if sys.platform == "linux":
        import ctypes

        # By default glibc keeps a heap for every few threads, and gives none of it back after a large page.
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_ARENA_MAX, 1)
            mallopt(_MMAP_THRESHOLD, 2**20)
