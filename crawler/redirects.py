"""Follow HTTP redirects."""

from collections.abc import Callable

from ada_url import join_url

from crawler.errors import FetchError
from crawler.records import Response
from crawler.urls import is_web

MAX_REDIRECTS = 20
REDIRECTS = (301, 302, 303, 307, 308)


class RedirectError(FetchError):
    """A redirect cannot be followed."""


class RedirectLoopError(RedirectError):
    """Redirects go on without end."""

    def __init__(self) -> None:
        super().__init__("redirect_loop", "redirect loop")


class RedirectChain:
    """The URLs that one request is sent on to, for a caller that has something to do at each."""

    def __init__(self, url: str, max_redirects: int = MAX_REDIRECTS, max_visits: int | None = None) -> None:
        """`max_visits` limits how often one URL is requested."""
        self.url = url  # to request next, or where the chain has ended
        self._urls = [url]
        self._max_redirects = max_redirects
        self._max_visits = max_visits

    def advance(self, response: Response) -> bool:
        """Move on to where the answer for `url` redirects. False if it is no redirect. Raises RedirectError."""
        if response.code not in REDIRECTS:
            return False
        self.url = redirect_target(self.url, response.redirect)
        if len(self._urls) > self._max_redirects or self._urls.count(self.url) == self._max_visits:
            raise RedirectLoopError
        self._urls.append(self.url)
        return True

    def follow(self, get: Callable[[str], Response]) -> Response:
        """The first answer that is no redirect. Raises RedirectError."""
        while self.advance(response := get(self.url)):
            pass
        return response


def redirect_target(url: str, location: str) -> str:
    """The absolute URL that a Location header names, without credentials or fragment. Raises RedirectError."""
    try:
        target: str = join_url(url, location) if location else ""
    except ValueError:
        target = ""
    if not is_web(target):
        raise RedirectError("bad_redirect", "redirects to something that is not a web address")
    scheme, _, authority, rest = target.partition("#")[0].split("/", 3)
    return f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
