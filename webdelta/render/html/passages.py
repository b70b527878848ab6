"""The frame of a marked page, and the form for a page that is too large to show whole: its edits in their context."""

from collections.abc import Iterable
from itertools import groupby

from graphstore.records import Edit, LinkChange
from webdelta.records import PageDiff
from webdelta.render.html.environment import render


def marked_passages(diff: PageDiff) -> str:
    body = render("passages.html", sections=_by_headings(diff.edits))
    return framed(diff.url, diff.title, [], diff.links, body)


def framed(url: str, title: str, outer: list[Edit], links: Iterable[LinkChange], body: str) -> str:
    """A whole file around `body`, which is markup. `outer` are the edits that have no place in that."""
    named = [(" › ".join([part.strip("()").title(), *rest]), edits) for (part, *rest), edits in _by_headings(outer)]
    return render("marked_page.html", url=url, title=title or url, outer=named, links=list(links), body=body)


def _by_headings(edits: Iterable[Edit]) -> list[tuple[tuple[str, ...], list[Edit]]]:
    return [(headings, list(run)) for headings, run in groupby(edits, lambda edit: edit.headings)]
