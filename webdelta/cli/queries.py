"""The commands that read: each calls the API, and prints the answer."""

import shlex
from argparse import Namespace
from typing import Any

from webdelta.api.delta import Delta
from webdelta.api.tracker import Tracker
from webdelta.cli.arguments import GATE_SETTINGS, PICTURES, TRIAL_RULES, given
from webdelta.cli.output import PAGE, SNAPSHOT, WEIGHT, Output
from webdelta.records import CHANGES
from webdelta.render.data import as_json
from webdelta.render.data.as_json import fields_of
from webdelta.render.data.as_rows import SPAN, TERM, tuple_columns
from webdelta.render.data.feed import atom
from webdelta.render.text import history as history_text
from webdelta.render.text import listings, verdict
from webdelta.render.text.items import item_columns, item_lines
from webdelta.render.text.page import page_lines
from webdelta.render.text.phrases import span_lines, term_lines
from webdelta.text import caught, columns, counted, safe, when
from webdelta_errors import WebdeltaError

_CHANGE = f"snapshot taken_at {PAGE} values excerpt {WEIGHT}"


def demo(tracker: Tracker, options: Namespace, out: Output) -> None:
    delta = tracker.demo()
    out.delta(delta)
    steps = [
        (f"webdelta show {delta.watch} /cancer/", "what changed inside one page"),
        (f"webdelta table {delta.watch}", "the web tuples that the query matches"),
        (f"webdelta explain {delta.watch}", "the query, and the Cypher that it compiles to"),
        ("webdelta up", "the same in the web app"),
        (f"webdelta db open {delta.watch}", "the delta as a graph, in Neo4j Browser"),
        ("webdelta add mine https://example.com/", "a watch of your own; then `webdelta snapshot mine`"),
    ]
    out.tell("\nTry next:\n" + "\n".join(f"  {line}" for line in columns(steps)))


def table(tracker: Tracker, options: Namespace, out: Output) -> None:
    if options.all and out.format in PICTURES:
        raise WebdeltaError("A picture shows the nearest tuples, so it does not go with --all.")
    if options.map:
        if options.all or options.query or out.format not in ("text", "graphml"):
            raise WebdeltaError("--map writes GraphML, and does not go with --all or --query.")
        out.write(tracker.site_map(options.name, options.snapshot).graph().graphml())
        return
    out.table(tracker.table(options.name, options.snapshot, options.all, query=options.query))


def algebra(tracker: Tracker, options: Namespace, out: Output) -> None:
    out.table(tracker.algebra(options.expression))


def join(tracker: Tracker, options: Namespace, out: Output) -> None:
    delta = _delta(tracker, options, out)
    pairs, variables = delta.join(options.kind), delta.table("added").variables
    fields = {**tuple_columns(variables, "old"), **tuple_columns(variables, "new")}
    out.show({"tuples": pairs}, listings.pair_lines(pairs), "tuples", fields)


def diff(tracker: Tracker, options: Namespace, out: Output) -> int:
    return _print_delta(options, out, _delta(tracker, options, out, **given(options, *TRIAL_RULES, "query")))


def compare(tracker: Tracker, options: Namespace, out: Output) -> int:
    return _print_delta(options, out, tracker.compare(**given(options, "old", "new", "bases", *TRIAL_RULES)))


def gate(tracker: Tracker, options: Namespace, out: Output) -> int:
    found = tracker.gate(**given(options, "old", "new", "base_url", "accept", *GATE_SETTINGS))
    writers = {"markdown": verdict.verdict_markdown, "junit": verdict.verdict_junit}
    out.show(fields_of(found), writers.get(out.format, verdict.verdict_lines)(found))
    return int(bool(found.problems))


def show(tracker: Tracker, options: Namespace, out: Output) -> None:
    if options.at is not None or out.format == "raw":
        _show_version(tracker, options, out)
    elif out.format == "html":
        out.write(_delta(tracker, options, out).marked(options.url))
    else:
        page = _delta(tracker, options, out).page(options.url)
        out.show(fields_of(page), page_lines(page, out.paint))


def changes(tracker: Tracker, options: Namespace, out: Output) -> None:
    filters = given(options, "since", "until", "change", "reason", "variable", "where", "significance", "sort")
    names, group = options.names, options.group
    several = len(names) != 1 or bool(group)
    found = tracker.changes(names if several else names[0], group=group, **filters)
    if out.format == "atom":
        out.write(atom(group or ", ".join(names) or "All watches", found))
    else:
        text = history_text.change_lines(found, out.paint, found.pruned, several)
        out.show(
            as_json.changes_parts(found, found.pruned), text, "changes", f"watch {_CHANGE}" if several else _CHANGE
        )


def items(tracker: Tracker, options: Namespace, out: Output) -> None:
    found = tracker.items(options.name, options.snapshot, since=options.since, where=options.where)
    are_changes = options.since is not None
    if not (found or are_changes or options.where):
        out.tell(f"No list was found. To name its items: webdelta edit {options.name} --items SELECTOR")
    out.show(
        {"items": map(as_json.item_fields, found)},
        item_lines(found, are_changes),
        "items",
        item_columns(found, are_changes),
    )


