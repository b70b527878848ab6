"""A look at one start page, to say what a watch of it would take in and leave out. Nothing is stored."""

from dataclasses import dataclass, replace

from crawler.content.extracted import Content, unpack
from crawler.errors import CrawlError
from crawler.live.downloader import SharedHostState
from crawler.records import ParsedPage
from crawler.urls import host_of
from crawler.walk import OVER_BUDGET, NoPrevious, crawl
from cypher.model import Query
from cypher.rewrite import edited, moved
from webdelta.snapshot import sources
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets


@dataclass(frozen=True)
class Linked:
    """A link of a start page, and whether a watch would follow it."""

    url: str
    label: str
    # section, or site if only a watch of the whole site takes it in; or why none does:
    # host, acts, view, nofollow, excluded or trap
    place: str


@dataclass(frozen=True)
class Survey:
    """What a watch of one start page would take in."""

    url: str  # where the address leads for good
    title: str
    needs_javascript: bool
    links: list[Linked]
    items: int  # that it lists
    next_page: str  # of its list, if that has one


def survey(query: Query, secrets: Secrets) -> Survey:
    """`query` is that of a whole site. With a budget of one page, the crawl names all that it would ask for next."""
    policy = QueryPolicy(replace(query, settings=replace(query.settings, max_pages=1)))
    commons = SharedHostState(secrets.home / "hosts", "")
    with sources.live(policy, secrets, commons) as (source, _), crawl(source, policy, NoPrevious()) as walk:
        parsed_pages: dict[str, ParsedPage] = {visit.url: visit.parsed for visit in walk.visits() if visit.parsed}
        start = walk.starts[0][1]
        if start not in parsed_pages:
            status = walk.statuses.get(start)
            cause = (status.reason or f"HTTP {status.code}") if status else f"it leads to {host_of(start)}"
            raise CrawlError(f"{start} could not be read: {cause}.")
        parsed = parsed_pages[start]
        places: dict[str, str] = {anchor[0]: "host" for anchor in parsed.anchors if not source.covers(anchor[0])}
    places |= walk.link_filter.left_out
    section = QueryPolicy(edited(moved(query, start), {"below": [True]}, ["whole_site"]))
    asked = [(url, "", "") for url, status in walk.statuses.items() if status == OVER_BUDGET]
    places |= {anchor[0]: "site" if failed else "section" for anchor, failed in section.fails(start, asked).items()}
    listing = (unpack(parsed.content) or Content()).listing
    labels: dict[str, str] = {}
    for url, label, _ in parsed.anchors:
        labels[url] = labels.get(url) or label
    links = [Linked(url, label, places[url]) for url, label in labels.items() if url in places and url[:4] == "http"]
    return Survey(start, parsed.summary.title, parsed.shell, links, len(listing.items), listing.next)
