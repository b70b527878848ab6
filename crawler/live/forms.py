"""Fill in a page's sign-in form, and say what a browser would send."""

from collections.abc import Mapping
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.errors import CrawlError

_PASSWORD = 'input[type="password" i]'
_USER = 'input[name]:is(:not([type]), [type="text" i], [type="email" i], [type="tel" i])'


class Filled(NamedTuple):
    action: str  # as written
    fields: list[tuple[str, str]]
    multipart: bool


def filled(markup: str, given: Mapping[str, str]) -> Filled:
    """The form that has all the given fields. Its hidden ones, such as a token against forgery, go along."""
    forms = LexborHTMLParser(markup).css("form")
    fitting = [form for form in forms if _by_name(form, given).keys() <= {*_names(form.css("[name]"))}]
    if not fitting:
        asking = next((form for form in forms if form.css_first(_PASSWORD)), None)
        if asking is None:
            raise CrawlError("it has no sign-in form. If a script makes the form, use --steps, or give --cookies")
        names = ", ".join(_names(asking.css('input[name]:not([type="hidden" i], [type="submit" i])')))
        raise CrawlError(f"its form has the fields {names[:200]}, and not {', '.join(given)}")
    # A form to register or to set a password has more to ask.
    form = min(fitting, key=lambda form: (len(form.css(_PASSWORD)) != 1, len(form.css('input:not([type="hidden" i])'))))
    given = _by_name(form, given)
    fields = [field for node in form.css("[name]:not([disabled])") if (field := _default(node))]
    button = form.css_first('input[type="submit" i], button:not([type="button" i], [type="reset" i])')
    if button and (name := button.attributes.get("name")):
        fields.append((name, button.attributes.get("value") or ""))
    fields = [*(field for field in fields if field[0] not in given), *given.items()]
    attributes = form.attributes
    return Filled(attributes.get("action") or "", fields, "multipart" in (attributes.get("enctype") or "").lower())


def _by_name(form: LexborNode, given: Mapping[str, str]) -> dict[str, str]:
    """`user` and `password` stand for whatever a form with a password calls those."""
    own = _names(form.css("[name]"))
    found = {name: form.css_first(selector) for name, selector in (("user", _USER), ("password", f"{_PASSWORD}[name]"))}
    meant = {name: node.attributes["name"] for name, node in found.items() if node and name not in own}
    return {meant.get(name) or name: value for name, value in given.items()} if found["password"] else dict(given)


def _names(nodes: list[LexborNode]) -> list[str]:
    return list(dict.fromkeys(node.attributes["name"] or "" for node in nodes))


def _default(node: LexborNode) -> tuple[str, str] | None:
    attributes = node.attributes
    name, kind = attributes["name"] or "", (attributes.get("type") or "").lower()
    if node.tag == "select":
        option = node.css_first("option[selected]") or node.css_first("option")
        return (name, option.attributes.get("value", option.text()) or "") if option else None
    if node.tag == "textarea":
        return name, node.text()
    if node.tag != "input" or kind in ("submit", "button", "reset", "image", "file"):
        return None
    if kind in ("checkbox", "radio"):
        return (name, attributes.get("value") or "on") if "checked" in attributes else None
    return name, attributes.get("value") or ""
