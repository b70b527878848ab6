"""The predicates of a filter, tested on stored pages."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cypher.predicates import Predicate
from graphstore.tables import StoredSide
from webdelta.watch import facts
from webdelta.watch.guide import QueryGuide


class Seen(NamedTuple):
    url: str
    title: str
    stored: str  # the URL that its side knows it by


def needs_body(predicate: Predicate) -> bool:
    return predicate.attribute != "title" and not predicate.attribute.startswith("url")


def satisfying(side: StoredSide, guide: QueryGuide, predicates: Sequence[Predicate], pages: Iterable[Seen]) -> set[str]:
    """A body is read only if the title and the URL leave the answer open."""
    tests = [facts.spelled_canonically(predicate, guide.urls) for predicate in predicates]
    deep, shallow = [p for p in tests if needs_body(p)], [p for p in tests if not needs_body(p)]

    def named(page: Seen, attribute: str) -> list[str]:
        return [page.title] if attribute == "title" else facts.of_name(page.url, "", attribute)

    left = {page.stored: page.url for page in pages if all(p.holds(named(page, p.attribute)) for p in shallow)}
    if not deep:
        return set(left.values())
    read = (guide.page(url, response) for url, response in side.bodies(left))
    return {left[page.url] for page in read if all(p.holds(facts.of_page(page, p)) for p in deep)}
