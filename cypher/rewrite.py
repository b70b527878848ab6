"""Change the settings, values or start in a query's text, leaving the rest as its author wrote it."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count, takewhile

from cypher.addresses import check_url
from cypher.errors import SettingError
from cypher.model import Query
from cypher.normal_form import conjunctions
from cypher.parser import clean, parse, setting_name, setting_parts
from cypher.predicates import Predicate
from cypher.settings import DEFAULTS, SETTINGS, Settings, repeats, setting_line
from cypher.shorthand import IN_FOLDER, PATTERN_SETTINGS, WHOLE_SITE, site_pattern
from cypher.syntax import WrittenSetting, read_statements
from cypher.tokens import Token, Tokens, quote
from webdelta_errors.remedies import RunCommand

Span = tuple[int, int]

# A query's strings have no line breaks. This stands for one, in the settings that are typed on several lines.
_LINE_BREAKS = {"body": " ", "tell_me": " ", "notice_subject": " ", "notice_body": "\\n"}


def edited(query: Query, settings: Mapping[str, Sequence[object]], unset: Collection[str]) -> Query:
    """The query with settings given and unset. One that is both has just the given values."""
    site = site_settings(query)
    of_pattern = [name for name in PATTERN_SETTINGS if name in settings or name in unset]
    if of_pattern and not site and _has_pattern(query):
        raise SettingError(
            f"{of_pattern[0]} is for the pattern of a watch that was made from a URL. This one was written by hand. "
            "Change its bounds or link predicates in the query.",
            RunCommand("replace the query", ("add", "NAME", "FILE", "--replace")),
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
    site = replace(
        site, whole_site=site.whole_site and "whole_site" not in unset, below=site.below and "below" not in unset
    )
    for name in of_pattern:
        if name in settings:
            alone = with_settings(f"a[url] EQUALS {quote(start.values[0])}", {name: settings[name]})
            site = replace(site, **{name: getattr(parse(alone).settings, name)})
    if not of_pattern and changed.settings.host == query.settings.host:
        return changed
    return _with_pattern(changed, site_pattern(start.variable, start.values, replace(site, host=changed.settings.host)))


def moved(query: Query, url: str) -> Query:
    """The query with another start URL."""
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
    """The new query. If only its start has changed, the filter that kept to the old folder keeps to the new one."""
    site = site_settings(old)
    if not site or site_settings(new) or new.alternatives != old.alternatives:
        return new
    if [*map(str, _of_links(old))] != [*map(str, _of_links(new))] or len(new.starts) != 1:
        return new
    (start,) = new.starts.values()
    return _with_pattern(new, site_pattern(start.variable, start.values, replace(site, host=new.settings.host)))


def site_settings(query: Query) -> Settings | None:
    """The pattern settings that give this query's pattern, if `add NAME URL` could have written it."""
    edges = query.edges
    if len(edges) != 1 or edges[0].negated or not _has_pattern(query):
        return None
    (edge,), (start,) = edges, query.starts.values()
    present = [*map(str, query.about(edge.link)), str(edge)]
    hosts = query.settings.host
    # Hosts may have been added to the text after its pattern was written.
    options = [replace(DEFAULTS, depth=edge.most, host=hosts[:count]) for count in range(len(hosts) + 1)]
    options += [replace(option, below=True) for option in options]
    whole = replace(DEFAULTS, depth=edge.most, whole_site=True)
    for option in [whole, *options] if WHOLE_SITE in query.text else [*options, whole]:
        if _statements(site_pattern(start.variable, start.values, option)) == present:
            return option
    return None


def with_settings(text: str, settings: Mapping[str, Sequence[object]]) -> str:
    """The text with these settings. One that repeats gains the values that it lacks; any other takes the new one."""
    text = clean(text)
    for name, values in settings.items():
        for given in values:
            value = checked(name, given)
            text = _with_another(text, name, str(value)) if repeats(name) else _with_only(text, name, value)
    return text


def with_default(text: str, name: str, value: object) -> str:
    """The text with this setting, unless it names the setting already."""
    return text if _written(text, name) else with_settings(text, {name: [value]})


def without_setting(text: str, name: str, but: Sequence[object] = ()) -> str:
    """Take out every value of a setting, except those in `but`."""
    kept = {part for value in but for part in setting_parts(name, checked(name, value))}
    return _keeping(text, name, kept.__contains__)


