"""Boil a parsed page down to the digests and links that a snapshot stores."""

import hashlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from crawler import outline
from crawler.content import disguises
from crawler.content.page import Page
from crawler.records import Anchor, Reading, Summary
from crawler.urls import is_web

MAX_LABEL = 1000  # characters stored of a title or label; all of it is compared


def read_page(
    page: Page,
    identity: str,
    holds: tuple[str, ...],
    fails: Callable[[str, Anchor], tuple[str, ...]],
    follows: Callable[[str], bool],
) -> Reading:
    """`fails` gives the link variables that an anchor fails, and `follows` which targets may be asked."""
    anchors = {anchor: fails(page.url, anchor) for anchor in page.linked}
    onward: dict[str, tuple[str, ...]] = {}
    for anchor, target in page.linked.items():
        failed = anchors[anchor]
        onward[target] = tuple(v for v in onward[target] if v in failed) if target in onward else failed
    # Cloudflare rewrites mail addresses to links under this path, which lead to no page.
    onward = {
        url: f for url, f in onward.items() if is_web(url) and "/cdn-cgi/l/" not in url and follows(url)
    }

    body = hashlib.sha256(page.response.body).hexdigest()[:32]
    text_digest = _digest([page.compared_title, page.compared_text])
    links_digest = _digest(sorted(map(" ".join, page.compared_links)))
    content = _digest([text_digest, links_digest]) if page.has_text else body
    date = modified_at(page.response.last_modified)
    chosen = {"bytes": body, "last-modified": date.isoformat() if date else content}.get(identity, content)
    fingerprint = body
    if page.has_text:
        fingerprint = _digest([page.title, page.text, *sorted({f"{a.href} {a.label}" for a in anchors})])
    marked = sorted(
        " ".join((*anchor, *failed)) for anchor, failed in anchors.items() if failed or anchor.rel
    )
    summary = Summary(
        title=page.title[:MAX_LABEL],
        holds=holds,
        outline=outline.pack(onward),
        version=_digest([chosen, content, fingerprint, *holds, *marked]),
        shape=_digest([shape]) if (shape := disguises.shape(page)) else "",
        region=page.has_region,
        wall=disguises.is_wall(page),
    )
    if any(len(anchor.label) > MAX_LABEL for anchor in anchors):
        anchors = {anchor._replace(label=anchor.label[:MAX_LABEL]): f for anchor, f in anchors.items()}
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
