"""One page through its versions and moves."""

from dataclasses import replace
from datetime import UTC, datetime

from crawler.content.text import Line
from crawler.headers import header_pairs
from crawler.records import Response
from graphstore.changes import History
from graphstore.errors import NotFoundError
from graphstore.records import Change, Snapshot, Version
from graphstore.tables import StoredTable
from graphstore.versions import bodies, versions_of
from webdelta.diff.contents import contents_of
from webdelta.records import PageHistory, PageText
from webdelta.watch.policy import QueryPolicy
from webdelta_errors.remedies import RunCommand


def page_history(history: History, policy: QueryPolicy, typed: str) -> PageHistory:
    last = history.snapshots[-1].number if history.snapshots else 0
    for url in policy.pages_named(typed):
        changes = _through_moves(history, url, last)
        versions = _versions(history, url, changes, last)
        if versions or changes:
            return PageHistory(url, changes, versions, [s.number for s in history.snapshots if s.pruned])
    raise NotFoundError(
        f"{history.watch} has never seen the page {typed[:200]}.",
        RunCommand("list its pages", ("table", history.watch)),
    )


def page_text(history: History, policy: QueryPolicy, typed: str, at: Snapshot) -> PageText:
    url, response = page_version(history, policy, typed, at)
    ((_, content),) = contents_of(StoredTable(history.db, history.watch, at.number), policy.without_rules(), [url])
    text, headers = "\n".join(map(_marked, content.lines)), header_pairs(response.headers)
    fetched_at = datetime.fromtimestamp(response.fetched_at, UTC) if response.fetched_at else None
    status = response.code if headers else None
    return PageText(url, content.title, at.number, at.taken_at, text, fetched_at, status, headers, [*content.blocks()])


def page_version(history: History, policy: QueryPolicy, typed: str, at: Snapshot) -> tuple[str, Response]:
    """The URL that a page had at a snapshot, and its stored response."""
    found = page_history(history, policy, typed)
    # Of the URLs that it moved between, the one nearest in time comes first.
    others = sorted(found.changes, key=lambda change: abs(change.snapshot - at.number - 0.5))
    urls = dict.fromkeys([found.url, *(change.url for change in others)])
    if version := next(bodies(history.db, history.watch, at.number, urls), None):
        return version
    raise NotFoundError(
        f"Snapshot {at.number} ({at.taken_at:%Y-%m-%d}) does not have {found.url}.",
        RunCommand("see which snapshots do", ("history", history.watch, found.url)),
    )


def _versions(history: History, asked: str, changes: list[Change], last: int) -> list[Version]:
    """All under the URL that was asked for, and under the others those of the time that the page stood there."""
    kept = [snapshot.number for snapshot in history.snapshots if not snapshot.pruned]
    found = []
    for url in dict.fromkeys([asked, *(change.url for change in changes)]):
        stays = _stays([change for change in changes if change.url == url], last)
        for version in versions_of(history.db, history.watch, last, url):
            until = version.until or last + 1
            if url == asked or any(version.since < left and arrived < until for arrived, left in stays):
                holding = (n for n in kept if version.state == "version" and version.since <= n < until)
                found.append(replace(version, url=url, readable=next(holding, None)))
    return sorted(found, key=lambda version: (-version.since, version.state))


def _stays(changes: list[Change], last: int) -> list[tuple[int, int]]:
    """The snapshots in which a page came to one URL, and in which it had left."""
    stays: list[tuple[int, int]] = []
    for change in changes:
        if change.moved_from:
            stays.append((change.snapshot, last + 1))
        elif change.moved_to:
            stays.append((stays.pop()[0] if stays else 0, change.snapshot))
    return stays


def _through_moves(history: History, url: str, last: int) -> list[Change]:
    """Before it arrived at a URL and after it left, what stood there was another page."""
    found: dict[tuple[int, bool, str], Change] = {}
    pending = [(url, 0, last)]
    while pending:
        url, first, end = pending.pop()
        for change in history.of_page(url):
            place = (change.snapshot, change.change != "removed", url)
            if first <= change.snapshot <= end and place not in found:
                found[place] = change
                pending += [(change.moved_from, first, change.snapshot)] if change.moved_from else []
                pending += [(change.moved_to, change.snapshot, end)] if change.moved_to else []
    return [found[place] for place in sorted(found)]


def _marked(line: Line) -> str:
    return f"{'#' * line.level} {line.text}".lstrip()
