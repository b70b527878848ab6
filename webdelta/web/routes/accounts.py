"""Signing in, accounts, and each person's tokens and feed addresses."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from webdelta.storage.account_file import SESSION, Key, Role
from webdelta.web.accounts import spelt
from webdelta.web.context import Here, RequestContext, beside_form
from webdelta.web.errors import status_of
from webdelta.web.roles import COOKIE, ForbiddenError, open_to
from webdelta_errors import WebdeltaError

router = APIRouter()


class NewPerson(BaseModel):
    name: str
    password: str
    role: Role = "reader"


class Changed(BaseModel):
    password: str | None = None
    role: Role | None = None


class Passwords(BaseModel):
    old: str
    new: str


class NewKey(BaseModel):
    kind: Literal["api", "feed"] = "api"
    label: str = ""


class MadeKey(Key):
    secret: str  # given only this once


@router.get("/sign-in", include_in_schema=False)
@open_to("stranger")
def sign_in_page(visit: Here, back: str = "/") -> Response:
    return visit.page("sign_in.html", back=back) if visit.app.accounts.roles() else visit.go("/")


@router.post("/sign-in", include_in_schema=False)
@open_to("stranger")
def sign_in(visit: Here) -> Response:
    try:
        _check_password(visit, name := spelt(visit.typed("name"))[:100], visit.form.get("password", ""))
    except WebdeltaError as problem:
        return visit.page("sign_in.html", status_of(problem), back=visit.typed("back"), error=str(problem))
    return _with_session(visit, name, visit.go_back())


@router.post("/sign-out", include_in_schema=False)
@open_to("reader")
def sign_out(visit: Here) -> Response:
    if visit.person.proof:
        visit.app.accounts.revoke(visit.person.name, visit.person.key)
    response = visit.go("/sign-in")
    response.delete_cookie(COOKIE)
    return response


@router.get("/api/people")
@open_to("editor")
def people(visit: Here) -> dict[str, Role]:
    return visit.app.accounts.roles()


@router.post("/api/people", status_code=201)
def add_person(visit: Here, person: NewPerson) -> dict[str, Role]:
    """The first must be an editor. From then on everyone signs in, and the marks made so far are that editor's."""
    is_first = not people(visit)
    name = visit.app.accounts.add(person.name, person.password, person.role)
    if is_first:
        visit.tracker.hand_over_marks(name)
    return people(visit)


@router.patch("/api/people/{name}")
def change_person(visit: Here, name: str, changed: Changed) -> dict[str, Role]:
    visit.app.accounts.change(name, changed.password, changed.role)
    return people(visit)


@router.delete("/api/people/{name}", status_code=204)
def remove_person(visit: Here, name: str) -> None:
    visit.app.accounts.remove(name)


@router.get("/people", include_in_schema=False)
@open_to("editor")
def people_page(visit: Here) -> Response:
    return visit.page("people.html", people=people(visit))


@router.post("/people", include_in_schema=False)
def people_form(visit: Here) -> Response:
    name, action, is_first = visit.typed("name"), visit.typed("action"), not people(visit)
    try:
        if action == "remove":
            remove_person(visit, name)
        elif action == "change":
            change_person(visit, name, Changed.model_validate({k: v for k, v in visit.form.items() if v}))
        else:
            add_person(visit, NewPerson.model_validate(dict(visit.form)))
    except WebdeltaError as problem:
        return visit.page("people.html", status_of(problem), people=people(visit), error=beside_form(problem))
    response = visit.go("/people", "saved")
    return _with_session(visit, spelt(name), response) if is_first else response


@router.post("/api/password", status_code=204)
@open_to("reader")
def change_password(visit: Here, passwords: Passwords) -> None:
    """One's own. It ends one's sessions."""
    _check_password(visit, visit.person.name, passwords.old)
    visit.app.accounts.change(visit.person.name, passwords.new)


@router.get("/api/keys")
def keys(visit: Here) -> list[Key]:
    """One's own API tokens and feed addresses."""
    return visit.app.accounts.keys(visit.person.name)


@router.post("/api/keys", status_code=201)
@open_to("reader")
def make_key(visit: Here, asked: NewKey) -> MadeKey:
    """Send an `api` secret as a bearer token, and a `feed` secret as a feed's parameter `key`."""
    if not visit.person.name:
        raise WebdeltaError("Tokens and feed addresses belong to an account, so sign in with one.")
    key, secret = visit.app.accounts.make_key(visit.person.name, asked.kind, asked.label)
    return MadeKey(**dict(key), secret=secret)


@router.delete("/api/keys/{id}", status_code=204)
@open_to("reader")
def revoke_key(visit: Here, id: str) -> None:
    visit.app.accounts.revoke(visit.person.name, id)


@router.get("/account", include_in_schema=False)
def account_page(visit: Here) -> Response:
    return visit.page("account.html", keys=keys(visit), made=None)


@router.post("/account", include_in_schema=False)
@open_to("reader")
def account_form(visit: Here) -> Response:
    try:
        if id := visit.typed("revoke"):
            revoke_key(visit, id)
            return visit.go("/account", "revoked")
        if "new" in visit.form:
            change_password(visit, Passwords.model_validate(dict(visit.form)))
            return _with_session(visit, visit.person.name, visit.go("/account", "saved"))
        made = make_key(visit, NewKey.model_validate(dict(visit.form)))
    except WebdeltaError as problem:
        return visit.page("account.html", status_of(problem), keys=keys(visit), made=None, error=beside_form(problem))
    feed = feed if (feed := visit.typed("feed")).startswith("/") else "/feed.atom"
    address = f"{visit.origin}{feed}{'&' if '?' in feed else '?'}key={made.secret}"
    return visit.page(
        "account.html", keys=keys(visit), made=made, secret=address if made.kind == "feed" else made.secret
    )


def _check_password(visit: RequestContext, name: str, password: str) -> None:
    address = visit.request.client.host if visit.request.client else ""
    if not visit.app.guesses.attempt(name, address, lambda: visit.app.accounts.verify(name, password)):
        raise ForbiddenError("The name or the password is wrong.")


def _with_session(visit: RequestContext, name: str, response: Response) -> Response:
    _, secret = visit.app.accounts.make_key(name, "session")
    secure = visit.request.url.scheme == "https" or visit.request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, secret, int(SESSION.total_seconds()), secure=secure, httponly=True, samesite="lax")
    return response
