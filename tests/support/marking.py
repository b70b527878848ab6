"""The marked-up page of two pieces of markup, with no database."""

import re

from selectolax.lexbor import LexborHTMLParser

from crawler.content.extracted import Content, content_of
from crawler.records import Response
from cypher.rewrite import edited
from tests.support.deltas import QUERY, SITE
from webdelta.changes.pair import Pair
from webdelta.render.html.marked_page import marked_page
from webdelta.watch.policy import QueryPolicy


def marked_up(old, new, **settings):
    policy = QueryPolicy(edited(QUERY, {name: [value] for name, value in settings.items()}, ()) if settings else QUERY)
    pages = [
        markup
        and policy.page(SITE, Response(SITE, 200, markup.encode(), "text/html; charset=utf-8"), with_regions=True)
        for markup in (old, new)
    ]
    return marked_page(*pages, Pair(SITE, *(content_of(page) if page else Content() for page in pages)))


def words_without(tag, marked):
    """The text that a browser shows, less one kind of mark, and less spaces and the names of pictures."""
    tree = LexborHTMLParser(marked)
    for node in tree.css(f"aside.webdelta, {tag}"):
        node.decompose()
    return re.sub(r"\[[^][]*\]|\s", "", tree.body.text())
