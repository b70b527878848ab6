"""A watch's settings, in one form. Only the fields that were changed are saved, so two tabs do not undo each other."""

from contextlib import suppress

from fastapi import APIRouter, Response
from pydantic import BaseModel, TypeAdapter

from cypher.addresses import check_url
from cypher.parser import parse
from cypher.settings import SETTINGS, repeats
from graphstore.errors import BusyError
from graphstore.records import WatchInfo
from webdelta.api.notices import Sent
from webdelta.watch.definition import in_effect
from webdelta.watch.named_destinations import reference
from webdelta.watch.schedule import WatchStatus
from webdelta.web import forms, messages, secret_fields
from webdelta.web.context import Here, RequestContext, beside_form
from webdelta.web.errors import status_of
from webdelta.web.roles import open_to
from webdelta.web.watch_edits import Amendment, Given, amend
from webdelta_errors import WebdeltaError

_TEXTS = TypeAdapter(dict[str, str])

router = APIRouter()


class Templates(BaseModel):
    """The subject and the text of a notice."""

    subject: str = ""
    body: str = ""


@router.patch("/api/watches/{name}")
def amend_watch(context: Here, name: str, amendment: Amendment) -> WatchInfo:
    """Change only what is named. A secret that is given here is never given back."""
    return amend(context.tracker, name, amendment)


@router.post("/api/watches/{name}/test-notice")
def test_notice(context: Here, name: str) -> list[Sent]:
    return context.tracker.test_notice(name)


@router.post("/api/watches/{name}/preview-notice")
def preview_notice(context: Here, name: str, templates: Templates) -> Templates:
    """The notice that these templates would give for the watch's latest changes."""
    subject, body = context.tracker.preview_notice(name, templates.subject, templates.body)
    return Templates(subject=subject, body=body)


@router.get("/watches/{name}/edit", include_in_schema=False)
@open_to("editor")
def settings_page(context: Here, name: str) -> Response:
    return _form(context, context.tracker.status(name)[0], {})


@router.post("/watches/{name}/edit", include_in_schema=False)
def settings_form(context: Here, name: str) -> Response:
    (watch,) = context.tracker.status(name)
    now, shown = forms.shown(in_effect(watch)), _TEXTS.validate_json(context.form.get("shown", "{}"))
    typed = {one: "\n".join(context.form.get(one, "").splitlines()) for one in shown if one in now}
    changed = {one: text for one, text in typed.items() if text not in (shown[one], now[one])}
    as_typed = {one: text for one, text in context.form.items() if one not in now} | changed
    errors = {one: error for one, text in changed.items() if (error := _mistake(one, text))}
    overtaken = [one for one in changed if now[one] != shown[one]]
    for one in overtaken:
        errors[one] = f"Someone has changed this to “{now[one]}” meanwhile. Save again if yours should replace it."
    if errors:
        return _form(context, watch, as_typed, 409 if overtaken else 422, errors=errors)
    try:
        if "preview" in context.form:
            preview = context.tracker.preview_notice(name, typed["notice_subject"], typed["notice_body"])
            return _form(context, watch, as_typed, preview=preview)
        if "try" in context.form:
            return _form(context, watch, as_typed, tried=context.tracker.try_sentence(name, typed["tell_me"]))
        amend(context.tracker, name, _amendment(context, changed, typed, watch.revision))
    except WebdeltaError as problem:
        return _form(context, watch, as_typed, status_of(problem), error=beside_form(problem))
    if "url" in changed and (watch.failures or not watch.published) and not watch.paused:
        with suppress(BusyError):
            context.app.jobs.start(name)
    if "test" in context.form:
        (watch,) = context.tracker.status(name)
        has_any = parse(watch.query).settings.notify
        return _form(context, watch, {}, sent=test_notice(context, name) if has_any else [])
    return context.go(f"/watches/{name}", "saved")


def _mistake(name: str, text: str) -> str:
    try:
        if name == "url":
            check_url(text)
        elif name in forms.FIELDS:
            for value in _values(name, text):
                SETTINGS[name].read(value)
    except WebdeltaError as problem:
        return messages.as_text(problem)
    return ""


def _values(name: str, text: str) -> list[str]:
    return [line for line in (text.splitlines() if repeats(name) else [text]) if line.strip()]


def _amendment(context: RequestContext, changed: dict[str, str], typed: dict[str, str], revision: int) -> Amendment:
    form, plain = context.form, [name for name in changed if name in forms.FIELDS]
    settings: Given = {name: values for name in plain if (values := _values(name, changed[name]))}
    settings |= secret_fields.access(form) | secret_fields.notices(form)
    # A name and a password go with their sign-in page.
    replaced = ["login_field"] if "login_field" in settings or changed.get("login") == "" else []
    return Amendment.model_validate(
        {
            "url": changed.get("url"),
            "scope": typed["scope"] if "scope" in changed or "depth" in changed else None,
            "settings": settings,
            "unset": [*plain, *replaced, *form.getlist("unset")],
            "remove": {name: values for name in ("notify", "header") if (values := form.getlist(f"remove_{name}"))},
            "values": dict.fromkeys(form.getlist("remove_value")),
            "revision": revision,
        }
    )


def _form(
    context: RequestContext, watch: WatchStatus, typed: dict[str, str], status: int = 200, **values: object
) -> Response:
    query = in_effect(watch)
    shown = forms.shown(query)
    given = {"watch": watch, "query": query, "shown": shown, "typed": shown | typed, "errors": {}, "sent": None}
    unchosen = [one for one in context.tracker.destination_names() if reference(one) not in query.settings.notify]
    given |= {"preview": None, "tried": None, "unchosen": unchosen, "model": context.tracker.model()}
    choices = {"scopes": forms.SCOPES, "fields": forms.FIELDS, "labels": forms.LABELS}
    stored = {"destinations": context.tracker.destinations(watch.name), "lessons": context.tracker.lessons(watch.name)}
    return context.page("settings.html", status, **given | choices | stored | values)
