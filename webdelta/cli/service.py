"""The commands that keep watches running and their data safe, and that of the local server."""

import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from getpass import getpass
from importlib.util import find_spec
from typing import Any

from webdelta.api.tracker import Tracker
from webdelta.cli.output import Output
from webdelta.render.data.as_json import fields_of
from webdelta.render.data.browser import opening
from webdelta.text import columns, counted, safe
from webdelta_errors import WebdeltaError


def run(tracker: Tracker, options: Namespace, out: Output) -> int:
    if not options.once:
        scheduled = "Watches are taken when they are due; `webdelta list` says when. Ctrl-C ends this."
        out.tell(scheduled)
    backups = _backups(options, by_default=not options.once)
    with _until_signalled() as stop:
        failed = tracker.run(options.once, jobs=options.jobs, stop=stop, **backups)
    if failed and options.once:
        out.tell(f"webdelta: {', '.join(failed)} failed.")
    return 2 if failed and options.once else 0


def up(tracker: Tracker, options: Namespace, out: Output) -> None:
    _serve(tracker, options, out, schedules=True, browse=True)


def serve(tracker: Tracker, options: Namespace, out: Output) -> None:
    _serve(tracker, options, out, options.with_scheduler, browse=False)


def account(tracker: Tracker, options: Namespace, out: Output) -> None:
    from webdelta.web.accounts import Accounts, spelt

    accounts, name = Accounts(tracker.server.home), spelt(options.person)
    password = getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
    if name in (before := accounts.roles()):
        accounts.change(name, password)
    else:
        accounts.add(name, password, "editor")
    if not before:
        tracker.hand_over_marks(name)
    out.lines([safe(f"{name} can sign in with that password.")])


def test_notice(tracker: Tracker, options: Namespace, out: Output) -> int:
    sent = tracker.test_notice(options.name)
    out.show({"sent": sent}, [safe(f"{one.destination}: {one.error or 'sent'}") for one in sent])
    return 2 if any(one.error for one in sent) else 0


def prune(tracker: Tracker, options: Namespace, out: Output) -> None:
    pruned = tracker.prune(name := options.name, options.keep)
    out.show({"pruned": pruned}, [f"Pruned {counted(len(pruned), 'snapshot')} of {name}."])


def backup(tracker: Tracker, options: Namespace, out: Output) -> None:
    names = tracker.backup(options.file, options.watch, options.with_secrets)
    out.show({"watches": names}, [safe(f"Wrote {', '.join(names) or 'no watches'} to {options.file}.")])


def restore(tracker: Tracker, options: Namespace, out: Output) -> None:
    names = tracker.restore(options.file, options.watch, options.replace)
    out.show({"watches": names}, [f"Restored {', '.join(names) or 'no watches'}."])


def check(tracker: Tracker, options: Namespace, out: Output) -> int:
    found = tracker.check(options.watch)
    lines = [safe(f"{one.watch}: {one.problem}") for one in found]
    out.show({"problems": found}, [*lines, "Restore it from a backup."] if found else ["No problems."])
    return 2 if found else 0


def mcp(tracker: Tracker, options: Namespace, out: Output) -> None:
    if not find_spec("mcp"):
        raise WebdeltaError("This needs the extra `mcp`. From a clone: pip install '.[mcp]'")
    from webdelta.assistant.server import serve

    serve(tracker)


def db(tracker: Tracker, options: Namespace, out: Output) -> None:
    server, action = tracker.server, options.action
    if action == "open":
        _open_browser(tracker, options, out)
        return
    if action == "style":
        out.lines([server.style()])
        return
    if action == "stop":
        server.stop()
    status = server.start() if action == "start" else server.status()
    where = [("Bolt", status.bolt_uri), ("Browser", status.browser_url), ("User", status.username)]
    where.append(("Password in", status.password_file))
    details = columns(row for row in where if row[1]) if status.running else []
    out.show(fields_of(status), [f"Neo4j is {'running' if status.running else 'not running'}.", *details])


def _open_browser(tracker: Tracker, options: Namespace, out: Output) -> None:
    import webbrowser

    name, server = options.name, tracker.server
    watches = [tracker.watch(name)] if name else tracker.watches()
    statement, why = opening([watch.name for watch in watches], lambda one: tracker.log(one, pruned=True))
    # Whoever looks at Browser may never see the terminal.
    link, status = server.browser_link(f"// {why}\n{statement}" if why else statement), server.status()
    password = status.password_file or "NEO4J_PASSWORD"
    lines = [link, why, f"Sign in as {status.username}, with the password in {password}, then run the query."]
    if not server.is_local:
        lines.append("For colours, save what `webdelta db style` prints as a .grass file, and drop it on Browser.")
    out.show({"url": link, "note": why or None, **fields_of(status)}, filter(None, lines))
    webbrowser.open(link)


def _serve(tracker: Tracker, options: Namespace, out: Output, schedules: bool, browse: bool) -> None:
    import webbrowser

    from webdelta.web.app import serve as serve_app

    def announce(url: str) -> None:
        out.lines([f"webdelta is at {url} (Ctrl-C ends it)"])
        if browse:
            # A browser in a terminal does not return until it is closed.
            local = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
            threading.Thread(target=webbrowser.open, args=[local], daemon=True).start()

    backups = _backups(options, by_default=schedules)
    if not schedules and any(backups.values()):
        raise WebdeltaError("The scheduler writes the backups, so add --run.")
    with _until_signalled() as stop:
        serve_app(tracker.server, options.bind, options.port, announce, stop, backups if schedules else None)


def _backups(options: Namespace, by_default: bool) -> dict[str, Any]:
    """The arguments for the scheduler's backups."""
    folder = not options.no_backup and (options.backup or by_default)
    return {"backup": folder, "backup_every": options.backup_every, "backup_keep": options.backup_keep}


@contextmanager
def _until_signalled() -> Iterator[threading.Event]:
    stop = threading.Event()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
