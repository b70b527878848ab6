"""Make or change a watch as a form or the JSON API asks."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from typing import Any, Literal

from pydantic import BaseModel

from cypher.addresses import check_url
from cypher.errors import SettingError
from cypher.parser import parse
from cypher.rewrite import checked, site_settings
from cypher.schedule import parse_schedule
from cypher.settings import DEFAULTS, repeats
from cypher.shorthand import DEFAULT_DEPTH, list_query, site_query
from cypher.tokens import quote
from graphstore.records import WatchInfo, label_stem
from webdelta.api.tracker import Tracker
from webdelta.text import ZONE
from webdelta.watch.definition import free_name, known_setting
from webdelta.watch.named_destinations import name_of
from webdelta.watch.schedule import settings_of, utc_now
from webdelta.web import allowed_settings, forms
from webdelta.web.jobs import Past

Scope = Literal["page", "section", "site"]
Given = dict[str, str | bool | int | float | list[str]]


class Tracked(BaseModel):
    """A value to read from a page, such as a price."""

    selector: str
    kind: Literal["NUMBER", "TEXT"] = "NUMBER"
    url: str = ""  # of a page that has it, which says what variable it belongs to


class NewSite(BaseModel):
    """A watch to make from an address."""

    url: str
    scope: Scope = "section"
    name: str = ""  # made from the address if empty
    settings: Given = {}
    next_page: str = ""  # of the list on that page. With the scope `page`, all the pages of the list are watched
    past: Past | None = None  # to fill in after the first snapshot


class Amendment(BaseModel):
    """Changes to a watch. What is not named stays as it is."""

    url: str | None = None
    scope: Scope | None = None
    settings: Given = {}  # one that repeats is added to
    unset: list[str] = []
    remove: dict[str, list[str]] = {}  # single values of those that repeat, as the query has them
    values: dict[str, Tracked | None] = {}
    revision: int | None = None  # that the watch must still be at


def typed_settings(given: Given) -> dict[str, Any]:
    settings = {known_setting(name): value if isinstance(value, list) else [value] for name, value in given.items()}
    allowed_settings.check_typed(settings)
    for name in settings.keys() & {"polling_frequency", "digest"}:
        settings[name] = [_in_readers_zone(str(schedule)) for schedule in settings[name]]
    return settings


def _in_readers_zone(schedule: str) -> str:
    """A time of day with no zone would be that of the server."""
    zone, now = ZONE.get(), utc_now()
    with suppress(SettingError):
        parsed = parse_schedule(schedule)
        is_elsewhere = zone is not UTC and now.astimezone(zone).utcoffset() != now.astimezone().utcoffset()
        if is_elsewhere and (parsed.is_fixed or parsed.hours) and not parsed.zone:
            return f"{schedule} {zone}"
    return schedule


def _with_destinations_of_group(tracker: Tracker, settings: dict[str, Any], name: str) -> dict[str, Any]:
    """A watch that joins a group gets the named destinations that all of its other watches have."""
    group = " ".join(map(str, settings.get("group", ())))
    others = (settings_of(watch.query) for watch in tracker.watches() if watch.name != name) if group else ()
    chosen = [set(map(name_of, one.notify)) for one in others if one.group == group]
    shared = sorted(set.intersection(*chosen) - {""}) if chosen else []
    return settings | {"notify": [*settings.get("notify", ()), *shared]} if shared else settings


def create(tracker: Tracker, site: NewSite) -> WatchInfo:
    url, settings = check_url(site.url), typed_settings(site.settings)
    depth: Any = checked("depth", (settings.pop("depth", None) or [DEFAULT_DEPTH])[0])
    whole = site.scope == "site" or checked("whole_site", (settings.pop("whole_site", None) or [False])[0])
    hosts = tuple(str(checked("host", host)) for host in settings.get("host", ()))
    pattern = replace(
        DEFAULTS, depth=0 if site.scope == "page" else depth, whole_site=bool(whole), below=True, host=hosts
    )
    settings = _with_destinations_of_group(tracker, settings, "")
    name = site.name or free_name("", url, {label_stem(watch.name) for watch in tracker.watches()})
    # As a query's text, the address cannot be taken for the name of a file.
    follows_list = site.scope == "page" and site.next_page
    query = list_query(url, check_url(site.next_page)) if follows_list else site_query([url], pattern)
    return tracker.add(name, query, False, **settings)


def amend(tracker: Tracker, name: str, asked: Amendment) -> WatchInfo:
    watch = tracker.watch(name)
    old, settings = parse(watch.query), typed_settings(asked.settings)
    unset = list(map(known_setting, asked.unset))
    removed = {known_setting(one): values for one, values in asked.remove.items()}
    # What stays of the old settings, beside what is new in where they would be sent.
    kept: dict[str, Any] = {
        one: getattr(DEFAULTS, one) for one in [*unset, *settings] if one in unset or not repeats(one)
    }
    for one, values in removed.items():
        if not repeats(one):
            raise SettingError(f"{one} has only one value, so unset it.")
        kept.setdefault(one, tuple(value for value in getattr(old.settings, one) if value not in values))
    reach = replace(old.settings, **kept)
    hosts = (*reach.host, *(str(checked("host", host)) for host in settings.get("host", ())))
    insecure = any(checked("insecure", value) for value in settings.get("insecure", [reach.insecure]))
    proxy, login = (str((settings.get(one) or [getattr(reach, one)])[-1]) for one in ("proxy", "login"))
    reach = replace(reach, host=hosts, insecure=insecure, proxy=proxy, login=login)
    allowed_settings.check_reach(old, reach, [asked.url] if asked.url else old.addresses)

    settings |= {one: [*kept[one], *settings.get(one, ())] for one in removed}
    if asked.scope:
        depth = settings.get("depth") or ["depth" not in unset and forms.shown(old).get("depth")]
        settings |= {"depth": 0 if asked.scope == "page" else depth[0] or DEFAULT_DEPTH}
        settings |= {"whole_site": asked.scope == "site"}
    if (asked.url or (asked.scope and asked.scope != forms.shown(old).get("scope"))) and site_settings(old):
        settings["below"] = True
    settings = _with_destinations_of_group(tracker, settings, name)
    expressions = {}
    for one, tracked in asked.values.items():
        variable = tracker.picker(name, tracked.url).variable() if tracked and tracked.url else old.variables[-1]
        expressions[one] = _value_expression(variable, one, tracked)
    if not (settings or unset or removed or expressions or asked.url):
        return watch
    revision = asked.revision or watch.revision
    return tracker.edit(name, [*unset, *removed], url=asked.url, values=expressions, revision=revision, **settings)


def _value_expression(variable: str, name: str, tracked: Tracked | None) -> str | None:
    if tracked is None:
        return None
    if not re.fullmatch(r"[A-Za-z]\w{0,63}", name):
        raise SettingError("A value's name is one word of letters and digits, such as price.")
    return f"{tracked.kind} {variable}[{quote(str(checked('select', tracked.selector)))}]"
