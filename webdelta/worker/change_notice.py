"""Choose the changes of a new snapshot that its watch wants to hear of."""

from collections.abc import Sequence

from graphstore import watches
from graphstore.changes import History
from graphstore.database import Database
from graphstore.notices import flapping
from graphstore.records import Notice, SiteWideEdit, Snapshot
from webdelta.changes import filters
from webdelta.faults import log_and_continue
from webdelta.history.search import ChangeQuery
from webdelta.notices import content
from webdelta.watch.definition import with_alert
from webdelta.watch.policy import QueryPolicy


def notice_of(
    db: Database, watch: str, new: Snapshot, shared: Sequence[SiteWideEdit], policy: QueryPolicy
) -> Notice | None:
    """None if the watch's filters leave nothing to tell. If they fail, everything is told."""
    with log_and_continue("the notice in full, so a plain one goes out"):
        settings = policy.query.settings
        found = ChangeQuery(policy, where=settings.notify_where).run(History(db, watch, [new]))
        flaps = flapping(db, watch, new.number) if settings.quiet_flapping else {}
        changes = [change for change in filters.reported(found, settings) if not flaps.get(change.url)]
        only_major = with_alert(policy.query, watches.find(db, watch).default_alert).settings.alert == "major"
        if not any(filters.matters(change, shared) or not only_major for change in changes):
            return None
        return content.about_changes(watch, new, changes, shared, flaps, only_major)
    return content.plainly(watch, new)