def with_value(text: str, name: str, expression: str | None) -> str:
    """The text with `VALUE name = expression`. None takes the value out."""
    for old in read_statements(Tokens(text)).values:
        if old.name.value == name:
            tokens = _all_tokens(Tokens(text))
            last = next(i for i, token in enumerate(tokens) if token.start >= old.attribute.end and token.value == "]")
            if old.decimal:
                last += 2  # the word DECIMAL and its mark
            span = tokens[tokens.index(old.name) - 1].start, tokens[last].end
            text = without_statement(text, span, None)
    return text if expression is None else f"{text.rstrip()}\nVALUE {name} = {expression}\n"


def without_statement(text: str, span: Span, label: Token | None) -> str:
    """The text without one statement, the words that join it on, and its label's declaration. Comments stay."""
    tokens = Tokens(text)
    every = _all_tokens(tokens)
    inside = [index for index, token in enumerate(every) if span[0] <= token.start < span[1]]
    first, last = inside[0], inside[-1]
    first -= first > 0 and tokens.at("AND", ahead=first - 1)
    last += tokens.at(";", ahead=last + 1) or tokens.at("AND", ahead=last + 1)
    gone = set(range(first, last + 1))
    declarations = read_statements(tokens).declarations
    for member in (*declarations.get("P", ()), *declarations.get("Q", ())):
        if label and member.value == label.value:
            index = every.index(member)
            comma = next((i for i in (index + 1, index - 1) if every[i].value == ","), index)
            gone |= {index, comma}
    for index in sorted(gone, reverse=True):
        text = _cut(text, every[index].start, every[index].end)
    return text


def checked(name: str, value: object) -> object:
    """A value as its setting reads it. Raises SettingError."""
    if name in ("title", "group", "tell_me"):  # copied text often has no-break spaces
        value = re.sub(r"[^\S\n\r\t]", " ", str(value))
    if name in _LINE_BREAKS:
        value = _LINE_BREAKS[name].join(str(value).strip().expandtabs(2).splitlines())
    try:
        # Joiners are part of emoji, and of Persian and Indic words.
        if not str(value).replace("\u200c", "").replace("\u200d", "").isprintable():
            raise SettingError("The value holds a line break or another control character.")
        return SETTINGS[name].read(str(value))
    except SettingError as error:
        raise SettingError(f"{name}: {error.cause}", *error.remedies) from None


def _all_tokens(tokens: Tokens) -> list[Token]:
    return list(takewhile(lambda token: token.kind != "end", map(tokens.peek, count())))


def _written(text: str, name: str) -> list[WrittenSetting]:
    return [setting for setting in read_statements(Tokens(text)).settings if setting_name(setting) == name]


def _parts(name: str, setting: WrittenSetting) -> list[str]:
    return [part for token in setting.values for part in setting_parts(name, checked(name, token.value))]


def _with_only(text: str, name: str, value: object) -> str:
    line, written = setting_line(name, value), _written(text, name)
    if not written:
        return f"{text.rstrip()}\n{line}\n"
    for setting in reversed(written):
        start, end = setting.values[0].start, setting.values[-1].end
        text = text[:start] + line.partition(" EQUALS ")[2] + text[end:]
    return text


def _with_another(text: str, name: str, value: str) -> str:
    if mark := {"header": ":", "login_field": "="}.get(name):
        # Only one of a name is sent, so the new one takes its place.
        prefix = value.partition(mark)[0].lower() + mark
        text = _keeping(text, name, lambda old: old == value or not old.lower().startswith(prefix))
    present = {part for setting in _written(text, name) for part in _parts(name, setting)}
    if present.issuperset(setting_parts(name, value)):
        return text
    return f"{text.rstrip()}\n{setting_line(name, value)}\n"


def _keeping(text: str, name: str, wanted: Callable[[str], bool]) -> str:
    # A declaration above may shrink too, so the text is read again for each statement.
    for index in reversed(range(len(_written(text, name)))):
        setting = _written(text, name)[index]
        parts = _parts(name, setting)
        left = list(filter(wanted, parts))
        if not left:
            text = without_statement(text, (setting.start, setting.span[1]), setting.label)
        elif left != parts:
            rewritten = f"{setting.name.value} IN ({', '.join(map(quote, left))})"
            text = text[: setting.span[0]] + rewritten + text[setting.span[1] :]
    return text


def _cut(text: str, start: int, end: int) -> str:
    """Cut a span out, with the spaces after it, and with its line if nothing else stands there."""
    before, after = text[:start], text[end:].lstrip(" \t")
    if after[:1] not in ("", "\n"):
        return before + after
    before = before.rstrip(" \t")
    return before + (after[1:] if before[-1:] in ("", "\n") else after)


def _of_links(query: Query) -> list[Predicate]:
    return [predicate for link in query.links for predicate in query.about(link)]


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
