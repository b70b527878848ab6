"""Have the model review what was just published, and put its notice in the place of the one that waits.

That one was queued with the snapshot and says that it is unfiltered, so it is what goes out if this never ends.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace

from cypher.model import Query
from cypher.settings import Settings
from cypher.statements import statement
from graphstore import changes, reviews, watches
from graphstore.changes import History
from graphstore.database import Database, Run
from graphstore.lease import Lease
from graphstore.records import Change, Notice, SiteWideEdit, Snapshot
from webdelta.diff.replay import query_of
from webdelta.faults import log_and_continue
from webdelta.model.questions import MOST_LISTED
from webdelta.model.review import Reviewed, Reviewer, paragraph
from webdelta.text import clipped
from webdelta.watch.policy import QueryPolicy, signs_in
from webdelta.watch.secret_needs import ADDRESS, PRIVATE, needs_of
from webdelta.watch.secrets import Secrets
from webdelta.worker.change_notice import notice_of
from webdelta.worker.model_session import ModelSession, open_session

BEHIND_A_LOGIN = "These pages are behind a login, and the watch does not allow sending them to a model."
_OF_ACCESS = (ADDRESS, *(PRIVATE[name] for name in ("header", "steps", "body")))

log = logging.getLogger("webdelta")


def is_private(query: Query) -> bool:
    """Whether the watch sees pages that a stranger may not."""
    return signs_in(query.settings) or any(need.purpose in _OF_ACCESS for need in needs_of(query.text))


def review_all(lease: Lease, taken: Sequence[Snapshot], settings: Settings, secrets: Secrets) -> None:
    db, watch = lease.db, lease.watch
    with open_session(db, watch, secrets, lease.note_progress) as session:
        for snapshot in taken:
            with log_and_continue("the model's review, so the notice goes out unfiltered"):
                found, _, shared = review_of(db, watch, snapshot, settings, session)
                if found.failure:
                    log.warning("%s: the model has not judged everything. %s", watch, found.failure)
                _store(lease, snapshot, found, shared)


def review_of(
    db: Database, watch: str, snapshot: Snapshot, settings: Settings, session: ModelSession, most: int | None = None
) -> tuple[Reviewed, list[Change], list[SiteWideEdit]]:
    """With the changes and site-wide edits that it is about: all, or the `most` important."""
    history, query = History(db, watch, [snapshot]), query_of(db, watch, snapshot)
    found = list(history.changes(history.value_names(query)))
    shared = changes.site_wide(db, watch, snapshot.number, found)
    sides = watches.snapshots(db, watch, snapshot.number - 1, snapshot.number)
    if not settings.send_private and any(is_private(query_of(db, watch, side)) for side in sides):
        return Reviewed(failure=BEHIND_A_LOGIN if settings.tell_me else "", may_be_sent=False), found, shared
    return Reviewer(session.ask, session.name, settings).review(found[:most], shared), found, shared


def _store(lease: Lease, snapshot: Snapshot, found: Reviewed, shared: list[SiteWideEdit]) -> None:
    db, watch = lease.db, lease.watch
    notice = notice_of(db, watch, snapshot, shared, QueryPolicy(query_of(db, watch, snapshot)), found)
    content = notice and {name: getattr(notice, name) for name in ("title", "blocks", "more", "data")}

    def work(run: Run) -> None:
        reviews.store(run, snapshot.number, found.changes, found.summary)
        run(statement("notices.reword"), n=snapshot.number, content=content)

    lease.write(work)


def with_paragraph(lease: Lease, parts: list[Notice], secrets: Secrets) -> list[Notice]:
    """A digest gets one paragraph in place of those of its snapshots. Only changes that may be summed up go into it."""
    data = [json.loads(part.data or "{}") for part in parts]
    told = [change for one in data if "summary" in one for change in one["changes"][: one["leading"]]]
    if len(parts) == 1 or len(told) < 2:
        return parts
    told.sort(key=lambda change: -change["importance"])
    lines = [f"{one['title']} ({one['change']}): {_gist(one)}" for one in told[:MOST_LISTED]]
    with open_session(lease.db, lease.watch, secrets) as session:
        if parts[0].attempts:
            session.stop("It was asked before.")
        texts = [paragraph(session.ask, lines), *[""] * len(parts)]
    return [
        replace(part, data=json.dumps(one | {"summary": text}))
        for part, one, text in zip(parts, data, texts, strict=False)
    ]


def _gist(change: dict[str, object]) -> str:
    items = change["items"] if isinstance(change["items"], list) else []
    return clipped(
        "; ".join([str(change.get("excerpt", "")), *(f"{one['change']}: {one['title']}" for one in items)]), 300
    )
