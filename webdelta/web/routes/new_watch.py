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
    url: str
    settings: Given = {}


@router.get("/new", include_in_schema=False)
@open_to("editor")
def new_page(visit: Here, url: str = "") -> Response:
    return _form(visit, {"url": url, "scope": "section", "polling_frequency": "daily"})


@router.post("/new", include_in_schema=False)
def new_form(visit: Here) -> Response:
    typed = dict(visit.form)
    try:
        given: Given = {name: visit.typed(name) for name in _ASKED if visit.typed(name)}
        given |= secret_fields.access(visit.form)
        if "look" in typed:
            survey = visit.tracker.survey(check_url(visit.typed("url")), **typed_settings(given))
            return _form(visit, typed, survey=survey)
        site = {"url": visit.typed("url"), "scope": typed.get("scope", "section"), "name": visit.typed("name").lower()}
        past = Past.of_form(visit.form) if "past" in typed else None
        settings = given | secret_fields.notices(visit.form)
        watch = add_watch(visit, NewSite.model_validate(site | {"settings": settings, "past": past}))
    except WebdeltaError as problem:
        return _form(visit, typed, status_of(problem), error=beside_form(problem))
    return visit.go(f"/watches/{watch.name}/pages")


@router.post("/api/watches", status_code=201)
def add_watch(visit: Here, site: NewSite) -> WatchInfo:
    """Watch an address, and start its first snapshot. `settings` are those of `webdelta add`."""
    past = site.past and site.past.checked()
    watch = create(visit.tracker, site)
    visit.app.jobs.start(watch.name, past)
    return watch


@router.post("/api/survey")
def survey(visit: Here, address: Address) -> Response:
    """Read one page, and say which of its links a watch would follow."""
    found = visit.tracker.survey(check_url(address.url), **typed_settings(address.settings))
    return streamed(as_json.fields_of(found))


@router.post("/api/example")
def example(visit: Here) -> WatchInfo:
    return visit.tracker.watch(visit.tracker.demo().watch)


@router.post("/example", include_in_schema=False)
def example_form(visit: Here) -> Response:
    return visit.go(f"/?watch={example(visit).name}")


def _form(visit: RequestContext, typed: dict[str, str], status: int = 200, **values: object) -> Response:
    groups = sorted({settings_of(watch.query).group for watch in visit.tracker.watches()} - {""})
    choices = {"scopes": forms.SCOPES, "schedules": forms.SCHEDULES, "fields": forms.FIELDS, "groups": groups}
    return visit.page("new.html", status, **{"survey": None, "typed": typed, "errors": {}} | choices | values)
