"""Signing in, accounts, and each person's tokens and feed addresses."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from webdelta.storage.account_file import SESSION, Key, Role
from webdelta.text import when
from webdelta.watch.schedule import utc_now
from webdelta.web.accounts import spelt
from webdelta.web.context import Here, RequestContext, beside_form, within_app
from webdelta.web.errors import status_of
from webdelta.web.roles import COOKIE, ForbiddenError, open_to
from webdelta_errors import WebdeltaError

router = APIRouter()


class NewPerson(BaseModel):
    """An account to make."""

    name: str
    password: str
    role: Role = "reader"


class Changed(BaseModel):
    """A new password or role for an account."""

    password: str | None = None
    role: Role | None = None


class Passwords(BaseModel):
    """Your present password, and the one to replace it."""

    old: str
    new: str


class NewKey(BaseModel):
    """An API token or a feed address to make."""

    kind: Literal["api", "feed"] = "api"
    label: str = ""
    feed: str = ""  # the path and filter of the one list that a feed address is to give


class MadeKey(Key):
    """A new key with its secret, which is shown only this once."""

    secret: str  # given only this once


@router.get("/sign-in", include_in_schema=False)
@open_to("stranger")
def sign_in_page(context: Here, back: str = "/") -> Response:
    return context.page("sign_in.html", back=back) if context.app.accounts.roles() else context.go("/")


@router.post("/sign-in", include_in_schema=False)
@open_to("stranger")
def sign_in(context: Here) -> Response:
    try:
        _check_password(context, name := spelt(context.typed("name"))[:100], context.form.get("password", ""))
    except WebdeltaError as problem:
        return context.page("sign_in.html", status_of(problem), back=context.typed("back"), error=problem)
    return _with_session(context, name, context.go_back())


@router.post("/sign-out", include_in_schema=False)
@open_to("reader")
def sign_out(context: Here) -> Response:
    if context.person.proof:
        context.app.accounts.revoke(context.person.name, context.person.key)
    response = context.go("/sign-in")
    response.delete_cookie(COOKIE)
    return response


@router.get("/api/people")
@open_to("editor")
def people(context: Here) -> dict[str, Role]:
    return context.app.accounts.roles()


@router.post("/api/people", status_code=201)
def add_person(context: Here, person: NewPerson) -> dict[str, Role]:
    """Add an account.

    The first must be an editor. From then on everyone signs in, and the marks made so far are that editor's.
    """
    is_first = not people(context)
    name = context.app.accounts.add(person.name, person.password, person.role)
    if is_first:
        context.tracker.hand_over_marks(name)
    return people(context)


@router.patch("/api/people/{name}")
def change_person(context: Here, name: str, changed: Changed) -> dict[str, Role]:
    context.app.accounts.change(name, changed.password, changed.role)
    return people(context)


@router.delete("/api/people/{name}", status_code=204)
def remove_person(context: Here, name: str) -> None:
    """Their notes stay, under a name that no account can have."""
    context.app.accounts.remove(name)
    context.tracker.hand_over_marks(f"{spelt(name)} (removed {when(utc_now())}:{utc_now():%S})", of=spelt(name))


@router.get("/people", include_in_schema=False)
@open_to("editor")
def people_page(context: Here) -> Response:
    return context.page("people.html", people=people(context))


@router.post("/people", include_in_schema=False)
def people_form(context: Here) -> Response:
    name, action, is_first = context.typed("name"), context.typed("action"), not people(context)
    if action == "remove" and "sure" not in context.form:
        return context.confirm(
            f"Remove {name}?", "Their tokens and feed addresses stop working. Their notes stay.", "Remove for good"
        )
    try:
        if action == "remove":
            remove_person(context, name)
        elif action == "change":
            # A role that was not touched is not saved, since another tab may have changed it.
            changed = {
                name: value
                for name, value in context.form.items()
                if value and value != context.form.get(f"{name}_was")
            }
            change_person(context, name, Changed.model_validate(changed))
        else:
            add_person(context, NewPerson.model_validate(dict(context.form)))
    except WebdeltaError as problem:
        return context.page("people.html", status_of(problem), people=people(context), error=beside_form(problem))
    response = context.go("/people", "first" if is_first else "saved")
    return _with_session(context, spelt(name), response) if is_first else response


@router.post("/api/password", status_code=204)
@open_to("reader")
def change_password(context: Here, passwords: Passwords) -> None:
    """Change your own password, which ends your sessions."""
    _check_password(context, context.person.name, passwords.old)
    context.app.accounts.change(context.person.name, passwords.new)


@router.get("/api/keys")
def keys(context: Here) -> list[Key]:
    """Your own API tokens and feed addresses."""
    return context.app.accounts.keys(context.person.name)


@router.post("/api/keys", status_code=201)
@open_to("reader")
def make_key(context: Here, asked: NewKey) -> MadeKey:
    """Send an `api` secret as a bearer token, and a `feed` secret as a feed's parameter `key`."""
    if not context.person.name:
        raise WebdeltaError("Tokens and feed addresses belong to an account, so sign in with one.")
    key, secret = context.app.accounts.make_key(context.person.name, asked.kind, asked.label, within_app(asked.feed))
    return MadeKey(**dict(key), secret=secret)


@router.delete("/api/keys/{id}", status_code=204)
@open_to("reader")
def revoke_key(context: Here, id: str) -> None:
    context.app.accounts.revoke(context.person.name, id)


@router.get("/account", include_in_schema=False)
def account_page(context: Here, made: str = "") -> Response:
    own = keys(context)
    key = next((key for key in own if key.id == made), None)
    secret = context.app.unshown.pop(made, "") if key else ""
    if key and secret and key.kind == "feed":
        secret = f"{context.origin}{key.feed or '/feed.atom'}{'&' if '?' in key.feed else '?'}key={secret}"
    return context.page("account.html", keys=own, made=secret and key, secret=secret)


@router.post("/account", include_in_schema=False)
@open_to("reader")
def account_form(context: Here) -> Response:
    def make() -> str:
        key = make_key(context, NewKey.model_validate(dict(context.form)))
        context.app.unshown[key.id] = key.secret
        return key.id

    if context.typed("revoke") and "sure" not in context.form:
        return context.confirm(
            "Revoke it?", "Whatever uses this token or feed address stops working.", "Revoke for good"
        )
    try:
        if id := context.typed("revoke"):
            revoke_key(context, id)
            return context.go("/account", "revoked")
        if "new" in context.form:
            change_password(context, Passwords.model_validate(dict(context.form)))
            return _with_session(context, context.person.name, context.go("/account", "saved"))
        made = context.app.once.do(context.typed("once"), make)
    except WebdeltaError as problem:
        return context.page(
            "account.html", status_of(problem), keys=keys(context), made=None, error=beside_form(problem)
        )
    return context.go(f"/account?made={made}")


def _check_password(context: RequestContext, name: str, password: str) -> None:
    address = context.request.client.host if context.request.client else ""
    if not context.app.guesses.attempt(
        context.app.accounts.stamp(name), address, lambda: context.app.accounts.verify(name, password)
    ):
        raise ForbiddenError("The name or the password is wrong.")


def _with_session(context: RequestContext, name: str, response: Response) -> Response:
    _, secret = context.app.accounts.make_key(name, "session")
    secure = context.request.url.scheme == "https" or context.request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, secret, int(SESSION.total_seconds()), secure=secure, httponly=True, samesite="lax")
    return response
