"""A notice as HTML mail."""

from collections.abc import Sequence
from dataclasses import dataclass

from crawler.urls import is_web
from graphstore.records import Notice
from webdelta.notices.messages import MOST_SHOWN, Paragraph, address, ending, paragraphs
from webdelta.render.html.environment import render
from webdelta.render.items import WORDS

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
    items: list[tuple[str, str]]  # each with its link, if it has one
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
    return _ChangeCard(change["change"], heading, url, in_app, excerpt, change.get("edit"), _items(notes), notes)


def _items(lines: list[str]) -> list[tuple[str, str]]:
    """Take them off the start of a paragraph's last lines."""
    found = []
    while lines and lines[0].startswith(tuple(f"{word}: " for word in WORDS.values())):
        found.append((lines.pop(0), lines.pop(0) if lines and is_web(lines[0]) else ""))
    return found
