"""The file of problems that a gate lets pass."""

import json
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from crawler.urls import is_web, origin_of, page_url
from cypher.errors import suggestion
from webdelta.records import PROBLEMS, Regression
from webdelta.watch.definition import read_file
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand


@dataclass(frozen=True)
class AcceptedProblem:
    """One entry of the file: a kind of problem, and patterns for its page and its target."""

    kind: str
    url: str
    detail: str = ""

    def covers(self, problem: Regression, base: str) -> bool:
        if self.kind not in ("*", problem.kind) or not _fits(problem.url, self.url, base):
            return False
        # Only these name a target. The other details are words.
        is_target = problem.kind in ("broken", "anchor", "asset")
        return not (self.detail and is_target) or _fits(problem.detail, self.detail, base)


def read_accepted(path: Path) -> list[AcceptedProblem]:
    """The entries of a file that has one to a line, as `KIND URL [TARGET]`, or that is the gate's own JSON."""
    if not path.is_file():
        raise WebdeltaError(f"There is no file {path} of accepted problems.")
    text = read_file(path)
    if text.lstrip().startswith("{"):
        try:
            return [
                AcceptedProblem(f"{one['kind']}", f"{one['url']}", f"{one['detail']}")
                for one in json.loads(text)["problems"]
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise WebdeltaError(
                f"{path} is not the JSON of a gate: {error}.",
                RunCommand("write one", ("gate", "OLD", "NEW", "--format", "json")),
            ) from None
    lines = enumerate((line.split() for line in text.splitlines()), 1)
    return [_entry(words, f"{path}, line {number}") for number, words in lines if words and words[0][0] != "#"]


def _entry(words: list[str], where: str) -> AcceptedProblem:
    kind, url, target = (*words, "", "")[:3]
    if (kind := kind.lower()) not in ("*", *PROBLEMS):
        hint = suggestion(kind, list(PROBLEMS)) or f" The kinds are {', '.join(PROBLEMS)} and *."
        raise WebdeltaError(f'{where}: "{kind[:80]}" is no kind of problem.{hint} Write KIND URL.')
    if not url.startswith(("/", "*", "http://", "https://")):
        raise WebdeltaError(f"{where}: write a URL, a path or * after {kind}.")
    return AcceptedProblem(kind, url, "" if target.startswith("#") else target)


def _fits(url: str, pattern: str, base: str) -> bool:
    """A path may start at the host's root or at the site's."""
    forms = {url, f"/{url.removeprefix(base)}", url.removeprefix(origin_of(url)) if is_web(url) else url}
    pattern = page_url(pattern if is_web(pattern) else f"//_{pattern}").removeprefix("//_")
    pattern = unquote(pattern).replace("[", "[[]").replace("?", "[?]")
    return any(fnmatchcase(unquote(form), pattern) for form in forms)
