"""The commands that read: each calls the API, and prints the answer."""

from typing import Any

from webdelta.api.delta import Delta
from webdelta.cli.arguments import GATE_SETTINGS, PICTURES, TRIAL_RULES
from webdelta.cli.printing import PAGE, SNAPSHOT, WEIGHT, Printing
from webdelta.render.data import as_json
from webdelta.render.data.as_json import fields_of
from webdelta.render.data.as_rows import tuple_columns
from webdelta.render.data.feed import atom
from webdelta.render.text import history, listings, verdict
from webdelta.render.text.page import page_lines
from webdelta.text import caught, safe, when
from webdelta_errors import WebdeltaError

_CHANGE = f"snapshot taken_at {PAGE} values excerpt {WEIGHT}"


class Asking(Printing):
    def table(self) -> None:
        options = self._options
        if options.all and self._format in PICTURES:
            raise WebdeltaError("A picture shows the nearest tuples, so it does not go with --all.")
        self._print_table(self._tracker.table(options.name, options.snapshot, options.all, query=options.query))

    def algebra(self) -> None:
        self._print_table(self._tracker.algebra(self._options.expression))

    def join(self) -> None:
        delta = self._delta()
        pairs, variables = delta.join(self._options.kind), delta.table("added").variables
        columns = {**tuple_columns(variables, "old"), **tuple_columns(variables, "new")}
        self._print({"tuples": pairs}, listings.pair_lines(pairs), "tuples", columns)

    def diff(self) -> int:
        return self._print_delta(self._delta(**self._given(*TRIAL_RULES, "query")))

    def compare(self) -> int:
        return self._print_delta(self._tracker.compare(**self._given("old", "new", "bases", *TRIAL_RULES)))

    def gate(self) -> int:
        found = self._tracker.gate(**self._given("old", "new", "base_url", "accept", *GATE_SETTINGS))
        writers = {"markdown": verdict.verdict_markdown, "junit": verdict.verdict_junit}
        self._print(fields_of(found), writers.get(self._format, verdict.verdict_lines)(found))
        return int(bool(found.problems))

    def show(self) -> None:
        options = self._options
        if options.at is not None:
            self._show_version()
        elif self._format == "html":
            self._write(self._delta().marked(options.url))
        else:
            diff = self._delta().page(options.url)
            self._print(fields_of(diff), page_lines(diff, self._paint))

    def changes(self) -> None:
        filters = self._given("since", "until", "change", "reason", "variable", "where", "significance")
        names, group = self._options.names, self._options.group
        several = len(names) != 1 or bool(group)
        found = self._tracker.changes(names if several else names[0], group=group, **filters)
        if self._format == "atom":
            self._write(atom(group or ", ".join(names) or "All watches", found))
        else:
            text = history.change_lines(found, self._paint, found.pruned, several)
            self._print(as_json.changes_parts(found, found.pruned), text, "changes", "watch " * several + _CHANGE)

    def history(self) -> None:
        name = self._options.name
        found = self._tracker.history(name, self._options.url)
        parts = as_json.history_parts(found)
        self._print(parts, history.history_lines(found, self._tracker.log(name, pruned=True)), "changes", _CHANGE)

    def trends(self) -> None:
        trends = self._tracker.trends(*self._options.names, **self._given("value", "page", "since", "until"))
        if self._format in ("html", "svg"):
            self._write(trends.report() if self._format == "html" else trends.svg())
        elif self._format == "text":
            self._print({}, history.trend_lines(trends))
        elif trends.asked:
            self._print(
                as_json.trend_parts(trends), [], "values", "watch name url title snapshot taken_at value reason"
            )
        else:
            self._print(as_json.trend_parts(trends), [], "snapshots", f"watch {SNAPSHOT}")

    def cypher(self) -> None:
        answer = self._tracker.cypher(self._options.statement, self._options.timeout)
        text = history.answer_lines(answer) if self._format == "text" else ()
        self._print(fields_of(answer), text, "rows", {name: [name] for name in answer.columns})

    def export(self) -> None:
        options = self._options
        part = self._given("change", "since", "until")
        taken = self._tracker.export(options.name, options.file, options.snapshot, **part)
        what = "the change" if options.change else "the period" if any(part.values()) else f"snapshot {taken.number}"
        self._print(fields_of(taken), [safe(f"Wrote {what} of {options.name} to {options.file}.")])

    def explain(self) -> None:
        explanation = self._tracker.explain(self._options.target)
        if self._format in PICTURES:
            self._draw(explanation.picture())
        else:
            text = [explanation.cypher] if self._format == "cypher" else listings.explanation_lines(explanation)
            self._print(fields_of(explanation), text)

    def log(self) -> None:
        every = self._tracker.log(self._options.name, pruned=True)
        snapshots = [snapshot for snapshot in every if self._options.pruned or not snapshot.pruned]
        text = listings.log_lines(self._options.name, snapshots, [s.number for s in every if s.pruned])
        self._print({"snapshots": snapshots}, text, "snapshots", SNAPSHOT)

    def _show_version(self) -> None:
        options = self._options
        if options.old is not None:
            raise WebdeltaError("--at shows one version, so it does not go with OLD and NEW.")
        page = self._tracker.page(options.name, options.url, options.at)
        if self._format == "html":
            self._write(self._tracker.diff(options.name, page.snapshot, page.snapshot).marked(page.url))
        else:
            where = f"{page.url}, snapshot {page.snapshot} ({when(page.taken_at)})"
            where = self._paint(where + caught(page.fetched_at, page.taken_at, ", "), "dim")
            self._print(fields_of(page), [self._paint(page.title, "bold"), where, "", safe(page.text)])

    def _delta(self, **trial: Any) -> Delta:
        delta = self._tracker.diff(self._options.name, self._options.old, self._options.new, **trial)
        if self._options.old is None and delta.new.number == 1:
            self._console.tell(
                f"There is only one snapshot so far. Take another with `webdelta snapshot {delta.watch}`."
            )
        return delta
