"""Fetch one URL: follow its redirects, and read the body unless it is known."""

from dataclasses import dataclass
from http import HTTPStatus

from crawler.content import error_pages, formats
from crawler.errors import FetchError
from crawler.parser_pool import ParserPool
from crawler.records import CrawlPolicy, Known, ParsedPage, Previous, Response, Source, Status, body_digest
from crawler.redirects import RedirectChain
from crawler.urls import host_of

_PERMANENT = (301, 308)
_EMPTY = Status("unknown", "empty_body", 200, "empty body")  # a change only if it stays so
_TURNED_AWAY = Status("unknown", "archived_challenge", 200, "blocked: the archive caught a challenge in its place")
_NOT_FOUND = Status("gone", "soft_404", 200, "says that it is not found")
WITHDRAWN = Status("gone", "withdrawn", 200, "has lost its text, and asks not to be indexed")


@dataclass(slots=True)
class FetchResult:
    """What fetching one URL found. `page` differs from `asked` after a permanent redirect.

    A `response` with nothing `parsed` confirms the last version. With neither and no `status`, what was
    found is no page of this watch: unwanted media, or something out of scope.
    """

    asked: str
    page: str
    code: int = 0  # of the first redirect
    destination: str = ""  # where the redirects ended, if that is not the URL asked for
    status: Status | None = None
    response: Response | None = None
    parsed: ParsedPage | None = None
    unread: bool = False  # between fetching and reading: whether its body is new
    ends_session: bool = False

    def instead(self, status: Status) -> "FetchResult":
        return FetchResult(self.asked, self.asked, status=status, ends_session=self.ends_session)


class Fetcher:
    """Fetches and parses one URL at a time, and tells an unchanged page from a new version."""

    def __init__(
        self, source: Source, policy: CrawlPolicy, previous: Previous, parsers: ParserPool[ParsedPage]
    ) -> None:
        self._source = source
        self._policy = policy
        self._previous = previous
        self._parsers = parsers
        self._urls = policy.urls
        self._insisting: set[str] = set()  # hosts that refuse a link without the parameters that the watch ignores

    def fetch(self, linked: str) -> FetchResult:
        """`linked` is already resolved."""
        asked = self._urls.page(linked)
        result = FetchResult(asked, asked)
        # Without them a page is the same whichever link led to it, but they may be what lets it be read.
        bare = linked if host_of(linked) in self._insisting else self._urls.without_named(linked)
        try:
            response = self._follow(bare, result)
            if response and bare != linked and 400 <= response.code < 500:
                response = self._follow(linked, result := FetchResult(asked, asked))
                self._insisting |= {host_of(linked)} if response and response.code < 400 else set()
            if response:
                self._interpret(response, result)
        except FetchError as error:
            result.status = Status.of_error(error)
        return result

    def read(self, results: list[FetchResult]) -> list[FetchResult]:
        """Finish what `fetch` began."""
        new = [(result, result.response) for result in results if result.unread and result.response]
        answers = self._parsers.read([(result.page, response) for result, response in new])
        for (result, response), parsed in zip(new, answers, strict=True):
            if isinstance(parsed, Status):
                result.status = parsed
            else:
                result.parsed, result.status = parsed, self._disguised(result.page, response, parsed)
        # A redirect that ends in an error tells nothing lasting about where the page is.
        return [result.instead(result.status) if result.status else result for result in results]

    def _follow(self, url: str, result: FetchResult) -> Response | None:
        """None after a permanent redirect out of scope."""
        # A second request is no loop: the first may have set a cookie.
        chain = RedirectChain(url, max_visits=2)
        permanent, location = True, url
        while chain.advance(response := self._get(chain.url, location, result)):
            location = self._urls.resolved(chain.url)
            target = self._urls.page(location)
            permanent &= response.code in _PERMANENT
            result.code = result.code or response.code
            result.destination = "" if target == result.asked else target
            result.page = target if permanent else result.page
            if not self._source.covers(chain.url):
                if permanent:
                    return None
                raise FetchError("out_of_scope", f"redirects to {host_of(chain.url)}, which is out of scope")
            # A manual's `logout` may redirect to `logout/`, and there is no label here to tell by.
            if self._policy.link_rules.forbids(location) and not self._policy.link_rules.forbids(url):
                raise FetchError("unsafe_redirect", "redirects to a link that acts, or that is excluded")
        response.ends_session = result.ends_session
        elsewhere = response.location != chain.url and self._urls.resolve(chain.url, response.location)
        response.location = elsewhere or location
        return response

    def _get(self, url: str, location: str, result: FetchResult) -> Response:
        response = self._source.get(url, self._validators(result.page, location))
        result.ends_session |= response.ends_session
        return response

    def _validators(self, page: str, location: str) -> Response | None:
        known = self._previous.pages.get(page) if self._previous.conditional else None
        last = known.response if known else None
        return last if last and last.location == location and last.strong_date else None

    def _interpret(self, response: Response, result: FetchResult) -> None:
        known = self._previous.pages.get(result.page)
        if response.code in (404, 410):
            result.status = Status("gone", "not_found", response.code)
        elif response.code == 304 and (last := self._validators(result.page, response.location)):
            result.response = last
        elif response.code not in (200, 203):
            name = next((f" {status.phrase}" for status in HTTPStatus if status == response.code), "")
            result.status = Status("unknown", "http_error", response.code, f"HTTP {response.code}{name}")
        elif self._policy.wants(result.page, formats.declared_format(response.location, response.content_type)):
            result.response = response
            if response.screenshot and self._policy.threshold is not None:
                response.screenshot_hash = self._screenshot_hash(
                    result.page, response.screenshot, self._policy.threshold
                )
            result.unread = not (known and self._previous.same_query and self._same(known, response))

    def _screenshot_hash(self, page: str, screenshot: bytes, threshold: float) -> str:
        """The stored screenshot is the measure, so that small changes add up."""
        from crawler.browser.screenshots import percent_changed

        known = self._previous.pages.get(page)
        last = self._previous.screenshot(page) if known and known.response.screenshot_hash else b""
        if known and last and percent_changed(last, screenshot) <= threshold:
            return known.response.screenshot_hash
        return body_digest(screenshot)

    def _disguised(self, page: str, response: Response, parsed: ParsedPage) -> Status | None:
        known, last = self._previous.pages.get(page), self._previous.statuses.get(page)
        if known and not response.body and self._previous.same_query and last != _EMPTY:
            return _EMPTY
        if response.secondhand and parsed.summary.is_blocked:
            text = " ".join(line.text for line in self._policy.text(page, response))
            if error_pages.is_challenge(parsed.summary.title, text):
                return _TURNED_AWAY
        was_gone = last is not None and last.state == "gone"
        if error_pages.says_missing(parsed, known.summary.title if known else "" if was_gone else None):
            return _NOT_FOUND
        if parsed.missing and (parsed.summary.noindex or was_gone or (known and not self._said_missing(page))):
            return _NOT_FOUND
        return WITHDRAWN if last == WITHDRAWN and error_pages.is_unlisted(parsed.summary) else None

    def _said_missing(self, page: str) -> bool:
        """An article may have such a heading all along."""
        return error_pages.heading_says_missing(self._policy.text(page, self._previous.stored(page)))

    def _same(self, known: Known, response: Response) -> bool:
        last = known.response
        return (
            (last.location, last.content_type) == (response.location, response.content_type)
            and (last.robots, last.screenshot_hash) == (response.robots, response.screenshot_hash)
            and (last.last_modified == response.last_modified or not self._policy.dated)
            and known.digest == body_digest(response.body)
        )
