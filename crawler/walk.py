"""The one walk that the live web, a mirror and an archive share."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import reduce
from operator import or_
from sys import intern

from crawler import outline
from crawler.fetch import Fetcher, FetchResult
from crawler.linkfilter.filter import LinkFilter
from crawler.parser_pool import ParserPool
from crawler.pipeline import FetchQueue
from crawler.records import Anchor, CrawlPolicy, Known, ParsedPage, Previous, Response, Source, Status, Summary, Visit
from crawler.soft_errors import SoftErrorDetector
from crawler.urls import host_of, is_web

OVER_BUDGET = Status("unknown", "over_budget", reason="page budget: raise max_pages to reach it")


class NoPrevious:
    """Stands for the last snapshot in a crawl with no snapshot before it."""

    same_query = conditional = accept_all = False

    def __init__(self, approved_urls: Collection[str] = ()) -> None:
        self.approved_urls = approved_urls
        self.pages: dict[str, Known] = {}
        self.statuses: dict[str, Status] = {}

    def lasted(self, url: str) -> int:
        return 0

    def stored(self, url: str) -> Response:
        raise KeyError(url)

    def content(self, url: str) -> bytes:
        return b""

    def screenshot(self, url: str) -> bytes:
        return b""

    def original(self, url: str, payload: str) -> None:
        return None


@contextmanager
def crawl(
    source: Source, policy: CrawlPolicy, previous: Previous, waiting: Callable[[], None] = lambda: None
) -> Iterator["Crawl"]:
    """`waiting` is called now and then while no answer comes. It may raise, to end the crawl."""
    with closing(ParserPool(policy.read)) as parsers:
        fetcher = Fetcher(source, policy, previous, parsers)
        with closing(FetchQueue(fetcher, source.workers, waiting)) as pipeline:
            yield Crawl(source, policy, previous, parsers, pipeline)


class Crawl:
    """One walk from the start pages, along the links that the policy follows."""

    def __init__(
        self,
        source: Source,
        policy: CrawlPolicy,
        previous: Previous,
        parsers: ParserPool[ParsedPage],
        pipeline: FetchQueue,
    ) -> None:
        self._source = source
        self._policy = policy
        self._previous = previous
        self._parsers = parsers
        self._pipeline = pipeline
        self._page = policy.urls.page
        self._soft_errors = SoftErrorDetector(policy, previous)
        self._starts: list[tuple[str, str]] = []
        self._states: dict[str, int] = {}  # of every URL met, in scope
        self._summaries: dict[str, Summary] = {}
        self._aliases: dict[str, str] = {}
        self._to_expand: deque[str] = deque()
        self._refused: deque[FetchResult] = deque()
        self._outside: set[str] = set()
        self._delayed: dict[str, str] = {}  # each as it was linked
        self._suspects: dict[str, Visit] = {}  # that wait for the link filter's verdict
        self.link_filter = LinkFilter(policy, previous, self._summaries)
        self.statuses: dict[str, Status] = {}
        self.requested = 0

    @property
    def waiting(self) -> int:
        return len(self._pipeline)

    @property
    def starts(self) -> list[tuple[str, str]]:
        """(variable, the page that its start URL leads to)."""
        return list(dict.fromkeys((variable, self._resolved(url)) for variable, url in self._starts))

    @property
    def outside(self) -> Counter[str]:
        """The links that had hops left but led out of scope, by host."""
        return Counter(map(host_of, self._outside))

    @property
    def starts_failed(self) -> bool:
        """Whether it is already certain that no start page can be checked."""
        found = (self.statuses.get(self._resolved(url)) for _, url in self._starts)
        return all(status and status.state == "unknown" for status in found)

    def has(self, url: str) -> bool:
        return url in self._summaries

    def in_page_order(self, url: str, anchors: Iterable[Anchor]) -> list[Anchor]:
        """Sort a page's anchors by where it first links to their targets."""
        targets = outline.unpack(self._summaries[url].outline) if url in self._summaries else ()
        places: dict[str, int] = {}
        for target, _ in targets:
            places.setdefault(self._page(target), len(places))
        return sorted(anchors, key=lambda anchor: (places.get(anchor[0], len(places)), anchor[0]))

    def visits(self) -> Iterator[Visit]:
        for variable, address, states in self._policy.starts():
            url = self._start_url(address)
            self._starts.append((variable, self._page(url)))
            self._reach(url, states, start=True)
        while self._busy:
            yield from self._go_on()
            for result in self._soft_errors.release(self._homes()):
                self._summaries.pop(result.asked, None)
                yield from self._record(result)
            for url in () if self._busy else self.link_filter.release():
                self._ask(url, self._delayed.pop(url))
            yield from self._judged_suspects()
            if not self._busy:
                self._refused.extend(
                    FetchResult(url, url, status=status) for url, status in self.link_filter.remaining()
                )

    def ask_again(self, urls: Iterable[str]) -> Iterator[Visit]:
        """Learn which of the pages that the walk no longer reached are gone, have moved, or say something new."""
        known = self._previous.pages
        unmet = (url for url in urls if url in known and url not in self._states and self._source.covers(url))
        dropped = [url for url in unmet if url not in self.link_filter.left_out]
        for url in dropped[: self._policy.max_pages]:
            location = known[url].response.location
            linked = location if self._page(location) == url else url
            self._pipeline.put(self._policy.urls.resolved(linked))
        homes = self._homes()
        while self._pipeline:
            result = self._pipeline.get()
            status = result.status or self._soft_errors.judge_alone(result, homes)
            if status and status.state == "gone":
                yield Visit(result.asked, status)
            elif result.page != result.asked:
                yield Visit(result.asked, Status.of_redirect(result.code, result.page))
            elif result.parsed and not status:
                yield Visit(result.asked, parsed=result.parsed)

    @property
    def _busy(self) -> bool:
        return bool(self._to_expand or self._refused or self._pipeline)

    def _go_on(self) -> Iterator[Visit]:
        while self._busy:
            if self._to_expand:
                self._expand(self._to_expand.popleft())
            elif self._refused:
                yield from self._record(self._refused.popleft())
            elif self.link_filter.asks_again(result := self._pipeline.get()):
                self._pipeline.put(result.asked)
            elif not self._soft_errors.hold(result):
                yield from self._record(result)
            elif self._cuts_off(result):
                # Whether the whole site is affected shows only if the pages behind are checked too.
                self._adopt(result.asked, self._previous.pages[result.asked].summary)

    def _judged_suspects(self) -> Iterator[Visit]:
        for url, status in self.link_filter.verdicts(self._suspects).items():
            visit = self._suspects.pop(url)
            if status:
                del self._summaries[url]
                self.statuses[url] = status
                self.link_filter.note(url, status)
            yield Visit(url, status) if status else visit

    def _start_url(self, address: str) -> str:
        """Without a scheme, keep to the one that worked last, so that an outage is not a move."""
        if is_web(address.lower()):
            return self._policy.urls.resolved(address)
        resolve = self._policy.urls.resolve
        options = {scheme: resolve(f"{scheme}://_/", f"//{address}") or "" for scheme in ("https", "http")}
        for url in options.values():
            if self._page(url) in self._previous.pages or self._page(url) in self._previous.statuses:
                return url
        return options[self._source.scheme(options["https"].removeprefix("https://"))]

    def _cuts_off(self, result: FetchResult) -> bool:
        known = self._previous.pages.get(result.asked)
        if not known or not self._previous.same_query:
            return False
        if result.destination or not result.parsed:
            return True
        before, after = (dict(outline.unpack(s.outline)) for s in (known.summary, result.parsed.summary))
        return before.keys().isdisjoint(after)

    def _homes(self) -> set[str]:
        return {url for _, url in self.starts}

    def _resolved(self, url: str) -> str:
        while url in self._aliases:
            url = self._aliases[url]
        return url

    def _reach(
        self, linked: str, states: int, start: bool = False, source: str = "", marks: Collection[str] = ()
    ) -> None:
        """`source` is the page that links to it. A start page or a redirect's target has none, and is not filtered."""
        url = self._page(linked)
        if url in self._aliases:
            url = linked = self._resolved(url)
        had = self._states.get(url)
        if had is not None:
            self._states[url] = had | states
            if states & ~had and url in self._summaries:
                self._to_expand.append(url)
        elif not start and not self._source.covers(url):
            self._outside.add(url)
        elif not source or not self.link_filter.refuses(url, linked, marks, source):
            url, linked = intern(url), intern(linked)  # many tables hold them
            self._states[url] = states
            if source and (status := self.link_filter.remembered(url, marks, source)):
                self._refused.append(FetchResult(url, url, status=status))
            elif source and self.link_filter.delays(url, marks, source):
                self._delayed[url] = linked
            else:
                self._ask(url, linked)

    def _ask(self, url: str, linked: str) -> None:
        if self.requested < self._policy.max_pages:
            self.requested += 1
            self._pipeline.put(linked)
        else:
            self._refused.append(FetchResult(url, url, status=OVER_BUDGET))

    def _expand(self, url: str) -> None:
        summary = self._summaries.get(url)
        transitions = self._policy.transitions(self._states[url], summary.holds) if summary else []
        if not summary or not transitions:
            return
        most = reduce(or_, (reached for _, reached, _ in transitions))
        for target, fails in outline.unpack(summary.outline):
            if not fails and not most & ~self._states.get(target, 0):
                continue  # a short cut, for most links
            states = 0
            for link, reached, loops in transitions:
                if link not in fails and (loops or self._page(target) != url):
                    states |= reached
            if states & ~self._states.get(target, 0):
                self._reach(target, states, source=url, marks=fails)
            elif fails and not self._source.covers(target):
                self._outside.add(self._page(target))

    def _adopt(self, url: str, summary: Summary) -> None:
        self._summaries[url] = summary
        self._to_expand.append(url)

    def _record(self, result: FetchResult) -> Iterator[Visit]:
        url = result.asked
        summary = self._summary_of(result)
        if verdict := self.link_filter.judge(url, summary if result.page == url else None, result.status):
            result = result.instead(verdict)
        status = result.status
        if status and status.state == "left_out":
            self.link_filter.note(url, status)
        if result.page != url:
            status = Status.of_redirect(result.code, result.page)
        last = self._previous.statuses.get(url)
        if status and status.state == "unknown" and last and last.state in ("gone", "redirected"):
            # Not knowing is not a change: what was gone stays gone, and a redirect still leads on.
            self.statuses[url], status = status, last
        if status and status.redirects_to and self._resolved(status.redirects_to) == url:
            status = Status("unknown", "redirect_loop", reason="redirect loop")
        if status:
            self.statuses.setdefault(url, status)
            yield self._keep(url, status) if status.state == "unknown" else Visit(url, status)
            if not status.redirects_to:
                return
            self._aliases[url] = target = status.redirects_to
            self.link_filter.follow(url, target)
            if target in self._states or not result.response:
                self._reach(target, self._states[url])
                return
            self._states[target], url = self._states[url], target
        visit = Visit(url, None, result.response, result.parsed, kept=bool(result.response))
        if summary:
            self._adopt(url, summary)
        if summary and self.link_filter.suspects(url, summary, result):
            self._suspects[url] = visit
        else:
            yield visit

    def _summary_of(self, result: FetchResult) -> Summary | None:
        if result.parsed:
            return result.parsed.summary
        return self._previous.pages[result.page].summary if result.response else None

    def _keep(self, url: str, status: Status) -> Visit:
        """A page that could not be checked keeps its last version, and the walk goes on through it."""
        known = self._previous.pages.get(url)
        if known is None:
            return Visit(url, status)
        if self._previous.same_query:
            self._adopt(url, known.summary)
            return Visit(url, status, kept=True)
        response = self._previous.stored(url)
        (parsed,) = self._parsers.read([(url, response)])
        if isinstance(parsed, Status):
            return Visit(url, status, kept=True)
        self._adopt(url, parsed.summary)
        return Visit(url, status, response, parsed, kept=True)
