"""A notice as HTML mail."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphstore.records import Notice
from webdelta.notices.messages import MOST_SHOWN, Paragraph, address, ending, paragraphs
from webdelta.render.html.environment import render

USUAL_APP = "http://127.0.0.1:8470"


@dataclass(frozen=True)
class _ChangeCard:
    """A paragraph about one change, taken apart for the template."""

    change: str
    heading: str
    url: str
    address: str  # in the web app
    excerpt: str
    edit: dict[str, str] | None
    notes: list[str]


def mail(watch: str, parts: Sequence[Notice]) -> tuple[str, str]:
    """The subject and the body."""
    title, found = paragraphs(watch, parts)
    shown = [_card_or_text(one) for one in found[: max(MOST_SHOWN, len({part.watch for part in parts}))]]
    return title, render("mail.html", paragraphs=shown, ending=ending(watch, parts, len(shown)))


def _card_or_text(paragraph: Paragraph) -> _ChangeCard | str:
    change = paragraph.change
    if change is None:
        return paragraph.text
    heading, url, *notes = paragraph.text.split("\n")
    excerpt = notes.pop(0) if change.get("excerpt") else ""
    in_app = address(change) or address(change, USUAL_APP)
    return _ChangeCard(change["change"], heading, url, in_app, excerpt, change.get("edit"), notes)
