"""The root exception and its message, in a package of their own because `crawler` and `cypher` share no other."""

from typing import Self

from webdelta_errors.remedies import Remedy, as_command


class Diagnostic(str):
    """The message of an error, a hint or a watch's trouble: a cause, and the remedies for it.

    As a string it is worded for a terminal. The app words `cause` and `remedies` itself, so put messages together
    with `combine`: formatting one into another string would lose them.
    """

    cause: str  # it names no flag or command
    remedies: tuple[Remedy, ...]

    def __new__(cls, cause: str, *remedies: Remedy) -> Self:
        if isinstance(cause, Diagnostic):
            remedies = (*cause.remedies, *remedies)
            cause = cause.cause
        self = super().__new__(cls, " ".join([cause, *map(as_command, remedies)]))
        self.cause, self.remedies = cause, remedies
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        return type(self), (self.cause, *self.remedies)


class WebdeltaError(Exception):
    """A failure. Its `cause` names no flag or command, and its `remedies` say what can be done about it."""

    def __init__(self, cause: str = "", *remedies: Remedy) -> None:
        message = Diagnostic(cause, *remedies)
        super().__init__(message.cause, *message.remedies)
        self.cause = message.cause
        self.remedies = message.remedies

    def __str__(self) -> str:
        return str(Diagnostic(self.cause, *self.remedies))


def diagnostic(source: str | BaseException) -> Diagnostic:
    """The message of any error or text, with the remedies that it carries."""
    if isinstance(source, WebdeltaError):
        return Diagnostic(source.cause, *source.remedies)
    return Diagnostic(source if isinstance(source, str) else str(source))


def combine(*parts: str | BaseException | None, separator: str = " ") -> Diagnostic:
    """One message of several: their causes in order, then each remedy once. Empty parts are left out."""
    messages = [diagnostic(part) for part in parts if part]
    remedies = dict.fromkeys(remedy for message in messages for remedy in message.remedies)
    return Diagnostic(separator.join(message.cause for message in messages), *remedies)
