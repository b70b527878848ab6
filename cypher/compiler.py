"""Compile a coupling query to Cypher with bounded path patterns.

Predicates were evaluated when the pages were stored, so the text holds only labels and bounds.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import indent

from cypher.model import Alternative, Connectivity, Query


@dataclass(frozen=True)
class Compiled:
    text: str
    parameters: dict[str, object]

    def inlined(self) -> str:
        """The statement with its parameters written out, to paste into Neo4j Browser."""
        # A JSON string, number or list is also a Cypher literal.
        return re.sub(r"\$(\w+)", lambda found: json.dumps(self.parameters[found[1]]), self.text)


def matched_pages(query: Query, watch: str | None) -> Compiled:
    """Every (variable, page) that takes part in a match in the newest snapshot.

    Without a watch's name it reads each watch whose newest snapshot was taken with this query.
    """
    builder = _Builder(query)
    if watch is None:
        head = f"MATCH (w:Watch)-[:HAS_SNAPSHOT]->(s)-[:USED]->(:Revision {{meaning: {builder.pass_(query.meaning)}}})"
    else:
        head = f"MATCH (w:Webdelta:Watch {{name: {builder.pass_(watch)}}})-[:HAS_SNAPSHOT]->(s)"
    parts = [builder.pages(option, name) for option in query.alternatives for name in option.variables]
    lines = [
        head,
        "WHERE s.number = w.published",
        "WITH s, s.number AS n",
        "CALL (s, n) {",
        indent("\nUNION\n".join(parts), "  "),
        "}",
        "RETURN variable, page.url AS url ORDER BY variable, url",
    ]
    return Compiled("\n".join(lines), builder.parameters)


def all_matches(query: Query, option: Alternative, watch: str, number: int) -> Compiled:
    """Stream the URLs bound in each match, in the order of `option.variables`."""
    builder = _Builder(query)
    snapshot = f"watch: {builder.pass_(watch)}, number: {builder.pass_(number)}"
    lines = [f"MATCH (s:Webdelta:Snapshot {{{snapshot}}})", "WITH s, s.number AS n"]
    for name in option.variables:
        entering = option.entering(name)
        first = builder.step(option, entering[0]) if entering else builder.start(option, name)
        # DISTINCT inside the subquery holds one page's ends in memory, not the whole product.
        body = f"{first}\nRETURN DISTINCT {_node(name)} ORDER BY {_node(name)}.url"
        lines += ["CALL (*) {", indent(body, "  "), "}"]
        lines += [
            f"WITH * WHERE {_exists(builder.step(option, other, bound=True))}" for other in entering[1:]
        ]
    lines.append(f"RETURN [{', '.join(f'{_node(name)}.url' for name in option.variables)}] AS urls")
    return Compiled("\n".join(lines), builder.parameters)


class _Builder:
    def __init__(self, query: Query) -> None:
        self.query = query
        self.parameters: dict[str, object] = {}

    def pass_(self, value: object) -> str:
        name = f"p{len(self.parameters)}"
        self.parameters[name] = value
        return f"${name}"

    def pages(self, option: Alternative, wanted: str) -> str:
        """Bind variables from the starts down, keeping only those that are still needed."""
        needed = _core(option, wanted)
        pending = [c for c in option.connectivities if c.target in needed]
        lines = []
        bound: list[str] = []
        for name in (name for name in option.variables if name in needed):
            for index, connectivity in enumerate(option.entering(name)):
                lines.append(self.step(option, connectivity, bound=index > 0))
                pending.remove(connectivity)
                bound = [v for v in bound if v == wanted or any(c.source == v for c in pending)]
                lines.append(f"WITH DISTINCT {_scope([*bound, name])}")
            if name in option.starts:
                lines.append(self.start(option, name))
            bound.append(name)
            for branch in (c for c in option.leaving(name) if c.target not in needed):
                lines.append(f"WITH {_scope(bound)} WHERE {self._branch(option, branch)}")
        lines.append(f"RETURN {self.pass_(wanted)} AS variable, {_node(wanted)} AS page")
        return "\n".join(lines)

    def start(self, option: Alternative, name: str) -> str:
        pattern = f"MATCH (s)-[:STARTS_AT {{variable: {self.pass_(name)}}}]->({_node(name)})"
        return f"{pattern}\nWHERE {self._fits(option, name)}"

    def step(self, option: Alternative, connectivity: Connectivity, bound: bool = False) -> str:
        """Each connectivity has a MATCH of its own, because one MATCH uses a link only once."""
        source, target = _node(connectivity.source), _node(connectivity.target)
        usable = _current("l")
        if connectivity.link in self.query.links:
            usable += f" AND NOT {self.pass_(connectivity.link)} IN coalesce(l.fails, [])"
        bounds = f"*{connectivity.least}..{connectivity.most}"
        path = f"path{len(self.parameters)}_{option.connectivities.index(connectivity)}"
        lines = [f"MATCH {path} = ({source})-[:LINKS_TO{bounds}]->({target})"]
        lines.append(f"WHERE all(l IN relationships({path}) WHERE {usable})")
        if connectivity.least:
            lines.append(f"  AND {source} <> {target}")
        if not bound:
            lines.append(f"  AND {self._fits(option, connectivity.target)}")
        return "\n".join(lines)

    def _branch(self, option: Alternative, connectivity: Connectivity) -> str:
        lines = [self.step(option, connectivity)]
        for deeper in option.leaving(connectivity.target):
            lines.append(
                f"WITH DISTINCT {_scope([connectivity.target])} WHERE {self._branch(option, deeper)}"
            )
        return _exists("\n".join([*lines, "RETURN 1 AS found"]))

    def _fits(self, option: Alternative, name: str) -> str:
        tests = [_current("doc")]
        tests += [f"{self.pass_(p.label)} IN doc.holds" for p in self.query.required(option, name)]
        return f"EXISTS {{ ({_node(name)})-[:HAS_VERSION]->(doc) WHERE {' AND '.join(tests)} }}"


def _core(option: Alternative, wanted: str) -> set[str]:
    """The variables left when side branches, which need only exist, are cut away."""
    core = set(option.variables)
    for name in reversed(option.variables):
        leads_on = any(c.target in core for c in option.leaving(name))
        if name != wanted and len(option.entering(name)) == 1 and not leads_on:
            core.remove(name)
    return core


def _node(variable: str) -> str:
    return f"`page_{variable}`" if not variable.isascii() or "-" in variable else f"page_{variable}"


def _scope(variables: Iterable[str]) -> str:
    return ", ".join(["s", "n", *map(_node, variables)])


def _exists(body: str) -> str:
    return f"EXISTS {{\n{indent(body, '  ')}\n}}"


def _current(name: str) -> str:
    return f"{name}.since <= n AND ({name}.until IS NULL OR n < {name}.until)"
