"""When a site said what: a phrase's pages, the terms that came and went, and the age of each paragraph."""

from fastapi import APIRouter, Response
from markupsafe import Markup

from webdelta.history.phrases import Found
from webdelta.render.data.as_json import fields_of
from webdelta.render.data.as_rows import SPAN, TERM, named
from webdelta.watch.schedule import settings_of
from webdelta.web.context import Download, Here, PageNumber, beside_form, download, paged, streamed
from webdelta_errors import WebdeltaError

LISTED = 100

router = APIRouter()


@router.get("/api/find")
def find(context: Here, phrase: str, watch: str = "", group: str = "") -> Response:
    """The same as `webdelta find --format json`."""
    found = context.tracker.find(watch or None, phrase, group=group or None)
    return streamed({"spans": found.spans, "pruned": found.pruned})


@router.get("/find", include_in_schema=False)
def find_page(
    context: Here, phrase: str = "", watch: str = "", page: PageNumber = 1, format: Download = ""
) -> Response:
    tracker, found, error = context.tracker, Found(""), ""
    if format:
        return download(format, "spans", named(SPAN), map(fields_of, tracker.find(watch or None, phrase).spans))
    try:
        found = tracker.find(watch or None, phrase) if phrase.strip() else found
    except WebdeltaError as problem:
        error = beside_form(problem)
    titles = {one.name: settings_of(one.query).title or one.name for one in tracker.watches()}
    values = {"phrase": phrase, "chosen": watch, "titles": titles, "found": found, "chart": Markup(found.svg())}
    return context.page(
        "find.html", 422 if error else 200, spans=paged(found.spans, page, LISTED), error=error, **values
    )


@router.get("/api/watches/{name}/terms")
def terms(context: Here, name: str, since: str = "", until: str = "") -> Response:
    """The same as `webdelta trends --terms --format json`."""
    return streamed(fields_of(context.tracker.terms(name, since=since or None, until=until or None)))


@router.get("/watches/{name}/terms", include_in_schema=False)
def terms_page(context: Here, name: str, since: str = "", until: str = "", format: Download = "") -> Response:
    (watch,), found, error = context.tracker.status(name), None, ""
    try:
        found = context.tracker.terms(name, since=since.strip() or None, until=until.strip() or None)
    except WebdeltaError as problem:
        error = beside_form(problem)
    if format and found:
        return download(format, "terms", named(TERM), map(fields_of, found.terms))
    asked = {"since": since, "until": until}
    return context.page("terms.html", 422 if error else 200, watch=watch, found=found, asked=asked, error=error)


@router.get("/api/watches/{name}/dated")
def dated(context: Here, name: str, url: str, at: str = "") -> Response:
    """Each paragraph of a stored page, with the snapshot since which it has read so."""
    return streamed(fields_of(context.tracker.dated(name, url, at or None)))


@router.get("/watches/{name}/dated", include_in_schema=False)
def dated_page(context: Here, name: str, url: str, at: str = "") -> Response:
    (watch,) = context.tracker.status(name)
    return context.page("dated.html", watch=watch, page=context.tracker.dated(name, url, at or None))
