"""Pointing at a part of a stored page, and trying a rule before it is saved."""

from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from cypher.values import read_number
from webdelta.diff.picker import Pick
from webdelta.render.data import as_json
from webdelta.web.context import Here, beside_form, streamed
from webdelta.web.roles import open_to
from webdelta.web.watch_edits import Amendment, Tracked, amend
from webdelta_errors import WebdeltaError

# The app's own script may reach into the frame. Nothing in the frame runs or loads.
_FRAMED = "sandbox allow-same-origin; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"

router = APIRouter()


class RuleForm(BaseModel):
    """Rules to try on a watch's latest changes."""

    select: list[str] = []
    ignore: list[str] = []
    ignore_text: list[str] = []
    exclude: list[str] = []


@router.get("/watches/{name}/pickable", include_in_schema=False)
@open_to("editor")
def pickable(context: Here, name: str, url: str, at: str | None = None) -> Response:
    return HTMLResponse(context.tracker.picker(name, url, at).markup(), headers={"Content-Security-Policy": _FRAMED})


@router.get("/watches/{name}/pick", include_in_schema=False)
@open_to("editor")
def pick_page(
    context: Here,
    name: str,
    url: str,
    at: str = "",
    part: int | None = None,
    selector: str = "",
    rule: Literal["", "select", "ignore", "value", "items"] = "",
) -> Response:
    tracker = context.tracker
    (watch,), picker = tracker.status(name), tracker.picker(name, url, at or None)
    values: dict[str, object] = {"pick": None, "trial": None, "past": None, "selector": selector, "rule": rule}
    try:
        if part is not None or selector.strip():
            values["pick"] = pick = picker.pick(selector if part is None else part)
            values["selector"] = pick.selector
            if rule == "value":
                values["kind"] = kind = _kind_of(pick)
                values["past"] = picker.past_values(pick.selector, kind)
                values["value_name"] = picker.free_name("price" if kind == "NUMBER" else "status", pick.selector)
            elif rule == "items":
                values["titles"] = picker.item_titles(pick.alike)
            elif rule:
                values["trial"] = tracker.trial(name, **{rule: pick.ignore if rule == "ignore" else pick.selector})
    except WebdeltaError as problem:
        values["error"] = beside_form(problem)
    return context.page(
        "pick.html", 422 if "error" in values else 200, watch=watch, picker=picker, at=at or watch.published, **values
    )


@router.get("/api/watches/{name}/pick")
@open_to("editor")
def pick(context: Here, name: str, url: str, part: int | None = None, selector: str = "") -> Response:
    """A part of the stored page, by number or by selector, and what it would have been as a value."""
    picker = context.tracker.picker(name, url)
    found = picker.pick(selector if part is None else part)
    kind = _kind_of(found)
    return streamed(as_json.fields_of(found) | {"kind": kind, "past": picker.past_values(found.selector, kind)})


@router.post("/api/watches/{name}/trial")
def trial(context: Here, name: str, rules: RuleForm) -> Response:
    """Which of the latest changes these rules would have hidden."""
    found = context.tracker.trial(name, **dict(rules))
    listed = {one: map(as_json.change_fields, getattr(found, one)) for one in ("hidden", "kept")}
    return streamed(as_json.fields_of(found) | listed)


@router.post("/watches/{name}/rules", include_in_schema=False)
def save_rule(context: Here, name: str) -> Response:
    setting, value = context.typed("setting"), context.form.get("value", "")
    amendment = Amendment(settings={setting: value})
    if setting == "items":
        amendment.unset = [setting]
    elif setting == "value":
        tracked = Tracked.model_validate(
            {"selector": value, "kind": context.typed("kind"), "url": context.typed("url")}
        )
        wanted = context.typed("name")
        free = context.tracker.picker(name, tracked.url).free_name(wanted, value) if tracked.url else wanted
        amendment = Amendment(values={free: tracked})
    amend(context.tracker, name, amendment)
    return context.go_back(f"/watches/{name}", "rule")


def _kind_of(pick: Pick) -> str:
    return "TEXT" if len(pick.text) > 60 or read_number(pick.text).value is None else "NUMBER"
