"""Boil a parsed page down to the digests and links that a snapshot stores."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Protocol

from crawler import outline
from crawler.content import error_pages, line_keys
from crawler.content.announcements import has_stop
from crawler.content.extract import Region
from crawler.content.html import check_link_count
from crawler.content.page import ContentRules, Page
from crawler.content.walls import is_wall_alone, may_be_wall
from crawler.linkfilter.unsafe_links import ASKED, NOFOLLOW, marks_of
from crawler.records import FRAME, SELF, Anchor, Anchors, ParsedPage, Summary, body_digest, link_key
from crawler.urls import is_web

MAX_LABEL = 1000  # characters stored of a title or label; all of it is compared
DOCUMENT = 1000  # bytes of sentences


class Judge(Protocol):
    """What a query makes of links."""

    signed_in: bool

    def placed_anchors(self, page: Page) -> list[tuple[Anchor, bool]]:
        """Each with whether it stands in the main content."""

    def fails(self, source: str, anchors: Collection[Anchor], placed: Iterable[tuple[Anchor, bool]]) -> Anchors: ...

    def follows(self, url: str) -> bool:
        """Whether a target may be asked for."""

    def asked_for(self, anchors: Anchors) -> Iterable[Anchor]:
        """Those that a predicate picks by their label or rel."""


def read_page(
    page: Page,
    identity: str,
    holds: tuple[str, ...],
    judge: Judge,
    values: Mapping[str, object],
    watched: object,
    offers: tuple[Mapping[str, object], Mapping[str, object]],
    unseen: list[str],
) -> ParsedPage:
    """`holds` are the predicates that the page satisfies. A difference in them or in `values` makes a new version.

    One in what is `watched` of those values makes a change, and so does one in the `offers`: the values of the page's
    product, and of its variants. So does one in the items that are `unseen` in its text.
    """
    page.check_whole()
    check_link_count(len(page.linked))
    placed, cited = judge.placed_anchors(page), page.cited_sections()
    anchors = judge.fails(page.url, page.linked, placed)
    onward = _onward(page, anchors, judge)
    body = body_digest(page.response.body)
    text_digest = _digest([page.compared_title, page.compared_text])
    links_digest = _digest(sorted(map(" ".join, page.compared_links)))
    content = _digest([text_digest, links_digest]) if page.has_text else body
    extras = {part: _digest(line.text for line in lines) for part, lines in sorted(page.extras.items())}
    extras |= {"visual": page.response.screenshot_hash} if page.response.screenshot_hash else {}
    besides = [*extras.values(), *([repr(watched)] if watched else [])]
    besides += [repr(offers)] if offers[0] else []
    besides += unseen
    only_text = identity == "content" and not besides
    if page.extract.closed:
        besides.append(f"{page.extract.closed} closed")
    if page.is_xml and any(line.where for line in page.compared_lines):
        # An element that holds text is told by its text alone, and may have been renamed.
        besides.append(_digest(" ".join(line.where) for line in page.compared_lines))
    whole = _digest([content, *besides]) if besides else content
    date = modified_at(page.response.last_modified) if identity == "last-modified" else None
    chosen = date.isoformat() if date else body if identity == "bytes" else whole
    fingerprint = content
    if page.has_text and page.rules != ContentRules():
        every_link = _digest(sorted({f"{href} {label}" for href, label, _ in anchors}))
        fingerprint = _digest([_digest([page.title, page.text]), every_link])
    if offers[0]:
        # Across an edit or an upgrade, a page with the same fingerprint has not changed.
        fingerprint = _digest([fingerprint, repr(offers[0])])
    marked = sorted(" ".join((*anchor, *failed)) for anchor, failed in anchors.items() if failed or anchor[2])
    # A citation can be seen to break only if a new version is stored when a section or a fragment goes.
    marked += [*page.extract.sections, *sorted(" ".join([target, *sections]) for target, sections in cited.items())]
    pictured = ["screenshot"] if page.response.screenshot else []
    summary = Summary(
        title=page.title[:MAX_LABEL],
        holds=holds,
        outline=outline.pack(onward),
        version=_digest([chosen, whole, fingerprint, *holds, *marked, *map(repr, values.values()), *pictured]),
        short_page_hash=_digest([shape]) if (shape := error_pages.shape(page)) else "",
        region=page.has_region,
        is_blocked=error_pages.is_wall(page),
        dateless_hash=_digest([gist])[:12] if (gist := error_pages.gist(page)) else "",
        canonical=_canonical(page),
        noindex=page.extract.noindex,
        session=error_pages.session(page) if judge.signed_in else "",
        like_a_tool=page.extract.noindex and not _is_document(page),
        line_keys=line_keys.pack(_own_lines(page)) if _has_parameters(page, onward) else b"",
        blank=_blank(page) if only_text else "",
    )
    if any(len(label) > MAX_LABEL for _, label, _ in anchors):
        anchors = {(href, label[:MAX_LABEL], rel): failed for (href, label, rel), failed in anchors.items()}
    digests = (chosen, fingerprint, text_digest, links_digest)
    signs = (error_pages.is_shell(page), error_pages.is_missing(page), may_be_wall(page), page.extract.matched)
    compared = (
        sorted({link_key(href) for href, _ in page.compared_links})
        if page.extract.region or page.rules.select_text
        else None
    )
    in_main = {anchor[0] for anchor, is_main in placed if is_main}
    placings = {target: (target in in_main, cited.get(target, [])) for target in in_main.union(cited)}
    return ParsedPage(
        summary, page.format, *digests, anchors, len(page.text), *signs, values, extras, compared, placings
    )


def _onward(page: Page, anchors: Anchors, judge: Judge) -> dict[str, tuple[str, ...]]:
    """Each target as it was linked, with the link variables that all its anchors fail, and the marks that any gives."""
    onward: dict[str, tuple[str, ...]] = {}
    marks: dict[str, set[str]] = {}
    followed = set()
    for (_, label, rel), target, failed in zip(anchors, page.linked.values(), anchors.values(), strict=True):
        earlier = onward.setdefault(target, failed)
        if earlier != failed:
            onward[target] = tuple(name for name in earlier if name in failed)
        if found := marks_of(target, label, rel):
            marks.setdefault(target, set()).update(found)
        if NOFOLLOW not in found:
            followed.add(target)
    for anchor in judge.asked_for(anchors):
        marks.setdefault(page.linked[anchor], set()).add(ASKED)
    for target, given in marks.items():
        onward[target] += tuple(sorted(given - {NOFOLLOW} if target in followed else given))
    # Cloudflare rewrites mail addresses to links under this path, which lead to no page.
    return {url: f for url, f in onward.items() if is_web(url) and "/cdn-cgi/l/" not in url and judge.follows(url)}


def _own_lines(page: Page) -> list[str]:
    regions = page.regions
    return [text for text, region in zip(regions.texts, regions.lines, strict=True) if region > Region.TEMPLATE]


def _is_document(page: Page) -> bool:
    """Whether most of its own text is sentences, and not few of them."""
    lines = _own_lines(page)
    prose = sum(len(line.encode()) for line in lines if has_stop(line))
    return prose >= max(DOCUMENT, sum(len(line.encode()) for line in lines) / 2)


def _has_parameters(page: Page, onward: Iterable[str]) -> bool:
    varied = f"{page.url}?"
    return page.is_html and ("?" in page.url or any(url.startswith(varied) for url in onward))


def _blank(page: Page) -> str:
    """Why no change of the page's text could be noticed."""
    rules = page.rules
    if error_pages.is_shell(page) and (not page.text or page.text.endswith(("…", "...")) or len(page.text) >= 20):
        return "scripts"
    if is_wall_alone(page):
        return "wall"
    if not page.text:
        return "frames" if page.linked and all(rel == FRAME for _, _, rel in page.linked) else ""
    only_title = page.compared_title and (rules.select_text or "title" in rules.select)
    return "" if page.compared_text or only_title or (rules.select and page.compared_links) else "rules"


def _canonical(page: Page) -> str:
    linked = page.extract.canonical and page.urls.resolve(page.base, page.extract.canonical)
    named = page.urls.page(linked) if linked else ""
    return SELF if named == page.url else named[:MAX_LABEL]


def modified_at(header: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(header)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]
