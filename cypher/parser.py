"""Parse a coupling query and check that its parts fit together."""

import re
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import Any

from cypher.attributes import check_predicate, page_attribute
from cypher.errors import QueryError, SettingError, suggestion
from cypher.model import Alternative, Query
from cypher.normal_form import alternative, check_negations, conjunctions
from cypher.predicates import Predicate
from cypher.settings import ALIASES, SETTINGS, Settings, repeats
from cypher.shorthand import PATTERN_SETTINGS, site_pattern
from cypher.syntax import Statements, WrittenSetting, read_statements
from cypher.tokens import Token, Tokens
from cypher.values import Value


@lru_cache(500)  # a snapshot asks for its query several times, and a process may have hundreds in hand
def parse(text: str) -> Query:
    text = clean(text)
    tokens = Tokens(text)
    written = read_statements(tokens)
    if not written.predicates:
        problem = 'A query names its start, as in a[url] EQUALS "example.com".'
        raise QueryError(problem, text, 0)
    _check_labels(tokens, written)
    settings = _settings(tokens, written)
    groups = conjunctions(tokens, written.formulas)
    check_negations(tokens, groups)
    alternatives = tuple(dict.fromkeys(alternative(tokens, group) for group in groups))
    # The earliest mention of each variable is where a mistake about it is shown.
    mentions = sorted((w for group in groups for w in group), key=lambda w: -w.source.start)
    pages = {token.value: token for w in mentions for token in (w.target, w.source)}
    links = {w.link.value: w.link for w in mentions if w.connectivity.link}
    if not groups:
        first = written.predicates[0].variable
        pages, alternatives = {first.value: first}, (Alternative((first.value,), ()),)
    _check_variables(tokens, written, pages, links)
    predicates = _predicates(tokens, written, links)
    for name in (name for option in alternatives for name in option.starts):
        if not any(p.variable == name and p.names_start for p in predicates):
            problem = f'Nothing links to {name}, so it needs a start: {name}[url] EQUALS "example.com".'
            raise tokens.error(problem, pages[name])
    query = Query(text, predicates, alternatives, settings)
    for setting in written.settings:
        if setting_name(setting) in PATTERN_SETTINGS:
            query = _expand_site(tokens, query, setting)
            break
    _check_report(tokens, written, query)
    return replace(query, values=_values(tokens, written, query))


def clean(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))


def setting_name(setting: WrittenSetting) -> str:
    name = setting.name.value.lower().replace("-", "_")
    return ALIASES.get(name, name)


def setting_parts(name: str, value: object) -> list[str]:
    """What one written value adds to a setting that repeats."""
    return str(value).replace(",", " ").split() if name in ("report", "compare") else [str(value)]


def _expand_site(tokens: Tokens, query: Query, setting: WrittenSetting) -> Query:
    """`depth`, `whole_site` and `below` stand for the pattern that `add NAME URL` writes."""
    if query.edges:
        problem = f"{setting_name(setting)} is for a query with only a start. Bound the connectivities instead."
        raise tokens.error(problem, setting.name)
    (name, start), settings = *query.starts.items(), query.settings
    parts = [*map(str, query.predicates), *site_pattern(name, start.values, settings)]
    parts += [line for line in settings.lines() if not re.match(r"\w+::(depth|whole_site|below) ", line)]
    expanded = parse("\n".join(parts))
    return Query(query.text, expanded.predicates, expanded.alternatives, settings)


def _settings(tokens: Tokens, written: Statements) -> Settings:
    values: dict[str, Any] = {}
    for setting in written.settings:
        name = setting_name(setting)
        if name not in SETTINGS:
            near = suggestion(name, [*SETTINGS, *ALIASES])
            raise tokens.error(f"There is no setting {setting.name.value}.{near}", setting.name)
        for token in setting.values:
            try:
                value = SETTINGS[name].read(token.value)
            except SettingError as error:
                raise tokens.error(error.cause, token, *error.remedies) from None
            if repeats(name):
                values[name] = tuple(dict.fromkeys([*values.get(name, ()), *setting_parts(name, value)]))
            elif values.setdefault(name, value) != value:
                raise tokens.error(f"{name} already has another value; it holds for the whole watch.", token)
    return Settings(**values)


def _predicates(tokens: Tokens, written: Statements, links: dict[str, Token]) -> tuple[Predicate, ...]:
    taken = {p.label.value for p in written.predicates if p.label}
    free = (label for number in count(1) if (label := f"p{number}") not in taken)
    return tuple(
        check_predicate(tokens, p, p.label.value if p.label else next(free), p.variable.value in links)
        for p in written.predicates
    )


def _values(tokens: Tokens, written: Statements, query: Query) -> tuple[Value, ...]:
    values: dict[str, Value] = {}
    for one in written.values:
        name, variable = one.name.value, one.variable.value
        if name in values:
            raise tokens.error(f"There is already a value {name}.", one.name)
        if variable not in query.variables:
            problem = f"There is no page variable {variable}. Choose from {', '.join(query.variables)}."
            raise tokens.error(problem, one.variable)
        attribute, selector = page_attribute(tokens, one.attribute)
        values[name] = Value(name, one.kind, variable, attribute, selector, one.decimal)
    return tuple(values.values())


def _check_labels(tokens: Tokens, written: Statements) -> None:
    predicates = [p.label for p in written.predicates if p.label]
    settings = [s.label for s in written.settings if s.label]
    seen = set()
    for label in sorted([*predicates, *settings, *(f[0] for f in written.formulas if f[0])], key=lambda t: t.start):
        if label.value in seen:
            raise tokens.error(f"The label {label.value} is used twice.", label)
        seen.add(label.value)
    _check_declared(tokens, written, "P", predicates)
    _check_declared(tokens, written, "Q", settings)


def _check_variables(tokens: Tokens, written: Statements, pages: dict[str, Token], links: dict[str, Token]) -> None:
    for name, token in links.items():
        if name in pages:
            raise tokens.error(f"{name} is both a page and a link variable.", token)
    _check_declared(tokens, written, "Xn", list(pages.values()))
    _check_declared(tokens, written, "Xl", list(links.values()))
    for token in [*(p.variable for p in written.predicates), *written.subjects]:
        if token.value not in pages and token.value not in links:
            near = suggestion(token.value, [*pages, *links])
            raise tokens.error(f"{token.value} is in no connectivity.{near}", token)


def _check_declared(tokens: Tokens, written: Statements, name: str, used: list[Token]) -> None:
    if name not in written.declarations:
        return
    declared = {token.value for token in written.declarations[name]}
    for token in used:
        if token.value not in declared:
            raise tokens.error(f"{name} does not declare {token.value}.{suggestion(token.value, declared)}", token)
    present = {token.value for token in used}
    for token in written.declarations[name]:
        if token.value not in present:
            raise tokens.error(f"{name} declares {token.value}, which the query does not use.", token)


def _check_report(tokens: Tokens, written: Statements, query: Query) -> None:
    for name in query.settings.report:
        if name not in query.variables:
            where = next(s for s in written.settings if setting_name(s) == "report").values[0]
            raise tokens.error(f"There is no variable {name}. Choose from {', '.join(query.variables)}.", where)