def history(tracker: Tracker, options: Namespace, out: Output) -> None:
    name = options.name
    found = tracker.history(name, options.url)
    parts = as_json.history_parts(found)
    out.show(parts, history_text.history_lines(found, tracker.log(name, pruned=True)), "changes", _CHANGE)


def find(tracker: Tracker, options: Namespace, out: Output) -> None:
    found = tracker.find(options.names, options.phrase, group=options.group)
    for watch, numbers in found.pruned.items():
        out.tell(f"{watch}: {counted(len(numbers), 'snapshot')} pruned. What stood only there cannot be found.")
    if out.format == "svg":
        out.write(found.svg())
    else:
        text = span_lines(found.spans, found.counts, out.paint)
        out.show({"spans": found.spans, "pruned": found.pruned}, text, "spans", SPAN)


def trends(tracker: Tracker, options: Namespace, out: Output) -> None:
    if options.terms:
        _terms(tracker, options, out)
        return
    trends = tracker.trends(*options.names, **given(options, "value", "page", "since", "until"))
    if out.format in ("html", "svg"):
        out.write(trends.report() if out.format == "html" else trends.svg())
    elif out.format == "text":
        out.show({}, history_text.trend_lines(trends))
    elif trends.asked:
        out.show(as_json.trend_parts(trends), [], "values", "watch name url title snapshot taken_at value reason")
    else:
        out.show(as_json.trend_parts(trends), [], "snapshots", f"watch {SNAPSHOT}")


def cypher(tracker: Tracker, options: Namespace, out: Output) -> None:
    answer = tracker.cypher(options.statement, options.timeout)
    text = history_text.answer_lines(answer) if out.format == "text" else ()
    out.show(fields_of(answer), text, "rows", {name: [name] for name in answer.columns})


def export(tracker: Tracker, options: Namespace, out: Output) -> None:
    part = given(options, "change", "since", "until")
    taken = tracker.export(options.name, options.file, options.snapshot, **part)
    what = "the change" if options.change else "the period" if any(part.values()) else f"snapshot {taken.number}"
    out.show(fields_of(taken), [safe(f"Wrote {what} of {options.name} to {options.file}.")])


def explain(tracker: Tracker, options: Namespace, out: Output) -> None:
    explanation = tracker.explain(options.target)
    if out.format in PICTURES:
        out.draw(explanation.picture())
    else:
        text = [explanation.cypher] if out.format == "cypher" else listings.explanation_lines(explanation)
        out.show(fields_of(explanation), text)


def log(tracker: Tracker, options: Namespace, out: Output) -> None:
    every = tracker.log(options.name, pruned=True)
    snapshots = [snapshot for snapshot in every if options.pruned or not snapshot.pruned]
    text = listings.log_lines(options.name, snapshots, [s.number for s in every if s.pruned])
    out.show({"snapshots": snapshots}, text, "snapshots", SNAPSHOT)


def _terms(tracker: Tracker, options: Namespace, out: Output) -> None:
    if options.names[1:] or options.value or options.page or out.format in ("html", "svg"):
        raise WebdeltaError("--terms lists the terms of one watch. It does not go with --value, --page or a picture.")
    found = tracker.terms(options.names[0], since=options.since, until=options.until)
    out.show(fields_of(found), term_lines(found), "terms", TERM)
    if found.terms and out.format == "text":
        out.tell(safe(f"To see where and when: webdelta find {found.watch} {shlex.quote(found.terms[0].term)}"))


def _show_version(tracker: Tracker, options: Namespace, out: Output) -> None:
    if options.old is not None:
        raise WebdeltaError("--at and --format raw show one version, so they do not go with OLD and NEW.")
    if out.format == "raw":
        out.raw(tracker.body(options.name, options.url, options.at))
        return
    page = tracker.page(options.name, options.url, options.at)
    if out.format == "html":
        out.write(tracker.diff(options.name, page.snapshot, page.snapshot).marked(page.url))
    else:
        where = f"{page.url}, snapshot {page.snapshot} ({when(page.taken_at)})"
        where = out.paint(where + caught(page.fetched_at, page.taken_at, ", "), "dim")
        out.show(fields_of(page), [out.paint(page.title, "bold"), where, "", safe(page.text)])


def _delta(tracker: Tracker, options: Namespace, out: Output, **trial: Any) -> Delta:
    delta = tracker.diff(options.name, options.old, options.new, **trial)
    if options.old is None and delta.new.number == 1:
        out.tell(f"There is only one snapshot so far. Take another with `webdelta snapshot {delta.watch}`.")
    return delta


def _print_delta(options: Namespace, out: Output, delta: Delta) -> int:
    """Print a delta, and give the exit status that the flags ask for."""
    out.delta(delta, unfolded=options.all)
    fails = (options.exit_code and delta.has(CHANGES, alert=True)) or delta.has(options.fail_on)
    return 1 if fails else 0
