"""Edit a query's settings so that the pattern which `add NAME URL` wrote follows them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from cypher.addresses import check_url
from cypher.editing import with_settings, without_setting, without_statement
from cypher.errors import SettingError
from cypher.model import Query
from cypher.normal_form import conjunctions
from cypher.parser import parse
from cypher.predicates import Predicate
from cypher.settings import DEFAULTS, Settings, repeats
from cypher.shorthand import IN_FOLDER, PATTERN_SETTINGS, WHOLE_SITE, site_pattern
from cypher.syntax import read_statements
from cypher.tokens import Tokens, quote


def edited(query: Query, settings: Mapping[str, Sequence[object]], unset: Collection[str]) -> Query:
    """A setting that is both unset and given has just the given values."""
    site = site_settings(query)
    of_pattern = [name for name in PATTERN_SETTINGS if name in settings or name in unset]
    if of_pattern and not site and _has_pattern(query):
        raise SettingError(
            f"{of_pattern[0]} is for the pattern that `add NAME URL` writes, and this one was written by hand. "
            "Change its bounds or link predicates in the query, and give that to `add --replace`."
        )
    text = query.text
    for name in unset:
        if repeats(name) or name not in settings:
            text = without_setting(text, name, settings.get(name, ()))
    if not site:
        return parse(with_settings(text, settings))
    changed = parse(with_settings(text, {n: values for n, values in settings.items() if n not in PATTERN_SETTINGS}))
    (start,) = query.starts.values()
    if "depth" in unset:
        site = replace(site, depth=0 if len(start.values) > 1 else None)
    if "whole_site" in unset:
        site = replace(site, whole_site=False)
    for name in of_pattern:
        if name in settings:
            alone = with_settings(f"a[url] EQUALS {quote(start.values[0])}", {name: settings[name]})
            site = replace(site, **{name: getattr(parse(alone).settings, name)})
    if not of_pattern and changed.settings.host == query.settings.host:
        return changed
    return _with_pattern(changed, site_pattern(start.variable, start.values, replace(site, host=changed.settings.host)))


def moved(query: Query, url: str) -> Query:
    """Start at another URL."""
    starts = [start for start in query.starts.values() for _ in start.values]
    if len(starts) > 1:
        raise SettingError("This watch has several start pages. Change them in its query.")
    written = next(p for p in read_statements(Tokens(query.text)).predicates if p.variable.value == starts[0].variable)
    text = query.text[: written.values[0].start] + quote(check_url(url)) + query.text[written.values[-1].end :]
    changed, site = parse(text), site_settings(query)
    if not site:
        return changed
    pattern = site_pattern(starts[0].variable, [check_url(url)], replace(site, host=changed.settings.host))
    return _with_pattern(changed, pattern)


def following(old: Query, new: Query) -> Query:
    """If only the start has changed, the filter that kept to the old one's folder keeps to the new one's."""
    site = site_settings(old)
    if not site or site_settings(new) or new.alternatives != old.alternatives:
        return new
    if [*map(str, _of_links(old))] != [*map(str, _of_links(new))] or len(new.starts) != 1:
        return new
    (start,) = new.starts.values()
    return _with_pattern(new, site_pattern(start.variable, start.values, replace(site, host=new.settings.host)))


def _of_links(query: Query) -> list[Predicate]:
    return [predicate for link in query.links for predicate in query.about(link)]


def site_settings(query: Query) -> Settings | None:
    """The depth and whole_site that give this query's pattern, if `add NAME URL` could have written it."""
    edges = [edge for option in query.alternatives for edge in option.connectivities]
    if len(edges) != 1 or not _has_pattern(query):
        return None
    (edge,), (start,) = edges, query.starts.values()
    present = [*map(str, query.about(edge.link)), str(edge)]
    hosts = query.settings.host
    # Hosts may have been added to the text after its pattern was written.
    options = [replace(DEFAULTS, depth=edge.most, host=hosts[:count]) for count in range(len(hosts) + 1)]
    whole = replace(DEFAULTS, depth=edge.most, whole_site=True)
    for option in [whole, *options] if WHOLE_SITE in query.text else [*options, whole]:
        if _statements(site_pattern(start.variable, start.values, option)) == present:
            return option
    return None


def _has_pattern(query: Query) -> bool:
    """A start alone takes depth and whole_site as settings."""
    return bool(read_statements(Tokens(query.text)).formulas)


def _statements(pattern: list[str]) -> list[str]:
    return [line for line in pattern if not line.startswith("#")]


def _with_pattern(query: Query, pattern: list[str]) -> Query:
    *folder, connectivity = _statements(pattern)
    text, tokens = query.text, Tokens(query.text)
    ((edge,),) = conjunctions(tokens, read_statements(tokens).formulas)
    text = text[: edge.source.start] + connectivity + text[edge.target.end :]
    old = next((p for p in read_statements(Tokens(text)).predicates if p.variable.value == edge.link.value), None)
    if old and folder:
        return parse(text[: old.variable.start] + folder[0] + text[old.values[-1].end :])
    if old:
        first = old.label or old.qualifier or old.variable
        text = without_statement(text, (first.start, old.values[-1].end), old.label)
    text = re.sub(rf"(?m)^({re.escape(IN_FOLDER)}|{re.escape(WHOLE_SITE)})\n", "", text)
    above = "".join(f"{line}\n" for line in pattern[:-1])
    # Where the connectivity shares its line with something else, the end of the text is the safe place.
    if found := re.search(rf"(?m)^{re.escape(connectivity)}", text):
        return parse(text[: found.start()] + above + text[found.start() :])
    return parse(f"{text.rstrip()}\n{above}")
