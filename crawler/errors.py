"""What can go wrong with one page, and with a whole crawl."""

from webdelta_errors import WebdeltaError


class CrawlError(WebdeltaError):
    """The crawl cannot make a snapshot."""


class FetchError(WebdeltaError):
    """One page could not be checked. The message is the reason listed under `unknown`."""


class HostUnreachableError(FetchError):
    """The host gave no answer at all."""
