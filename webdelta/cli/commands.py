"""What each command does: call the API, and print the answer in the format asked for."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import Any

from cypher.settings import SETTINGS
from webdelta.cli.arguments import PICTURES, TRIAL_RULES
from webdelta.cli.console import Console
from webdelta.comparing.delta import CHANGES, Delta
from webdelta.output import as_json, listings
from webdelta.output.as_json import fields_of
from webdelta.output.delta_text import DeltaText
from webdelta.output.page_text import page_lines
from webdelta.output.terminal import columns, safe
from webdelta.tracker import Tracker
from webdelta.viewing.browser import latest_changes
from webdelta.viewing.markdown import table_markdown
from webdelta.viewing.picture import Picture
from webdelta_errors import WebdeltaError


def run(options: Namespace, console: Console) -> int:
    with Tracker(progress=console.progress) as tracker:
        command: Callable[[], int | None] = getattr(_Commands(tracker, options, console), options.command)
        return command() or 0


class _Commands:
    def __init__(self, tracker: Tracker, options: Namespace, console: Console) -> None:
        self._tracker = tracker
        self._options = options
        self._console = console
        self._output = getattr(options, "output", None)

    def demo(self) -> None:
        delta = self._tracker.demo()
        self._print_delta(delta)
        steps = [
            (f"webdelta show {delta.watch} /cancer/", "what changed inside one page"),
            (f"webdelta table {delta.watch}", "the web tuples that the query matches"),
            (f"webdelta explain {delta.watch}", "the query, and the Cypher that it compiles to"),
            ("webdelta serve", "the delta as a graph, in the web app"),
            (f"webdelta db open {delta.watch}", "the same in Neo4j Browser"),
            ("webdelta add mine https://example.com/", "a watch of your own; then `webdelta snapshot mine`"),
        ]
        self._console.tell("\nTry next:\n" + "\n".join(f"  {line}" for line in columns(steps)))

    def add(self) -> None:
        options = self._options
        settings = {name: getattr(options, name) for name in SETTINGS}
        watch = self._tracker.add(options.name, options.target, options.replace, **settings)
        query = [f"  {safe(line)}" for line in watch.query.splitlines()]
        query = query if len(query) <= 20 else [*query[:19], "  …"]
        self._print(fields_of(watch), [f"Watching {watch.name}:", *query, f"Next: webdelta snapshot {watch.name}"])

    def snapshot(self) -> None:
        options = self._options
        given = {name: getattr(options, name) for name in ("source", "base_url", "at", "tag", "refetch")}
        if options.undo and any(given.values()):
            raise WebdeltaError("--undo only takes a snapshot back, so it goes with no other flag.")
        if options.undo:
            undone = self._tracker.undo(options.name)
            self._print(fields_of(undone), [f"Took back snapshot {undone.number} of {options.name}."])
        else:
            taken = self._tracker.snapshot(options.name, **given)
            self._print(fields_of(taken), [listings.snapshot_line(options.name, taken)])

    def table(self) -> None:
        options = self._options
        if options.format in PICTURES:
            if options.all:
                raise WebdeltaError("A picture shows the nearest tuples, so it does not go with --all.")
            self._draw(self._tracker.picture(options.name, options.snapshot))
            return
        tuples = self._tracker.table(options.name, options.snapshot, options.all)
        text = table_markdown(tuples) if options.format == "markdown" else listings.tuple_lines(tuples)
        self._print({"tuples": tuples}, text)

    def join(self) -> None:
        pairs = self._delta().join(self._options.kind)
        self._print({"tuples": pairs}, listings.pair_lines(pairs))

    def diff(self) -> int:
        options = self._options
        delta = self._delta(**{name: getattr(options, name) for name in TRIAL_RULES})
        self._print_delta(delta, options.all)
        kinds = [*options.fail_on, *(CHANGES if options.exit_code else ())]
        return int(delta.has(kinds))

    def show(self) -> None:
        delta = self._delta()
        diff = delta.page(self._options.url)
        if self._options.format == "html":
            self._console.result([delta.marked(self._options.url)], self._output)
        else:
            self._print(fields_of(diff), page_lines(diff, self._console.paint(self._output)))

    def explain(self) -> None:
        explanation = self._tracker.explain(self._options.target)
        if self._options.format in PICTURES:
            self._draw(explanation.picture())
            return
        text = [explanation.cypher] if self._options.format == "cypher" else listings.explanation_lines(explanation)
        self._print(fields_of(explanation), text)

    def list(self) -> None:
        watches = self._tracker.watches()
        self._print({"watches": watches}, listings.watch_lines(watches))

    def log(self) -> None:
        snapshots = self._tracker.log(self._options.name)
        self._print({"snapshots": snapshots}, listings.log_lines(self._options.name, snapshots))

    def remove(self) -> None:
        self._tracker.remove(self._options.name)
        self._print({"removed": self._options.name}, [f"Removed {self._options.name} and its history."])

    def db(self) -> None:
        server, action = self._tracker.server, self._options.action
        if action == "open":
            self._open_browser()
            return
        if action == "style":
            self._console.result([server.style()])
            return
        if action == "stop":
            server.stop()
        status = server.start() if action == "start" else server.status()
        where = [("Bolt", status.bolt_uri), ("Browser", status.browser_url), ("User", status.username)]
        where.append(("Password in", status.password_file))
        details = columns(row for row in where if row[1]) if status.running else []
        self._print(fields_of(status), [f"Neo4j is {'running' if status.running else 'not running'}.", *details])

    def serve(self) -> None:
        from webdelta.app.serving import serve  # the web framework is slow to import

        serve(self._tracker.server, self._options.bind, self._options.port, self._announce)

    def _announce(self, url: str) -> None:
        self._console.result([f"webdelta is at {url} (Ctrl-C ends it)"])

    def _open_browser(self) -> None:
        import webbrowser

        name, server = self._options.name, self._tracker.server
        watches = [self._tracker.watch(name)] if name else self._tracker.watches()
        link = server.browser_link(latest_changes(watches[0].name if len(watches) == 1 else None))
        status = server.status()
        sign_in = f"Sign in as {status.username}, with the password in {status.password_file}, then run the query."
        self._print({"url": link, **fields_of(status)}, [link, sign_in])
        webbrowser.open(link)

    def _draw(self, picture: Picture) -> None:
        self._console.result([getattr(picture, self._options.format)()], self._output)

    def _delta(self, **rules: Any) -> Delta:
        delta = self._tracker.diff(self._options.name, self._options.old, self._options.new, **rules)
        if self._options.old is None and delta.new.number == 1:
            self._console.tell(
                f"There is only one snapshot so far. Take another with `webdelta snapshot {delta.watch}`."
            )
        return delta

    def _print_delta(self, delta: Delta, everything: bool = False) -> None:
        whole = {"html": delta.report, "markdown": delta.markdown, "cypher": delta.cypher}.get(self._options.format)
        if whole:
            self._console.result([whole()], self._output)
            return
        if self._options.format in PICTURES:
            self._draw(delta.picture())
            return
        text = DeltaText(delta, self._console.paint(self._output), everything).lines()
        self._print(as_json.delta_parts(delta) if self._options.format == "json" else {}, text)

    def _print(self, parts: dict[str, Any], text: Iterable[str]) -> None:
        self._console.result(as_json.document(parts) if self._options.format == "json" else text, self._output)
