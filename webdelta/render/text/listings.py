"""Tables, joins, logs and explanations, as text."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from cypher.parser import parse
from graphstore.records import Snapshot, TuplePair, WebTuple
from webdelta.records import Imported
from webdelta.render.pictures.explanation import Explanation
from webdelta.render.reasons import was_pruned
from webdelta.text import clipped, columns, counted, safe, when
from webdelta.watch.schedule import WatchStatus, utc_now


def tuple_lines(tuples: Iterable[WebTuple]) -> Iterator[str]:
    number = 0
    for number, one in enumerate(tuples, 1):
        yield f"Tuple {number}"
        yield from _one_tuple(one, "  ")
    yield f"{counted(number, 'tuple')}."


def pair_lines(pairs: Iterable[TuplePair]) -> Iterator[str]:
    number = 0
    for number, pair in enumerate(pairs, 1):
        yield f"Tuple {number}"
        for name, one in (("old", pair.old), ("new", pair.new)):
            if one:
                yield f"  {name}"
                yield from _one_tuple(one, "    ")
    yield f"{counted(number, 'tuple')}."


def _one_tuple(one: WebTuple, indent: str) -> Iterator[str]:
    passed = [("via", url) for url in one.pages if url not in one.bindings.values()]
    yield from (indent + line for line in columns([*one.bindings.items(), *passed]))


def snapshot_line(watch: str, snapshot: Snapshot) -> str:
    counts = {name: getattr(snapshot, name) for name in ("added", "removed", "modified", "unknown", "baseline")}
    found = ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)
    found = found or ("the first, so nothing to compare" if snapshot.number == 1 else "no changes")
    if snapshot.minor:
        found += f"; {snapshot.major:,} major"
        if snapshot.major_site_wide:
            found += f", and {counted(snapshot.major_site_wide, 'site-wide edit')}"
    return f"Snapshot {snapshot.number} of {watch}: {counted(snapshot.pages, 'relevant page')}; {found}."


def log_lines(watch: str, snapshots: list[Snapshot], pruned: list[int]) -> list[str]:
    if not snapshots:
        return [f"No snapshots yet. Take one with `webdelta snapshot {watch}`."]
    counts = ("pages", "added", "removed", "modified", "major", "unknown")
    headings = ["snapshot", "taken (UTC)", *counts, "tag"]
    rows = [[s.number, when(s.taken_at), *(getattr(s, name) for name in counts), s.tag or ""] for s in snapshots]
    if any(snapshot.commit for snapshot in snapshots):
        headings.append("commit")
        for row, snapshot in zip(rows, snapshots, strict=True):
            row.append((snapshot.commit or "")[:12])
    note = [f"{was_pruned(pruned)}: `webdelta changes {watch}` still has the changes."] if pruned else []
    return [*columns([headings, *rows]), *note]


def import_lines(watch: str, done: list[Imported]) -> Iterator[str]:
    for one in done:
        if one.snapshot:
            yield safe(f"{snapshot_line(watch, one.snapshot)} ({Path(one.path).name})")
        elif one.outcome == "waiting":
            yield safe(f"{one.path} waits: it, or an earlier capture, is still growing.")
    if skipped := sum(one.outcome == "skipped" for one in done):
        yield f"Skipped {skipped:,} imported before."
    if not done:
        yield "There is nothing to import."


def watch_lines(watches: list[WatchStatus]) -> list[str]:
    if not watches:
        return ["No watches yet. Try `webdelta demo`, or `webdelta add NAME URL`."]
    rows = []
    for watch in watches:
        query = parse(watch.query)
        starts = ", ".join(query.addresses)
        times = when(watch.last_success) if watch.last_success else "never", next_run(watch)
        rows.append((watch.name, watch.published, query.settings.polling_frequency, *times, clipped(starts, 50)))
    troubles = [safe(f"Trouble with {watch.name}: {watch.trouble}") for watch in watches if watch.trouble]
    return [*columns([("watch", "snapshots", "every", "last success (UTC)", "next run", "start"), *rows]), *troubles]


def next_run(watch: WatchStatus) -> str:
    if watch.next_run is None:
        return "paused" if watch.paused else "by hand"
    return when(watch.next_run) if watch.next_run > utc_now() else "due"


def explanation_lines(explanation: Explanation) -> Iterator[str]:
    yield "Normal form"
    yield from (safe(f"  {label} = {text}") for label, text in explanation.predicates.items())
    yield from (f"  OR {text}" if index else f"  {text}" for index, text in enumerate(explanation.alternatives))
    yield from (safe(f"  {line}") for line in explanation.settings)
    yield "\nWhat is crawled"
    yield from (safe(f"  {line}") for line in explanation.crawl)
    yield "\nCypher (paste into Neo4j Browser, once there is a snapshot)\n"
    yield explanation.cypher
    # As comments, so that everything from the statement on can still be pasted.
    if explanation.matching:
        yield "\n// A snapshot runs these patterns one at a time, until none drops a page. It sends:"
    for step in explanation.matching:
        given = "".join(f" ${name} is {value}." for name, value in step.parameters.items())
        yield safe(f"//\n// {step.connectivity}: {step.how}{given}")
        yield from (f"//     {line}" for line in step.cypher.splitlines())
