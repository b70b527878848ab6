"""The Python API. Each command is a thin layer over one of these methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Self

from cypher.model import Query
from cypher.parser import parse
from graphstore import cleanup, watches
from graphstore.comparison import Comparison
from graphstore.database import Database
from graphstore.errors import NotFoundError
from graphstore.lease import Lease
from graphstore.matching.table import every_match
from graphstore.records import Snapshot, TuplePair, Version, WatchInfo, WebTuple
from graphstore.tables import StoredSide
from graphstore.versions import versions_of
from webdelta import definitions, references
from webdelta.comparing.delta import Delta
from webdelta.comparing.pages import PageDiff
from webdelta.comparing.sides import Sides
from webdelta.explanation import Explanation, explain
from webdelta.references import Reference
from webdelta.secrets import Secrets
from webdelta.server import Progress, Server, no_progress
from webdelta.taking.guide import QueryGuide
from webdelta.viewing.picture import Picture, table_picture
from webdelta_errors import WebdeltaError

DEMO = "drugs"
_EXAMPLE = Path(__file__).with_name("example")

Paths = str | Path | Sequence[str | Path]
Texts = str | Sequence[str] | None


@dataclass(frozen=True)
class Preview:
    pages: dict[str, int]  # by variable
    unseen: int  # pages that the query would ask for, but that the snapshot does not have


class Tracker:
    """The watches of one database. It connects, and starts the local server, when first needed."""

    def __init__(self, home: str | Path | None = None, progress: Progress = no_progress) -> None:
        self.server = Server(home, progress)
        self._progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if "_db" in vars(self):
            vars(self).pop("_db").close()

    def add(self, name: str, target: str | Path | Query, replace: bool = False, **settings: object) -> WatchInfo:
        """Watch a URL, or a query given as text or as a file. `settings` are the flags of `webdelta add`."""
        watches.check_name(name)
        secrets = Secrets(self.server.home)
        query = target if isinstance(target, Query) else definitions.definition(target, settings, secrets)
        secrets.save()
        try:
            watches.save(self._db, name, query, replace)
        except WebdeltaError:
            secrets.discard()
            raise
        return watches.find(self._db, name)

    def snapshot(
        self,
        name: str,
        source: Paths = (),
        *,
        base_url: str | None = None,
        at: str | date | None = None,
        tag: str | None = None,
        refetch: bool = False,
    ) -> Snapshot:
        """Crawl the live web, or import the mirror folders or archives in `source`."""
        from webdelta.taking.snapshot import Order, take  # reading needs no HTTP client

        paths = [Path(path).expanduser() for path in ([source] if isinstance(source, str | Path) else source)]
        order = Order(paths, base_url, None if at is None else references.moment(at), tag, refetch)
        with Lease(self._db, name).held() as lease:
            return take(lease, order, Secrets(self.server.home), self._progress)

    def undo(self, name: str) -> Snapshot:
        """Take back the newest snapshot, and return it."""
        with Lease(self._db, name).held() as lease:
            newest = references.one(self._db, watches.find(self._db, name), None)
            cleanup.recover(lease)
            cleanup.undo(lease, newest.number)
        return newest

    def table(self, name: str, snapshot: Reference = None, all: bool = False) -> Iterator[WebTuple]:
        """The nearest tuples, or with `all` every match."""
        taken = references.one(self._db, watches.find(self._db, name), snapshot)
        side = StoredSide(self._db, name, taken.number)
        if not all:
            return side.tuples()
        query = parse(watches.revision_text(self._db, name, taken.revision))
        return side.shown(match.row() for match in every_match(self._db, name, taken.number, query))

    def diff(
        self,
        name: str,
        old: Reference = None,
        new: Reference = None,
        *,
        select: Texts = None,
        ignore: Texts = None,
        ignore_text: Texts = None,
    ) -> Delta:
        """Compare two snapshots under the newer one's query. Rules given here are tried, not saved."""
        earlier, later = references.two(self._db, watches.find(self._db, name), old, new)
        query, before = (parse(watches.revision_text(self._db, name, s.revision)) for s in (later, earlier))
        edited = query.meaning != before.meaning
        if select or ignore or ignore_text:
            rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text}
            query = changed(query, settings=definitions.with_rules(query.settings, rules))
        guide = QueryGuide(query)
        sides = Sides(self._db, name, guide, later.live)
        new_side = sides.of(later)
        comparison = Comparison(sides.of(earlier, new_side), new_side, query.settings.identity, sides.edited(earlier))
        return Delta(earlier, later, comparison, guide, edited)

    def join(self, name: str, old: Reference = None, new: Reference = None, kind: str = "inner") -> Iterator[TuplePair]:
        return self.diff(name, old, new).join(kind)

    def show(self, name: str, url: str, old: Reference = None, new: Reference = None) -> PageDiff:
        return self.diff(name, old, new).page(url)

    def picture(self, name: str, snapshot: Reference = None) -> Picture:
        """A web table as one graph."""
        taken = references.one(self._db, watches.find(self._db, name), snapshot)
        return table_picture(StoredSide(self._db, name, taken.number), taken)

    def versions(self, name: str, url: str) -> tuple[str, list[Version]]:
        """A page's URL in full, and its versions and statuses, newest first."""
        watch = watches.find(self._db, name)
        for page in QueryGuide(parse(watch.query)).pages_named(url):
            if found := versions_of(self._db, name, watch.published, page):
                return page, found
        raise NotFoundError(f"{name} has never seen the page {url}.")

    def preview(self, name: str, query: str) -> Preview:
        """Try a query's text on a watch's newest snapshot, without crawling or saving."""
        newest, guide = references.one(self._db, watches.find(self._db, name), None), QueryGuide(parse(query))
        side = Sides(self._db, name, guide, newest.live).of(newest)
        return Preview(dict.fromkeys(guide.query.variables, 0) | side.bound(), len(side.blind()))

    def watch(self, name: str) -> WatchInfo:
        return watches.find(self._db, name)

    def explain(self, target: str | Path) -> Explanation:
        """Explain a watch, or a query as `add` takes it. A query needs no database."""
        if isinstance(target, str) and watches.is_name(target) and not Path(target).is_file():
            return explain(parse(watches.find(self._db, target).query), target)
        return explain(definitions.definition(target, {}, Secrets(self.server.home)), None)

    def watches(self) -> list[WatchInfo]:
        return watches.all_watches(self._db)

    def log(self, name: str) -> list[Snapshot]:
        return watches.snapshots(self._db, watches.find(self._db, name).name)

    def remove(self, name: str) -> None:
        """Delete a watch and its history."""
        with Lease(self._db, name).held() as lease:
            texts = watches.revision_texts(self._db, name)
            cleanup.remove(lease)
        Secrets(self.server.home).forget(texts, "\n".join(watch.query for watch in self.watches()))

    def demo(self) -> Delta:
        """Load the published drug-site example as the watch `drugs`, unless it is there, and give its delta."""
        query = parse(definitions.read_file(_EXAMPLE / "drugs.cq"))
        mirrors = sorted(path for path in _EXAMPLE.iterdir() if path.is_dir())
        existing = {watch.name: watch for watch in self.watches()}
        # A user's own watch of that name is never touched.
        for name in (DEMO, f"{DEMO}-demo"):
            watch = existing.get(name) or self.add(name, query.text)
            dates = [f"{snapshot.taken_at:%Y-%m-%d}" for snapshot in self.log(name)[:2]]
            if watch.query == query.text and dates == [mirror.name for mirror in mirrors[: len(dates)]]:
                for mirror in mirrors[len(dates) :]:
                    self.snapshot(name, mirror, at=mirror.name)
                return self.diff(name, 1, 2)
        raise WebdeltaError(f"The demo needs the name {DEMO} or {DEMO}-demo, and other watches have both.")

    @cached_property
    def _db(self) -> Database:
        return self.server.connect()
