"""What a gate found, as text, Markdown and JUnit XML."""

from collections.abc import Iterator

from webdelta.records import PROBLEMS, Regression, Verdict
from webdelta.render.text.markdown import MAX_ROWS, escaped
from webdelta.text import counted, safe, xml_text

_MAX_LISTED = 5  # of the pages that share a problem, as those made from one template do


def verdict_lines(verdict: Verdict) -> Iterator[str]:
    """A line for each problem, which can be copied into the list of accepted ones, and a summary."""
    for problem, more in _folded(verdict):
        line = safe(f"{problem.kind} {problem.url} {problem.detail}")
        yield f"{line} (and {counted(more, 'more page')})" if more else line
    yield from (safe(f"Not checked: {one.url} ({one.reason})") for one in verdict.unknown[:_MAX_LISTED])
    yield _summary(verdict)


def verdict_markdown(verdict: Verdict) -> Iterator[str]:
    yield f"## {_summary(verdict)}"
    rows = list(_folded(verdict))
    if rows:
        yield from ("", "| problem | page | detail |", "|---|---|---|")
    for problem, more in rows[:MAX_ROWS]:
        page = escaped(problem.url) + (f" and {counted(more, 'more page')}" if more else "")
        yield f"| {PROBLEMS[problem.kind]} | {page} | {escaped(problem.detail)} |"
    if len(rows) > MAX_ROWS:
        yield from ("", f"And {counted(len(rows) - MAX_ROWS, 'more row')}.")


def verdict_junit(verdict: Verdict) -> Iterator[str]:
    """A failed case for each problem, and a passed one for each kind that has none."""
    cases = [_case(one.kind, f"{one.url} {one.detail}", "failure", PROBLEMS[one.kind]) for one in verdict.problems]
    cases += [_case(one.kind, f"{one.url} {one.detail}", "skipped", "accepted") for one in verdict.accepted]
    cases += [_case("unknown", one.url, "skipped", one.reason) for one in verdict.unknown]
    failed = {one.kind for one in verdict.problems}
    cases += [_case(kind, f"none of: {name}") for kind, name in PROBLEMS.items() if kind not in failed]
    skipped = len(verdict.accepted) + len(verdict.unknown)
    counts = f'name="webdelta gate" tests="{len(cases)}" failures="{len(verdict.problems)}" errors="0"'
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f'<testsuites {counts}>\n<testsuite {counts} skipped="{skipped}">'
    yield from cases
    yield "</testsuite>\n</testsuites>"


def _case(kind: str, name: str, outcome: str = "", message: str = "") -> str:
    inner = outcome and f'<{outcome} message="{xml_text(message)}">{xml_text(name)}</{outcome}>'
    return f'  <testcase classname="{kind}" name="{xml_text(name)}">{inner}</testcase>'


def _folded(verdict: Verdict) -> Iterator[tuple[Regression, int]]:
    """Each problem to show, with the number of others that it stands for."""
    alike: dict[tuple[str, str], list[Regression]] = {}
    for problem in verdict.problems:
        alike.setdefault((problem.kind, problem.url if problem.kind == "gone" else problem.detail), []).append(problem)
    for problems in alike.values():
        yield from [(problems[0], len(problems) - 1)] if len(problems) > _MAX_LISTED else ((one, 0) for one in problems)


def _summary(verdict: Verdict) -> str:
    found = counted(len(verdict.problems), "problem") if verdict.problems else "No problems"
    others = {"accepted": len(verdict.accepted), "not checked": len(verdict.unknown)}
    besides = "".join(f"; {count:,} {name}" for name, count in others.items() if count)
    return f"{found} in {counted(verdict.pages, 'page')}{besides}."
