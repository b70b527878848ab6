"""The commands that make and change watches, and the local server."""

from argparse import Namespace
from collections.abc import Callable
from difflib import ndiff
from keyword import iskeyword

from cypher.parser import parse
from cypher.settings import SETTINGS
from webdelta.api.tracker import Tracker
from webdelta.cli.asking import Asking
from webdelta.cli.console import Console
from webdelta.cli.moving import Moving
from webdelta.cli.printing import Printing
from webdelta.cli.running import Running
from webdelta.render.data.as_json import fields_of
from webdelta.render.data.browser import opening
from webdelta.render.text import listings
from webdelta.text import columns, safe
from webdelta_errors import WebdeltaError


def run(options: Namespace, console: Console) -> int:
    name = options.command.replace("-", "_") + "_" * iskeyword(options.command)
    group = next(group for group in (Asking, Watching, Moving, Running) if hasattr(group, name))
    with Tracker(progress=console.progress) as tracker:
        command: Callable[[], int | None] = getattr(group(tracker, options, console), name)
        return command() or 0


def _shown(query: str) -> list[str]:
    lines = [f"  {safe(line)}" for line in query.splitlines()]
    return lines if len(lines) <= 20 else [*lines[:19], "  …"]


class Watching(Printing):
    def demo(self) -> None:
        delta = self._tracker.demo()
        self._print_delta(delta)
        steps = [
            (f"webdelta show {delta.watch} /cancer/", "what changed inside one page"),
            (f"webdelta table {delta.watch}", "the web tuples that the query matches"),
            (f"webdelta explain {delta.watch}", "the query, and the Cypher that it compiles to"),
            ("webdelta up", "the same in the web app"),
            (f"webdelta db open {delta.watch}", "the delta as a graph, in Neo4j Browser"),
            ("webdelta add mine https://example.com/", "a watch of your own; then `webdelta snapshot mine`"),
        ]
        self._console.tell("\nTry next:\n" + "\n".join(f"  {line}" for line in columns(steps)))

    def add(self) -> None:
        options = self._options
        settings = {name: getattr(options, name) for name in SETTINGS}
        watch = self._tracker.add(options.name, options.target, options.replace, **settings)
        running = parse(watch.query).settings
        later = ", or webdelta run" if running.polling_frequency or running.source else ""
        self._print(
            fields_of(watch),
            [f"Watching {watch.name}:", *_shown(watch.query), f"Next: webdelta snapshot {watch.name}{later}"],
        )

    def edit(self) -> None:
        name = self._options.name
        before = self._tracker.watch(name)
        watch = self._tracker.edit(name, **self._given("unset", "url", *SETTINGS))
        lines = ndiff(before.query.splitlines(), watch.query.splitlines())
        changed = [f"  {safe(line)}" for line in lines if line[0] in "+-"]
        self._print(fields_of(watch), [f"Edited {name}:", *changed] if changed else [f"{name} is already so."])

    def snapshot(self) -> int:
        options = self._options
        name, given = options.name, self._given("source", "base_url", "at", "tag", "refetch", "accept")
        if options.undo is not None:
            if options.each or any(given.values()):
                raise WebdeltaError("--undo only takes a snapshot back, so it goes with no other flag.")
            undone = self._tracker.undo(name, None if options.undo is True else options.undo)
            self._print(fields_of(undone), [f"Took back snapshot {undone.number} of {name}."])
        elif options.each or (not any(given.values()) and parse(self._tracker.watch(name).query).settings.source):
            return self._each()
        else:
            taken = self._tracker.snapshot(name, **given)
            self._print(fields_of(taken), [listings.snapshot_line(name, taken)])
        return 0

    def _each(self) -> int:
        options = self._options
        if options.at or options.tag or options.refetch or options.accept:
            raise WebdeltaError(
                "--each dates every snapshot by its capture, so it goes without --at, --tag, --refetch, --accept."
            )
        done = self._tracker.each(options.name, options.source, base_url=options.base_url)
        self._print({"imports": done}, listings.import_lines(options.name, done))
        refused = [one for one in done if one.error]
        for one in refused:
            self._console.tell(safe(f"webdelta: refused {one.path}. {one.error}"))
        return 2 if refused else 0

    def list(self) -> None:
        if self._format == "yaml":
            self._write(self._tracker.as_yaml().rstrip("\n"))
            return
        watches = self._tracker.status()
        fields = "name published revision query paused last_success next_run trouble notices"
        self._print({"watches": watches}, listings.watch_lines(watches), "watches", fields)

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

    def _open_browser(self) -> None:
        import webbrowser

        name, server = self._options.name, self._tracker.server
        watches = [self._tracker.watch(name)] if name else self._tracker.watches()
        statement, why = opening([watch.name for watch in watches], lambda one: self._tracker.log(one, pruned=True))
        # Whoever looks at Browser may never see the terminal.
        link, status = server.browser_link(f"// {why}\n{statement}" if why else statement), server.status()
        password = status.password_file or "NEO4J_PASSWORD"
        lines = [link, why, f"Sign in as {status.username}, with the password in {password}, then run the query."]
        if not server.is_local:
            lines.append("For colours, save what `webdelta db style` prints as a .grass file, and drop it on Browser.")
        self._print({"url": link, "note": why or None, **fields_of(status)}, filter(None, lines))
        webbrowser.open(link)
