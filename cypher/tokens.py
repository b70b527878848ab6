"""Split a query into tokens, and quote text so that it reads back as one."""

import re
from typing import NamedTuple

from cypher.errors import QueryError
from webdelta_errors.remedies import Remedy

MAX_QUERY_LENGTH = 1_000_000

_TOKEN = re.compile(
    r"""
      (?P<skip>    [\s\ufeff\u200b]+ | \#[^\n]* )
    | (?P<string>  "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+'
                 | [“„”](?:\\.|[^“”"\\\n])*+[“”"] | ‘[^’\n]*’ | "[^”\n]*” )
    | (?P<number>  \d+(?:\.\d+)? )
    | (?P<word>    [^\W\d]\w*(?:[-–]\w+)* )
    | (?P<symbol>  :[ \t]*: | [<>]= | [-–—−<>=(){}\[\],.;%@] )
    """,
    re.VERBOSE,
)
_DASHES = str.maketrans("–—−", "---")


class Token(NamedTuple):
    """One word, number, string or symbol of a query, and where it stands."""

    kind: str  # string, number, word, symbol or end
    value: str
    start: int
    end: int


class Tokens:
    """A cursor over the tokens of one query. Words are asked for in upper case and match any."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_QUERY_LENGTH:
            raise QueryError(f"A query holds at most {MAX_QUERY_LENGTH:,} characters.", text, 0)
        self.text = text
        self._tokens = _split(text)
        self._words = tuple(None if token.kind == "string" else token.value.upper() for token in self._tokens)
        self._next = 0

    @property
    def last(self) -> Token:
        return self._tokens[self._next - 1]

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._next + ahead, len(self._tokens) - 1)]

    def at(self, *values: str, ahead: int = 0) -> bool:
        """Whether these words and symbols come next."""
        first = min(self._next + ahead, len(self._words) - 1)
        return self._words[first : first + len(values)] == values

    def accept(self, *values: str) -> bool:
        found = self.at(*values)
        if found:
            self._next += len(values)
        return found

    def expect(self, value: str) -> None:
        if not self.accept(value):
            raise self.expected(f"'{value}'")

    def take(self, what: str, *kinds: str) -> Token:
        if self.peek().kind not in kinds:
            raise self.expected(what)
        self._next += 1
        return self.last

    def expected(self, what: str, hint: str = "") -> QueryError:
        token = self.peek()
        if self._next and (token.kind == "end" or "\n" in self.text[self.last.end : token.start]):
            return QueryError(f"Expected {what} after this.", self.text, self.last.end)
        return self.error(f"Expected {what}, not {self.text[token.start : token.end][:40]}.{hint}", token)

    def error(self, problem: str, token: Token, *remedies: Remedy) -> QueryError:
        return QueryError(problem, self.text, token.start, *remedies)


def _split(text: str) -> list[Token]:
    tokens = []
    offset = 0
    while offset < len(text):
        found = _TOKEN.match(text, offset)
        if found is None:
            if text[offset] in "\"'“„”‘":
                raise QueryError("This quotation mark is never closed.", text, offset)
            raise QueryError(f"Unexpected {text[offset]!r}. Text and URLs go in quotes.", text, offset)
        kind, value = str(found.lastgroup), found[0]
        offset = found.end()
        if kind == "skip":
            continue
        if kind == "string":
            # Any other backslash stays, so that a regular expression can be written as it is.
            value = re.sub(r"""\\([\\"'])""", r"\1", value[1:-1])
        elif not value.isalnum():
            value = "".join(value.split()).translate(_DASHES)
        tokens.append(Token(kind, value, found.start(), offset))
    return [*tokens, Token("end", "", offset, offset)]


def quote(value: str) -> str:
    return '"' + re.sub(r"""\\(?=[\\"']|$)|\"""", r"\\\g<0>", value) + '"'
