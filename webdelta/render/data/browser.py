"""Statements that draw a delta in Neo4j Browser. A link into Browser cuts them at `&` or `#`, so they have none."""

import json
from collections.abc import Callable, Sequence

from graphstore.records import Snapshot
from webdelta.render.data.graphs import PageGraph

MOST_DRAWN = 300  # nodes
_DRAW = "OPTIONAL MATCH (c)-[l:LEADS_TO]->(next)\nRETURN c, l, next"


def opening(watches: list[str], log: Callable[[str], Sequence[Snapshot]]) -> tuple[str, str]:
    """What to draw of these watches, and, unless that is their latest changes, why."""
    if len(watches) != 1:
        if any(_changed(snapshot) for watch in watches for snapshot in log(watch)[-1:]):
            return latest_changes(None), ""
        if not watches:
            return "CALL db.schema.visualization()", "There is no watch yet, so the query draws the graph's schema."
        return _timelines(""), "No watch's latest snapshot has changes, so the query draws the watches and snapshots."
    (watch,) = watches
    if not (taken := log(watch)):
        return _timelines(f" {{name: {json.dumps(watch)}}}"), f"{watch} has no snapshot yet, so there is only its node."
    if _changed(last := taken[-1]):
        return latest_changes(watch), ""
    if earlier := [snapshot.number for snapshot in taken if _changed(snapshot)]:
        why = f"Snapshot {last.number} of {watch} has no changes, so the query draws those of snapshot {earlier[-1]}."
        return changes_of(watch, earlier[-1]), why
    return _site(watch), f"No snapshot of {watch} has changes yet, so the query draws its pages and their links."


def _changed(snapshot: Snapshot) -> bool:
    return bool(snapshot.added or snapshot.removed or snapshot.modified)


def _timelines(named: str) -> str:
    return (
        f"MATCH (w:Watch{named})\n"
        "OPTIONAL MATCH (w)-[h:HAS_SNAPSHOT]->(s) WHERE w.published - s.number IN range(0, 4)\n"
        f"RETURN w, h, s LIMIT {MOST_DRAWN}"
    )


def _site(watch: str) -> str:
    return (
        f"MATCH (p:Page {{watch: {json.dumps(watch)}}})-[:HAS_VERSION]->(d) WHERE d.until IS NULL\n"
        f"WITH p ORDER BY size(p.url) LIMIT {MOST_DRAWN}\nWITH collect(p) AS pages UNWIND pages AS p\n"
        "OPTIONAL MATCH (p)-[l:LINKS_TO]->(next) WHERE l.until IS NULL AND next IN pages\n"
        "RETURN p, l, next LIMIT 1000"
    )


def latest_changes(watch: str | None) -> str:
    """The statement for a watch's latest changes, or for those of every watch."""
    name = f" {{name: {json.dumps(watch)}}}" if watch else ""
    return f"MATCH (w:Watch{name})-[:HAS_SNAPSHOT]->(s)-[:FOUND]->(c:Change)\nWHERE s.number = w.published\n{_DRAW}"


def changes_of(watch: str, number: int) -> str:
    return f"MATCH (:Snapshot {{watch: {json.dumps(watch)}, number: {number}}})-[:FOUND]->(c:Change)\n{_DRAW}"


def pages_of(watch: str, changed: list[str], graph: PageGraph, old: int, new: int) -> str:
    """Only the delta to the snapshot before has Change nodes. Any other is drawn as pages and their versions."""

    def in_either(name: str) -> str:
        return f"any(n IN [{old}, {new}] WHERE {name}.since <= n AND ({name}.until IS NULL OR n < {name}.until))"

    return (
        f"WITH {json.dumps(changed)} AS changed,\n"
        f"  {json.dumps(list(graph.links))} AS links,\n  {json.dumps(list(graph.pages))} AS pages\n"
        f"MATCH (p:Page {{watch: {json.dumps(watch)}}}) WHERE p.url IN pages\n"
        f"OPTIONAL MATCH (p)-[v:HAS_VERSION]->(d) WHERE p.url IN changed AND {in_either('d')}\n"
        f"OPTIONAL MATCH (p)-[l:LINKS_TO]->(next) WHERE [p.url, next.url] IN links AND {in_either('l')}\n"
        "RETURN p, v, d, l, next"
    )
