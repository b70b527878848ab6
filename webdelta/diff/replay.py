"""A snapshot as a side of a comparison, read again if the query or its rules have changed since."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial

from crawler.archives import mirror
from crawler.errors import FetchError
from crawler.live.keys import Keys
from crawler.records import ONE_PAGE_A_FILE, PARSER_VERSION, RESTRAINED, SCROLLED, ParsedPage, Response, Status
from crawler.urls import is_web, rebased
from crawler.walk import NoPrevious, crawl
from cypher.model import Query
from cypher.parser import parse
from graphstore import watches
from graphstore.database import Database
from graphstore.matching.graph import ReplayedGraph
from graphstore.matching.table import web_table
from graphstore.records import Snapshot
from graphstore.tables import ReplayedTable, StoredTable
from graphstore.versions import SnapshotIndex, load_index, redirects
from graphstore.writer import document_properties
from webdelta.watch.address_keys import replaced_keys
from webdelta.watch.policy import QueryPolicy


def query_of(db: Database, watch: str, snapshot: Snapshot) -> Query:
    return ignoring(parse(watches.revision_text(db, watch, snapshot.revision)), snapshot.fresh_params)


def ignoring(query: Query, params: Iterable[str]) -> Query:
    names = tuple(dict.fromkeys([*query.settings.ignore_param, *params]))
    return replace(query, settings=replace(query.settings, ignore_param=names))


class TableLoader:
    """Gives a snapshot's web table under one policy: the stored one if that holds, or else a replayed one."""

    def __init__(
        self,
        db: Database,
        watch: str,
        policy: QueryPolicy,
        live: bool,
        parser_version: int = PARSER_VERSION,
        rebase: tuple[str, str] | None = None,
        reparse: bool = False,
    ) -> None:
        """`live` is whether the new side was crawled, and so keeps to the watch's hosts. `parser_version` is also its.
        With `reparse`, what an earlier release took is read again all the same.

        With `rebase`, what the watch holds under the first URL is read as if it stood under the second.
        """
        self._rebase = rebase
        self._parser_version = parser_version
        self._wanted = PARSER_VERSION if reparse else parser_version
        self._db = db
        self._watch = watch
        self._policy = policy
        self._live = live
        self._query_of: Callable[[Snapshot], Query] = cache(partial(query_of, db, watch))

    def edited(self, snapshot: Snapshot) -> bool:
        """Whether it was read in another way than now: under another query, or by another release."""
        then, now = self._query_of(snapshot), self._policy.query
        return snapshot.reading != self._wanted or (then.meaning, then.watched) != (now.meaning, now.watched)

    def of(self, snapshot: Snapshot, newer: StoredTable | None = None, left_out: Iterable[str] = ()) -> StoredTable:
        """What the `newer` side has left out is left out of this one too, so that it is no removal."""
        stored = StoredTable(self._db, self._watch, snapshot.number)
        left_out = {*left_out, *(newer.left_out() if newer else ())}
        newer_is_unmerged = (
            newer is not None and not self._live and self._parser_version < ONE_PAGE_A_FILE <= snapshot.reading
        )
        read_otherwise = self.edited(snapshot) or snapshot.live != self._live or newer_is_unmerged
        if not (read_otherwise or self._rebase or stored.titles(left_out)):
            return stored
        policy = self._policy
        fresher = load_index(self._db, self._watch, newer.number) if newer else None
        versions = load_index(self._db, self._watch, snapshot.number)
        keys = replaced_keys(self._query_of(snapshot), policy.query)
        source = _Replay(versions, fresher, policy, self._live, self._rebase, keys)
        if not (snapshot.live and self._live):
            source.spell_as_fresher(snapshot.reading < ONE_PAGE_A_FILE <= self._parser_version and not snapshot.live)
        if newer_is_unmerged:
            source.miss_as_fresher()
        source.readable = self._rendered_alike(snapshot)
        source.left_out = left_out | {url for url in stored.left_out() if not policy.link_rules.includes(url)}
        parsed_pages: dict[str, ParsedPage] = {}
        nothing = NoPrevious(source.stored_urls if snapshot.reading >= RESTRAINED else ())
        with crawl(source, _Unbudgeted(policy.query), nothing) as walk:
            parsed_pages = {visit.url: visit.parsed for visit in walk.visits() if visit.parsed}
        ends = redirects(walk.statuses)
        links: dict[str, dict[str, tuple[str, ...]]] = {url: {} for url in parsed_pages}
        labels: dict[tuple[str, str], str] = {}
        for url, parsed in parsed_pages.items():
            for (href, label, _), fails in parsed.anchors.items():
                target = ends.get(href, href)
                links[url][target] = tuple(name for name in links[url].get(target, fails) if name in fails)
                labels[url, target] = labels.get((url, target)) or label
        pages = [document_properties(url, parsed) for url, parsed in parsed_pages.items()]
        table = web_table(ReplayedGraph(self._db, walk.starts, pages, links), policy.query)
        unreadable = {url for url, status in walk.statuses.items() if status.state == "unknown"}
        side = ReplayedTable(
            stored, [match.row() for match in table.matches], pages, labels, unreadable, source.stored_urls
        )
        side.rebase = self._rebase
        return side

    def _rendered_alike(self, snapshot: Snapshot) -> bool:
        """What a page's scripts would have shown cannot be read from its markup."""
        then, now = self._query_of(snapshot).settings, self._policy.query.settings
        scrolls_since = now.rendered and snapshot.reading < SCROLLED <= self._parser_version
        return (then.rendered, then.steps) == (now.rendered, now.steps) and not scrolls_since


