"""The Python API. Each command is a thin layer over one of its methods."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cypher.model import Query
from graphstore import inbox as stored_inbox
from graphstore import scheduler, user_queries
from graphstore import watches as stored_watches
from graphstore.database import Database
from graphstore.records import (
    Change,
    CypherResult,
    Edit,
    Entry,
    Item,
    Latest,
    Lesson,
    LinkChange,
    Snapshot,
    TuplePair,
    WatchInfo,
)
from webdelta.api import (
    demo,
    expressions,
    inbox,
    lessons,
    maintenance,
    models,
    notices,
    phrases,
    queries,
    service,
    snapshots,
    status,
    watch_files,
    watches,
)
from webdelta.api.connection import Connection
from webdelta.api.delta import Delta
from webdelta.api.maintenance import IntegrityProblem, Names
from webdelta.api.notices import Sent
from webdelta.api.queries import Preview
from webdelta.api.service import Backups, Service
from webdelta.api.snapshots import Paths
from webdelta.changes.ignore_rules import Rule
from webdelta.diff import references, rule_preview
from webdelta.diff.algebra import WebTable
from webdelta.diff.conditions import Texts
from webdelta.diff.picker import Picker
from webdelta.diff.references import Reference
from webdelta.diff.rule_preview import Trial
from webdelta.history.phrases import Found
from webdelta.history.search import Changes
from webdelta.history.site_map import SiteMap
from webdelta.history.trends import Trends
from webdelta.progress import Progress, no_progress
from webdelta.records import Backfill, DatedPage, Imported, PageDiff, PageHistory, PageText, PlanStep, Terms, Verdict
from webdelta.render.pictures.explanation import Explanation
from webdelta.storage.server import Server
from webdelta.watch import named_destinations
from webdelta.watch.dates import When
from webdelta.watch.schedule import WatchStatus, utc_now
from webdelta.watch.secrets import Secrets

if TYPE_CHECKING:
    from webdelta.snapshot.survey import Survey


class Tracker:
    """The watches of one database. It connects, and starts the local server, when first needed."""

    def __init__(
        self, home: str | Path | None = None, progress: Progress = no_progress, *, trusted: bool = True
    ) -> None:
        """Unless its callers are `trusted`, it refuses an address that would send a stored secret somewhere new."""
        self.server = Server(home, progress)
        self._connection = Connection(self.server, progress)
        self._service = Service(self.server)
        self._trusted = trusted

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def reporting_to(self, progress: Progress) -> Self:
        """Another handle on the same driver, for work on another thread. Close it like any other."""
        other = copy(self)
        other._connection = self._connection.shared(progress)
        return other

    @property
    def _db(self) -> Database:
        return self._connection.db

    # Watches

    def add(self, name: str, target: str | Path | Query, replace: bool = False, **settings: object) -> WatchInfo:
        """Watch a URL, or a query given as text or as a file. `settings` are the flags of `webdelta add`."""
        return watches.add(self._connection, name, target, replace, settings, self._trusted)

    def edit(
        self,
        name: str,
        unset: str | Sequence[str] = (),
        *,
        url: str | None = None,
        values: Mapping[str, str | None] | None = None,
        query: Query | None = None,
        revision: int | None = None,
        **settings: object,
    ) -> WatchInfo:
        """Change only these settings. One that repeats is added to, unless it is in `unset` too.

        `values` sets or removes VALUE lines, by name. `query` takes the place of the whole text first.
        With `revision`, nothing is saved if the watch has been edited since.
        """
        asked = watches.WatchEdit(settings, unset, url, values, query, revision)
        return watches.edit(self._connection, name, asked, self._trusted)

    def remove(self, name: str) -> None:
        """Delete a watch and its history. A scheduled crawl of it ends."""
        watches.remove(self._connection, name)

    def watch(self, name: str) -> WatchInfo:
        return stored_watches.find(self._db, name)

    def watches(self) -> list[WatchInfo]:
        return stored_watches.all_watches(self._db)

    def survey(self, url: str, **settings: object) -> "Survey":
        """Read one page, and say which of its links a watch would follow. Nothing is stored."""
        return watches.survey(self._connection, url, settings, self._trusted)

    def explain(self, target: str | Path) -> Explanation:
        """Explain a watch, or a query as `add` takes it. A query needs no database."""
        return watches.explain(self._connection, target)

    def import_file(self, path: str | Path, dry_run: bool = False, **settings: object) -> list[PlanStep]:
        """Add the watches of urlwatch, webchanges, changedetection.io or Distill, or a list of pages, or bookmarks.

        `settings` hold where the file is silent.
        """
        return watch_files.import_file(self._connection, path, dry_run, settings)

    def apply(self, path: str | Path, dry_run: bool = False, prune: bool = False) -> list[PlanStep]:
        """Make the watches as a file like that of `as_yaml` has them. Only `prune` removes those that it lacks."""
        return watch_files.apply(self._connection, path, dry_run, prune)

    def as_yaml(self) -> str:
        """All watches, as a file for `apply`. It names their secrets, and holds none."""
        return watch_files.as_yaml(self._connection)

    def demo(self) -> Delta:
        """Load the published drug-site example as the watch `drugs`, unless it is there, and give its delta."""
        return self.diff(demo.load(self._connection), 1, 2)

    # Snapshots

    def snapshot(
        self,
        name: str,
        source: Paths = (),
        *,
        base_url: str | None = None,
        at: str | date | None = None,
        tag: str | None = None,
        refetch: bool = False,
        accept: bool = False,
    ) -> Snapshot:
        """Crawl the live web, or import the mirror folders or archives in `source`. Notices are sent after it."""
        return snapshots.take(self._connection, name, source, base_url, at, tag, refetch=refetch, accept=accept)

    def each(self, name: str, source: Paths = (), *, base_url: str | None = None) -> list[Imported]:
        """Import each path, or else each one in the watch's source, as a snapshot of its own, once."""
        return snapshots.import_each(self._connection, name, source, base_url)

    def backfill(
        self,
        name: str,
        source: Paths,
        *,
        base_url: str | None = None,
        since: When | None = None,
        until: When | None = None,
        every: str | None = None,
        branch: str | None = None,
        tags: bool = False,
        delay: float | str | None = None,
        dry_run: bool = False,
    ) -> Backfill:
        """Fill in earlier snapshots: from `wayback` or another archive's address, a git repository, or dated files."""
        request = snapshots.backfill_request(source, base_url, since, until, every, branch, tags, delay)
        return snapshots.backfill(self._connection, name, request, dry_run)

    def undo(self, name: str, snapshot: int | str | None = None) -> Snapshot:
        """Take back the newest snapshot, and return it. With `snapshot`, only if it has that number or tag."""
        return snapshots.undo(self._db, name, snapshot)

    def log(self, name: str, pruned: bool = False) -> list[Snapshot]:
        """The snapshots that are kept, or with `pruned` all."""
        return [one for one in stored_watches.snapshots(self._db, self.watch(name).name) if pruned or not one.pruned]

    def export(
        self,
        name: str,
        path: str | Path,
        snapshot: Reference = None,
        *,
        change: str | None = None,
        since: When | None = None,
        until: When | None = None,
    ) -> Snapshot:
        """Write a snapshot, a period or one change, and give the newest snapshot of that.

        The name's ending picks the form: .wacz, .html to print, or else WARC, gzipped for .gz.
        """
        return snapshots.export(self._db, name, Path(path), snapshot, change, since, until)

    # Tables, deltas and history

    def table(
        self, name: str, snapshot: Reference = None, all: bool = False, *, query: str | Path | Query | None = None
    ) -> WebTable:
        """The nearest tuples, or with `all` every match. Another `query` is answered from the stored pages."""
        return queries.table(self._db, name, snapshot, all, queries.other_query(self._connection, query))

    def diff(
        self,
        name: str,
        old: Reference = None,
        new: Reference = None,
        *,
        select: Texts = None,
        ignore: Texts = None,
        ignore_text: Texts = None,
        query: str | Path | Query | None = None,
    ) -> Delta:
        """Compare two snapshots under the newer one's query. Rules or a query given here are tried, not saved."""
        rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text}
        return queries.diff(self._db, name, old, new, queries.other_query(self._connection, query), rules)

    def compare(
        self,
        old: str,
        new: str,
        bases: Sequence[str] | None = None,
        *,
        select: Texts = None,
        ignore: Texts = None,
        ignore_text: Texts = None,
    ) -> Delta:
        """The delta from one watch to another, each as `name` or `name@snapshot`. `bases` are their base URLs."""
        rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text}
        return queries.compare_watches(self._db, old, new, bases, rules)

    def pair(self, name: str, old: Reference = None, new: Reference = None) -> tuple[Snapshot, Snapshot]:
        """The snapshots that `diff` would compare."""
        return references.two(self._db, self.watch(name), old, new)

    def pages(self, name: str, snapshot: Reference = None) -> dict[str, str]:
        """The title of each relevant page, in the order of their URLs."""
        return queries.titles(self._db, name, snapshot)

    def join(self, name: str, old: Reference = None, new: Reference = None, kind: str = "inner") -> Iterator[TuplePair]:
        return self.diff(name, old, new).join(kind)

    def show(self, name: str, url: str, old: Reference = None, new: Reference = None) -> PageDiff:
        return self.diff(name, old, new).page(url)

    def algebra(self, expression: str) -> WebTable:
        return expressions.evaluate(self._db, expression)

    def changes(
        self,
        name: Texts = None,
        *,
        group: str | None = None,
        since: When | None = None,
        until: When | None = None,
        change: Texts = None,
        reason: Texts = None,
        variable: Texts = None,
        where: str | None = None,
        significance: Texts = None,
        sort: str = "time",
    ) -> Changes:
        """Of one watch, of several, of a group, or of all. A filter passes over those that lack what it names.

        They come oldest first, and each snapshot's most important first, unless `sort` is `importance`.
        """
        wanted = queries.ChangeFilter(change, reason, variable, where or "", significance)
        return queries.changes(self._db, name, group, since, until, wanted).sorted_by(sort)

    def items(
        self, name: str, snapshot: Reference = None, *, since: Reference = None, where: str | None = None
    ) -> list[Item]:
        """What the watch's pages list in a snapshot. With `since`, the items that have come, gone or changed."""
        return queries.items(self._db, name, snapshot, since, where or "")

    def history(self, name: str, url: str) -> PageHistory:
        return queries.history(self._db, name, url)

    def page(self, name: str, url: str, at: Reference = None) -> PageText:
        """A page as it was in one snapshot, under whichever URL it had then."""
        return queries.page(self._db, name, url, at)

    def body(self, name: str, url: str, at: Reference = None) -> bytes:
        """The stored bytes of a page in one snapshot."""
        return queries.body(self._db, name, url, at)

    def trends(
        self, *names: str, value: Texts = None, page: Texts = None, since: When | None = None, until: When | None = None
    ) -> Trends:
        return queries.trends(self._db, names, value, page, since, until)

    def find(self, name: Texts, phrase: str, *, group: str | None = None) -> Found:
        """From when until when each page held a phrase: in one watch, in several, in a group, or with None in all."""
        return phrases.find(self._db, name, group, phrase)

    def terms(self, name: str, *, since: Reference = None, until: Reference = None) -> Terms:
        """The words and phrases that the pages have gained and lost, by default from the first snapshot to the last."""
        return phrases.terms(self._db, name, since, until)

    def dated(self, name: str, url: str, at: Reference = None) -> DatedPage:
        """A page as it was, with the snapshot since which each paragraph had read so."""
        return phrases.dated(self._db, name, url, at)

    def site_map(self, name: str, snapshot: Reference = None, *, since: Reference = None) -> SiteMap:
        """The pages and the links in their main content, with the changes of that snapshot or `since` another."""
        return phrases.site_map(self._db, name, snapshot, since)

    def busiest(self, most: int, value: str = "") -> list[str]:
        """The watches with the most major changes, of those that keep `value` if that is given."""
        return stored_watches.busiest(self._db, most, value)

    def cypher(self, statement: str, timeout: float = 30) -> CypherResult:
        """Run a statement that only reads."""
        return user_queries.ask(self._db, statement, timeout)

    def gate(
        self,
        old: str | Path,
        new: str | Path,
        base_url: str | None = None,
        accept: str | Path | None = None,
        **settings: object,
    ) -> Verdict:
        """The regressions from one folder, archive or live address to another. It needs no database.

        `settings` are those of `add`, and hold for live addresses.
        """
        from webdelta.gate.run import judge

        accepted = None if accept is None else Path(accept).expanduser()
        return judge((old, new), base_url, accepted, settings, self.server.home, self._connection.progress)

    # Trying a query or a rule before it is saved

    def preview(self, name: str, query: str) -> Preview:
        """Try a query's text on a watch's newest snapshot, without crawling or saving."""
        return queries.preview(self._db, name, query)

    def picker(self, name: str, url: str, at: Reference = None) -> Picker:
        """A stored page, with a selector for each of its parts."""
        return Picker(self._db, name, queries.policy_of(self._db, name), url, snapshots.find(self._db, name, at))

    def silencers(self, change: Change, part: Edit | LinkChange | None = None) -> list[Rule]:
        """Rules that hide one edit or link change of a stored change, narrowest first."""
        return rule_preview.silencers(self._db, queries.policy_of(self._db, change.watch), change, part)

    def trial(
        self, name: str, *, select: Texts = None, ignore: Texts = None, ignore_text: Texts = None, exclude: Texts = None
    ) -> Trial:
        """Which of the latest changes these rules would have hidden. Nothing is saved."""
        rules = {"select": select, "ignore": ignore, "ignore_text": ignore_text, "exclude": exclude}
        return rule_preview.trial(self._db, self.watch(name).name, queries.policy_of(self._db, name), rules)

    def teach(self, id: str, part: int, matters: bool) -> Lesson:
        """Say whether an edit of a stored change mattered. `part` counts its edits from 0, and then its links."""
        return lessons.teach(self._db, self.entry(id).change, part, matters)

    def lessons(self, name: str) -> list[Lesson]:
        return lessons.of_watch(self._db, name)

    def forget(self, name: str, lesson: str) -> None:
        """Take back a lesson, by its id."""
        lessons.forget(self._db, name, lesson)

    # The inbox

    def inbox(
        self,
        show: str = "major",
        *,
        watches: Sequence[str] | None = None,
        search: str = "",
        change: str = "",
        since: When | None = None,
        until: When | None = None,
        before: str = "",
        limit: int = 50,
        reader: str = "",
    ) -> list[Entry]:
        """Changes across watches, newest first. `before` is the `place` of an entry, to go on after it."""
        return inbox.entries(
            self._db, inbox.selection(show, watches, search, change, since, until, before, reader), limit
        )

    def entry(self, id: str, reader: str = "") -> Entry:
        """One change, by its id."""
        return inbox.entry(self._db, id, reader)

    def entries(self, ids: Sequence[str], reader: str = "") -> list[Entry]:
        """Those of these changes that exist, in the same order."""
        return stored_inbox.by_ids(self._db, ids, reader)

    def unread(self, reader: str = "") -> dict[str, int]:
        """The number of unread changes of each watch that has any."""
        return stored_inbox.unread(self._db, reader)

    def mark(
        self,
        id: str,
        *,
        read: bool | None = None,
        starred: bool | None = None,
        note: str | None = None,
        reader: str = "",
    ) -> Entry:
        """Mark one change. What is not given stays as it is, and an empty note deletes the reader's own."""
        return inbox.mark(self._db, id, reader, read, starred, note)

    def mark_read(
        self,
        show: str = "unread",
        *,
        watches: Sequence[str] | None = None,
        search: str = "",
        change: str = "",
        since: When | None = None,
        until: When | None = None,
        before: str = "",
        reader: str = "",
    ) -> int:
        """Mark all that `inbox` would list as read, and say how many that is."""
        selection = inbox.selection(show, watches, search, change, since, until, before, reader)
        return stored_inbox.mark_read(self._db, selection)

    def hand_over_marks(self, reader: str, of: str = "") -> None:
        """Give this reader the marks `of` another, or those that were made under no name."""
        stored_inbox.hand_over(self._db, reader, of)

    # Schedules and notices

    def run(
        self,
        once: bool = False,
        *,
        jobs: int = 16,
        stop: threading.Event | None = None,
        backup: str | Path | bool | None = None,
        backup_every: str | None = None,
        backup_keep: int | None = None,
    ) -> list[str]:
        """Take each watch when it is due, until `stop` is set. Give the watches whose last run failed.

        With a folder in `backup`, write backups into it: daily, and keeping seven, unless told otherwise. True stands
        for `backups` in the data folder, which keeps three.
        """
        rotation = service.rotation_of(self.server, backup, backup_every, backup_keep)
        return self._service.run(once, jobs, stop or threading.Event(), rotation)

    def pause(self, name: str, paused: bool = True) -> None:
        scheduler.pause(self._db, self.watch(name).name, paused)

    def cancel(self, name: str) -> bool:
        """End a scheduled crawl, and say whether one was under way. The watch runs again at its next time."""
        return scheduler.cancel(self._db, self.watch(name).name, utc_now())

    def status(self, name: str | None = None) -> list[WatchStatus]:
        """How all watches are doing, or one."""
        return status.of_watches(self._connection, name and self.watch(name).name, self._service.is_running)

    def troubled(self, among: Sequence[WatchInfo]) -> list[WatchStatus]:
        """The status of those of these watches that have trouble. It is quicker than that of all."""
        return status.of_troubled(self._connection, among, self._service.is_running)

    def latest(self) -> dict[str, Latest]:
        """The counts of each watch's newest snapshot."""
        return stored_watches.latest(self._db)

    def attended(self) -> bool:
        """Whether a scheduler runs on this database."""
        return scheduler.attended(self._db)

    def destinations(self, name: str) -> dict[str, str]:
        """A label for each of a watch's destinations, by what the query calls it."""
        return notices.services(self._connection, name)

    def destination_names(self) -> list[str]:
        return named_destinations.names(Secrets(self.server.home))

    def named_destinations(self) -> list[notices.Destination]:
        return notices.all_named(self._connection)

    def set_destination(self, name: str, url: str | None) -> None:
        """Give a destination a name, by which any watch can choose it. With None, delete one that no watch has."""
        notices.set_named(self._connection, name, url)

    def test_destination(self, name: str) -> None:
        notices.test_named(self._connection, name)

    def preview_notice(self, name: str, subject: str = "", body: str = "") -> tuple[str, str]:
        """The subject and the text that these templates would give for the watch's latest changes."""
        return notices.preview(self._connection, name, subject, body)

    def test_notice(self, name: str) -> list[Sent]:
        """Send a notice to each destination now. Nothing is queued."""
        return notices.send_test(self._connection, name)

    # The language model

    def model(self) -> models.ModelInfo | None:
        return models.info(self._connection)

    def set_model(self, url: str | None, name: str = "", key: str | None = None, daily_cap: int | str = "") -> None:
        """Name it, or with None remove it. Without a `key`, the stored one stays if the server is the same."""
        models.store(self._connection, url, name, key, daily_cap)

    def test_model(self) -> str:
        """Its verdict on a made-up change."""
        return models.test(self._connection)

    def try_sentence(self, name: str, sentence: str) -> list[Change]:
        """The latest major changes, each with the `review` that it would get under this `tell_me`."""
        return models.trial(self._connection, name, sentence)

    # Keeping the data

    def prune(self, name: str, keep: int | str) -> list[int]:
        """Keep a number of snapshots, or those of a period. Give the numbers of those that were pruned."""
        return maintenance.prune(self._db, name, keep)

    def backup(self, path: str | Path, watch: Names = (), with_secrets: bool = False) -> list[str]:
        """Write these watches, or all, into one file. Give their names.

        `with_secrets` adds their typed secrets and the app's accounts, for a move to another machine.
        """
        return maintenance.backup(self._connection, path, watch, with_secrets)

    def backups(self) -> Backups:
        """The backups that this tracker's `run` writes, or else those in the data folder."""
        return self._service.backups(self._db)

    def restore(self, path: str | Path, watch: Names = (), replace: bool = False) -> list[str]:
        return maintenance.restore(self._connection, path, watch, replace)

    def check(self, watch: Names = ()) -> list[IntegrityProblem]:
        return maintenance.check(self._connection, watch)
