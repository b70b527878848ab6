"""What `backfill --from` names, as the dates that it offers and a way to read each."""

import hashlib
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from crawler.archives import git
from crawler.archives.archive import Archive
from crawler.archives.catalog import Catalog
from crawler.archives.cdx import WAYBACK, WAYBACK_INDEX_INTERVAL, Index
from crawler.archives.files import Tree
from crawler.archives.mirror import Mirror
from crawler.archives.warc import read_records
from crawler.archives.wayback import Collection, crawl_ends
from crawler.archives.wayback_client import Client
from crawler.archives.wayback_replay import Replay
from crawler.errors import CrawlError
from crawler.records import Previous, Source
from crawler.urls import host_of, is_web, origin_of
from cypher.addresses import check_url
from cypher.rewrite import site_settings
from webdelta.backfill.dates import Moment
from webdelta.snapshot import import_folder, sources
from webdelta.snapshot.import_folder import Arrival
from webdelta.text import counted, safe
from webdelta.watch.policy import QueryPolicy
from webdelta.watch.secrets import Secrets

WAYBACK_DELAY = 1.0  # seconds between requests
DELAY = 0.2

log = logging.getLogger("webdelta")


@dataclass(frozen=True)
class BackfillRequest:
    """The options of one backfill."""

    sources: Sequence[str]
    base_url: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    every: str | None = None
    branch: str | None = None
    tags: bool = False
    delay: float | None = None


@dataclass
class Origin:
    """An open source of the past."""

    moments: list[Moment]
    requests: Callable[[Sequence[datetime]], int] = field(default=lambda dates: 0)
    delay: float = 0
    chosen: bool = False  # whether a person has picked its dates, so that none is one too many
    kept: Path | None = None  # what lets an interrupted run go on
    finish: Callable[[], None] = field(default=lambda: None)  # tells what could not be read, or raises for it


@contextmanager
def origin(
    request: BackfillRequest,
    watch: str,
    policy: QueryPolicy,
    secrets: Secrets,
    known: Sequence[str],
    pages: Sequence[str] = (),
) -> Iterator[Origin]:
    """`known` are the start pages of the watch's newest snapshot, and `pages` all that it has."""
    first, *others = request.sources
    with ExitStack() as stack:
        if first.lower() == "wayback" or is_web(first.lower()):
            if others or request.base_url or request.branch or request.tags:
                raise CrawlError("A web archive goes alone: without another source, a base URL, a branch or tags.")
            yield _of_archive(request, watch, policy, secrets, known, stack)
            return
        paths = [Path(source).expanduser().absolute() for source in request.sources]
        if not others and _is_in_git(paths[0], request):
            yield _of_git(paths[0], request, pages, stack)
        elif request.branch or request.tags:
            raise CrawlError(f"A branch and tags are for one git repository, which {first} is not.")
        else:
            yield _of_files(paths, request, pages, stack)


def _of_archive(
    request: BackfillRequest, watch: str, policy: QueryPolicy, secrets: Secrets, known: Sequence[str], stack: ExitStack
) -> Origin:
    address = policy.urls.resolved(check_url(request.sources[0])) if is_web(request.sources[0].lower()) else WAYBACK
    settings, is_wayback = policy.query.settings, host_of(address) == host_of(WAYBACK)
    if settings.rendered or policy.signed_in:
        log.warning(
            "An archive has pages as a stranger gets them, before scripts run. Yours may differ for that alone."
        )
    delay = max(WAYBACK_DELAY if is_wayback else DELAY, settings.delay) if request.delay is None else request.delay
    client = stack.enter_context(closing(Client(sources.anonymous(settings, secrets), delay)))
    interval = WAYBACK_INDEX_INTERVAL if is_wayback or request.delay is None else 0
    index = Index(client, address, request.since, request.until, interval)
    kept = secrets.home / "backfill" / f"{watch}.{hashlib.sha256(address.encode()).hexdigest()[:8]}.sqlite"
    kept.parent.mkdir(parents=True, exist_ok=True)
    replay = stack.enter_context(closing(Replay(client, index, kept, settings.max_size)))
    collection = Collection(Catalog(index, policy), replay, policy, policy.scope.covers)
    starts = [*policy.start_urls, *known]

    def during(
        until: datetime, _: QueryPolicy, previous: Previous, after: datetime | None
    ) -> AbstractContextManager[Source]:
        return nullcontext(collection.during(after, until, previous))

    moments = [
        Moment(date, partial(during, date)) for date in collection.survey(starts, _folders(policy, starts), known)
    ]

    def finish() -> None:
        replay.check_complete()
        if index.bad_dates:
            rows, (stamp, url) = counted(len(index.bad_dates), "row"), min(index.bad_dates)
            log.warning("Skipped %s of the index with no valid date, such as %s for %s.", rows, safe(stamp), safe(url))
        if collection.unplayable:
            first = min(collection.unplayable)
            log.warning(
                "The archive could not play %s, such as that of %s on %s. Their changes may be missed.",
                counted(len(collection.unplayable), "capture"),
                safe(first.url),
                first.time.date(),
            )

    return Origin(moments, collection.expected, delay, kept=kept, finish=finish)


