r"""Regular expressions as people mean them. To RE2, `\w`, `\d` and `\s` are ASCII only, so they are spelt out."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import re2

from cypher.errors import SettingError
from cypher.tokens import quote

_WORD = r"\pL\pM\pN\p{Pc}"
_SPACE = r"\s\x0b\x85\pZ"
# What each stands for between brackets, where nothing can be negated.
_MEMBERS = {
    r"\w": _WORD,
    r"\W": r"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\pS\pZ\pC",
    r"\d": r"\p{Nd}",
    r"\D": r"\P{Nd}",
    r"\s": _SPACE,
    r"\S": r"\x00-\x08\x0e-\x1f!-\x84\x86-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}"
    r"\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{10ffff}",
}
_ALONE = {name: f"[{members}]" for name, members in _MEMBERS.items()} | {r"\W": f"[^{_WORD}]"}
_ESCAPE = re.compile(r"(?s)\\.")
# Quoted text, an escape, or a class in brackets.
_PART = re.compile(r"(?s)\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*+\]")


@cache
def regex(pattern: str, keep_case: bool = True) -> Any:
    """Compile with RE2, whose time is linear in the text whatever the pattern."""
    try:
        return _compiled(unicode_form(pattern), keep_case)
    except re2.error as error:
        raise SettingError(
            f"{quote(pattern)} is not a regular expression that RE2 takes: {error.args[0].decode()}. "
            "(RE2 has no look-around and no back-references.)"
        ) from None


@cache
def unicode_form(pattern: str) -> str:
    """The pattern for every script. One that is wrong, or would grow too large for RE2, stays as it is."""
    widened = _PART.sub(_widened, pattern)
    try:
        for form in (pattern, widened):
            _compiled(form, keep_case=False)
    except re2.error:
        return pattern
    return widened


def pattern_warnings(patterns: Iterable[str]) -> list[str]:
    """What valid patterns do only for ASCII, and what to write instead."""
    return [warning for warning in map(_warning, dict.fromkeys(patterns)) if warning]


def _warning(pattern: str) -> str:
    if {r"\b", r"\B"} & set(_PART.findall(pattern)):
        return (
            rf"In {pattern}, \b and \B know only the letters A to Z, so they miss the edge of a word such as été. "
            r"For any script, write (?:^|\W) before the word and (?:\W|$) after it; each takes in one character."
        )
    if unicode_form(pattern) != _PART.sub(_widened, pattern):
        return (
            rf"{pattern} repeats too often for \w, \d and \s to know more than ASCII. "
            "For any script, write + or * in place of the large count."
        )
    return ""


def _compiled(pattern: str, keep_case: bool) -> Any:
    options = re2.Options()
    options.case_sensitive = keep_case
    options.log_errors = False
    return re2.compile(pattern, options)


def _widened(found: re.Match[str]) -> str:
    part = found[0]
    if not part.startswith("["):
        return _ALONE.get(part, part)
    # `[\w\W]` also means the characters that are newer than RE2's tables.
    members = _MEMBERS | {r"\W": r"\p{Any}"} if r"\w" in _ESCAPE.findall(part) else _MEMBERS
    return _ESCAPE.sub(lambda escape: members.get(escape[0], escape[0]), part)
