"""A new watch, from an address; and the example."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from cypher.addresses import check_url
from graphstore.records import WatchInfo
from webdelta.render.data import as_json
from webdelta.watch.schedule import settings_of
from webdelta.web import forms, secret_fields
from webdelta.web.context import Here, RequestContext, beside_form, streamed
from webdelta.web.errors import status_of
from webdelta.web.jobs import Past
from webdelta.web.roles import open_to
from webdelta.web.watch_edits import Given, NewSite, create, typed_settings
from webdelta_errors import WebdeltaError

_ASKED = ("title", "group", "polling_frequency", "javascript", "login", "login_check")

router = APIRouter()


class Address(BaseModel):
    """A page to survey, and the settings to fetch it with."""

    url: str
    settings: Given = {}


@router.get("/new", include_in_schema=False)
@open_to("editor")
def new_page(context: Here, url: str = "") -> Response:
    return _form(context, {"url": url, "scope": "section", "polling_frequency": "daily"})


@router.post("/new", include_in_schema=False)
def new_form(context: Here) -> Response:
    typed = dict(context.form)
    try:
        given: Given = {name: context.typed(name) for name in _ASKED if context.typed(name)}
        given |= secret_fields.access(context.form)
        if "look" in typed:
            survey = context.tracker.survey(check_url(context.typed("url")), **typed_settings(given))
            return _form(context, typed, survey=survey)
        site = {
            "url": context.typed("url"),
            "scope": typed.get("scope", "section"),
            "name": context.typed("name").lower(),
            "next_page": context.typed("next_page"),
        }
        past = Past.of_form(context.form) if "past" in typed else None
        settings = given | secret_fields.notices(context.form)
        watch = add_watch(context, NewSite.model_validate(site | {"settings": settings, "past": past}))
    except WebdeltaError as problem:
        return _form(context, typed, status_of(problem), error=beside_form(problem))
    return context.go(f"/watches/{watch.name}/pages")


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
    return context.page("new.html", status, **{"survey": None, "typed": typed, "errors": {}} | choices | values)
