"""Ask when a site said what."""

from graphstore import watches
from graphstore.database import Database
from webdelta.api import queries, snapshots
from webdelta.diff import compare, references
from webdelta.diff.conditions import Texts
from webdelta.diff.references import Reference
from webdelta.history.dating import dated_page
from webdelta.history.phrases import Found, Phrase, spans_of
from webdelta.history.search import period
from webdelta.history.site_map import SiteMap
from webdelta.history.terms import terms_between
from webdelta.records import DatedPage, Terms


def find(db: Database, name: Texts, group: str | None, typed: str) -> Found:
    phrase = Phrase(typed)
    found = Found(phrase.text)
    for watch in queries.named(db, [name] if isinstance(name, str) else name or (), group):
        history = period(db, watch.name, None, None)
        found.snapshots[watch.name] = history.snapshots
        found.spans += spans_of(history, queries.policy_of(db, watch.name), phrase)
    return found


def terms(db: Database, name: str, since: Reference, until: Reference) -> Terms:
    watch, new = watches.find(db, name), snapshots.find(db, name, until)
    if since is None:
        old = next(one for one in watches.snapshots(db, name) if not one.pruned)
    else:
        old = references.at_or_first(db, watch, since, new)
    return Terms(name, old, new, terms_between(db, name, queries.policy_of(db, name), old, new))


def dated(db: Database, name: str, url: str, at: Reference) -> DatedPage:
    taken = snapshots.find(db, name, at)
    return dated_page(period(db, name, None, None), queries.policy_of(db, name), url, taken)


def site_map(db: Database, name: str, at: Reference, since: Reference) -> SiteMap:
    watch = watches.find(db, name)
    new = references.one(db, watch, at)
    before = watches.snapshots(db, name, new.number - 1, new.number - 1) or [new]
    old = before[0] if since is None else references.at_or_first(db, watch, since, new)
    return SiteMap(compare.between(db, name, old, new))
