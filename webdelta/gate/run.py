"""Run a gate from end to end."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

from crawler.urls import is_web, origin_of, page_url
from cypher.errors import suggestion
from graphstore.records import UnknownPage
from webdelta.gate.regressions import Regressions
from webdelta.gate.sources import NOWHERE, opened
from webdelta.progress import Progress
from webdelta.records import PROBLEMS, Problem, Verdict
from webdelta.watch.definition import read_file
from webdelta_errors import WebdeltaError


@dataclass(frozen=True)
class Accepted:
    kind: str
    url: str
    detail: str = ""

    def covers(self, problem: Problem, base: str) -> bool:
        if self.kind not in ("*", problem.kind) or not _fits(problem.url, self.url, base):
            return False
        # Only these name a target. The other details are words.
        is_target = problem.kind in ("broken", "anchor", "asset")
        return not (self.detail and is_target) or _fits(problem.detail, self.detail, base)


def read_accepted(path: Path) -> list[Accepted]:
    """One to a line, as `KIND URL [TARGET]`, or the gate's own JSON."""
    if not path.is_file():
        raise WebdeltaError(f"There is no file {path} of accepted problems.")
    text = read_file(path)
    if text.lstrip().startswith("{"):
        try:
            return [
                Accepted(f"{one['kind']}", f"{one['url']}", f"{one['detail']}") for one in json.loads(text)["problems"]
            ]
        except (ValueError, KeyError, TypeError) as error:
            raise WebdeltaError(f"{path} is not what `gate --format json` writes: {error}.") from None
    lines = enumerate((line.split() for line in text.splitlines()), 1)
    return [_entry(words, f"{path}, line {number}") for number, words in lines if words and words[0][0] != "#"]


def _entry(words: list[str], where: str) -> Accepted:
    kind, url, target = (*words, "", "")[:3]
    if (kind := kind.lower()) not in ("*", *PROBLEMS):
        hint = suggestion(kind, list(PROBLEMS)) or f" The kinds are {', '.join(PROBLEMS)} and *."
        raise WebdeltaError(f'{where}: "{kind[:80]}" is no kind of problem.{hint} Write KIND URL.')
    if not url.startswith(("/", "*", "http://", "https://")):
        raise WebdeltaError(f"{where}: write a URL, a path or * after {kind}.")
    return Accepted(kind, url, "" if target.startswith("#") else target)


def _fits(url: str, pattern: str, base: str) -> bool:
    """A path may start at the host's root or at the site's."""
    forms = {url, f"/{url.removeprefix(base)}", url.removeprefix(origin_of(url)) if is_web(url) else url}
    pattern = page_url(pattern if is_web(pattern) else f"//_{pattern}").removeprefix("//_")
    pattern = unquote(pattern).replace("[", "[[]").replace("?", "[?]")
    return any(fnmatchcase(unquote(form), pattern) for form in forms)


def judge(
    builds: tuple[str | Path, str | Path],
    base_url: str | None,
    accept: Path | None,
    settings: Mapping[str, object],
    home: Path,
    progress: Progress,
) -> Verdict:
    accepted = read_accepted(accept) if accept else []
    with opened(builds, base_url, settings, home, progress) as (old, new):
        regressions = Regressions(old, new, NOWHERE, progress)
        found = sorted(set(regressions.problems()), key=lambda one: (list(PROBLEMS).index(one.kind), one))
        pages = sum(bool((page := new.page(address)) and page.is_html) for address in new.addresses)
    passing = {problem for problem in found if any(one.covers(problem, new.base) for one in accepted)}
    unknown = [UnknownPage(url, reason=reason) for url, reason in sorted(regressions.unknown.items())]
    return Verdict(
        [one for one in found if one not in passing], [one for one in found if one in passing], unknown, pages
    )
