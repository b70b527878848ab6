"""Teaching a watch which edits matter, and undoing that."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from graphstore.records import Lesson
from webdelta.web.context import Here

router = APIRouter()


class Teaching(BaseModel):
    """What a reader says of one part of a change: count the edits from 0, and then the link changes."""

    part: int
    matters: bool


@router.post("/api/changes/{id}/lessons")
def teach(context: Here, id: str, teaching: Teaching) -> Lesson:
    return context.tracker.teach(id, teaching.part, teaching.matters)


@router.get("/api/watches/{name}/lessons")
def lessons(context: Here, name: str) -> list[Lesson]:
    return context.tracker.lessons(name)


@router.delete("/api/watches/{name}/lessons/{id}", status_code=204)
def forget(context: Here, name: str, id: str) -> None:
    context.tracker.forget(name, id)


@router.post("/changes/{id}/lessons", include_in_schema=False)
def teach_form(context: Here, id: str) -> Response:
    lesson = teach(context, id, Teaching.model_validate(dict(context.form)))
    return context.go_back(f"/changes/{lesson.change}")


@router.post("/watches/{name}/lessons/{id}/forget", include_in_schema=False)
def forget_form(context: Here, name: str, id: str) -> Response:
    forget(context, name, id)
    return context.go_back(f"/watches/{name}")
