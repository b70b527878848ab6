"""The root exception, in a package of its own because `crawler` and `cypher` share no other."""

from webdelta_errors.remedies import Remedy, as_command


class WebdeltaError(Exception):
    """A failure. Its `cause` names no flag or command, and its `remedies` say what can be done about it."""

    def __init__(self, cause: str = "", *remedies: Remedy) -> None:
        super().__init__(cause, *remedies)
        self.cause = cause
        self.remedies = remedies

    def __str__(self) -> str:
        return " ".join([self.cause, *map(as_command, self.remedies)])
