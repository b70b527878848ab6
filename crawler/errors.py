"""What can go wrong with one page, and with a whole crawl."""

from crawler.status_kinds import StatusKind
from webdelta_errors import WebdeltaError


class CrawlError(WebdeltaError):
    """The crawl cannot make a snapshot."""


class FetchError(WebdeltaError):
    """One page could not be checked. Its status gets this `kind`, and the cause as its reason."""

    def __init__(self, kind: StatusKind, cause: str) -> None:
        super().__init__(cause)
        self.kind: StatusKind = kind


class OffLimitsError(FetchError):
    """The watch's scope or robots.txt rules the request out, as it will every time."""


class HostUnreachableError(FetchError):
    """The host gave no answer at all."""


class ConnectionFailedError(HostUnreachableError):
    """The connection broke before an answer came."""

    def __init__(self) -> None:
        super().__init__("connection_failed", "connection failed")


class CertificateError(FetchError):
    """The host's TLS certificate does not verify."""

    def __init__(self, detail: str) -> None:
        super().__init__("bad_certificate", f"invalid TLS certificate: {detail}")


class HttpError(FetchError):
    """The answer has a status code that is of no use to the caller."""

    def __init__(self, code: int) -> None:
        super().__init__("http_error", f"HTTP {code}")


class TooLargeError(FetchError):
    """A body is over the watch's size limit."""

    def __init__(self, max_size: int) -> None:
        super().__init__("too_large", f"larger than max_size ({max_size:,} bytes)")


class CrawlEndedError(FetchError):
    """The crawl was closed while the page was still awaited."""

    def __init__(self) -> None:
        super().__init__("cancelled", "the crawl has ended")
