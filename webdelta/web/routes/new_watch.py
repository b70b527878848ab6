"""A new watch, from an address; and the example."""

import re

from fastapi import APIRouter, Response
from pydantic import BaseModel

from crawler.errors import CrawlError
from cypher.addresses import check_url
from cypher.parser import parse
from graphstore.records import WatchInfo, label_stem
from webdelta.render.data import as_json
from webdelta.watch.schedule import settings_of
from webdelta.web import forms, secret_fields
from webdelta.web.context import Here, RequestContext, beside_form, streamed
from webdelta.web.errors import status_of
from webdelta.web.jobs import Past
from webdelta.web.roles import open_to
from webdelta.web.watch_edits import Given, NewSite, create, typed_settings
from webdelta_errors import WebdeltaError, combine

_ASKED = ("title", "group", "polling_frequency", "javascript", "login", "login_check", "body")

router = APIRouter()


class _NameError(WebdeltaError):
    """The short name is what is wrong."""


class _WatchedError(WebdeltaError):
    """The address is watched already."""

    def __init__(self, watches: dict[str, str]) -> None:
        super().__init__("This address is watched already.")
        self.watches = watches


class Address(BaseModel):
    """A page to survey, and the settings to fetch it with."""

    url: str
    settings: Given = {}


@router.get("/new", include_in_schema=False)
@open_to("editor")
def new_page(context: Here, url: str = "", text: str = "", title: str = "") -> Response:
    """A phone that shares a page may give its address among other text."""
    shared = re.search(r"https?://\S+", text)
    typed = {"url": url or (shared[0] if shared else ""), "title": title[:200]}
    return _form(context, typed | {"scope": "section", "polling_frequency": "daily"})


@router.post("/new", include_in_schema=False)
def new_form(context: Here) -> Response:
    typed, field = dict(context.form), "url"
    try:
        url, field = check_url(context.typed("url")), ""
        given: Given = {name: context.typed(name) for name in _ASKED if context.typed(name)}
        given |= secret_fields.access(context.form)
        if "look" in typed:
            return _looked(context, typed, url, given)
        name = context.app.once.do(context.typed("once"), lambda: _add(context, url, given))
    except _WatchedError as problem:
        return _form(context, typed, 409, twins=problem.watches)
    except _NameError as problem:
        return _form(context, typed, 422, errors={"name": problem.cause})
    except WebdeltaError as problem:
        message = beside_form(problem)
        return _form(
            context, typed, status_of(problem), **{"errors": {field: message}} if field else {"error": message}
        )
    return context.go(f"/watches/{name}/pages")


def _looked(context: RequestContext, typed: dict[str, str], url: str, given: Given) -> Response:
    try:
        found = context.tracker.survey(url, **typed_settings(given))
    except CrawlError as problem:
        advice = "Check the address. If the site is only down for now, you can start watching all the same."
        return _form(context, typed, 422, errors={"url": combine(problem, advice)})
    return _form(context, typed, survey=found, twins=_twins(context, found.url))


def _add(context: RequestContext, url: str, given: Given) -> str:
    name, taken = context.typed("name").lower(), {label_stem(watch.name) for watch in context.tracker.watches()}
    if name and (label_stem(name) in taken or not re.fullmatch(r"[a-z][a-z0-9_-]*", name)):
        cause = (
            f"Another watch has the name {name}."
            if label_stem(name) in taken
            else "A name starts with a letter, and has only letters, digits and -."
        )
        raise _NameError(f"{cause} Choose another, or leave this empty.")
    if "again" not in context.form and (twins := _twins(context, url)):
        raise _WatchedError(twins)
    site = {
        "url": url,
        "scope": context.form.get("scope", "section"),
        "name": name,
        "next_page": context.typed("next_page"),
    }
    past = Past.of_form(context.form) if "past" in context.form else None
    settings = given | secret_fields.notices(context.form)
    return add_watch(context, NewSite.model_validate(site | {"settings": settings, "past": past})).name


def _twins(context: RequestContext, url: str) -> dict[str, str]:
    """The titles, by name, of the watches that start at this address."""

    def plain(address: str) -> str:
        return re.sub(r"^(?:https?://)?(?:www\.)?|/?(?:#.*)?$", "", address.strip())

    named = (watch for watch in context.tracker.watches() if plain(url) in watch.query)
    same = (watch for watch in named if plain(url) in map(plain, parse(watch.query).addresses))
    return {watch.name: settings_of(watch.query).title or watch.name for watch in same}


@router.post("/api/watches", status_code=201)
def add_watch(context: Here, site: NewSite) -> WatchInfo:
    """Watch an address, and start its first snapshot. `settings` are those of `webdelta add`."""
    past = site.past and site.past.checked()
    watch = create(context.tracker, site)
    context.app.jobs.start(watch.name, past)
    return watch


@router.post("/api/survey")
def survey(context: Here, address: Address) -> Response:
    """Read one page, and say which of its links a watch would follow."""
    found = context.tracker.survey(check_url(address.url), **typed_settings(address.settings))
    return streamed(as_json.fields_of(found))


@router.post("/api/example")
def example(context: Here) -> WatchInfo:
    return context.tracker.watch(context.tracker.demo().watch)


@router.post("/example", include_in_schema=False)
def example_form(context: Here) -> Response:
    return context.go(f"/?watch={example(context).name}")


def _form(context: RequestContext, typed: dict[str, str], status: int = 200, **values: object) -> Response:
    groups = sorted({settings_of(watch.query).group for watch in context.tracker.watches()} - {""})
    choices = {"scopes": forms.SCOPES, "schedules": forms.SCHEDULES, "fields": forms.FIELDS, "groups": groups}
    values["destinations"] = context.tracker.destination_names()
    return context.page(
        "new.html", status, **{"survey": None, "typed": typed, "errors": {}, "twins": {}} | choices | values
    )
