"""Check one written predicate, and work out what its attribute means."""

from dataclasses import dataclass
from datetime import datetime

from cypher import validators
from cypher.addresses import check_url
from cypher.errors import SettingError, suggestion
from cypher.predicates import LINK_ATTRIBUTES, LINK_REGIONS, LINK_TYPES, METADATA, ORDERINGS, Predicate
from cypher.regex import regex
from cypher.selectors import selector as checked_selector
from cypher.tokens import Token, Tokens

_TAGS = """
    a abbr address area article aside audio b base bdi bdo big blockquote body br button canvas caption
    center cite code col colgroup data datalist dd del details dfn dialog div dl dt em embed fieldset
    figcaption figure font footer form frame frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html i iframe
    img input ins kbd label legend li link main map mark marquee math menu meta meter nav noscript object ol
    optgroup option output p picture pre progress q rp rt ruby s samp script search section select small
    source span strike strong style sub summary sup svg table tbody td template textarea tfoot th thead time
    title tr track tt u ul var video wbr
"""
TAGS = frozenset(_TAGS.split())


@dataclass(frozen=True)
class WrittenPredicate:
    """A predicate as its tokens, before it is checked."""

    label: Token | None
    qualifier: Token | None
    variable: Token
    attribute: Token
    operator: Token
    negated: bool
    values: list[Token]


def check_predicate(tokens: Tokens, written: WrittenPredicate, label: str, is_link: bool) -> Predicate:
    attribute, selector = _link_attribute(tokens, written) if is_link else page_attribute(tokens, written.attribute)
    operator = written.operator.value
    if operator == "EXISTS" and attribute != "elements" and (is_link or attribute != "title"):
        raise tokens.error("EXISTS takes a tag path or a selector.", written.operator)
    if operator == "ATTRCONT" and attribute not in ("elements", "text", "title"):
        raise tokens.error("ATTRCONT takes text, a tag path or a selector.", written.operator)
    if attribute == "title" and operator in ("EXISTS", "ATTRCONT"):
        attribute, selector = "elements", "title"
    if attribute == "text" and operator == "ATTRCONT":
        attribute, selector = "elements", "html"
    comparable = operator in (*ORDERINGS, "EQUALS", "IN")
    if attribute in ("size", "date", "url.port") and not comparable:
        raise tokens.error(f"{attribute} takes EQUALS, IN, <, <=, > or >=.", written.operator)
    if written.qualifier and not is_link:
        right = "STRUCTURE" if operator == "EXISTS" else "METADATA" if attribute in METADATA else "CONTENT"
        if written.qualifier.value.upper() != right:
            raise tokens.error(f"This is a {right}:: predicate.", written.qualifier)
    numbers = comparable and all(value.kind == "number" for value in written.values)
    numeric = attribute in ("size", "url.port") or (numbers and attribute not in METADATA)
    values = []
    for value in written.values:
        try:
            values.append(_value(attribute, operator, value.value))
        except SettingError as error:
            raise tokens.error(error.cause, value, *error.remedies) from None
    variable = written.variable.value
    return Predicate(label, variable, attribute, selector, operator, tuple(values), written.negated, numeric)


def _link_attribute(tokens: Tokens, written: WrittenPredicate) -> tuple[str, str]:
    name = written.attribute.value.lower()
    if name not in LINK_ATTRIBUTES:
        problem = f"A link variable has {', '.join(LINK_ATTRIBUTES)}.{suggestion(name, LINK_ATTRIBUTES)}"
        raise tokens.error(problem, written.attribute)
    return name, ""


def page_attribute(tokens: Tokens, token: Token) -> tuple[str, str]:
    """The attribute, and for `elements` their selector."""
    if token.kind == "string":
        try:
            return "elements", checked_selector(token.value)
        except SettingError as error:
            raise tokens.error(error.cause, token, *error.remedies) from None
    name = token.value.lower()
    if name in (*METADATA, "text"):
        return name, ""
    path = name.split(".")
    for step in path:
        if step not in TAGS and "-" not in step:
            near = suggestion(name, (*METADATA, "title", "text")) or suggestion(step, TAGS)
            hint = f"{near} A CSS selector goes in quotes."
            raise tokens.error(f"{token.value} is neither an attribute nor a tag path.{hint}", token)
    if path[-1] == "title":
        return "title", ""
    # Parsers put rows in a tbody that the markup need not have.
    return "elements", " > ".join(path).replace("table > tr", "table > * > tr")


def _value(attribute: str, operator: str, value: str) -> str:
    if operator == "MATCHES":
        regex(value)
    elif attribute == "size":
        return str(validators.size(value))
    elif attribute == "url.port":
        return str(validators.count(0, 65535)(value))
    elif attribute == "date":
        try:
            datetime.fromisoformat(value)
        except ValueError:
            raise SettingError('Write a date as "2000-01-15" or "2000-01-15 08:00".') from None
    elif operator in ("EQUALS", "IN"):
        if attribute == "url":
            return check_url(value)
        if attribute == "type" and value.lower() not in LINK_TYPES:
            raise SettingError(f"The types are {', '.join(LINK_TYPES)}.{suggestion(value, LINK_TYPES)}")
        if attribute == "region" and value.lower() not in LINK_REGIONS:
            raise SettingError(f"The regions are {' and '.join(LINK_REGIONS)}.{suggestion(value, LINK_REGIONS)}")
    return value
