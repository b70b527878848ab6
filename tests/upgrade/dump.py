"""A whole database as JSON Lines, written and loaded by plain Cypher, so that no code of webdelta's tidies it."""

import gzip
import json
from base64 import b64decode, b64encode
from datetime import datetime


def write(cypher, path):
    nodes = cypher("MATCH (n) RETURN elementId(n), labels(n), properties(n)")
    links = cypher("MATCH (a)-[r]->(b) RETURN elementId(a), elementId(b), type(r), properties(r)")
    ids = {node[0]: number for number, node in enumerate(nodes)}
    lines = [{"id": ids[id], "labels": labels, "properties": own} for id, labels, own in nodes]
    lines += [{"source": ids[a], "target": ids[b], "type": kind, "properties": own} for a, b, kind, own in links]
    text = "".join(json.dumps(line, default=_encoded) + "\n" for line in lines)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def load(cypher, path):
    """The Schema node is loaded too, so that the next connection finds the database in that release's format."""
    lines = [json.loads(line, object_hook=_decoded) for line in gzip.decompress(path.read_bytes()).splitlines()]
    cypher("MATCH (s:Webdelta {unique: 'schema'}) DELETE s")
    ids = dict(
        cypher(
            "UNWIND $nodes AS node CREATE (n:$(node.labels)) SET n = node.properties RETURN node.id, elementId(n)",
            nodes=[line for line in lines if "labels" in line],
        )
    )
    cypher(
        """UNWIND $links AS link
        MATCH (a) WHERE elementId(a) = $ids[link.source]
        MATCH (b) WHERE elementId(b) = $ids[link.target]
        CREATE (a)-[r:$(link.type)]->(b) SET r = link.properties""",
        links=[line for line in lines if "type" in line],
        ids=[ids[number] for number in sorted(ids)],
    )


def _encoded(value):
    return {"$bytes": b64encode(value).decode()} if isinstance(value, bytes) else {"$time": value.iso_format()}


def _decoded(value):
    if "$time" in value:
        return datetime.fromisoformat(value["$time"])
    return b64decode(value["$bytes"]) if "$bytes" in value else value
