"""The predicates of a filter, tested on stored pages."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from cypher.errors import suggestion
from cypher.predicates import Predicate
from graphstore.tables import StoredTable
from webdelta.diff.contents import contents_of
from webdelta.watch import attributes
from webdelta.watch.policy import QueryPolicy
from webdelta_errors import WebdeltaError

Texts = str | Sequence[str] | None


class Seen(NamedTuple):
    """A page that a filter is to be tested on."""

    url: str
    title: str
    stored: str  # the URL that its side knows it by


def needs_body(predicate: Predicate) -> bool:
    return predicate.attribute != "title" and not predicate.attribute.startswith("url")


def satisfying(
    side: StoredTable, policy: QueryPolicy, predicates: Sequence[Predicate], pages: Iterable[Seen]
) -> set[str]:
    """A body is read only if the title and the URL leave the answer open."""
    tests = [attributes.spelled_canonically(predicate, policy.urls) for predicate in predicates]
    deep, shallow = [p for p in tests if needs_body(p)], [p for p in tests if not needs_body(p)]

    def named(page: Seen, attribute: str) -> list[str]:
        return [page.title] if attribute == "title" else attributes.of_name(page.url, "", attribute)

    left = {page.stored: page.url for page in pages if all(p.holds(named(page, p.attribute)) for p in shallow)}
    if not deep:
        return set(left.values())
    if all(predicate.attribute == "text" for predicate in deep):
        contents = contents_of(side, policy.without_rules(), left)
        texts = ((url, " ".join(line.text for line in content.lines)) for url, content in contents)
        return {left[url] for url, text in texts if all(p.holds([text]) for p in deep)}
    read = (policy.page(url, response) for url, response in side.bodies(left))
    return {left[page.url] for page in read if all(p.holds(attributes.of_page(page, p)) for p in deep)}


def chosen(what: str, given: Texts, choices: Collection[str]) -> list[str]:
    """Each text may list several, with commas."""
    spellings = {choice.lower(): choice for choice in choices} | {choice: choice for choice in choices}
    words = " ".join([given] if isinstance(given, str) else given or []).replace(",", " ").split()
    for word in words:
        if word not in spellings and word.lower() not in spellings:
            offer = (
                f"Choose from {', '.join(choices)}.{suggestion(word, choices)}" if choices else "The query has none."
            )
            raise WebdeltaError(f"There is no {what} {word[:100]}. {offer}")
    return list(dict.fromkeys(spellings.get(word) or spellings[word.lower()] for word in words))
