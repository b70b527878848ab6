"""The requests of one page in Chromium.

Chromium has no network of its own here. Each request that it makes is answered through the live
source, so scope, robots.txt, throttle, credentials and limits hold for those too.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error, Request, Route

from crawler.errors import FetchError, HttpError, OffLimitsError
from crawler.live.downloader import Downloader
from crawler.records import Response
from crawler.redirects import RedirectChain, RedirectLoopError

KEPT_FILES = 200
KEPT_SIZE = 5 * 10**6

_DATA = ("xhr", "fetch")
_VISUAL = ("stylesheet", "image", "font")


class PageRequests:
    """Answers the requests that one page makes while it is rendered, and notes those that fail."""

    def __init__(
        self,
        downloader: Downloader,
        page: Response,
        forbids: Callable[[str], bool],
        for_screenshot: bool,
        files: dict[str, Response],
    ) -> None:
        """For a screenshot, style sheets, images and fonts are loaded too. `files` are those that pages share."""
        self.page = page
        self.may_leave = False  # for the page that a step leads to
        self.asked = 0
        self.failures: list[str] = []
        self._downloader = downloader
        self._forbids = forbids
        self._static = ("script", *(_VISUAL if for_screenshot else ()))
        self._files = files
        self._waiting = 0

    async def idle(self) -> None:
        while self._waiting:
            await asyncio.sleep(0.02)

    async def answer(self, route: Route) -> None:
        self._waiting += 1
        try:
            response = await self._response(route.request)
            with suppress(Error):
                if response is None:
                    await route.abort()
                else:
                    await route.fulfill(status=response.code, content_type=response.content_type, body=response.body)
        finally:
            self._waiting -= 1

    async def _response(self, request: Request) -> Response | None:
        leaves = False
        if request.is_navigation_request():
            leaves = self.may_leave and request.frame.parent_frame is None
            if not leaves:
                # Frames are links, and pages of their own.
                return self.page if request.url == self.page.location.partition("#")[0] else Response(request.url, 204)
        elif request.resource_type not in (*_DATA, *self._static):
            return None
        if not self._may_load(request):
            if leaves:
                self.failures.append(f"a step leads to {request.url.partition('?')[0]}, which is left out")
            return None
        self.asked += 1
        try:
            response = self._files.get(request.url) or await asyncio.to_thread(self._fetch, request)
            if response.code >= 500 or response.code == 429 or (leaves and response.code != 200):
                raise HttpError(response.code)
        except FetchError as error:
            # Half a page would look like a change. What is ruled out is missing every time.
            ruled_out = isinstance(error, OffLimitsError | RedirectLoopError) and not leaves
            if not ruled_out and request.resource_type not in ("image", "font"):
                self.failures.append(f"{request.url.partition('?')[0]}: {error}")
            return None
        if leaves:
            self.page = response
        return response

    def _may_load(self, request: Request) -> bool:
        """A script called `edit.js` does nothing by being fetched."""
        acts = request.method in ("PUT", "PATCH", "DELETE") or self._forbids(request.url)
        is_inert = request.resource_type in ("script", "stylesheet", "font")
        return self._downloader.may_load(self.page.location, request.url) and (is_inert or not acts)

    def _fetch(self, request: Request) -> Response:
        headers = {k: v for k, v in request.headers.items() if k.startswith(("content-type", "x-"))}
        response = self._downloader.request(
            request.method, request.url, headers, request.post_data_buffer, any_format=True
        )
        chain = RedirectChain(response.location)
        if chain.advance(response):
            response = chain.follow(lambda url: self._downloader.request("GET", url, {}, any_format=True))
        is_file = request.resource_type in self._static and response.code == 200
        if is_file and len(self._files) < KEPT_FILES and len(response.body) < KEPT_SIZE:
            self._files[request.url] = response
        return response
