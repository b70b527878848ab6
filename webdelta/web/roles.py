"""What a person may do. A reader may GET and an editor anything, unless a route is marked otherwise."""

from collections.abc import Callable
from dataclasses import dataclass
from secrets import compare_digest
from typing import TypeVar

from fastapi import Request

from webdelta_errors import WebdeltaError

COOKIE = "webdelta_session"
_ROLES = ("stranger", "reader", "editor")

Route = TypeVar("Route", bound=Callable[..., object])


class ForbiddenError(WebdeltaError):
    """The person is known, and may not do this."""


@dataclass(frozen=True)
class Person:
    """Whoever makes a request, and their role."""

    name: str  # empty without an account
    role: str
    key: str = ""  # the id of the session or token
    proof: str = ""  # that a session's forms carry, and another site cannot know

    @property
    def edits(self) -> bool:
        return self.role == "editor"


STRANGER = Person("", "stranger")
OWNER = Person("", "editor")

_least: dict[object, str] = {}


def open_to(role: str) -> Callable[[Route], Route]:
    def mark(route: Route) -> Route:
        _least[route] = role
        return route

    return mark


async def admit(request: Request) -> None:
    person: Person = request.state.person
    reads = request.method in ("GET", "HEAD")
    least = _least.get(request.scope["endpoint"], "reader" if reads else "editor")
    if _ROLES.index(person.role) < _ROLES.index(least):
        raise ForbiddenError("Only an editor may do this.")
    if person.proof and not reads and least != "stranger":
        given = request.headers.get("x-csrf-token") or request.state.form.get("csrf", "")
        if not compare_digest(given.encode(), person.proof.encode()):
            raise ForbiddenError("This form is not from your present session. Load its page again.")
