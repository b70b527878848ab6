"""Compile a coupling query to Cypher with bounded path patterns.

Predicates were evaluated when the pages were stored, so the text holds only labels and bounds.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from textwrap import indent

from cypher.model import Alternative, Connectivity, Query


@dataclass(frozen=True)
class Compiled:
    """A Cypher statement and its parameters."""

    text: str
    parameters: dict[str, object]

    def inlined(self) -> str:
        """The statement with its parameters written out, to paste into Neo4j Browser."""
        # A JSON string, number or list is also a Cypher literal.
        return re.sub(r"\$(\w+)", lambda found: json.dumps(self.parameters[found[1]]), self.text)


def joined_pages(query: Query, connectivity: Connectivity) -> Compiled:
    """For each of `$parts`: of the pages with its `keys` and `urls`, those that the connectivity joins in its snapshot.

    This is what a snapshot runs. The text names no variable, so queries with the same bounds share its plan.
    """
    builder = _Builder(query)
    lines = [
        "UNWIND $parts AS part",
        "UNWIND part.keys AS key",
        "MATCH (page_from:Page {key: key})",
        "USING INDEX SEEK page_from:Page(key)",
        "WITH page_from, part.watch AS watch, part.n AS n, part.urls AS urls",
        "CALL (page_from, n, urls) {",
        indent(builder.step(replace(connectivity, source="from", target="to")), "  "),
        "  WITH DISTINCT page_to WHERE urls[page_to.url]",
        "  RETURN page_to LIMIT $most",
        "}",
        "WITH watch, collect(DISTINCT page_from.url) AS sources, collect(DISTINCT page_to.url) AS targets",
        "RETURN collect([watch, sources, targets]) AS joined",
    ]
    return Compiled("\n".join(lines), builder.parameters)


def matched_pages(query: Query, watch: str | None) -> Compiled:
    """Every (variable, page) that takes part in a match in the newest snapshot.

    It has all the patterns in one statement, for people to run. That takes seconds to plan, so a snapshot does not.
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
        entering, node = option.entering(name), _node(name)
        first = builder.step(entering[0]) if entering else builder.start(name)
        # DISTINCT inside the subquery holds one page's ends in memory, not the whole product.
        lines += ["CALL (*) {", indent(f"{first}\nRETURN DISTINCT {node} ORDER BY {node}.url", "  "), "}"]
        lines.append("WITH * " + _where([builder.fits(option, name), *map(builder.closes, entering[1:])]))
    lines.append(f"RETURN [{', '.join(f'{_node(name)}.url' for name in option.variables)}] AS urls")
    return Compiled("\n".join(lines), builder.parameters)


class _Builder:
    """Every path pattern is followed at once by DISTINCT, and only then by the tests of its end.

    In that form Neo4j visits each page once. In any other it lists every path.
    """

    def __init__(self, query: Query) -> None:
        self.query = query
        self.parameters: dict[str, object] = {}

    def pass_(self, value: object) -> str:
        name = f"p{len(self.parameters)}"
        self.parameters[name] = value
        return f"${name}"

    def pages(self, option: Alternative, wanted: str) -> str:
        """Bind variables from the starts down, keeping only those that are still needed."""
        core = _core(option, wanted)
        pending = [c for c in option.connectivities if c.target in core]
        lines = []
        bound: list[str] = []
        for name in (name for name in option.variables if name in core):
            first, others = next(iter(option.entering(name)), None), option.entering(name)[1:]
            pending = [c for c in pending if c is not first]
            bound = [v for v in bound if v == wanted or any(c.source == v for c in pending)]
            pending = [c for c in pending if c.target != name]
            tests = [self.fits(option, name), *map(self.closes, others)]
            tests += [self._branch(option, c) for c in option.leaving(name) if c.target not in core]
            if first and not bound and first.source not in option.starts and first.most > 1:
                # A search from each of many sources is slow. One back from a target ends at the first source.
                lines.append(f"WITH s, n, collect({_node(first.source)}) AS sources")
                lines.append(f"MATCH ({_node(name)})-[:HAS_VERSION]->(:Document {{watch: s.watch}})")
                lines.append(f"WITH DISTINCT s, n, sources, {_node(name)} WHERE {tests.pop(0)}")
                back = _subquery(self.step(first, back=True), _node(first.source), f"{_node(first.source)} IN sources")
                lines.append(f"WITH DISTINCT s, n, sources, {_node(name)} {_where([back, *tests])}")
            else:
                lines.append(self.step(first) if first else self.start(name))
                lines.append(f"WITH DISTINCT {', '.join(['s', 'n', *map(_node, [*bound, name])])} {_where(tests)}")
            bound.append(name)
        lines.append(f"RETURN {self.pass_(wanted)} AS variable, {_node(wanted)} AS page")
        return "\n".join(lines)

    def start(self, name: str) -> str:
        return f"MATCH (s)-[:STARTS_AT {{variable: {self.pass_(name)}}}]->({_node(name)})"

    def step(self, connectivity: Connectivity, back: bool = False, end: str = "") -> str:
        """Each connectivity has a MATCH of its own, because one MATCH uses a link only once."""
        source, target = _node(connectivity.source), end or _node(connectivity.target)
        if not connectivity.most:
            return f"WITH *, {source} AS {target}"
        usable = _current("l")
        if connectivity.link in self.query.links:
            usable += f" AND NOT {self.pass_(connectivity.link)} IN coalesce(l.fails, [])"
        link, bounds = f"[l:LINKS_TO WHERE {usable}]", f"{{{connectivity.least},{connectivity.most}}}"
        pattern = f"({target})<-{link}-{bounds}({source})" if back else f"({source})-{link}->{bounds}({target})"
        return f"MATCH {pattern}" + (f"\nWHERE {source} <> {target}" if connectivity.least else "")

    def closes(self, connectivity: Connectivity) -> str:
        """The test of a connectivity whose ends are both bound already."""
        search = self.step(connectivity, end="reached")
        return _subquery(search, "reached", f"reached = {_node(connectivity.target)}")

    def fits(self, option: Alternative, name: str) -> str:
        tests = [_current("doc")]
        tests += [f"{self.pass_(p.label)} IN doc.holds" for p in self.query.required(option, name)]
        own = f"EXISTS {{ ({_node(name)})-[:HAS_VERSION]->(doc) WHERE {' AND '.join(tests)} }}"
        absent = (f"NOT {self._branch(option, edge)}" for edge in option.negations if edge.source == name)
        return "\nAND ".join([own, *absent])

    def _branch(self, option: Alternative, connectivity: Connectivity) -> str:
        name = connectivity.target
        deeper = [self._branch(option, further) for further in option.leaving(name)]
        return _subquery(self.step(connectivity), _node(name), self.fits(option, name), *deeper)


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


def _where(tests: Iterable[str]) -> str:
    return "WHERE " + "\nAND ".join(tests)


def _subquery(search: str, end: str, *tests: str) -> str:
    body = f"{search}\nWITH DISTINCT {end} {_where(tests)}\nRETURN {end}"
    return f"EXISTS {{\n{indent(body, '  ')}\n}}"


def _current(name: str) -> str:
    return f"{name}.since <= n AND ({name}.until IS NULL OR n < {name}.until)"
