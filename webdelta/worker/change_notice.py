"""Choose the changes of a new snapshot that its watch wants to hear of."""

from collections.abc import Sequence
from dataclasses import replace

from cypher.settings import Settings
from graphstore import watches
from graphstore.changes import History
from graphstore.database import Database
from graphstore.notices import flapping
from graphstore.records import Change, Notice, SiteWideEdit, Snapshot
from webdelta.changes import filters
from webdelta.faults import log_and_continue
from webdelta.history.search import ChangeQuery
from webdelta.model.review import Reviewed, wanted
from webdelta.notices import content
from webdelta.watch.definition import with_alert
from webdelta.watch.policy import QueryPolicy


def notice_of(
    db: Database,
    watch: str,
    new: Snapshot,
    shared: Sequence[SiteWideEdit],
    policy: QueryPolicy,
    reviewed: Reviewed | None = None,
) -> Notice | None:
    """None if the watch's filters leave nothing to tell. If they fail, everything is told."""
    with log_and_continue("the notice in full, so a plain one goes out"):
        settings = policy.query.settings
        found = ChangeQuery(policy, where=settings.notify_where).run(History(db, watch, [new]))
        flaps = flapping(db, watch, new.number) if settings.quiet_flapping else {}
        changes = [change for change in filters.reported(found, settings) if not flaps.get(change.url)]
        if reviewed:
            changes, shared = wanted(changes, reviewed), list(shared)
            for place in (place for place, verdict in reviewed.site_wide.items() if verdict[0] is False):
                shared[place] = replace(shared[place], significance="minor")
        only_major = with_alert(policy.query, watches.find(db, watch).default_alert).settings.alert == "major"
        if not any(filters.matters(change, shared) or not only_major for change in changes):
            return None
        notice = content.about_changes(watch, new, changes, shared, flaps, only_major)
        return content.with_remarks(notice, **_remarks(settings, reviewed, changes)) if settings.uses_model else notice
    return content.plainly(watch, new)


def _remarks(settings: Settings, reviewed: Reviewed | None, told: Sequence[Change]) -> dict[str, str]:
    """The paragraph is about all that the model wants, so it is left out if other filters tell less."""
    if not reviewed:
        return {"unfiltered": "The model's review did not come to an end."} if settings.tell_me else {}
    remarks = {"unfiltered": reviewed.failure} if reviewed.failure else {}
    if settings.summarize and reviewed.may_be_sent:
        remarks["summary"] = reviewed.summary if reviewed.summed_up <= {change.id for change in told} else ""
    return remarks
