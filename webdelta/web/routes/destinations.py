"""Destinations that are set once, and that watches choose by name."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from webdelta.api.notices import Destination
from webdelta.web import allowed_settings, secret_fields
from webdelta.web.context import Here, RequestContext, beside_form
from webdelta.web.errors import status_of
from webdelta.web.roles import open_to
from webdelta_errors import WebdeltaError

KINDS = {"mail": "Mail", "webhook": "Chat or webhook", "telegram": "Telegram", "ntfy": "ntfy"}

router = APIRouter()


class Target(BaseModel):
    """Where a destination leads: a webhook's address, or any that Apprise knows."""

    url: str


@router.get("/api/destinations")
@open_to("editor")
def destinations(context: Here) -> list[Destination]:
    return context.tracker.named_destinations()


@router.put("/api/destinations/{name}", status_code=204)
def set_destination(context: Here, name: str, target: Target) -> None:
    """Add one, or replace its address in every watch. A watch has it once its `notify` names it."""
    allowed_settings.check_typed({"notify": [target.url]})
    context.tracker.set_destination(name, target.url)


@router.delete("/api/destinations/{name}", status_code=204)
def delete_destination(context: Here, name: str) -> None:
    context.tracker.set_destination(name, None)


@router.post("/api/destinations/{name}/test", status_code=204)
def test_destination(context: Here, name: str) -> None:
    context.tracker.test_destination(name)


@router.get("/destinations", include_in_schema=False)
@open_to("editor")
def destinations_page(context: Here) -> Response:
    return _page(context, {})


@router.post("/destinations", include_in_schema=False)
def destinations_form(context: Here) -> Response:
    name, action = "-".join(context.typed("name").lower().split()), context.typed("action")
    if action == "remove" and "sure" not in context.form:
        return context.confirm(f"Remove {name}?", "Its address is deleted, and cannot be shown again.", "Remove it")
    try:
        if action == "test":
            test_destination(context, name)
        elif action == "remove":
            delete_destination(context, name)
        else:
            set_destination(context, name, Target(url=secret_fields.destination(context.form)))
    except WebdeltaError as problem:
        return _page(context, {} if action else dict(context.form), status_of(problem), error=beside_form(problem))
    return context.go("/destinations", {"test": "sent", "remove": "deleted"}.get(action, "saved"))


def _page(context: RequestContext, typed: dict[str, str], status: int = 200, **values: object) -> Response:
    listed = destinations(context)
    return context.page("destinations.html", status, destinations=listed, kinds=KINDS, typed=typed, errors={}, **values)
