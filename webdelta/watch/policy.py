"""A coupling query as the crawler's policy. Predicates are evaluated here, once, as pages are read."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache

from crawler.content import extracted
from crawler.content.extracted import Content, Values
from crawler.content.fingerprint import MAX_LABEL, read_page
from crawler.content.formats import format_by_name, is_media
from crawler.content.page import ContentRules, Page
from crawler.content.text import Line, lines
from crawler.content.walls import wall_in_place_of
from crawler.items.find import listing_of, unseen_items
from crawler.items.records import Listing
from crawler.linkfilter.unsafe_links import LinkRules
from crawler.records import FRAME, PARSER_VERSION, Anchor, Anchors, ParsedPage, Response, Wall
from crawler.scope import Scope
from crawler.urls import Urls
from cypher.addresses import check_url
from cypher.automaton import Automaton
from cypher.model import Query
from cypher.predicates import Predicate
from cypher.regex import unicode_form
from cypher.rewrite import site_settings
from cypher.selectors import scope_of
from cypher.settings import Settings
from cypher.validators import is_credential
from cypher.values import Value, ValueResult
from webdelta.watch import attributes, prices

# Bytes or characters. The lines of a larger page could take longer to make than a crawl allows for one page.
MAX_CONTENT = 4_000_000
_CACHED = 20_000


class QueryPolicy:
    """What a coupling query has a crawl follow, and how it has each page parsed."""

    def __init__(self, query: Query) -> None:
        settings = query.settings
        self.query = query
        self.urls = Urls(settings.ignore_param, routes=settings.rendered)
        self.threshold = settings.visual
        self.max_pages = settings.max_pages
        self.dated = settings.identity == "last-modified" or any(p.attribute == "date" for p in query.predicates)
        addresses = query.addresses
        self.start_urls = [
            self.urls.canonical(url) for address in addresses for url in attributes.with_schemes(address)
        ]
        self.scope = Scope(self.start_urls, settings.host)
        ignore_text = tuple(map(unicode_form, settings.ignore_text))
        ignore = defaultdict[str, tuple[str, ...]](tuple)
        for url, selector in map(scope_of, settings.ignore):
            ignore[url and self.urls.canonical(url)] += (selector,)
        compared = settings.select, ignore.pop("", ()), ignore_text, settings.ignore_order, settings.compare
        self._rules = ContentRules(
            *compared, tuple(map(unicode_form, settings.select_text)), settings.major, settings.minor, settings.items
        )
        self._own_rules = {url: replace(self._rules, ignore=self._rules.ignore + own) for url, own in ignore.items()}
        self._automaton = Automaton(query)
        self.transitions = self._automaton.transitions
        predicates = [attributes.spelled_canonically(predicate, self.urls) for predicate in query.predicates]
        self._of_pages = [p for p in predicates if p.variable not in query.links]
        self._of_links = [p for p in predicates if p.variable in query.links]
        self._tests_regions = any(p.attribute == "region" for p in self._of_links)
        # The pattern that `add NAME URL` writes keeps to a folder, but what a page frames is part of the page.
        self._frames_pass = bool(self._of_links) and site_settings(query) is not None
        self._asking = [p for p in predicates if _asks_for_files(p)]
        picking = [p for p in predicates if not p.negated and p.variable not in query.starts]
        self._by_url = [p for p in picking if p.attribute.startswith("url")]
        # One that holds of any label picks none.
        self._by_anchor = [p for p in picking if p.attribute in ("label", "rel") and not p.holds(["Anything else"])]
        self.signed_in = signs_in(settings)
        self.link_rules = LinkRules(settings.exclude, settings.include, self.signed_in, self._asks)
        self.detect_traps = True
        self.keeps_content = True
        self._link_holds = lru_cache(_CACHED)(self._test_link)
        self._url_holds = lru_cache(_CACHED)(self._test_url)

    def __reduce__(self) -> tuple[type["QueryPolicy"], tuple[Query]]:
        return type(self), (self.query,)

    def starts(self) -> Iterator[tuple[str, str, int]]:
        for variable, predicate in self.query.starts.items():
            yield from ((variable, address, self._automaton.start(variable)) for address in predicate.values)

    def is_start(self, url: str) -> bool:
        """Also after a move to https or to the `www.` twin."""
        return _bare(self.urls.canonical(url)) in map(_bare, self.start_urls)

    def pages_named(self, typed: str) -> list[str]:
        """The pages that a user may mean by a URL, a URL without its scheme, or a path."""
        options = [self.urls.resolve(start, typed) or "" for start in self.start_urls[:2]]
        if not typed.startswith("/"):
            options = [*attributes.with_schemes(check_url(typed)), *options]
        return list(dict.fromkeys(map(self.urls.canonical, options)))

    def wants(self, url: str, format: str) -> bool:
        return not is_media(format) or any(p.holds(attributes.of_name(url, format, p.attribute)) for p in self._asking)

    def page(self, url: str, response: Response, with_regions: bool = False) -> Page:
        return Page(url, response, self.urls, self._own_rules.get(url, self._rules), with_regions)

    def ignored_on(self, url: str) -> tuple[str, ...]:
        return self._own_rules.get(self.urls.canonical(url), self._rules).ignore

    def read(self, url: str, response: Response) -> ParsedPage:
        keeps_content = self.keeps_content and len(response.body) <= MAX_CONTENT
        page = self.page(url, response, with_regions=keeps_content or self._tests_regions)
        holds = tuple(p.label for p in self._of_pages if p.holds(attributes.of_page(page, p)))
        listing = listing_of(page) if self.keeps_content else Listing()
        read = (*self.query.values, *(self.query.offered if prices.offers_of(page) else ()))
        values = {value.name: attributes.value_of(page, value) for value in read}
        watched = {one.name: values[one.name].value for one in self._watched(holds) if one.name in values}
        besides = prices.compared(page), unseen_items(page)
        parsed = read_page(page, self.query.settings.identity, holds, self, values, watched, *besides)
        parsed.items = listing.rows()
        if keeps_content and len(page.text) <= MAX_CONTENT:
            content = extracted.content_of(page, self.watched_values(page, values))
            content = replace(content, listing=listing, unseen=besides[1])
            parsed.content = extracted.pack(content, self.content_key(url))
        return parsed

    def content(self, url: str, response: Response) -> Content:
        page = self.page(url, response, with_regions=True)
        content = extracted.content_of(page, self.watched_values(page))
        return replace(content, listing=listing_of(page), unseen=unseen_items(page))

    def content_key(self, url: str) -> str:
        """Stored content serves only a policy with the same key, which would extract it in the same way."""
        return self._content_keys.get(url) or self._content_keys[""]

    @cached_property
    def _content_keys(self) -> dict[str, str]:
        """By page, for those with rules of their own."""
        query, keys = self.query, {}
        values = [*map(str, (*query.values, *query.watched))]
        for url, rules in (self._own_rules | {"": self._rules}).items():
            made_of = PARSER_VERSION, vars(rules), query.settings.ignore_param, query.settings.rendered, values
            keys[url] = hashlib.sha256(repr(made_of).encode()).hexdigest()[:16]
        return keys

    def without_rules(self) -> "QueryPolicy":
        """One that compares all of a page's text."""
        whole = replace(self.query.settings, select=(), ignore=(), select_text=(), ignore_text=())
        return QueryPolicy(replace(self.query, settings=whole))

    def watched_values(self, page: Page, known: Mapping[str, ValueResult] | None = None) -> Values:
        """With those that only repeat what the page's own text or size says. The `known` are not read again."""
        read, known = dict.fromkeys([*self.query.values, *self.query.watched]), known or {}
        own = {one.name: (known.get(one.name) or attributes.value_of(page, one)).value for one in read}
        product, variants = prices.compared(page)
        taken = {value.name for value in self.query.values}
        return {f"listed {name}" if name in taken else name: one for name, one in product.items()} | variants | own

    def text(self, url: str, response: Response) -> list[Line]:
        return lines(self.page(url, response).extract.text)

    def wall(self, url: str, before: Response, now: Response) -> Wall | None:
        return wall_in_place_of(self.page(url, before), self.page(url, now))

    def value(self, value: Value, url: str, response: Response) -> tuple[str, ValueResult]:
        page = self.page(url, response)
        return page.title[:MAX_LABEL], attributes.value_of(page, value)

    def placed_anchors(self, page: Page) -> list[tuple[Anchor, bool]]:
        """What a watch does not compare counts as template, except for a predicate, which sees the page whole."""
        rules = page.rules
        if self._tests_regions and (rules.select or rules.ignore or rules.always_matters or rules.never_matters):
            page = Page(page.url, page.response, self.urls, ContentRules(), with_regions=True)
        return page.placed_anchors

    def fails(self, source: str, anchors: Collection[Anchor], placed: Iterable[tuple[Anchor, bool]] = ()) -> Anchors:
        failed: Anchors = dict.fromkeys(anchors, ())
        for index, predicate in enumerate(self._of_links):
            if predicate.attribute == "region":
                fitting = {one for one, is_main in placed if self._link_holds(index, "main" if is_main else "template")}
                unfit = [anchor for anchor in anchors if anchor not in fitting]
            else:
                values = attributes.anchor_values(source, anchors, predicate.attribute)
                wrong = {value for value in set(values) if not self._link_holds(index, value)}
                unfit = [anchor for anchor, value in zip(anchors, values, strict=True) if value in wrong]
            for anchor in unfit:
                if not (self._frames_pass and anchor[2] == FRAME):
                    failed[anchor] = tuple(sorted({*failed[anchor], predicate.variable}))
        return failed

    def asked_for(self, anchors: Anchors) -> Iterator[Anchor]:
        for predicate in self._by_anchor:
            values = attributes.anchor_values("", anchors, predicate.attribute)
            for (anchor, failed), value in zip(anchors.items(), values, strict=True):
                if predicate.variable not in failed and predicate.holds(
                    attributes.of_anchor(value, predicate.attribute)
                ):
                    yield anchor

    def follows(self, url: str) -> bool:
        """The first test is only a short cut, for most links."""
        return (url.endswith((".html", "/")) and "?" not in url) or self.wants(url, format_by_name(url))

    def _watched(self, holds: Collection[str]) -> Iterator[Value]:
        """Those whose variable a page could be bound to."""
        for value in self.query.watched:
            if all(p.label in holds or p.names_start for p in self.query.about(value.variable)):
                yield value

    def _asks(self, url: str, without: str) -> bool:
        """Whether a predicate names this URL, or holds of it only for what `without` lacks."""
        for index, predicate in enumerate(self._by_url):
            named = predicate.attribute == "url" and predicate.operator in ("EQUALS", "IN")
            if self._url_holds(index, url) and (named or not self._url_holds(index, without)):
                return True
        return False

    def _test_url(self, index: int, url: str) -> bool:
        predicate = self._by_url[index]
        return predicate.holds(attributes.of_name(url, "", predicate.attribute))

    def _test_link(self, index: int, value: str) -> bool:
        predicate = self._of_links[index]
        return predicate.holds(attributes.of_anchor(value, predicate.attribute))


def _bare(url: str) -> str:
    return url.partition("://")[2].removeprefix("www.").rstrip("/")


def signs_in(settings: Settings) -> bool:
    return bool(settings.login or settings.cookies or settings.basic_auth or any(map(is_credential, settings.header)))


def _asks_for_files(predicate: Predicate) -> bool:
    by_ending = predicate.attribute in ("url", "url.path") and predicate.operator in (
        "ENDS WITH",
        "EQUALS",
        "IN",
    )
    return not predicate.negated and (by_ending or predicate.attribute in ("format", "url.filename"))
