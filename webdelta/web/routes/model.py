"""The language model's form, and trying a sentence on a watch's past."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from webdelta.api.models import ModelInfo
from webdelta.render.data.as_json import change_fields
from webdelta.watch.schedule import settings_of
from webdelta.web.context import Here, RequestContext, beside_form, streamed
from webdelta.web.errors import status_of
from webdelta.web.roles import open_to
from webdelta_errors import WebdeltaError

router = APIRouter()


class NamedModel(BaseModel):
    """Without a `key`, the stored one stays, unless the address is another server's."""

    url: str
    name: str
    key: str | None = None
    daily_cap: int | str = ""


class Sentence(BaseModel):
    """What a reader wants to hear of."""

    tell_me: str


@router.get("/api/model")
@open_to("editor")
def model(context: Here) -> ModelInfo | None:
    return context.tracker.model()


@router.put("/api/model", status_code=204)
def set_model(context: Here, named: NamedModel) -> None:
    context.tracker.set_model(named.url, named.name, named.key, named.daily_cap)


@router.delete("/api/model", status_code=204)
def delete_model(context: Here) -> None:
    context.tracker.set_model(None)


@router.post("/api/model/test")
def test_model(context: Here) -> dict[str, str]:
    """Ask about a made-up change."""
    return {"answer": context.tracker.test_model()}


@router.post("/api/watches/{name}/try-sentence")
def try_sentence(context: Here, name: str, sentence: Sentence) -> Response:
    """The model's verdicts on the latest major changes. Nothing is saved."""
    return streamed({"changes": map(change_fields, context.tracker.try_sentence(name, sentence.tell_me))})


@router.get("/model", include_in_schema=False)
@open_to("editor")
def model_page(context: Here) -> Response:
    return _page(context, {})


@router.post("/model", include_in_schema=False)
def model_form(context: Here) -> Response:
    action, typed = context.typed("action"), {name: context.typed(name) for name in ("url", "name", "daily_cap")}
    if action == "remove" and "sure" not in context.form:
        return context.confirm("Remove the model?", "Its key is deleted, and notices go out unfiltered.", "Remove it")
    try:
        if action == "remove":
            delete_model(context)
            return context.go("/model", "deleted")
        if action != "test":
            set_model(context, NamedModel(**typed, key=context.typed("key") or None))
        return _page(context, {}, answer=context.tracker.test_model())
    except WebdeltaError as problem:
        return _page(context, typed if not action else {}, status_of(problem), error=beside_form(problem))


def _page(context: RequestContext, typed: dict[str, str], status: int = 200, **values: object) -> Response:
    named = model(context)
    shown = {"url": named.url, "name": named.name, "daily_cap": str(named.daily_cap)} if named else {}
    chosen = {watch.name: settings_of(watch.query) for watch in context.tracker.watches()}
    users = {name: settings.title or name for name, settings in chosen.items() if settings.uses_model}
    given = {"model": named, "typed": shown | typed, "errors": {}, "users": users, "answer": ""}
    return context.page("model.html", status, **given | values)