def _folders(policy: QueryPolicy, starts: Sequence[str]) -> list[str]:
    """Where the crawl is likely to go from its starts."""
    query = policy.query
    if not query.follows_links:
        return []
    if site_settings(query) and query.links:
        return [re.sub(r"[^/]*$", "", start.partition("?")[0]) for start in starts]
    return [f"{origin_of(start)}/" for start in starts]


def _is_in_git(path: Path, request: BackfillRequest) -> bool:
    """A folder inside a repository is the site's root, unless it is, or holds, dated captures."""
    if path.is_file() or not any(map(git.is_repository, (path, *path.parents))):
        return False
    if git.is_repository(path) or request.branch or request.tags:
        return True
    return path.is_dir() and not (_inside(path) or Arrival(path).named_date)


def _of_git(folder: Path, request: BackfillRequest, pages: Sequence[str], stack: ExitStack) -> Origin:
    repository = stack.enter_context(closing(git.Repository(folder)))

    def checked_out(
        commit: git.Commit, policy: QueryPolicy, previous: Previous, after: datetime | None
    ) -> AbstractContextManager[Source]:
        return _mirror(repository.tree(commit), request.base_url, pages, policy, previous, after)

    commits = repository.commits(request.branch or "HEAD", request.tags)
    moments = [Moment(one.date, partial(checked_out, one), one.tags, one.id) for one in commits]
    return Origin(moments, chosen=request.tags)


def _of_files(paths: Sequence[Path], request: BackfillRequest, pages: Sequence[str], stack: ExitStack) -> Origin:
    if missing := [path for path in paths if not path.exists()]:
        raise CrawlError(
            f"There is no {missing[0]}. Give `wayback`, an archive's address, a repository, or dated files."
        )
    current = stack.enter_context(ExitStack())
    opened: dict[Arrival, Archive] = {}

    def during(
        arrival: Arrival, until: datetime, policy: QueryPolicy, previous: Previous, after: datetime | None
    ) -> AbstractContextManager[Source]:
        """One archive is open at a time, for all of its dates."""
        if arrival not in opened:
            current.close()
            opened.clear()
            archive = Archive(
                arrival.parts, policy.urls, previous, policy.query.settings.max_size, policy.wants, lambda _: None
            )
            opened[arrival] = current.enter_context(closing(archive))
        return nullcontext(opened[arrival].during(after, until, previous))

    moments = []
    for arrival in (one for path in dict.fromkeys(paths) for one in _arrivals(path)):
        if arrival.parts[0].is_dir():
            moments.append(Moment(arrival.captured_at, partial(_mirror, arrival.path, request.base_url, pages)))
        else:
            records = (record for path in arrival.parts for record in read_records(path, 0) if is_web(record.url))
            captures = ((one.date, one.url, one.warc.get_header("WARC-Payload-Digest", "")) for one in records)
            moments += (Moment(date, partial(during, arrival, date)) for date in crawl_ends(captures))
    return Origin(sorted(moments, key=lambda moment: moment.date), chosen=True)


def _arrivals(path: Path) -> list[Arrival]:
    inside = _inside(path)
    if inside and inside[0].path != path:
        taken = {one.path for one in inside}
        if undated := [one.path.name for one in import_folder.in_source(str(path)) if one.path not in taken]:
            log.warning(
                "Left out %s with no date in the name, such as %s.", counted(len(undated), "folder"), safe(undated[0])
            )
    return inside or [Arrival(path)]


def _inside(path: Path) -> list[Arrival]:
    """The dated folders and the archives in a folder that is itself no capture."""
    if not path.is_dir() or Arrival(path).named_date or (path / "index.html").exists():
        return []
    found = [one for one in import_folder.in_source(str(path)) if one.named_date or not one.parts[0].is_dir()]
    # The files of one crawl, or of several, are told apart by their times.
    return [Arrival(path)] if found and all(one.path.is_file() for one in found) else found


def _mirror(
    folder: Path | Tree,
    base_url: str | None,
    pages: Sequence[str],
    policy: QueryPolicy,
    previous: Previous,
    after: datetime | None,
) -> AbstractContextManager[Source]:
    """The past spells a file's address as the watch's own `pages` do, so that the two histories join."""
    known = [*reversed(policy.start_urls), *previous.pages, *pages]
    base = base_url and sources.folder_url(base_url, policy.urls, known)
    return nullcontext(Mirror([folder], base, policy.urls, known, policy.query.settings.max_size))
