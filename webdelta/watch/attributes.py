"""What predicates look at: the attributes of a page or of an anchor, in each spelling that should match."""

import re
from collections.abc import Iterable
from dataclasses import replace
from operator import itemgetter
from urllib.parse import unquote, urlsplit

from crawler.content import elements, formats
from crawler.content.fingerprint import modified_at
from crawler.content.page import Page
from crawler.records import Anchor
from crawler.urls import Urls, host_of, is_web
from cypher.addresses import has_scheme
from cypher.predicates import Predicate
from cypher.values import Value, ValueResult
from webdelta.watch import prices


def spelled_canonically(predicate: Predicate, urls: Urls) -> Predicate:
    """A URL in a predicate stands for the page that it would name as a link."""
    if predicate.attribute != "url" or predicate.operator == "MATCHES" or predicate.numeric:
        return predicate
    if predicate.operator in ("EQUALS", "IN"):
        values = [urls.canonical(url) for value in predicate.values for url in with_schemes(value)]
    else:
        values = [re.sub(r"^(\w+://[^/]*|[^/]+\.[^/]+/)", lambda host: host[0].lower(), v) for v in predicate.values]
    return replace(predicate, values=tuple(values))


def with_schemes(address: str) -> list[str]:
    return [address] if has_scheme(address) else [f"https://{address}", f"http://{address}"]


def value_of(page: Page, value: Value) -> ValueResult:
    if value.attribute == "offer":
        return prices.offered(page, value.name)
    if value.selector:
        return value.read(elements.values(page, value.selector, value.kind == "NUMBER"))
    spellings = of_page(page, Predicate("", value.variable, value.attribute, "", "EXISTS", ()))
    return value.read(list(spellings)[:1])


def of_page(page: Page, predicate: Predicate) -> Iterable[str]:
    match predicate.attribute:
        case "title":
            return [page.title]
        case "text":
            return [page.text]
        case "size":
            return [str(len(page.response.body))]
        case "date":
            date = modified_at(page.response.last_modified)
            return [date.isoformat()] if date else []
        case "elements" if predicate.operator == "ATTRCONT":
            return elements.attribute_values(page, predicate.selector)
        case "elements":
            return elements.texts(page, predicate.selector, predicate.numeric)
    return of_name(page.url, page.format, predicate.attribute)


def of_name(url: str, format: str, attribute: str) -> list[str]:
    """The attributes that are known before a page is fetched."""
    if attribute == "format":
        return formats.spellings(format)
    if attribute == "url":
        forms = [url, url.partition("://")[2] or url]
        return [spelling for form in forms for spelling in (form, unquote(form))] if "%" in url else forms
    parts = urlsplit(url)
    name = parts.path.rpartition("/")[2]
    return {
        "url.protocol": [parts.scheme],
        "url.host": [parts.hostname or ""],
        "url.port": [str(parts.port or (443 if parts.scheme == "https" else 80))],
        "url.path": [parts.path, unquote(parts.path)],
        "url.filename": [name, unquote(name)],
    }[attribute]


def anchor_values(source: str, anchors: Iterable[Anchor], attribute: str) -> list[str]:
    if attribute == "type":
        return [_link_type(source, href) for href, _, _ in anchors]
    return list(map(itemgetter(("url", "label", "rel").index(attribute)), anchors))


def _link_type(source: str, href: str) -> str:
    if href == source:
        return "interior"
    return "local" if is_web(href) and host_of(href) == host_of(source) else "global"


def of_anchor(value: str, attribute: str) -> list[str]:
    if attribute == "url":
        return of_name(value, "", "url")
    return [value, *value.split()] if attribute == "rel" else [value]
