"""What a query means, what it will crawl, and the Cypher that it compiles to."""

from dataclasses import dataclass

from cypher.compiler import matched_pages
from cypher.model import Connectivity, Query
from cypher.parser import parse
from webdelta.viewing.picture import Picture, query_picture


@dataclass(frozen=True)
class Explanation:
    predicates: dict[str, str]  # by label
    alternatives: list[str]
    settings: list[str]
    crawl: list[str]
    cypher: str
    query: str

    def picture(self) -> Picture:
        return query_picture(parse(self.query))


def explain(query: Query, watch: str | None) -> Explanation:
    settings = query.settings
    crawl = [f"Start {name} at {', '.join(start.values)}." for name, start in query.starts.items()]
    edges = dict.fromkeys(edge for option in query.alternatives for edge in option.connectivities if edge.most)
    crawl += [_following(query, edge) for edge in edges]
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
    )


def _following(query: Query, edge: Connectivity) -> str:
    links = "1 link" if edge.most == 1 else f"up to {edge.most} links"
    only = f" satisfying {edge.link}" if edge.link in query.links else ""
    return f"From each {edge.source}, follow {links}{only} to find {edge.target}."
