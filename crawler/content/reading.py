"""Boil a parsed page down to the digests and links that a snapshot stores."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from crawler import outline
from crawler.content import disguises
from crawler.content.html import check_link_count
from crawler.content.page import Page, Rules
from crawler.records import LinkTest, Reading, Summary
from crawler.urls import is_web

MAX_LABEL = 1000  # characters stored of a title or label; all of it is compared


def read_page(
    page: Page,
    identity: str,
    holds: tuple[str, ...],
    fails: LinkTest,
    follows: Callable[[str], bool],
    values: Iterable[object] = (),
) -> Reading:
    """`holds` are the predicates that the page satisfies, and `follows` says which targets may be asked.

    A difference in `values` makes a new version, as one in `holds` does.
    """
    page.check_whole()
    check_link_count(len(page.linked))
    anchors = fails(page.url, page.linked)
    onward: dict[str, tuple[str, ...]] = {}
    for target, failed in zip(page.linked.values(), anchors.values(), strict=True):
        earlier = onward.setdefault(target, failed)
        if earlier != failed:
            onward[target] = tuple(name for name in earlier if name in failed)
    # Cloudflare rewrites mail addresses to links under this path, which lead to no page.
    onward = {url: f for url, f in onward.items() if is_web(url) and "/cdn-cgi/l/" not in url and follows(url)}

    body = hashlib.sha256(page.response.body).hexdigest()[:32]
    text_digest = _digest([page.compared_title, page.compared_text])
    links_digest = _digest(sorted(map(" ".join, page.compared_links)))
    content = _digest([text_digest, links_digest]) if page.has_text else body
    date = modified_at(page.response.last_modified) if identity == "last-modified" else None
    chosen = date.isoformat() if date else body if identity == "bytes" else content
    fingerprint = content
    if page.has_text and page.rules != Rules():
        every_link = _digest(sorted({f"{href} {label}" for href, label, _ in anchors}))
        fingerprint = _digest([_digest([page.title, page.text]), every_link])
    marked = sorted(" ".join((*anchor, *failed)) for anchor, failed in anchors.items() if failed or anchor[2])
    summary = Summary(
        title=page.title[:MAX_LABEL],
        holds=holds,
        outline=outline.pack(onward),
        version=_digest([chosen, content, fingerprint, *holds, *marked, *map(repr, values)]),
        shape=_digest([shape]) if (shape := disguises.shape(page)) else "",
        region=page.has_region,
        wall=disguises.is_wall(page),
    )
    if any(len(label) > MAX_LABEL for _, label, _ in anchors):
        anchors = {(href, label[:MAX_LABEL], rel): failed for (href, label, rel), failed in anchors.items()}
    digests = (chosen, fingerprint, text_digest, links_digest)
    return Reading(summary, page.format, *digests, anchors, len(page.text), disguises.is_shell(page))


def modified_at(header: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(header)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]
