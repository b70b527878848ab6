"""A stand-in for a parser, which reader processes can import."""

import os


def echo_or_crash(url, response):
    if response.body == b"crash":
        os._exit(1)
    return [url, len(response.body)]
