"""Statements that draw a delta in Neo4j Browser. A link into Browser cuts them at `&` or `#`, so they have none."""

import json

from webdelta.render.data.graphs import PageGraph

_DRAW = "OPTIONAL MATCH (c)-[l:LEADS_TO]->(next)\nRETURN c, l, next"


def latest_changes(watch: str | None) -> str:
    """Of every watch, if none is named."""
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