class _Unbudgeted(QueryPolicy):
    """The page budget and the look-out for traps have already had their say in what was stored."""

    def __init__(self, query: Query) -> None:
        super().__init__(query)
        self.max_pages = 10**9
        self.detect_traps = False
        self.keeps_content = False


class _Replay:
    """A stored snapshot as a source of pages. What it lacks is what the watch could not have seen."""

    workers = 3

    def __init__(
        self,
        versions: SnapshotIndex,
        fresher: SnapshotIndex | None,
        policy: QueryPolicy,
        live: bool,
        rebase: tuple[str, str] | None,
        keys: Keys,
    ) -> None:
        """`keys` are those of its addresses that have been replaced since."""
        self._keys = keys
        self.readable = True
        self.left_out: set[str] = set()
        self._in_scope = policy.scope.covers if live else is_web
        self._versions = versions
        self._fresher = fresher
        self._rebase = rebase
        self._canonical = policy.urls.canonical
        # A newly ignored parameter makes several stored pages one; the shortest URL speaks for them.
        self.stored_urls = {self._moved(url): url for url in sorted(versions.pages, key=lambda u: (-len(u), u))}
        self._copies: dict[str, str] = {}  # the pages that are read from another spelling's version
        self._statuses = {self._moved(url): status for url, status in versions.statuses.items()}

    def spell_as_fresher(self, predates_merging: bool) -> None:
        """A folder has one page for a file, where a live site may have one for each spelling. That is no change.

        With `predates_merging`, this is an import that held some files twice, and took others for gone.
        """
        if not self._fresher:
            return
        pages, statuses = self._fresher.pages, self._fresher.statuses
        for url, status in statuses.items():
            if _leads_to_same_file(url, status):
                self._merge(url, status, predates_merging)
        for url, status in self._statuses.items():
            if url in pages and _leads_to_same_file(url, status) and status.redirects_to in self.stored_urls:
                self._copies[url] = self.stored_urls[status.redirects_to]
        self.stored_urls |= self._copies
        if predates_merging:
            for url, stored in list(self.stored_urls.items()):
                short = mirror.shortest(url)
                twin = self.stored_urls.get(short)
                if short != url and twin and short not in pages and self._same_body(stored, twin):
                    self._merge(short, Status.of_redirect(301, url), predates_merging)

    def miss_as_fresher(self) -> None:
        """For a past that was filled in before an import which took some spellings for gone. It misses them too."""
        for url, status in self._fresher.statuses.items() if self._fresher else ():
            if status.state == "gone" and url in self._statuses and _leads_to_same_file(url, self._statuses[url]):
                self._statuses[url] = status

    def _merge(self, url: str, redirect: Status, gone_is_unknown: bool) -> None:
        stored, status = self.stored_urls.get(url), self._statuses.get(url)
        target = redirect.redirects_to
        if stored and target not in self.stored_urls:
            self._copies[target] = self.stored_urls[target] = stored
        elif stored and not self._same_body(stored, self.stored_urls[target]):
            return
        if stored or (gone_is_unknown and status and status.state == "gone"):
            self.stored_urls.pop(url, None)
            self._statuses[url] = redirect

    def _same_body(self, one: str, other: str) -> bool:
        return self._versions.pages[one].digest == self._versions.pages[other].digest

    def scheme(self, address: str) -> str:
        secure = self._canonical(f"https://{address}")
        return "https" if secure in self.stored_urls or secure in self._statuses else "http"

    def covers(self, url: str) -> bool:
        return self._in_scope(url) and url not in self.left_out

    def get(self, url: str, validators: Response | None) -> Response:
        page = self._canonical(url)
        stored, status = self.stored_urls.get(page), self._statuses.get(page)
        if stored and self.readable:
            # Markup that changed nothing was not stored, so a later copy of the same page is the truer one.
            fresher, versions = self._fresher, self._versions
            same = fresher and stored in fresher.pages and _same_page(versions, fresher, stored)
            response = self._keys.masked(url, (fresher if fresher and same else versions).stored(stored))
            location = url if page in self._copies else response.location
            return replace(response, location=location, rebase=self._rebase)
        if status and status.state in ("gone", "redirected"):
            target = rebased(self._keys.masked_url(status.redirects_to), self._rebase)
            return Response(url, 301 if target else 404, redirect=target)
        raise FetchError("not_archived", "not in the snapshot")

    def _moved(self, url: str) -> str:
        return self._canonical(rebased(self._keys.masked_url(url), self._rebase))


def _leads_to_same_file(url: str, status: Status) -> bool:
    return bool(status.redirects_to) and mirror.may_share_a_file(url, status.redirects_to)


def _same_page(old: SnapshotIndex, new: SnapshotIndex, url: str) -> bool:
    """Two releases may give one body different fingerprints."""
    return old.node(url).fingerprint == new.node(url).fingerprint or old.pages[url].digest == new.pages[url].digest
