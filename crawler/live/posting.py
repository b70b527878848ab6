"""Ask for a watch's start pages by POST, as a search form or a GraphQL address needs."""

from collections.abc import Callable

from crawler.live.downloader import Downloader
from crawler.records import Response


class Posting:
    """The live web as a source. No link is ever followed by POST."""

    def __init__(self, web: Downloader, is_start: Callable[[str], bool], body: str) -> None:
        self.workers = web.workers
        self._web = web
        self._is_start = is_start
        self._body = body.encode()
        self._type = "application/json" if body.startswith(("{", "[")) else "application/x-www-form-urlencoded"

    def scheme(self, address: str) -> str:
        return self._web.scheme(address)

    def covers(self, url: str) -> bool:
        return self._web.covers(url)

    def get(self, url: str, validators: Response | None) -> Response:
        """A Content-Type among the watch's headers takes the place of the one that is guessed."""
        if not self._is_start(url):
            return self._web.get(url, validators)
        return self._web.ask("POST", url, {"Content-Type": self._type}, self._body)
