"""Choose the changes of a new snapshot that its watch wants to hear of."""

from collections.abc import Sequence

from graphstore.database import Database
from graphstore.history import History
from graphstore.notices import flapping
from graphstore.records import Notice, SiteWideEdit, Snapshot
from webdelta.changes import alerts
from webdelta.harmless import harmless
from webdelta.history.changes import ChangeQuery
from webdelta.notices import composing
from webdelta.watch.guide import QueryGuide


def notice_of(
    db: Database, watch: str, new: Snapshot, shared: Sequence[SiteWideEdit], guide: QueryGuide
) -> Notice | None:
    """None if the watch's filters leave nothing to tell. If they fail, everything is told."""
    with harmless("the notice in full, so a plain one goes out"):
        settings = guide.query.settings
        found = ChangeQuery(guide, where=settings.notify_where).run(History(db, watch, [new]))
        flaps = flapping(db, watch, new.number) if settings.quiet_flapping else {}
        changes = [change for change in alerts.reported(found, settings) if not flaps.get(change.url)]
        only_major = settings.alert == "major"
        if not any(alerts.matters(change, shared) or not only_major for change in changes):
            return None
        return composing.about_changes(watch, new, changes, shared, flaps, only_major)
    return composing.plainly(watch, new)
