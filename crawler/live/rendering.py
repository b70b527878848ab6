"""Pages as Chromium shows them after their scripts have run.

Chromium has no network of its own here. Each request that it makes is answered through the live
source, so scope, robots.txt, pace, credentials and limits hold for those too.
"""

import os
import re
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial

from ada_url import join_url
from playwright.sync_api import Browser, BrowserContext, Error, Page, Request, Route, sync_playwright

from crawler.checking import MAX_REDIRECTS, REDIRECTS
from crawler.content.formats import declared_format
from crawler.errors import CrawlError, UncheckedError
from crawler.live.web import Limits, LiveWeb
from crawler.records import Response

QUIET = 0.5  # seconds without a request or a change, after which a page counts as rendered
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]
_NEEDED = ("document", "script", "xhr", "fetch")


def chromium_path() -> str | None:
    """None leaves the choice to Playwright, which then needs a Chromium of its own."""
    installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return os.environ.get("WEBDELTA_CHROMIUM") or next(installed, None)


class RenderedWeb:
    def __init__(self, web: LiveWeb, limits: Limits, forbids: Callable[[str], bool]) -> None:
        self.workers = web.workers
        self.scheme = web.scheme
        self.covers = web.covers
        self._web = web
        web.cookies.all_needed = True  # a page's scripts count on what it has set
        self._limits = limits
        self._forbids = forbids
        self._scripts: dict[str, Response] = {}
        self._open = ExitStack()
        # Playwright's objects belong to the thread that made them.
        self._thread = ThreadPoolExecutor(1, "webdelta-chromium")
        try:
            self._browser = self._thread.submit(self._launch).result()
        except CrawlError:
            self.close()
            raise

    def get(self, url: str, validators: Response | None) -> Response:
        """Never conditional: the same shell can show other data."""
        response = self._web.get(url, None)
        if response.code != 200 or "html" not in declared_format(url, response.content_type):
            return response
        return self._thread.submit(self._render, url, response).result()

    def close(self) -> None:
        self._thread.submit(self._open.close).result()
        self._thread.shutdown()

    def _launch(self) -> Browser:
        playwright = self._open.enter_context(sync_playwright())
        launch = partial(playwright.chromium.launch, executable_path=chromium_path(), args=_FLAGS)
        # Chromium has no sandbox for root, nor where the system denies it namespaces, as in most containers.
        with suppress(Error):
            return self._open.enter_context(launch(chromium_sandbox=True))
        try:
            return self._open.enter_context(launch())
        except Error as error:
            raise CrawlError(
                f"Chromium did not start ({error.message.splitlines()[0]}). Install it, run "
                "`playwright install chromium`, or name it in WEBDELTA_CHROMIUM."
            ) from None

    def _render(self, url: str, response: Response) -> Response:
        deadline = time.monotonic() + self._limits.seconds
        failures: list[str] = []
        try:
            with self._context(url) as context:
                context.route("**/*", lambda route: self._answer(route, url, response, failures))
                context.route_web_socket("**/*", lambda socket: None)
                page = context.new_page()
                page.goto(url, timeout=self._limits.seconds * 1000)
                markup = _settled(page, deadline)
        except Error as error:
            late = time.monotonic() >= deadline
            reason = f"timed out after {self._limits.seconds:g} s" if late else error.message.splitlines()[0]
            raise UncheckedError(f"could not be rendered: {reason}") from None
        if failures:
            raise UncheckedError(f"could not be rendered: {failures[0]}")
        body = markup.encode(errors="replace")
        if len(body) > self._limits.size:
            raise UncheckedError(f"larger than max_size ({self._limits.size:,} bytes)")
        return replace(response, body=body, content_type="text/html; charset=utf-8", last_modified="", etag="")

    def _context(self, url: str) -> BrowserContext:
        """Scripts see the agent and language that the server does."""
        headers = {name.lower(): value for name, value in self._web.headers_for(url).items()}
        language = re.match(r"[A-Za-z]{2,3}(-[A-Za-z\d]+)*", headers.get("accept-language", ""))
        return self._browser.new_context(
            service_workers="block", user_agent=headers["user-agent"], locale=language[0] if language else None
        )

    def _answer(self, route: Route, url: str, own: Response, failures: list[str]) -> None:
        request = route.request
        response = None
        if request.is_navigation_request():
            # Frames are links, and pages of their own.
            response = own if request.url == url else Response(request.url, 204)
        elif request.resource_type in _NEEDED and self._may_load(url, request):
            try:
                response = self._scripts.get(request.url) or self._fetch(route)
                if response.code >= 500 or response.code == 429:
                    raise UncheckedError(f"HTTP {response.code}")
            except UncheckedError as error:
                # Half a page would look like a change. What is ruled out is missing every time.
                if not str(error).startswith(("disallowed", "out of scope")):
                    failures.append(f"{request.url.partition('?')[0]}: {error}")
        with suppress(Error):
            if response is None:
                route.abort()
            else:
                route.fulfill(status=response.code, content_type=response.content_type, body=response.body)

    def _may_load(self, url: str, request: Request) -> bool:
        """A script called `edit.js` does nothing by being fetched."""
        acts = request.method in ("PUT", "PATCH", "DELETE") or self._forbids(request.url)
        return self._web.may_load(url, request.url) and (request.resource_type == "script" or not acts)

    def _fetch(self, route: Route) -> Response:
        request = route.request
        headers = {k: v for k, v in request.headers.items() if k.startswith(("content-type", "x-"))}
        response = self._web.request(request.method, request.url, headers, request.post_data_buffer)
        for _ in range(MAX_REDIRECTS):
            if response.code not in REDIRECTS:
                break
            try:
                response = self._web.request("GET", join_url(response.location, response.redirect), {})
            except ValueError:
                raise UncheckedError("redirects to something that is not a web address") from None
        if request.resource_type == "script" and response.code == 200 and len(self._scripts) < 200:
            self._scripts[request.url] = response
        return response


def _settled(page: Page, deadline: float) -> str:
    """The markup once it has stopped changing, or as it is after a few seconds if it never does."""

    def left() -> float:
        return max(1, (deadline - time.monotonic()) * 1000)

    page.wait_for_load_state("networkidle", timeout=left())
    last = ""
    for _ in range(6):
        # Unlike `content`, this gives up on a page whose script never yields.
        handle = page.wait_for_function("() => document.documentElement.outerHTML", timeout=left())
        if (markup := str(handle.json_value())) == last:
            break
        last = markup
        page.wait_for_timeout(QUIET * 1000)
    return "<!doctype html>" + last
