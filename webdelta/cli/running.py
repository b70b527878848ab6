"""The commands that keep watches running and their data safe."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from getpass import getpass
from typing import Any

from webdelta.cli.printing import Printing
from webdelta.text import counted, safe
from webdelta_errors import WebdeltaError


class Running(Printing):
    def run(self) -> int:
        options = self._options
        if not options.once:
            self._console.dated = True
            scheduled = "Watches are taken when they are due; `webdelta list` says when. Ctrl-C ends this."
            self._console.tell(scheduled)
        backups = self._backups(by_default=not options.once)
        with _until_signalled() as stop:
            failed = self._tracker.run(options.once, jobs=options.jobs, stop=stop, **backups)
        if failed and options.once:
            self._console.tell(f"webdelta: {', '.join(failed)} failed.")
        return 2 if failed and options.once else 0

    def up(self) -> None:
        self._serve(run=True, browse=True)

    def serve(self) -> None:
        self._serve(self._options.run, browse=False)

    def account(self) -> None:
        from webdelta.web.accounts import Accounts, spelt

        accounts, name = Accounts(self._tracker.server.home), spelt(self._options.person)
        password = getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
        if name in (before := accounts.roles()):
            accounts.change(name, password)
        else:
            accounts.add(name, password, "editor")
        if not before:
            self._tracker.hand_over_marks(name)
        self._console.result([safe(f"{name} can sign in with that password.")])

    def pause(self) -> None:
        self._tracker.pause(name := self._options.name)
        self._print({"name": name, "paused": True}, [f"Paused {name}. `webdelta resume {name}` lets it run again."])

    def resume(self) -> None:
        self._tracker.pause(name := self._options.name, False)
        self._print({"name": name, "paused": False}, [f"Resumed {name}."])

    def test_notice(self) -> int:
        sent = self._tracker.test_notice(self._options.name)
        self._print({"sent": sent}, [safe(f"{one.destination}: {one.error or 'sent'}") for one in sent])
        return 2 if any(one.error for one in sent) else 0

    def prune(self) -> None:
        pruned = self._tracker.prune(name := self._options.name, self._options.keep)
        self._print({"pruned": pruned}, [f"Pruned {counted(len(pruned), 'snapshot')} of {name}."])

    def backup(self) -> None:
        names = self._tracker.backup(self._options.file, self._options.watch, self._options.with_secrets)
        self._print({"watches": names}, [safe(f"Wrote {', '.join(names) or 'no watches'} to {self._options.file}.")])

    def restore(self) -> None:
        names = self._tracker.restore(self._options.file, self._options.watch, self._options.replace)
        self._print({"watches": names}, [f"Restored {', '.join(names) or 'no watches'}."])

    def check(self) -> int:
        found = self._tracker.check(self._options.watch)
        lines = [safe(f"{one.watch}: {one.problem}") for one in found]
        self._print({"problems": found}, [*lines, "Restore it from a backup."] if found else ["No problems."])
        return 2 if found else 0

    def _serve(self, run: bool, browse: bool) -> None:
        import webbrowser

        from webdelta.web.app import serve

        def announce(url: str) -> None:
            self._console.result([f"webdelta is at {url} (Ctrl-C ends it)"])
            if browse:
                # A browser in a terminal does not return until it is closed.
                local = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
                threading.Thread(target=webbrowser.open, args=[local], daemon=True).start()

        options, self._console.dated = self._options, True
        backups = self._backups(by_default=run)
        if not run and any(backups.values()):
            raise WebdeltaError("The scheduler writes the backups, so add --run.")
        with _until_signalled() as stop:
            serve(self._tracker.server, options.bind, options.port, announce, stop, backups if run else None)

    def _backups(self, by_default: bool) -> dict[str, Any]:
        """The arguments for the scheduler's backups."""
        options = self._options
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
