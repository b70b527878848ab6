"""Pages as Chromium shows them after their scripts have run. Several are rendered at once, on one event loop."""

import asyncio
import os
import re
import shutil
import threading
from collections.abc import Callable, Collection, Coroutine, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from playwright.async_api import Browser, BrowserContext, Error, Page, async_playwright

from crawler.browser.requests import PageRequests
from crawler.browser.screenshots import MAX_HEIGHT, WIDTH
from crawler.browser.steps import BrowserStep, located, perform, scroll
from crawler.content.formats import declared_format
from crawler.content.json_text import is_json_path
from crawler.errors import CrawlEndedError, CrawlError, FetchError, TooLargeError
from crawler.live.downloader import Downloader, Limits
from crawler.records import Response

MAX_TABS = 4
QUIET = 0.5  # seconds without a request or a change, after which a page counts as rendered
SCROLLS = 3  # to the end of a page that keeps growing

_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
]
# So that closed shadow roots are written out too.
_KEEP_ROOTS = """{
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (how) { return attach.call(this, { ...how, serializable: true }); };
}"""
_MARKUP = """() => {
  const within = (root) =>
    [...root.querySelectorAll("*")].flatMap(({ shadowRoot: one }) => (one ? [one, ...within(one)] : []));
  const root = document.documentElement, start = root.cloneNode().outerHTML.replace(/<\\/html>$/, "");
  return `${start}${root.getHTML({ serializableShadowRoots: true, shadowRoots: within(document) })}</html>`;
}"""

Result = TypeVar("Result")


@dataclass(frozen=True)
class RenderOptions:
    """What a watch has the browser do on its pages, and what it must not request."""

    forbids: Callable[[str], bool]
    is_start: Callable[[str], bool]
    steps: Sequence[BrowserStep] = ()
    screenshots: bool = False
    masked: Callable[[str], Collection[str]] = lambda url: ()  # selectors of what a page's screenshot leaves out


def chromium_path() -> str | None:
    """None leaves the choice to Playwright, which then needs a Chromium of its own."""
    installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return os.environ.get("WEBDELTA_CHROMIUM") or next(installed, None)


class Renderer:
    """A source that downloads each page and gives its markup after Chromium has run its scripts."""

    def __init__(self, downloader: Downloader, limits: Limits, options: RenderOptions) -> None:
        self.workers = downloader.workers
        self.scheme = downloader.scheme
        self.covers = downloader.covers
        self._downloader = downloader
        downloader.cookies.all_needed = True  # a page's scripts count on what it has set
        self._limits = limits
        self._options = options
        self._files: dict[str, Response] = {}
        self._open = AsyncExitStack()
        self._tabs = asyncio.Semaphore(MAX_TABS)
        self._loop = asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(4 * MAX_TABS, "webdelta-chromium"))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True, name="webdelta-chromium")
        self._thread.start()
        try:
            self._browser = self._run(self._launch())
        except CrawlError:
            self.close()
            raise

    def get(self, url: str, validators: Response | None) -> Response:
        """Never conditional: the same shell can show other data."""
        response = self._downloader.get(url.partition("#")[0], None)
        response.location = url
        if response.code != 200 or "html" not in declared_format(url, response.content_type):
            return response
        try:
            return self._run(self._render_in_tab(response))
        except (CancelledError, RuntimeError):
            raise CrawlEndedError from None

    def close(self) -> None:
        self._run(self._end())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _end(self) -> None:
        await self._open.aclose()
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _launch(self) -> Browser:
        playwright = await self._open.enter_async_context(async_playwright())
        launch = partial(playwright.chromium.launch, executable_path=chromium_path(), args=_FLAGS)
        # Chromium has no sandbox for root, nor where the system denies it namespaces, as in most containers.
        with suppress(Error):
            return await self._open.enter_async_context(await launch(chromium_sandbox=True))
        try:
            return await self._open.enter_async_context(await launch())
        except Error as error:
            raise CrawlError(
                f"Chromium did not start ({error.message.splitlines()[0]}). Install it, run "
                "`playwright install chromium`, or name it in WEBDELTA_CHROMIUM."
            ) from None

    async def _render_in_tab(self, served: Response) -> Response:
        options = self._options
        requests = PageRequests(self._downloader, served, options.forbids, options.screenshots, self._files)
        waits = sum(float(text) for verb, selector, text in options.steps if verb == "wait" and not selector)
        try:
            async with self._tabs, await self._context(served.location) as context:
                rendered = await asyncio.wait_for(self._render(context, requests), self._limits.seconds + waits)
        except TimeoutError:
            raise FetchError(
                "render_failed", f"could not be rendered: timed out after {self._limits.seconds:g} s"
            ) from None
        except Error as error:
            raise FetchError("render_failed", f"could not be rendered: {error.message.splitlines()[0]}") from None
        if requests.failures:
            raise FetchError("render_failed", f"could not be rendered: {requests.failures[0]}")
        if len(rendered.body) > self._limits.size:
            raise TooLargeError(self._limits.size)
        return rendered

    async def _context(self, url: str) -> BrowserContext:
        """Scripts see the agent and language that the server does."""
        headers = {name.lower(): value for name, value in self._downloader.headers_for(url).items()}
        language = re.match(r"[A-Za-z]{2,3}(-[A-Za-z\d]+)*", headers.get("accept-language", ""))
        return await self._browser.new_context(
            service_workers="block",
            user_agent=headers["user-agent"],
            locale=language[0] if language else None,
            viewport={"width": WIDTH, "height": 720},
        )

    async def _render(self, context: BrowserContext, requests: PageRequests) -> Response:
        url, options = requests.page.location, self._options
        await context.route("**/*", requests.answer)
        await context.route_web_socket("**/*", lambda socket: None)
        await context.add_init_script(_KEEP_ROOTS)
        page = await context.new_page()
        await page.goto(url, timeout=0)
        markup = await _stable_markup(page, requests)
        requests.may_leave = True
        for number, step in enumerate(options.steps, 1):
            # A third of the time, so that a step that waits in vain can still say so.
            if not await perform(page, number, step, options.is_start(url), self._limits.seconds / 3):
                break
            markup = await _stable_markup(page, requests)
        requests.may_leave, height = False, 0
        for _ in range(SCROLLS):
            if height == (height := await scroll(page)):
                break
            markup = await _stable_markup(page, requests, markup)
        body, html = f"<!doctype html>{markup}".encode(errors="replace"), "text/html; charset=utf-8"
        rendered = replace(requests.page, body=body, content_type=html, last_modified="", etag="")
        return replace(rendered, screenshot=await self._screenshot(page, url)) if options.screenshots else rendered

    async def _screenshot(self, page: Page, url: str) -> bytes:
        await page.evaluate('scrollTo({ top: 0, behavior: "instant" })')
        return await page.screenshot(
            full_page=True,
            clip={"x": 0, "y": 0, "width": WIDTH, "height": MAX_HEIGHT},
            animations="disabled",
            mask=[located(page, one) for one in self._options.masked(url) if not is_json_path(one)],
            mask_color="#ccc",
            timeout=0,
        )


async def _stable_markup(page: Page, requests: PageRequests, last: str = "") -> str:
    """The markup once it has stopped changing, or as it is after a few seconds if it never does."""
    asked = requests.asked
    for _ in range(6):
        if last:
            await asyncio.sleep(QUIET)
        await requests.idle()
        # Unlike `evaluate`, this outlasts a step that leads to another page.
        markup = str(await (await page.wait_for_function(_MARKUP, timeout=0)).json_value())
        if (markup, asked) == (last, requests.asked):
            break
        last, asked = markup, requests.asked
    return last
