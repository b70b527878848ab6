"""What a query means, what it will crawl, and the Cypher that it compiles to."""

from cypher.compiler import joined_pages, matched_pages
from cypher.model import Connectivity, Query
from cypher.statements import statement
from graphstore.matching.patterns import DEEPEST, PATTERN_BUDGET, has_pattern
from webdelta.render.pictures.explanation import Explanation, MatchStep


def explain(query: Query, watch: str | None) -> Explanation:
    settings = query.settings
    crawl = [f"Start {name} at {', '.join(start.values)}." for name, start in query.starts.items()]
    crawl += [_following(query, edge) for edge in query.edges if edge.most]
    hosts = "".join(f", {host}" for host in settings.host)
    crawl.append(f"Live, stay on the start URLs' hosts and their www. twins{hosts}.")
    robots = "ignored" if settings.ignore_robots else "obeyed"
    crawl.append(
        f"At most {settings.max_pages:,} pages and {settings.connections} connections to a host; "
        f"robots.txt is {robots}."
    )
    predicates = {predicate.label: str(predicate) for predicate in query.predicates}
    cypher = matched_pages(query, watch).inlined()
    return Explanation(
        predicates,
        list(map(str, query.alternatives)),
        [*map(str, query.values), *settings.lines()],
        crawl,
        cypher,
        query.text,
        [_step(query, edge) for edge in query.edges],
    )


def _step(query: Query, edge: Connectivity) -> MatchStep:
    if not has_pattern(edge):
        how = f"Searched hop by hop: with a lower bound above 1, a path pattern is too slow past {DEEPEST} links."
        return MatchStep(str(edge), how, statement("matching.forward"), {})
    how = f"$keys are the pages of {edge.source}, $urls those of {edge.target}, and $n is the snapshot."
    if edge.negated:
        how += f" The pages of {edge.source} that it gives are dropped."
    if edge.most > 1:
        how += (
            f" Searched hop by hop instead if {edge.source} has several pages, and their number times the snapshot's"
            f" links is over {PATTERN_BUDGET:,}."
        )
    compiled = joined_pages(query, edge)
    return MatchStep(str(edge), how, compiled.text, compiled.parameters)


def _following(query: Query, edge: Connectivity) -> str:
    links = "1 link" if edge.most == 1 else f"up to {edge.most} links"
    only = f" satisfying {edge.link}" if edge.link in query.links else ""
    return f"From each {edge.source}, follow {links}{only} to {'rule out' if edge.negated else 'find'} {edge.target}."
