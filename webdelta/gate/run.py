"""Run a gate from end to end."""

from collections.abc import Mapping
from pathlib import Path

from graphstore.records import UnknownPage
from webdelta.gate.accepted import read_accepted
from webdelta.gate.regressions import RegressionFinder
from webdelta.gate.sources import NOWHERE, opened
from webdelta.progress import Progress
from webdelta.records import PROBLEMS, Verdict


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
        regressions = RegressionFinder(old, new, NOWHERE, progress)
        found = sorted(set(regressions.problems()), key=lambda one: (list(PROBLEMS).index(one.kind), one))
        pages = sum(bool((page := new.page(address)) and page.is_html) for address in new.addresses)
    passing = {problem for problem in found if any(one.covers(problem, new.base) for one in accepted)}
    unknown = [UnknownPage(url, reason=reason) for url, reason in sorted(regressions.unknown.items())]
    return Verdict(
        [one for one in found if one not in passing], [one for one in found if one in passing], unknown, pages
    )
