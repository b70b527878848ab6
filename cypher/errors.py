"""Mistakes in a coupling query."""

from collections.abc import Iterable
from difflib import get_close_matches

from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import Remedy, as_command


class QueryError(WebdeltaError):
    """A mistake at `line` and `column` (both from 1) of a query."""

    def __init__(self, problem: str, text: str, offset: int, *remedies: Remedy) -> None:
        self.problem = problem
        self.line = text.count("\n", 0, offset) + 1
        self.column = offset - text.rfind("\n", 0, offset)
        first = max(0, self.column - 80)
        shown = text.split("\n")[self.line - 1][first : first + 160].replace("\t", " ")
        caret = " " * (self.column - 1 - first) + "^"
        super().__init__(f"line {self.line}, column {self.column}: {problem}\n  {shown}\n  {caret}", *remedies)

    def __str__(self) -> str:
        """Remedies go below the caret."""
        return "\n".join([self.cause, *map(as_command, self.remedies)])


class SettingError(WebdeltaError):
    """A value that a setting does not take."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest spelling, or nothing if none is near."""
    spellings = {choice.lower(): choice for choice in choices}
    near = get_close_matches(word.lower(), spellings, n=1)
    return f" Did you mean {spellings[near[0]]}?" if near else ""
