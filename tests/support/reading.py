"""Stand-ins for a parser, which reader processes can import."""

import os

_kept = []


def echo_or_crash(url, response):
    if response.body == b"crash":
        os._exit(1)
    return [url, len(response.body)]


def grow(url, response):
    """Keeps a hundred times the body's size, as the tree of a page would."""
    _kept.append(response.body * 100)
    return os.getpid()


def cores(url, response):
    return os.sched_getaffinity(0)
