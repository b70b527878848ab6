"""A query explained, in the form that is printed or drawn."""

from dataclasses import dataclass, field

from cypher.parser import parse
from webdelta.render.pictures.picture import Picture, query_picture


@dataclass(frozen=True)
class MatchStep:
    """How a snapshot decides one connectivity."""

    connectivity: str
    how: str
    cypher: str  # the very text that is sent
    parameters: dict[str, object]  # those that the query fixes


@dataclass(frozen=True)
class Explanation:
    """A query's normal form, what it crawls, and the Cypher that matches it."""

    predicates: dict[str, str]  # by label
    alternatives: list[str]
    settings: list[str]
    crawl: list[str]
    cypher: str
    query: str
    matching: list[MatchStep] = field(default_factory=list)

    def picture(self) -> Picture:
        return query_picture(parse(self.query))
