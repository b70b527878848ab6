"""The predicates of a filter, tested on stored pages and on their edits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cypher.predicates import Predicate
from graphstore.tables import StoredSide
from webdelta.comparing.pages import PagePair
from webdelta.taking import facts
from webdelta.taking.guide import QueryGuide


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


def edit_holds(pair: PagePair, predicates: Sequence[Predicate]) -> bool:
    edits = pair.edits()
    words = sum(len(edit.deleted.split()) + len(edit.inserted.split()) for edit in edits)
    titles = sum(len(page.compared_title.split()) for page in (pair.old, pair.new) if page)
    total = len(pair.wording.old.words) + len(pair.wording.new.words) + titles
    found = {
        "inserted": [edit.inserted for edit in edits if edit.inserted],
        "deleted": [edit.deleted for edit in edits if edit.deleted],
        "changed.words": spelled(words),
        "changed.percent": spelled(100 * words / max(total, 1)),
    }
    return all(predicate.holds(found[predicate.attribute]) for predicate in predicates)


def spelled(value: float | str | None) -> list[str]:
    """With eight decimals, no number can be taken for thousands."""
    return [] if value is None else [value if isinstance(value, str) else f"{value:.8f}"]
